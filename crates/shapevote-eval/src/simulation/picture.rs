//! A faultless view, before the sensor's errors.

use shapevote_geometry::{Camera, Rendering};

/// Depths, and which item of the stage each pixel shows.
#[derive(Debug, Clone)]
pub(super) struct Picture {
    pub(super) camera: Camera,
    /// 0 where there is nothing.
    pub(super) depths: Vec<f32>,
    /// None for furniture, a real frame's own pixels, and empty space.
    pub(super) owners: Vec<Option<u32>>,
}

impl Picture {
    pub(super) fn new(rendering: &Rendering, is_loose: impl Fn(u32) -> bool) -> Self {
        let camera = *rendering.camera();
        let owner = |column, row| Some(rendering.at(column, row)?.1).filter(|&it| is_loose(it));
        let owners = (0..camera.height())
            .flat_map(|row| (0..camera.width()).map(move |column| owner(column, row)))
            .collect();
        Self { camera, depths: rendering.to_image().into_depths(), owners }
    }

    /// The column and row.
    pub(super) fn place(&self, pixel: usize) -> (usize, usize) {
        (pixel % self.camera.width(), pixel / self.camera.width())
    }

    /// The pixels that are less than `radius` from one.
    pub(super) fn disc(&self, pixel: usize, radius: f32) -> impl Iterator<Item = usize> + use<> {
        let (width, height, (x, y)) =
            (self.camera.width(), self.camera.height(), self.place(pixel));
        let reach = radius as usize;
        let around =
            move |at: usize, size: usize| at.saturating_sub(reach)..size.min(at + reach + 1);
        around(y, height).flat_map(move |row| {
            let is_inside = move |column: &usize| {
                ((column.abs_diff(x).pow(2) + row.abs_diff(y).pow(2)) as f32).sqrt() < radius
            };
            around(x, width).filter(is_inside).map(move |column| row * width + column)
        })
    }
}
