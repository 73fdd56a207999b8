//! Depth normalisation, and the max-tree of nearness.

use shapevote_geometry::{Camera, DepthImage};
use shapevote_maxtree::{ComponentTree, Connectivity, Image, NO_NODE};

use crate::{Error, ShapeTree, ShapeTreeOptions, Units};

/// Readings are taken to fill at least this share of their box, so that a few scattered over a huge
/// image are shrunk too.
const LEAST_FILL: f64 = 1.0 / 64.0;

/// The peak components of the part of an image that has readings.
pub(crate) struct Peaks {
    /// Cropped and shrunk, with an empty pixel all round, so every reading has eight neighbours.
    pub(crate) image: DepthImage,
    /// Of each pixel: 1 for the farthest, and 0 for no reading.
    pub(crate) levels: Vec<u16>,
    /// The nearest and farthest depth, leaving out stray readings.
    pub(crate) depth_range: [f64; 2],
    pub(crate) tree: ComponentTree<u16>,
    window: Window,
}

/// The part of the original image that is worked on.
struct Window {
    corner: [usize; 2],
    size: [usize; 2],
    /// Original pixels to a working pixel, along each axis.
    step: usize,
}

impl Peaks {
    pub(crate) fn new(original: &DepthImage, options: &ShapeTreeOptions) -> Result<Self, Error> {
        let window = Window::around_readings(original, options.working_pixels)?;
        let image = window.extract(original)?;
        let depth_range = depth_range(image.depths(), options.least_area);
        let levels = nearness_levels(image.depths(), depth_range, options.units)?;
        let size = [image.camera().width(), image.camera().height()];
        let nearness = Image::new(&levels, size)?.ignoring(0);
        let tree = ComponentTree::max_tree(&nearness, Connectivity::Corners);
        Ok(Self { image, levels, depth_range, tree, window })
    }

    pub(crate) fn width(&self) -> usize {
        self.image.camera().width()
    }

    /// Original pixels in a working pixel.
    pub(crate) fn pixel_area(&self) -> f64 {
        (self.window.step as f64).powi(2)
    }

    /// Where a working pixel's centre lies in the original image.
    pub(crate) fn original_place(&self, pixel: [f64; 2]) -> [f64; 2] {
        let Window { corner, step, .. } = self.window;
        [0, 1].map(|axis| corner[axis] as f64 + (pixel[axis] - 0.5) * step as f64 - 0.5)
    }

    /// The max-tree's node at each pixel of the original image.
    pub(crate) fn original_nodes(&self, original: &DepthImage) -> impl Iterator<Item = u32> {
        let (width, Window { corner, step, .. }) = (original.camera().width(), &self.window);
        original.depths().iter().enumerate().map(move |(pixel, &depth)| {
            if depth == 0.0 {
                return NO_NODE;
            }
            let (x, y) = ((pixel % width - corner[0]) / step, (pixel / width - corner[1]) / step);
            self.tree.node_map()[(y + 1) * self.width() + x + 1]
        })
    }
}

impl Window {
    fn around_readings(image: &DepthImage, working_pixels: Option<usize>) -> Result<Self, Error> {
        let width = image.camera().width();
        let mut in_column = vec![0_u32; width];
        let mut rows = Vec::new();
        for (y, row) in image.depths().chunks_exact(width).enumerate() {
            let mut any = 0;
            for (count, &depth) in in_column.iter_mut().zip(row) {
                *count += u32::from(depth > 0.0);
                any |= depth.to_bits();
            }
            rows.extend((any != 0).then_some(y));
        }
        let (&top, &bottom) = rows.first().zip(rows.last()).ok_or(Error::NoReading)?;
        let left = in_column.iter().take_while(|&&count| count == 0).count();
        let right = width - in_column.iter().rev().take_while(|&&count| count == 0).count();
        let size = [right - left, bottom + 1 - top];
        let readings = f64::from(in_column.iter().sum::<u32>());
        let area = readings.max((size[0] * size[1]) as f64 * LEAST_FILL);
        let step = working_pixels.map_or(1.0, |pixels| (area / pixels as f64).sqrt().round());
        Ok(Self { corner: [left, top], size, step: (step as usize).max(1) })
    }

    /// Each working pixel takes the nearest depth of its block, which keeps thin parts whole.
    fn extract(&self, image: &DepthImage) -> Result<DepthImage, Error> {
        let Self { corner, size, step } = *self;
        let [width, height] = size.map(|side| side.div_ceil(step) + 2);
        let mut depths = vec![0.0; width * height];
        // Less one, a depth's bits order as it does, and no reading comes last.
        let mut nearest = vec![0; size[0]];
        for (block, row) in depths.chunks_exact_mut(width).skip(1).take(height - 2).enumerate() {
            nearest.fill(u32::MAX);
            for y in block * step..size[1].min((block + 1) * step) {
                let start = (corner[1] + y) * image.camera().width() + corner[0];
                for (nearest, depth) in nearest.iter_mut().zip(&image.depths()[start..]) {
                    *nearest = depth.to_bits().wrapping_sub(1).min(*nearest);
                }
            }
            for (depth, block) in row[1..].iter_mut().zip(nearest.chunks(step)) {
                let least = block.iter().fold(u32::MAX, |least, &bits| least.min(bits));
                *depth = f32::from_bits(least.wrapping_add(1));
            }
        }
        let camera = image.camera();
        let centre =
            |axis: usize| (camera.centre()[axis] - corner[axis] as f64 + 0.5) / step as f64;
        let focal = camera.focal().map(|focal| focal / step as f64);
        let camera = Camera::new([width, height], focal, [centre(0) + 0.5, centre(1) + 0.5])?;
        Ok(DepthImage::new(camera, depths)?)
    }
}

fn depth_range(depths: &[f32], stray_share: f32) -> [f64; 2] {
    // The bits of positive floats order as the floats do.
    let mut readings: Vec<_> = depths.iter().map(|d| d.to_bits()).filter(|&b| b != 0).collect();
    let strays = (f64::from(stray_share) * readings.len() as f64) as usize;
    [strays, readings.len() - 1 - strays]
        .map(|rank| f64::from(f32::from_bits(*readings.select_nth_unstable(rank).1)))
}

fn nearness_levels(depths: &[f32], [near, far]: [f64; 2], units: Units) -> Result<Vec<u16>, Error> {
    let (count, height) = match units {
        Units::Relative { .. } if near == far => (1, 1.0),
        Units::Relative { levels } => (levels, (far - near) / levels as f64),
        Units::Physical { level_height } => {
            let height = f64::from(level_height);
            (((far - near) / height + 1.0) as usize, height)
        }
    };
    if count > ShapeTree::MAX_COMPONENTS {
        return Err(Error::TooManyComponents(count));
    }
    let (per_unit, top) = (height.recip(), (count - 1) as f64);
    let level = |depth: f32| ((far - f64::from(depth)) * per_unit).clamp(0.0, top) as u16 + 1;
    Ok(depths.iter().map(|&depth| if depth > 0.0 { level(depth) } else { 0 }).collect())
}
