//! Faults at depth edges: fattening, missing bands and flying pixels.

use fastrand::Rng;

use super::field::SmoothField;
use super::picture::Picture;

/// Steps of this many pixel widths defeat a matching window; it smooths over lower ones.
const WINDOW_JUMP: f32 = 6.0;

/// Steps of this many pixel widths give flying pixels.
const FLYING_JUMP: f32 = 2.0;

/// Pixels along an edge over which its faults are alike.
const RAGGED_PIXELS: usize = 6;

/// The deviation of a fault's width along an edge, as a share of that width.
const RAGGEDNESS: f32 = 0.4;

/// The near and far pixel of each pair of neighbours with a step between them that the slope to
/// either side does not account for. Empty pixels are far.
fn edges(picture: &Picture, jump: f32) -> Vec<[usize; 2]> {
    let (width, height) = (picture.camera.width(), picture.camera.height());
    let (jump, depths) = (jump / picture.camera.focal()[0] as f32, &picture.depths);
    let mut found = Vec::new();
    for pixel in 0..depths.len() {
        let (column, row) = picture.place(pixel);
        for (stride, at, size) in [(1, column, width), (width, row, height)] {
            if at == 0 || at + 2 >= size {
                continue;
            }
            let next = pixel + stride;
            let [before, a, b, after] =
                [pixel - stride, pixel, next, next + stride].map(|at| depths[at]);
            let slope = (a - before).abs().min((after - b).abs());
            if (a == 0.0) != (b == 0.0) || (a - b).abs() > jump * a.min(b) + 2.0 * slope {
                found.push(if farness(a) < farness(b) { [pixel, next] } else { [next, pixel] });
            }
        }
    }
    found
}

fn farness(depth: f32) -> f32 {
    if depth > 0.0 { depth } else { f32::MAX }
}

/// A width that varies along the edges, by pixel.
fn ragged(picture: &Picture, width: f32, random: &mut Rng) -> impl Fn(usize) -> f32 + use<> {
    let (field, columns) =
        (SmoothField::new(&picture.camera, RAGGED_PIXELS, random), picture.camera.width());
    move |pixel| width * (1.0 + RAGGEDNESS * field.at(pixel % columns, pixel / columns))
}

/// Spreads the near side of each edge over the far one, or the reverse if `pixels` is negative.
pub(super) fn fatten(picture: &mut Picture, pixels: f32, random: &mut Rng) {
    if pixels == 0.0 {
        return;
    }
    let (before, width) = (picture.depths.clone(), ragged(picture, pixels.abs(), random));
    for [near, far] in edges(picture, WINDOW_JUMP) {
        let middle = farness(before[near]) / 2.0 + farness(before[far]) / 2.0;
        let source = if pixels > 0.0 { near } else { far };
        for pixel in picture.disc(source, width(source) + 0.5) {
            if (farness(before[pixel]) > middle) == (pixels > 0.0) {
                picture.depths[pixel] = before[source];
            }
        }
    }
}

/// Marks a band about `pixels` wide along each edge as lost.
pub(super) fn mark_gaps(picture: &Picture, pixels: f32, lost: &mut [bool], random: &mut Rng) {
    if pixels == 0.0 {
        return;
    }
    let width = ragged(picture, pixels, random);
    for [_, far] in edges(picture, WINDOW_JUMP) {
        // A disc of radius 1 is one pixel, and each further unit adds one to either side.
        let width = width(far);
        if width > 0.5 {
            picture.disc(far, (width + 1.0) / 2.0 - 0.25).for_each(|pixel| lost[pixel] = true);
        }
    }
}

/// Pixels at edges, each with a depth between the two surfaces.
pub(super) fn flying_pixels(picture: &Picture, share: f32, random: &mut Rng) -> Vec<(usize, f32)> {
    if share == 0.0 {
        return Vec::new();
    }
    let fly = |pair: [usize; 2]| {
        let [near, far] = pair.map(|pixel| picture.depths[pixel]);
        // The pixel that the edge crosses is the one whose own surface has the greater part.
        let mix = random.f32();
        (far > 0.0 && random.f32() < share)
            .then(|| (pair[usize::from(mix > 0.5)], near + mix * (far - near)))
    };
    edges(picture, FLYING_JUMP).into_iter().filter_map(fly).collect()
}
