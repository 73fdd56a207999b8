//! The constants that steer the search: how finely it looks, and how long.
//!
//! They trade time against the chance that a true pose is tested; the fitted score decides what is
//! reported. Lengths are in sizes unless they say otherwise: a chunky model's diameter, and less for
//! a thin one.

// The scan as surfels.

/// A cell's side, where the scan is dense enough. Normals are fitted over three cells.
pub(crate) const CELL: f32 = 0.018;
/// A cell is at least this many point spacings, so that three of them hold enough for a normal.
pub(crate) const CELL_SPACINGS: f32 = 1.6;
/// And at most this wide, or nothing of the shape would be left.
pub(crate) const WIDEST_CELL: f32 = 0.045;
/// Models up to this many times the size of the smallest share its cells.
pub(crate) const LAYER_RANGE: f32 = 1.9;

// Voting.

/// The spacing of the points that vote (Drost et al. 2010).
pub(crate) const VOTING_STEP: f32 = 0.05;
/// The pair table grows with the square of this; a shape with more surface gets a wider step.
pub(crate) const MOST_VOTING_POINTS: usize = 1600;
/// Within a step, normals more than 30° apart vote separately.
pub(crate) const SAME_DIRECTION: f32 = 0.866;
/// The longest pair, in diameters. Few longer ones are seen, and most of those span two objects.
pub(crate) const LONGEST_PAIR: f32 = 0.65;
/// Common features, such as two points of one plane, say little and cost much: only this many of a
/// model's pairs are kept of each.
pub(crate) const MOST_PAIRS: usize = 64;
/// A plane does not vote if it has this many times the area of the model's largest face.
pub(crate) const BACKGROUND_FACES: f32 = 12.0;
/// But it does if it is smaller than this many squared diameters.
pub(crate) const LEAST_BACKGROUND: f32 = 0.4;
/// Where a scan's points are farther apart than this many diameters, no shape can be told.
pub(crate) const COARSEST_SPACING: f32 = 0.05;

// Rounds.

/// One sampled point in this many is a reference in each round, a different one each time.
pub(crate) const STRIDE: usize = 10;
/// Where few points are left, more of them are references, up to this many.
pub(crate) const FEWEST_REFERENCES: usize = 160;
/// The search for a model ends after this many rounds in a row that find nothing new.
pub(crate) const QUIET_ROUNDS: usize = 2;
pub(crate) const MOST_ROUNDS: usize = 12;

// From votes to hypotheses.

/// Points that the rough ICP uses, its gates, and how near an inlier then is.
pub(crate) const ROUGH_POINTS: usize = 96;
pub(crate) const ROUGH_GATES: [f32; 4] = [0.07, 0.05, 0.035, 0.025];
pub(crate) const ROUGH_TOLERANCE: f32 = 0.02;
/// A model whose size is under this share of its diameter is also slid along its length.
pub(crate) const SLENDER: f32 = 0.65;

// From hypotheses to candidates.

/// A round verifies this many hypotheses, and one more for every so many references.
pub(crate) const FEWEST_TESTS: usize = 12;
pub(crate) const REFERENCES_PER_TEST: usize = 40;
/// A model of fewer points across than this is quick to verify, and its votes say less. It gets as
/// many more tests as it has fewer points, up to a factor.
pub(crate) const FINE_RESOLUTION: f32 = 70.0;
pub(crate) const MOST_TEST_FACTOR: f32 = 8.0;
/// Where a model has been found, more are likely: each instance adds this many tests.
pub(crate) const TESTS_PER_INSTANCE: usize = 3;
/// A hypothesis is passed over if two better ones both explain this percentage of its points.
pub(crate) const MOST_EXPLAINED_PERCENT: usize = 70;
/// Poses this near each other are one hypothesis.
pub(crate) const SAME_POSE: f32 = 0.04;
/// Poses this far apart are different answers.
pub(crate) const OTHER_POSE: f32 = 0.15;
/// Surfels that ICP uses while there are many poses to try; they fix a pose to a tenth of the noise.
pub(crate) const FITTED_SURFELS: usize = 400;
/// The first gates of that ICP.
pub(crate) const FINE_GATES: [f32; 4] = [0.05, 0.04, 0.03, 0.02];
/// From this score, a pose is corrected by its rendering: so many times, until it moves this little.
pub(crate) const SLIM_CHANCE: f64 = 0.001;
pub(crate) const MOST_CORRECTIONS: usize = 3;
pub(crate) const LEAST_CORRECTION: f32 = 0.003;
/// A pose with this much agreement has its near symmetries tried, and the best few rendered.
pub(crate) const LOOKALIKE_AGREEMENT: f32 = 0.25;
pub(crate) const RENDERED_LOOKALIKES: usize = 6;
/// Under this score, a pose gets no second look, and a near symmetry of it is rendered only if that
/// plainly fits more points.
pub(crate) const FAIR_CHANCE: f64 = 0.01;
/// Rejected poses of a model whose surroundings vote again by themselves, in each round.
pub(crate) const SECOND_LOOKS: usize = 3;
/// Poses with centres this near each other get one second look between them.
pub(crate) const SAME_PLACE: f32 = 0.3;
/// The references of such a local vote, and the hypotheses that it may have verified.
pub(crate) const CHALLENGE_REFERENCES: usize = 32;
pub(crate) const CHALLENGE_TESTS: usize = 2;
/// Each must fit one in this many of the points there.
pub(crate) const CHALLENGE_SHARE: usize = 3;
/// Models that differ by less than this factor in diameter are tried on each other's detections.
pub(crate) const SIMILAR_SIZE: f32 = 1.3;

// Selection.

/// Objects that touch share some points; candidates that share more of them are rivals.
pub(crate) const MOST_SHARED: f32 = 0.2;
/// So are candidates of which one has this share of its surface inside the other.
pub(crate) const MOST_INSIDE: f32 = 0.2;
/// A candidate that would score this much amid others of its kind keeps its points from voting.
pub(crate) const PROMISING: f64 = 0.9;
/// Two likely poses tie if what they explain differs by less than this many deviations of the noise
/// in that measure. It is wide, since different models are rendered on different pixels.
pub(crate) const TIE_DEVIATIONS: f32 = 4.0;
/// And if the one is at most this many times as likely as the other.
pub(crate) const TIE_ODDS: f64 = 10.0;
/// Rejected candidates that are reported for each model.
pub(crate) const REJECTIONS: usize = 3;
