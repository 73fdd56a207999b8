use std::path::Path;

use plotters::prelude::*;

const PANEL_SIZE: (u32, u32) = (400, 300);

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];

/// One line of a chart.
pub struct Series {
    /// Its name in the legend.
    pub name: String,
    /// `[x, y, error]`; an error above zero is drawn as a bar.
    pub points: Vec<[f64; 3]>,
}

/// One chart of a figure.
pub struct Panel {
    /// Shown above it.
    pub title: String,
    /// The names of the x and y axes.
    pub axes: [&'static str; 2],
    /// Its lines.
    pub series: Vec<Series>,
}

/// Writes line charts as one SVG figure, `columns` to a row.
pub fn plot_panels(path: &Path, columns: usize, panels: &[Panel]) -> anyhow::Result<()> {
    let rows = panels.len().div_ceil(columns);
    let size = (PANEL_SIZE.0 * columns as u32, PANEL_SIZE.1 * rows as u32);
    let figure = SVGBackend::new(path, size).into_drawing_area();
    figure.fill(&WHITE)?;
    for (area, panel) in figure.split_evenly((rows, columns)).iter().zip(panels) {
        let points = || panel.series.iter().flat_map(|series| &series.points);
        // The room below the lines is for the legend.
        let y_range = padded(points().flat_map(|[_, y, error]| [y - error, y + error]), 0.7);
        let mut chart = ChartBuilder::on(area)
            .caption(&panel.title, ("sans-serif", 17))
            .margin(8)
            .x_label_area_size(36)
            .y_label_area_size(52)
            .build_cartesian_2d(padded(points().map(|point| point[0]), 0.05), y_range)?;
        let [x_name, y_name] = panel.axes;
        chart
            .configure_mesh()
            .x_desc(x_name)
            .y_desc(y_name)
            .x_labels(6)
            .y_labels(8)
            .max_light_lines(0)
            .draw()?;
        for (series, &colour) in panel.series.iter().zip(COLOURS.iter().cycle()) {
            let line = series.points.iter().map(|&[x, y, _]| (x, y));
            chart
                .draw_series(LineSeries::new(line, colour.stroke_width(2)))?
                .label(&series.name)
                .legend(move |(x, y)| {
                    PathElement::new([(x, y), (x + 16, y)], colour.stroke_width(2))
                });
            chart.draw_series(series.points.iter().filter(|point| point[2] > 0.0).map(
                |&[x, y, error]| {
                    ErrorBar::new_vertical(x, y - error, y, y + error, colour.filled(), 4)
                },
            ))?;
        }
        let mut legend = chart.configure_series_labels();
        legend.position(SeriesLabelPosition::LowerRight).background_style(WHITE.mix(0.8)).draw()?;
    }
    Ok(figure.present()?)
}

fn padded(values: impl Iterator<Item = f64>, share_below: f64) -> std::ops::Range<f64> {
    let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), v| (low.min(v), high.max(v)));
    let span = (high - low).max(1e-3 * high.abs()).max(1e-9);
    low - share_below * span..high + 0.05 * span
}
