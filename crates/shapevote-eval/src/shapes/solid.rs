//! The two ways in which solids are made: stepped extrusions, and skins over a run of sections.

use std::collections::HashMap;
use std::f64::consts::TAU;

use earcut::Earcut;
use shapevote_geometry::Mesh;

use super::outline::{self, Outline};

type Corner = [f64; 3];

/// An outline extruded along z, with holes, bosses and pockets strictly inside it.
pub(super) struct Prism {
    outline: Outline,
    /// The bottom and top; none for a hole.
    span: Option<[f64; 2]>,
    insets: Vec<Prism>,
}

impl Prism {
    pub(super) fn new(outline: Outline, span: [f64; 2]) -> Self {
        Self { outline, span: Some(span), insets: Vec::new() }
    }

    pub(super) fn with_holes(mut self, holes: impl IntoIterator<Item = Outline>) -> Self {
        let hole = |outline| Self { outline, span: None, insets: Vec::new() };
        self.insets.extend(holes.into_iter().map(hole));
        self
    }

    /// Gives a region its own bottom and top, which must overlap this prism's.
    pub(super) fn with_step(mut self, step: Self) -> Self {
        self.insets.push(step);
        self
    }

    pub(super) fn mesh(&self) -> Mesh {
        let mut surface = Surface::default();
        let mut pending: Vec<(_, Option<[f64; 2]>)> = vec![(self, None)];
        while let Some((prism, around)) = pending.pop() {
            match (prism.span, around) {
                (Some([bottom, top]), None) => surface.wall(&prism.outline, bottom, top),
                (None, Some([bottom, top])) => surface.wall(&prism.outline, top, bottom),
                (Some([bottom, top]), Some([outer_bottom, outer_top])) => {
                    surface.wall(&prism.outline, bottom, outer_bottom);
                    surface.wall(&prism.outline, outer_top, top);
                }
                (None, None) => {}
            }
            if let Some(span) = prism.span {
                surface.caps(prism, span);
                pending.extend(prism.insets.iter().map(|inset| (inset, prism.span)));
            }
        }
        surface.into_mesh()
    }
}

/// The skin over sections that have equally many corners. It is closed if the first and last
/// section are the same, or each shrinks to a point.
pub(super) fn loft(sections: &[Vec<Corner>]) -> Mesh {
    let mut surface = Surface::default();
    for pair in sections.windows(2) {
        surface.band(&pair[0], &pair[1]);
    }
    surface.into_mesh()
}

/// An anticlockwise profile of `[radius, z]`, turned about z. It is a loop, or ends on the axis.
pub(super) fn lathe(profile: &[[f64; 2]], segments: usize) -> Mesh {
    let closing = profile.first().filter(|[radius, _]| *radius > 0.0);
    let ring =
        |&[radius, z]: &[f64; 2]| at_height(&outline::polygon([0.0; 2], radius, segments), z);
    loft(&profile.iter().chain(closing).map(ring).collect::<Vec<_>>())
}

/// A round wire along a helix about z, closed at both ends.
pub(super) fn coil(radius: f64, wire: f64, turns: f64, pitch: f64) -> Mesh {
    let steps = (20.0 * turns).max(12.0) as usize;
    let section = |step: usize, wire: f64| {
        let turn = turns * step as f64 / steps as f64;
        let corner = |[out, down]: [f64; 2]| {
            let [x, y] = outline::polar(radius + out, TAU * turn);
            [x, y, pitch * turn - down]
        };
        outline::polygon([0.0; 2], wire, 10).into_iter().map(corner).collect()
    };
    let mut sections = vec![section(0, 0.0)];
    sections.extend((0..=steps).map(|step| section(step, wire)));
    sections.push(section(steps, 0.0));
    loft(&sections)
}

pub(super) fn at_height(outline: &[[f64; 2]], z: f64) -> Vec<Corner> {
    outline.iter().map(|&[x, y]| [x, y, z]).collect()
}

/// Triangles whose equal corners are one vertex.
#[derive(Default)]
struct Surface {
    indices: HashMap<[u64; 3], u32>,
    vertices: Vec<Corner>,
    triangles: Vec<[u32; 3]>,
}

impl Surface {
    fn vertex(&mut self, corner: Corner) -> u32 {
        // Adding zero turns -0 into 0.
        *self.indices.entry(corner.map(|value| (value + 0.0).to_bits())).or_insert_with(|| {
            self.vertices.push(corner);
            self.vertices.len() as u32 - 1
        })
    }

    fn triangle(&mut self, [a, b, c]: [u32; 3]) {
        if a != b && b != c && c != a {
            self.triangles.push([a, b, c]);
        }
    }

    fn band(&mut self, from: &[Corner], to: &[Corner]) {
        let [from, to] = [from, to]
            .map(|section| section.iter().map(|&corner| self.vertex(corner)).collect::<Vec<_>>());
        for here in 0..from.len() {
            let next = (here + 1) % from.len();
            self.triangle([from[here], from[next], to[next]]);
            self.triangle([from[here], to[next], to[here]]);
        }
    }

    /// Faces out of the outline if it runs upward, and into it otherwise.
    fn wall(&mut self, outline: &Outline, from: f64, to: f64) {
        self.band(&at_height(outline, from), &at_height(outline, to));
    }

    fn caps(&mut self, prism: &Prism, [bottom, top]: [f64; 2]) {
        let (mut corners, mut hole_starts) = (prism.outline.clone(), Vec::new());
        for inset in &prism.insets {
            hole_starts.push(corners.len());
            corners.extend(&inset.outline);
        }
        // Earcut drops corners that are in line with a bridge between holes, which would leave
        // cracks. A slight warp takes them out of line.
        let warped = corners.iter().map(|&[x, y]| [x + 1e-7 * y * y, y + 2e-7 * x * x]);
        let mut indices: Vec<usize> = Vec::new();
        Earcut::new().earcut(warped, &hole_starts, &mut indices);
        for &[a, b, c] in indices.as_chunks().0 {
            for (triangle, z) in [([a, b, c], top), ([c, b, a], bottom)] {
                let triangle = triangle.map(|at| self.vertex([corners[at][0], corners[at][1], z]));
                self.triangle(triangle);
            }
        }
    }

    fn into_mesh(self) -> Mesh {
        Mesh::new(&self.vertices, self.triangles).expect("generated solids have finite triangles")
    }
}

/// The box between two corners.
pub(crate) fn block([x, y, z]: Corner, [right, back, top]: Corner) -> Mesh {
    Prism::new(outline::rectangle([x, y], [right, back]), [z, top]).mesh()
}

/// An ellipsoid that is round about z.
pub(crate) fn ball(radius: f64, half_height: f64) -> Mesh {
    let rings = (1..16).map(|ring| outline::polar(1.0, TAU * f64::from(ring) / 32.0));
    let mut profile = vec![[0.0, -half_height]];
    profile.extend(rings.map(|[down, out]| [radius * out, -half_height * down]));
    profile.push([0.0, half_height]);
    lathe(&profile, 32)
}

/// The triangles of two solids, which may overlap.
pub(super) fn joined(solids: [Mesh; 2]) -> Mesh {
    let mut surface = Surface::default();
    for solid in solids {
        for corners in solid.corners() {
            let triangle = corners.map(|corner| surface.vertex(solid.to_world(&corner).into()));
            surface.triangle(triangle);
        }
    }
    surface.into_mesh()
}
