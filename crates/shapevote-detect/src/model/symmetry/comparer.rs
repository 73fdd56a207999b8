//! Compares a model with a moved copy of itself, as finely as the model's own quality allows.

use std::cell::RefCell;
use std::f32::consts::PI;

use nalgebra::{Isometry3, Matrix3, Point3, Unit, Vector3};
use shapevote_geometry::PointTree;
use shapevote_registration::stages::{
    self, ALIKE, Batch, Field, Fitter, LANES, Motion, REACH, Sides, Surface, Surfel,
};

/// How far surface may move and stay in place, in sizes: on a CAD model, what a fine scanner
/// resolves, and on a scanned one, how far a real can or carton is out of true.
const TOLERANCE: [f32; 2] = [0.003, 0.012];

/// The share of the surface that an exact symmetry may miss: on a CAD model, less than a hole of 4 %
/// of its size has, and on a scanned one, its dents and patched holes.
const MISSES: [f32; 2] = [0.001, 0.05];

/// Surface that moves by more than this many sizes is a handle or a hole, not a dent.
const DEEPEST_DENT: f32 = 0.035;

/// Such a feature counts this many times, so that on a scanned model 1.25 % of the surface is enough.
const FEATURE_WEIGHT: f32 = 4.0;

/// As many samples are tested as put this many among the allowed misses, which then vary by 7 %.
const COUNTED_MISSES: f32 = 200.0;

/// The roughness, in sizes, up to which a model is taken as CAD, and from which as scanned.
const ROUGHNESS: [f32; 2] = [1e-5, 5e-5];

/// The angle between the facets of the coarsest tessellation that stands for a curved surface.
const FACET_ANGLE: f32 = 2.0 * PI / 15.0;

/// A sample stands for the surface within this many steps of it.
const SAMPLE_REACH: f32 = 2.0;

/// Surface that moves by less than this many sizes could pass for unmoved in a noisy scan.
pub(super) const NEAR_GAP: f32 = 0.025;

/// Samples that give a share of the surface to about 2 %.
const PROBES: usize = 512;

/// What the comparisons share. It can be used from several threads.
pub(super) struct Probes<'a> {
    fitter: Fitter<'a>,
    /// The samples, in an order in which any first few cover the surface.
    pub(super) surfels: Vec<Surfel>,
    batches: Vec<Batch>,
    pub(super) size: f32,
}

impl Probes<'_> {
    fn first(&self, count: usize) -> &[Batch] {
        &self.batches[..count.div_ceil(LANES).min(self.batches.len())]
    }

    /// The first `count` samples, each with its squared gap from the surface after the motion.
    pub(super) fn gaps(
        &self,
        motion: &Isometry3<f32>,
        count: usize,
    ) -> impl Iterator<Item = (&Surfel, f32)> {
        let found =
            self.fitter.field.matching(self.first(count), &Motion::new(motion), Sides::Known);
        self.surfels.iter().zip(found).map(|(surfel, contact)| (surfel, contact.squared_gap))
    }

    /// The share of the surface that a motion moves by less than `gap` sizes.
    pub(super) fn share_within(&self, motion: &Isometry3<f32>, gap: f32) -> f32 {
        let kept = self.gaps(motion, PROBES).filter(|(_, own)| *own < (gap * self.size).powi(2));
        kept.count() as f32 / PROBES.min(self.surfels.len()) as f32
    }

    /// The share of the surface that a motion nearly keeps.
    pub(super) fn likeness(&self, motion: &Isometry3<f32>) -> f32 {
        self.share_within(motion, NEAR_GAP)
    }

    /// Whether a motion nearly keeps much of the surface that faces along each of `axes`. Any turn of
    /// a plate in its plane keeps most of its area, but not its outline.
    pub(super) fn keeps_outline(
        &self,
        motion: &Isometry3<f32>,
        axes: &[Unit<Vector3<f32>>; 3],
    ) -> bool {
        const LEAST_SHARE: f32 = 0.4;
        let (mut kept, mut all) = (Vector3::zeros(), Vector3::zeros());
        for (surfel, gap) in self.gaps(motion, 4 * PROBES) {
            let facing = Vector3::from(axes.map(|axis| axis.dot(&surfel.normal).powi(2)));
            all += facing;
            kept += facing * f32::from(gap < (NEAR_GAP * self.size).powi(2));
        }
        // A sheet without thickness has no outline to keep.
        (0..3).all(|axis| all[axis] < 1.0 || kept[axis] >= LEAST_SHARE * all[axis])
    }

    /// A rough motion after ICP on a few samples.
    pub(super) fn refined(&self, motion: &Isometry3<f32>) -> Isometry3<f32> {
        self.fitted(motion, 256, &[REACH, REACH, 0.06, 0.04, 0.04, 0.03, 0.02, 0.02])
    }

    /// A refined motion after ICP on enough samples for small features to count.
    pub(super) fn polished(&self, motion: &Isometry3<f32>) -> Isometry3<f32> {
        self.fitted(motion, 1500, &[0.03, 0.02, 0.02, 0.015, 0.015, 0.015])
    }

    fn fitted(&self, motion: &Isometry3<f32>, count: usize, gates: &[f32]) -> Isometry3<f32> {
        let gates = gates.iter().map(|gate| gate * self.size);
        self.fitter.refine(self.first(count), &motion.inverse(), gates).inverse()
    }
}

/// Decides whether motions are exact symmetries.
pub(super) struct Comparer<'a> {
    pub(super) probes: Probes<'a>,
    /// The centre of the surface's area, which every symmetry keeps in place.
    pub(super) centre: Point3<f32>,
    /// The principal axes of that area, the longest first.
    pub(super) principal: [Unit<Vector3<f32>>; 3],
    /// The farthest that the surface is from the longest; no cylinder in it has a larger radius.
    girth: f32,
    /// The samples and the hidden ones: in a recess, chance decides which of two twins is seen.
    targets: Vec<Surfel>,
    tree: PointTree,
    step: f32,
    tolerance: f32,
    /// How many probes are tested, and how many of them may miss.
    tested: usize,
    allowed_misses: f32,
    /// The probes that refuted the last motion. They mostly refute the next, so they go first.
    witnesses: RefCell<Vec<usize>>,
}

impl<'a> Comparer<'a> {
    pub(super) fn new(field: &'a Field, surface: &Surface, diameter: f32, turn: &Motion) -> Self {
        let (samples, size, step) =
            (field.samples(), surface.size * diameter, surface.step * diameter);
        let mut surfels = samples.to_vec();
        fastrand::Rng::with_seed(0).shuffle(&mut surfels);
        let hidden = (surface.hidden.iter())
            .map(|sample| turn.surfel(&Surfel { position: sample.position * diameter, ..*sample }));
        let targets: Vec<_> = samples.iter().copied().chain(hidden).collect();
        let tree =
            PointTree::new(&targets.iter().map(|sample| sample.position).collect::<Vec<_>>());
        // The grid was laid in the surface's own frame, where it gave each sample its area.
        let areas = surface.samples.iter().map(|sample| sample.area_in_cell(1.0));
        let (centre, principal) = principal_frame(samples.iter().zip(areas));
        let off_axis = |sample: &Surfel| (sample.position - centre).cross(&principal[0]).norm();
        let roughness =
            if surface.is_drawn { 0.0 } else { roughness(&surfels, &targets, &tree, step) / size };
        let scanned = ((roughness - ROUGHNESS[0]) / (ROUGHNESS[1] - ROUGHNESS[0])).clamp(0.0, 1.0);
        let between = |[cad, scan]: [f32; 2]| cad + scanned * (scan - cad);
        let tested = surfels.len().min((COUNTED_MISSES / between(MISSES)) as usize);
        // With the size as its lever, ICP rolls a thin rod as readily as a chunky part.
        let fitter = Fitter { field, diameter: size, sides: Sides::Known };
        Self {
            centre,
            principal,
            girth: samples.iter().map(off_axis).fold(0.0, f32::max),
            tree,
            step,
            tolerance: between(TOLERANCE) * size,
            allowed_misses: between(MISSES) * tested as f32,
            tested,
            targets,
            witnesses: RefCell::default(),
            probes: Probes { fitter, batches: Batch::pack(&surfels), surfels, size },
        }
    }

    /// Whether no scan could tell the moved model from the model.
    pub(super) fn is_exact(&self, motion: &Isometry3<f32>) -> bool {
        /// Batches that are matched at a time, so that a wrong motion is given up early.
        const RUN: usize = 16;
        let (Probes { fitter, surfels, batches, .. }, motion) = (&self.probes, Motion::new(motion));
        let mut around = Vec::new();
        let mut miss = |at: usize| {
            (!self.stays(&surfels[at], &motion, &mut around)).then(|| {
                let place = motion.point(&surfels[at].position);
                let is_feature =
                    self.tree.nearest(&place, DEEPEST_DENT * self.probes.size).is_none();
                if is_feature { FEATURE_WEIGHT } else { 1.0 }
            })
        };
        let mut witnesses = self.witnesses.borrow_mut();
        if witnesses.iter().filter_map(|&at| miss(at)).sum::<f32>() > self.allowed_misses {
            return false;
        }
        // The field is quick, but at an edge may give the other face, so a miss gets a second look.
        let contacts =
            batches.chunks(RUN).flat_map(|run| fitter.field.matching(run, &motion, Sides::Known));
        let doubtful = (0..self.tested)
            .zip(contacts)
            .filter_map(|(at, found)| (found.squared_gap > self.tolerance.powi(2)).then_some(at));
        let (mut missed, mut total) = (Vec::new(), 0.0);
        for (at, weight) in doubtful.filter_map(|at| Some((at, miss(at)?))) {
            missed.push(at);
            total += weight;
            // Twice as many as needed, since some of them will fit the next motion.
            if total > 2.0 * self.allowed_misses {
                break;
            }
        }
        let holds = total <= self.allowed_misses;
        if !holds {
            *witnesses = missed;
        }
        holds
    }

    /// Whether a sample lies on the surface after the motion, but for the tolerance and faceting.
    fn stays(&self, sample: &Surfel, motion: &Motion, around: &mut Vec<u32>) -> bool {
        let (samples, moved) = (&self.targets, motion.surfel(sample));
        // Two tessellations of a cylinder part in proportion to the angle between their facets, up
        // to a facet's sagitta. Parallel planes get no allowance, so a brick is not a cube.
        let radius = sample.height_of(&self.centre).abs().min(self.girth);
        let allowance = |angle: f32| radius * FACET_ANGLE / 2.0 * angle.min(FACET_ANGLE / 4.0);
        let reach = (SAMPLE_REACH * self.step).hypot(self.tolerance + allowance(FACET_ANGLE));
        self.tree.within(&moved.position, reach, around);
        let mut least = f32::INFINITY;
        for &other in around.iter().map(|&at| &samples[at as usize]) {
            // In a recess, few views decide which way a sample faces, so only its plane counts.
            let other = if other.normal.dot(&moved.normal) < 0.0 { other.flipped() } else { other };
            if other.normal.dot(&moved.normal) > ALIKE {
                // Planes that cross meet somewhere, so a far sample must not vouch for this place.
                let angle = (other.normal - moved.normal).norm();
                let doubt = (other.position - moved.position).norm() * angle / 2.0;
                let excess = height_between(&moved, &other) + doubt - self.tolerance;
                if excess < allowance(angle) {
                    return true;
                }
                least = least.min(excess);
            }
        }
        // A sample on the crease between two facets has the normal of neither.
        least < allowance(FACET_ANGLE) && {
            self.tree.within(&sample.position, SAMPLE_REACH * self.step, around);
            let angles =
                around.iter().map(|&at| (samples[at as usize].normal - sample.normal).norm());
            least < allowance(angles.filter(|&angle| angle < FACET_ANGLE).fold(0.0, f32::max))
        }
    }
}

/// The distance between two surfels along their mean normal, which is 0 on any circular arc.
fn height_between(a: &Surfel, b: &Surfel) -> f32 {
    (a.normal + b.normal).dot(&(a.position - b.position)).abs() / 2.0
}

/// How far the smoother parts of the surface depart from planes and arcs over a few steps. Edges
/// and threads leave it at 0, and a scanner's noise does not.
fn roughness(probes: &[Surfel], samples: &[Surfel], tree: &PointTree, step: f32) -> f32 {
    let quantile =
        |mut values: Vec<f32>, share| stages::quantile(&mut values, share).unwrap_or(0.0);
    let mut around = Vec::new();
    let local = |probe: &Surfel| {
        tree.within(&probe.position, 3.0 * step, &mut around);
        let others = around.iter().map(|&at| &samples[at as usize]);
        let alike = others.filter(|other| other.normal.dot(&probe.normal) > ALIKE);
        quantile(alike.map(|other| height_between(probe, other)).collect(), 0.5)
    };
    quantile(probes.iter().take(200).map(local).collect(), 0.25)
}

fn principal_frame<'a>(
    weighted: impl Iterator<Item = (&'a Surfel, f32)>,
) -> (Point3<f32>, [Unit<Vector3<f32>>; 3]) {
    let (mut total, mut sum, mut products) = (0.0, Vector3::zeros(), Matrix3::zeros());
    for (Surfel { position, .. }, area) in weighted {
        total += area;
        sum += position.coords * area;
        products += position.coords * (position.coords * area).transpose();
    }
    let centre = sum / total;
    (centre.into(), eigenvectors(products / total - centre * centre.transpose()))
}

/// Those of a symmetric matrix, by falling eigenvalue.
pub(super) fn eigenvectors(matrix: Matrix3<f32>) -> [Unit<Vector3<f32>>; 3] {
    let Some(eigen) = matrix.cast::<f64>().try_symmetric_eigen(1e-14, 500) else {
        return [Vector3::x_axis(), Vector3::y_axis(), Vector3::z_axis()];
    };
    let mut order = [0, 1, 2];
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    order.map(|at| Unit::new_normalize(eigen.eigenvectors.column(at).into_owned().cast()))
}
