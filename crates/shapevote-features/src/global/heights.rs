//! Small images of the surface that is nearest to a viewer.

use std::hint::select_unpredictable;

use nalgebra::Point3;

/// Stands for an empty pixel: lower than any surface.
pub(super) const EMPTY: f32 = -1e9;

/// A square of heights toward the viewer. The outermost pixels are always empty.
pub(super) struct HeightMap<const SIDE: usize>(pub(super) [[f32; SIDE]; SIDE]);

impl<const SIDE: usize> HeightMap<SIDE> {
    /// Draws points given as (column, row, height) as squares that reach `radius` pixels.
    pub(super) fn highest(points: &[Point3<f32>], radius: f32) -> Self {
        let mut heights = [[EMPTY; SIDE]; SIDE];
        Self::cover(points, radius, |row, column, height| {
            let held = &mut heights[row][column];
            *held = if height > *held { height } else { *held };
        });
        Self(heights)
    }

    /// Like [`highest`](Self::highest), but averages the top `thickness`, which evens out noise.
    pub(super) fn smooth(points: &[Point3<f32>], radius: f32, thickness: f32) -> Self {
        let mut map = Self::highest(points, radius);
        let mut sums = [[[0.0_f32; 2]; SIDE]; SIDE];
        Self::cover(points, radius, |row, column, height| {
            let weight =
                f32::from(u8::from((height + thickness >= map.0[row][column]) & (height > EMPTY)));
            let [sum, count] = sums[row][column];
            sums[row][column] = [sum + weight * height, count + weight];
        });
        for (height, &[sum, count]) in map.0.as_flattened_mut().iter_mut().zip(sums.as_flattened())
        {
            *height = if count > 0.0 { sum / count } else { EMPTY };
        }
        map
    }

    #[inline(always)]
    fn cover(points: &[Point3<f32>], radius: f32, visit: impl FnMut(usize, usize, f32)) {
        let steps = (2.0 * radius).ceil() as usize;
        // Dense points take two steps, and with that a constant the loops unroll.
        if steps <= 2 {
            Self::step(points, radius, 2, visit)
        } else {
            Self::step(points, radius, steps, visit)
        }
    }

    #[inline(always)]
    fn step(
        points: &[Point3<f32>],
        radius: f32,
        steps: usize,
        mut visit: impl FnMut(usize, usize, f32),
    ) {
        let clamped = |place: f32| place.max(0.0).min(SIDE as f32 - 2.0) as u16 as usize;
        for point in points {
            let [left, top] = [point.x, point.y].map(|centre| clamped(centre - radius) + 1);
            let [right, bottom] = [point.x, point.y].map(|centre| clamped(centre + radius));
            // Every point takes the same steps, so no branch is mispredicted. Those that fall
            // outside its square have no height.
            for row in (0..steps).map(|step| top + step) {
                for column in (0..steps).map(|step| left + step) {
                    let height =
                        select_unpredictable((row <= bottom) & (column <= right), point.z, EMPTY);
                    visit(row.min(SIDE - 1), column.min(SIDE - 1), height);
                }
            }
        }
    }
}
