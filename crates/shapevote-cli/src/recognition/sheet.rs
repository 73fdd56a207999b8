//! The sheet of thumbnails that `search --picture` draws.

use std::path::Path;

use anyhow::{Context, Result};
use rayon::prelude::*;
use shapevote::geometry::{OrientedBox, PointTree, Rendering, View};
use shapevote::io::{self, ReadOptions};
use shapevote::library::Match;
use shapevote::nalgebra::{Point3, UnitQuaternion, Vector3};
use shapevote::{Camera, DepthImage, Library, Shape};

use crate::canvas::{Canvas, mix, palette, shade};
use crate::output::Output;
use crate::table::significant;

const SIDE: usize = 180;
const GAP: usize = 14;
const TEXT: usize = 14;
const LINES: usize = 4;

/// Thumbnails are rendered this many times larger, for smooth outlines.
const OVERSAMPLING: usize = 2;

/// Enough points to fill a thumbnail.
const MOST_POINTS: usize = 100_000;

/// One row a query: the query in colour, and then its matches in grey.
pub(super) fn draw(
    library: &Library,
    rows: &[(&Path, Vec<Match>)],
    reading: &ReadOptions,
    output: &Output,
) -> Result<Canvas> {
    let columns = 1 + rows.iter().map(|(_, matches)| matches.len()).max().unwrap_or(0);
    let pitch = [SIDE + GAP, SIDE + LINES * (TEXT + 2) + GAP];
    let mut canvas = Canvas::new([GAP + columns * pitch[0], GAP + rows.len() * pitch[1]])?;
    for (row, (query, matches)) in rows.iter().enumerate() {
        let asked = Cell::new(
            query,
            "query".into(),
            "",
            io::read_with_options(query, reading).map_err(Into::into),
        );
        let cells = matches.par_iter().map(|Match { example, index, distance, .. }| {
            let shape = || match (library.shape_of(*index)?, example.path()) {
                (Some(shape), _) => Ok(shape),
                (None, path) => {
                    Ok(io::read_with_options(path.context("it has no file")?, reading)?)
                }
            };
            let label = example.label.as_ref().map_or(String::new(), |label| format!("{label} "));
            Cell::new(
                Path::new(&example.name),
                format!("{label}{distance:.2}"),
                super::remark(example.staleness()),
                shape(),
            )
        });
        for (column, cell) in [asked].into_iter().chain(cells.collect::<Vec<_>>()).enumerate() {
            let [x, y] = [GAP + column * pitch[0], GAP + row * pitch[1]];
            let colour = if column == 0 { mix(palette(0), [255; 3], 0.4) } else { [225; 3] };
            match &cell.thumbnail {
                Ok(image) => canvas.image(
                    [x, y],
                    [SIDE * OVERSAMPLING; 2],
                    1.0 / OVERSAMPLING as f32,
                    |pixel| shade(image, pixel, colour),
                ),
                Err(error) => {
                    output.warn(format_args!("no thumbnail: {error:#}"));
                    canvas.text(
                        [x as f32, (y + SIDE / 2) as f32],
                        TEXT as f32,
                        [150; 3],
                        "file not readable",
                    );
                }
            }
            let room = (SIDE as f32 / canvas.text_width(TEXT as f32, "x")) as usize;
            for (line, (text, colour)) in
                cell.lines.iter().zip([[0; 3], [100; 3], [100; 3], palette(0)]).enumerate()
            {
                let corner = [x as f32, (y + SIDE + 4 + line * (TEXT + 2)) as f32];
                canvas.text(corner, TEXT as f32, colour, &shortened(text, room));
            }
        }
    }
    Ok(canvas)
}

struct Cell {
    thumbnail: Result<DepthImage>,
    /// The name, the caption, the size and a remark.
    lines: [String; LINES],
}

impl Cell {
    fn new(path: &Path, caption: String, remark: &str, shape: Result<Shape>) -> Self {
        let (thumbnail, size) = match shape.and_then(|shape| thumbnail(&shape)) {
            Ok((image, size)) => (Ok(image), size.map(significant).join(" x ")),
            Err(error) => (Err(error), String::new()),
        };
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self { thumbnail, lines: [name, caption, size, remark.into()] }
    }
}

/// Part numbers differ at either end, so the middle goes.
fn shortened(text: &str, room: usize) -> String {
    let Some(excess) = text.chars().count().checked_sub(room + 1) else { return text.into() };
    text.chars()
        .take(room / 2)
        .chain(['…'])
        .chain(text.chars().skip(room / 2 + excess + 2))
        .collect()
}

/// A scan from its sensor, and a whole shape from the same corner of its box, however it is turned.
/// Also gives the sides of that box.
fn thumbnail(shape: &Shape) -> Result<(DepthImage, [f64; 3])> {
    let camera = Camera::centred([SIDE * OVERSAMPLING; 2], (4 * SIDE * OVERSAMPLING) as f64)?;
    let pose = |origin: Point3<f64>, points: &[Point3<f32>]| {
        let bounds = OrientedBox::around(points).context("it has no points")?;
        let ahead = shape.sensor().place().map(|sensor| origin - sensor);
        let corner =
            View::LeftDiagonal.camera_from_world().slerp(&View::Front.camera_from_world(), 0.4);
        let from_sensor =
            ahead.and_then(|ahead| UnitQuaternion::rotation_between(&ahead, &Vector3::z()));
        let turn = from_sensor.unwrap_or(corner * bounds.parent_from_box.rotation.inverse());
        anyhow::Ok((camera.pose_to_fill(&origin, points, &turn)?, bounds.extents.into()))
    };
    let mut rendering = Rendering::new(camera);
    let cloud = match shape {
        Shape::Mesh(mesh) => {
            let (pose, size) = pose(mesh.origin(), mesh.vertices())?;
            rendering.draw_mesh(mesh, &pose, 0);
            return Ok((rendering.to_image(), size));
        }
        Shape::Cloud(cloud) => cloud.bulk(MOST_POINTS),
        Shape::Depth(image) => image.to_cloud()?.bulk(MOST_POINTS),
    };
    let (pose, size) = pose(cloud.origin(), cloud.points())?;
    rendering.draw_points(&cloud, &pose, 0.8 * PointTree::new(cloud.points()).spacing(), 0);
    Ok((rendering.to_image(), size))
}
