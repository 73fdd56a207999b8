//! Pictures: lines, circles, text and shaded depth images, saved as PNG.
//!
//! Places are in pixels from the top left corner. What falls outside is cut off.

use std::path::Path;

use ab_glyph::{Font, FontRef, ScaleFont};
use anyhow::{Context, Result};
use shapevote::DepthImage;
use shapevote::nalgebra::{Point2, Vector3};
use tiny_skia::{FillRule, LineCap, Paint, PathBuilder, Pixmap, Stroke, Transform};

use crate::guard::PNG_MARK;

/// Red, green and blue.
pub(crate) type Colour = [u8; 3];

pub(crate) const WHITE: Colour = [255; 3];
pub(crate) const GREY: Colour = [150; 3];
pub(crate) const INK: Colour = [30; 3];

/// A picture of this many pixels takes a gigabyte.
const MOST_PIXELS: usize = 250_000_000;

/// The colour of the item at `index`, from Okabe and Ito's set, which colour-blind eyes tell apart.
pub(crate) fn palette(index: usize) -> Colour {
    const COLOURS: [Colour; 7] = [
        [213, 94, 0],
        [0, 114, 178],
        [0, 158, 115],
        [230, 159, 0],
        [204, 121, 167],
        [86, 180, 233],
        [240, 228, 66],
    ];
    COLOURS[index % COLOURS.len()]
}

/// `from`, moved `share` of the way to `to`.
pub(crate) fn mix(from: Colour, to: Colour, share: f32) -> Colour {
    [0, 1, 2]
        .map(|at| (f32::from(from[at]) * (1.0 - share) + f32::from(to[at]) * share + 0.5) as u8)
}

/// `colour` as the surface at a pixel shows it when lit from the upper left; `None` for no reading.
pub(crate) fn shade(image: &DepthImage, [x, y]: [usize; 2], colour: Colour) -> Option<Colour> {
    const AMBIENT: f64 = 0.3;
    let camera = image.camera();
    let point = |x: usize, y: usize| {
        let inside = x < camera.width() && y < camera.height();
        let depth =
            inside.then(|| image.depths()[y * camera.width() + x]).filter(|&it| it > 0.0)?;
        Some(camera.unproject(&Point2::new(x as f64, y as f64), depth.into()))
    };
    let centre = point(x, y)?;
    // Of the two sides, the one nearer in depth is less likely to cross an edge.
    let tangent = |dx: usize, dy: usize| {
        let ahead = point(x + dx, y + dy).map(|point| point - centre);
        let behind = point(x.wrapping_sub(dx), y.wrapping_sub(dy)).map(|point| centre - point);
        let gentlest =
            ahead.into_iter().chain(behind).min_by(|a, b| a.z.abs().total_cmp(&b.z.abs()));
        gentlest.unwrap_or(Vector3::new(dx as f64, dy as f64, 0.0))
    };
    let away = tangent(1, 0).cross(&tangent(0, 1)).normalize();
    let lit = away.dot(&Vector3::new(0.3, 0.4, 0.866)).max(0.0);
    Some(mix([0; 3], colour, (AMBIENT + (1.0 - AMBIENT) * lit) as f32))
}

pub(crate) struct Canvas {
    pixels: Pixmap,
    font: FontRef<'static>,
}

impl Canvas {
    /// A white picture of `[width, height]`.
    pub(crate) fn new([width, height]: [usize; 2]) -> Result<Self> {
        let fits = (1..=MOST_PIXELS).contains(&width.saturating_mul(height));
        let mut pixels = fits
            .then(|| Pixmap::new(width as u32, height as u32))
            .flatten()
            .with_context(|| format!("cannot draw a picture of {width} x {height} pixels"))?;
        pixels.fill(tiny_skia::Color::WHITE);
        Ok(Self { pixels, font: FontRef::try_from_slice(epaint_default_fonts::HACK_REGULAR)? })
    }

    /// Draws an image of `size` pixels, `scale` times as large, from `corner` on.
    ///
    /// `pixel` gives the colour at `[x, y]` in the image, or `None` to let the canvas show.
    pub(crate) fn image(
        &mut self,
        corner: [usize; 2],
        size: [usize; 2],
        scale: f32,
        pixel: impl Fn([usize; 2]) -> Option<Colour>,
    ) {
        /// Four samples of each canvas pixel smooth the outlines of a reduced image.
        const SAMPLES: [[f32; 2]; 4] = [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]];
        let [width, height] = size.map(|side| (side as f32 * scale) as usize);
        for at in (0..height).flat_map(|y| (0..width).map(move |x| [x, y])) {
            let source = |sample: &[f32; 2]| {
                [0, 1].map(|it| (((at[it] as f32 + sample[it]) / scale) as usize).min(size[it] - 1))
            };
            let (mut mean, mut count) = (WHITE, 0.0);
            for colour in SAMPLES.iter().map(source).filter_map(&pixel) {
                count += 1.0;
                mean = mix(mean, colour, 1.0 / count);
            }
            self.blend([0, 1].map(|it| (corner[it] + at[it]) as i64), mean, count / 4.0);
        }
    }

    pub(crate) fn line(&mut self, from: [f32; 2], to: [f32; 2], width: f32, colour: Colour) {
        let mut path = PathBuilder::new();
        path.move_to(from[0], from[1]);
        path.line_to(to[0], to[1]);
        self.stroke(path.finish(), width, colour);
    }

    /// A filled circle.
    pub(crate) fn disc(&mut self, [x, y]: [f32; 2], radius: f32, colour: Colour) {
        if let Some(path) = PathBuilder::from_circle(x, y, radius) {
            let (rule, transform) = (FillRule::Winding, Transform::identity());
            self.pixels.fill_path(&path, &paint(colour), rule, transform, None);
        }
    }

    /// Writes one line, `height` pixels high, with its top left at `corner`.
    pub(crate) fn text(&mut self, corner: [f32; 2], height: f32, colour: Colour, text: &str) {
        let font = self.font.as_scaled(height);
        let (advance, baseline) = (self.text_width(height, " "), corner[1] + font.ascent());
        for (column, character) in text.replace(char::is_control, " ").chars().enumerate() {
            let place = (corner[0] + column as f32 * advance, baseline.round());
            let glyph = self.font.glyph_id(character).with_scale_and_position(height, place);
            if let Some(outline) = self.font.outline_glyph(glyph) {
                let start = outline.px_bounds().min;
                outline.draw(|x, y, coverage| {
                    let at = [start.x as i64 + i64::from(x), start.y as i64 + i64::from(y)];
                    self.blend(at, colour, coverage.min(1.0));
                });
            }
        }
    }

    /// Writes white text on a patch of `colour`, which stays legible over an image.
    pub(crate) fn tag(&mut self, corner: [f32; 2], height: f32, colour: Colour, text: &str) {
        let (middle, end) = (corner[1] + height / 2.0, corner[0] + self.text_width(height, text));
        self.line([corner[0], middle], [end, middle], height * 1.15, colour);
        self.text(corner, height, WHITE, text);
    }

    /// How wide [`text`](Self::text) would be. All characters are equally wide.
    pub(crate) fn text_width(&self, height: f32, text: &str) -> f32 {
        self.font.as_scaled(height).h_advance(self.font.glyph_id(' ')) * text.chars().count() as f32
    }

    pub(crate) fn save(&self, path: &Path) -> Result<()> {
        Ok(shapevote::io::write_atomically(path, |file| {
            let mut encoder = png::Encoder::new(file, self.pixels.width(), self.pixels.height());
            // The pixels are opaque, so premultiplied colours are the colours.
            encoder.set_color(png::ColorType::Rgba);
            let [keyword, text] = PNG_MARK;
            encoder.add_text_chunk(keyword.into(), text.into())?;
            let mut writer = encoder.write_header()?;
            writer.write_image_data(self.pixels.data())?;
            Ok(writer.finish()?)
        })?)
    }

    fn stroke(&mut self, path: Option<tiny_skia::Path>, width: f32, colour: Colour) {
        if let Some(path) = path {
            let stroke = Stroke { width, line_cap: LineCap::Round, ..Stroke::default() };
            self.pixels.stroke_path(&path, &paint(colour), &stroke, Transform::identity(), None);
        }
    }

    fn blend(&mut self, [x, y]: [i64; 2], colour: Colour, opacity: f32) {
        let (width, height) = (i64::from(self.pixels.width()), i64::from(self.pixels.height()));
        if (0..width).contains(&x) && (0..height).contains(&y) {
            let pixel = &mut self.pixels.data_mut()[4 * (y * width + x) as usize..][..3];
            pixel.copy_from_slice(&mix([pixel[0], pixel[1], pixel[2]], colour, opacity));
        }
    }
}

fn paint([red, green, blue]: Colour) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, u8::MAX);
    paint
}

#[cfg(test)]
mod tests {
    use shapevote::Camera;

    use super::*;

    fn colour_at(canvas: &Canvas, x: u32, y: u32) -> Colour {
        let pixel = canvas.pixels.pixel(x, y).unwrap();
        [pixel.red(), pixel.green(), pixel.blue()]
    }

    #[test]
    fn marks_land_where_they_are_put_and_the_rest_is_cut_off() -> Result<()> {
        let mut canvas = Canvas::new([60, 40])?;
        canvas.line([-50.0, 5.0], [500.0, 5.0], 2.0, INK);
        canvas.line([f32::NAN, 0.0], [9.0, 30.0], 2.0, INK);
        canvas.disc([20.0, 20.0], 8.0, palette(0));
        canvas.text([40.0, 10.0], 24.0, palette(1), "█<b>&\n=cmd()");
        let colours =
            [(59, 5), (25, 20), (30, 20), (45, 20)].map(|(x, y)| colour_at(&canvas, x, y));
        assert_eq!(colours, [INK, palette(0), WHITE, palette(1)]);
        Ok(())
    }

    #[test]
    fn a_roof_is_brighter_on_its_left_and_pixels_with_no_reading_stay_white() -> Result<()> {
        let row = [103.0, 102.0, 101.0, 100.0, 101.0, 102.0, 103.0, 0.0];
        let image = DepthImage::new(Camera::centred([8, 3], 100.0)?, row.repeat(3))?;
        let mut canvas = Canvas::new([20, 8])?;
        let size = [image.camera().width(), image.camera().height()];
        canvas.image([2, 1], size, 2.0, |pixel| shade(&image, pixel, [225; 3]));
        assert!(colour_at(&canvas, 4, 3)[0] > colour_at(&canvas, 12, 3)[0] + 30);
        assert_eq!(colour_at(&canvas, 16, 3), WHITE);
        Ok(())
    }
}
