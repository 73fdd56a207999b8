//! Closed outlines in the plane, all anticlockwise.

use std::f64::consts::{PI, TAU};

pub(super) type Outline = Vec<[f64; 2]>;

pub(super) fn polar(radius: f64, angle: f64) -> [f64; 2] {
    [radius * angle.cos(), radius * angle.sin()]
}

/// A regular polygon; with many corners, a circle.
pub(super) fn polygon([x, y]: [f64; 2], radius: f64, corners: usize) -> Outline {
    let corner = |index| polar(radius, TAU * index as f64 / corners as f64);
    (0..corners).map(corner).map(|[dx, dy]| [x + dx, y + dy]).collect()
}

pub(super) fn rectangle([left, low]: [f64; 2], [right, high]: [f64; 2]) -> Outline {
    vec![[left, low], [right, low], [right, high], [left, high]]
}

/// An L with its outer corner at the origin and its legs along x and y.
pub(super) fn ell([x, y]: [f64; 2], width: f64) -> Outline {
    vec![[0.0, 0.0], [x, 0.0], [x, width], [width, width], [width, y], [0.0, y]]
}

/// The belt around a circle at the origin and another at `(length, 0)`.
pub(super) fn belt([first, second]: [f64; 2], length: f64, segments: usize) -> Outline {
    let touch = ((first - second) / length).acos();
    let arc = |x: f64, radius: f64, from: f64, sweep: f64| {
        (0..=segments)
            .map(move |step| polar(radius, from + sweep * step as f64 / segments as f64))
            .map(move |[dx, y]| [x + dx, y])
    };
    arc(0.0, first, touch, 2.0 * (PI - touch))
        .chain(arc(length, second, -touch, 2.0 * touch))
        .collect()
}

/// A wheel with trapezoid teeth between the radii `root` and `tip`.
pub(super) fn toothed(root: f64, tip: f64, teeth: usize) -> Outline {
    let tooth = [(root, 0.0), (tip, 0.2), (tip, 0.45), (root, 0.65)];
    let pitch = TAU / teeth as f64;
    (0..teeth)
        .flat_map(|index| tooth.map(|(radius, at)| polar(radius, (index as f64 + at) * pitch)))
        .collect()
}

/// A rectangle about the origin with these half lengths, whose corners have `radius`.
pub(super) fn rounded([x, y]: [f64; 2], radius: f64) -> Outline {
    const STEPS: usize = 4;
    let signs = [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]];
    let corner = |(quarter, [right, up]): (usize, [f64; 2])| {
        (0..=STEPS)
            .map(move |step| (quarter * STEPS + step) as f64 * PI / (2 * STEPS) as f64)
            .map(move |angle| polar(radius, angle))
            .map(move |[dx, dy]| [right * (x - radius) + dx, up * (y - radius) + dy])
    };
    signs.into_iter().enumerate().flat_map(corner).collect()
}

/// How far a point is inside the outline; negative outside it.
pub(super) fn clearance(outline: &Outline, [x, y]: [f64; 2]) -> f64 {
    let (mut nearest, mut sign) = (f64::MAX, -1.0);
    for ([ax, ay], [bx, by]) in outline.iter().zip(outline.iter().cycle().skip(1)) {
        let (dx, dy) = (bx - ax, by - ay);
        let along = (((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy)).clamp(0.0, 1.0);
        nearest = nearest.min((ax + along * dx - x).hypot(ay + along * dy - y));
        if (*ay > y) != (*by > y) && x < ax + (y - ay) / dy * dx {
            sign = -sign;
        }
    }
    sign * nearest
}
