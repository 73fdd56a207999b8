use std::f32::consts::TAU;

use nalgebra::{Isometry3, Point3, UnitQuaternion, Vector3};
use rayon::prelude::*;
use shapevote_geometry::OrientedBox;
use shapevote_index::Neighbours;

use crate::{
    Error, Features, HoughBins, Maximum, MeanShift, ShapeModel, VotingOptions, VotingSpace,
    Weighting, mean_rotation,
};

/// Even the least likely match counts a little, so that some class always wins.
const LEAST_WEIGHT: f32 = 1e-30;

/// How strongly the votes speak for a class.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ClassScore {
    /// The class, as given in training.
    pub class: u32,
    /// The score of its best [`Maximum`], or 0 if it has none.
    pub score: f32,
    /// That score over the sum of all classes' scores.
    pub share: f32,
}

/// One match's say in where an object is.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Vote {
    /// The keypoint that cast it, in world coordinates.
    pub keypoint: Point3<f64>,
    /// The centre and axes that it votes for.
    pub world_from_box: Isometry3<f64>,
    /// How much it counts.
    pub weight: f32,
    /// The place in the training set of the example that the keypoint matched.
    pub example: usize,
}

/// An object that the votes suggest.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Hypothesis {
    /// Its class, as given in training.
    pub class: u32,
    /// The score of its [`Maximum`].
    pub score: f32,
    /// The votes' mean box, centred on the maximum, in world coordinates.
    pub bounds: OrientedBox,
    /// The place in the training set of the example that gave the most weight.
    pub example: usize,
    /// Moves that example's box onto `bounds`: its pose, if both were described at one scale.
    pub scene_from_example: Isometry3<f64>,
    /// The votes behind it.
    pub votes: Vec<Vote>,
}

/// A shape's features, matched against a model's. See [`ShapeModel::activate`].
#[derive(Debug, Clone)]
pub struct Activation<'a> {
    pub(crate) model: &'a ShapeModel,
    pub(crate) features: &'a Features,
    pub(crate) neighbours: usize,
    pub(crate) matches: Neighbours,
}

/// A vote in the coordinates of the features.
struct Ballot {
    class: u32,
    keypoint: usize,
    example: usize,
    centre: Point3<f32>,
    scene_from_example: UnitQuaternion<f32>,
    weight: f32,
}

/// The voting space that the options ask for.
enum Space {
    Continuous(MeanShift),
    Discrete(HoughBins),
}

impl Space {
    fn new(options: &VotingOptions) -> Result<Self, Error> {
        Ok(match options.space {
            VotingSpace::Continuous => Self::Continuous(
                MeanShift::new(options.bandwidth)?.with_least_votes(options.least_votes),
            ),
            VotingSpace::Discrete => Self::Discrete(HoughBins::new(options.bin_size)?),
        })
    }

    fn maxima(&self, ballots: &[Ballot]) -> Result<Vec<Maximum>, Error> {
        let (centres, weights) = centres_and_weights(ballots);
        match self {
            Self::Continuous(mean_shift) => mean_shift.maxima(&centres, &weights),
            Self::Discrete(bins) => bins.maxima(&centres, &weights),
        }
    }

    fn best_score(&self, ballots: &[Ballot]) -> Result<f32, Error> {
        let Self::Continuous(mean_shift) = self else {
            return Ok(self.maxima(ballots)?.first().map_or(0.0, |best| best.score));
        };
        let (centres, weights) = centres_and_weights(ballots);
        mean_shift.best_score(&centres, &weights)
    }
}

fn centres_and_weights(ballots: &[Ballot]) -> (Vec<Point3<f32>>, Vec<f32>) {
    ballots.iter().map(|ballot| (ballot.centre, ballot.weight)).unzip()
}

impl Activation<'_> {
    /// Every class, by the score of its best maximum, best first.
    ///
    /// Fails if an option is impossible, or asks for more neighbours than were matched.
    pub fn ranking(&self, options: &VotingOptions) -> Result<Vec<ClassScore>, Error> {
        let space = Space::new(options)?;
        let mut ranking = self.for_each_class(options, |ballots| {
            Ok(ClassScore {
                class: ballots[0].class,
                score: space.best_score(ballots)?,
                share: 0.0,
            })
        })?;
        let total: f32 = ranking.iter().map(|class| class.score).sum();
        ranking.iter_mut().for_each(|class| class.share = class.score / total.max(LEAST_WEIGHT));
        let unscored = |class| ClassScore { class, score: 0.0, share: 0.0 };
        ranking.extend(self.model.examples.iter().map(|example| unscored(example.class)));
        ranking.sort_by_key(|class| class.class);
        ranking.dedup_by_key(|class| class.class);
        ranking.sort_by(|a, b| b.score.total_cmp(&a.score));
        Ok(ranking)
    }

    /// Every maximum of every class, with its pose and votes, best first.
    ///
    /// Fails if an option is impossible, or asks for more neighbours than were matched.
    pub fn hypotheses(&self, options: &VotingOptions) -> Result<Vec<Hypothesis>, Error> {
        let space = Space::new(options)?;
        let by_class: Vec<Vec<_>> = self.for_each_class(options, |ballots| {
            let maxima = space.maxima(ballots)?;
            Ok(maxima.par_iter().filter_map(|maximum| self.hypothesis(ballots, maximum)).collect())
        })?;
        let mut hypotheses: Vec<_> = by_class.into_iter().flatten().collect();
        hypotheses.sort_by(|a, b| b.score.total_cmp(&a.score));
        Ok(hypotheses)
    }

    /// Casts the votes, and hands over those of each class that has any.
    fn for_each_class<T: Send>(
        &self,
        options: &VotingOptions,
        conclude: impl Fn(&[Ballot]) -> Result<T, Error> + Send + Sync,
    ) -> Result<Vec<T>, Error> {
        let is_matched = (1..=self.neighbours).contains(&options.neighbours);
        Error::require(is_matched, "the neighbour count", "from 1 to the number activated")?;
        let mut ballots = self.cast(options);
        ballots.sort_by_key(|ballot| ballot.class);
        let by_class: Vec<_> = ballots.chunk_by(|a, b| a.class == b.class).collect();
        by_class.into_par_iter().map(conclude).collect()
    }

    /// Turns each matched feature's centre vector from its frame into the keypoint's (eq. 1 to 3).
    fn cast(&self, options: &VotingOptions) -> Vec<Ballot> {
        let mut ballots = Vec::with_capacity(self.matches.as_slice().len());
        for (keypoint, matches) in self.matches.iter().enumerate() {
            let found = &self.features.keypoints[keypoint];
            for matched in matches.iter().take(options.neighbours) {
                for &feature in self.model.features_of(&matched.row) {
                    let stored = &self.model.keypoints[feature as usize];
                    let example = self.model.example_of(feature as usize);
                    let learned = &self.model.examples[example];
                    let turn = found.shape_from_frame * stored.shape_from_frame.inverse();
                    ballots.push(Ballot {
                        class: learned.class,
                        keypoint,
                        example,
                        centre: found.position + turn * (learned.centre() - stored.position),
                        scene_from_example: turn,
                        weight: match options.weighting {
                            Weighting::Uniform => 1.0,
                            Weighting::Likelihood => {
                                likelihood(matched.squared_distance, learned.variance)
                            }
                        },
                    });
                }
            }
        }
        ballots
    }

    /// Averages the boxes of a maximum's votes (section 4.2).
    fn hypothesis(&self, ballots: &[Ballot], maximum: &Maximum) -> Option<Hypothesis> {
        let (placement, examples) = (self.features.placement, &self.model.examples);
        let mut votes: Vec<_> =
            maximum.votes.iter().map(|&index| self.vote(&ballots[index as usize])).collect();
        votes.sort_by_key(|vote| vote.example);
        let weight_of = |votes: &[Vote]| votes.iter().map(|x| f64::from(x.weight)).sum::<f64>();
        let by_example = votes.chunk_by(|a, b| a.example == b.example);
        let example = by_example.max_by(|a, b| weight_of(a).total_cmp(&weight_of(b)))?[0].example;

        let rotations = votes.iter().map(|vote| (vote.world_from_box.rotation, vote.weight.into()));
        let centre = placement.to_world(&maximum.position);
        let world_from_box = Isometry3::from_parts(centre.into(), mean_rotation(rotations)?);
        let weighted_extents = votes.iter().map(|vote| {
            let learned = &examples[vote.example];
            learned.bounds.extents
                * (placement.unit / learned.placement.unit * f64::from(vote.weight))
        });
        let extents = weighted_extents.sum::<Vector3<f64>>() / weight_of(&votes);
        Some(Hypothesis {
            class: ballots[0].class,
            score: maximum.score,
            bounds: OrientedBox { parent_from_box: world_from_box, extents },
            example,
            scene_from_example: world_from_box * examples[example].bounds.parent_from_box.inverse(),
            votes,
        })
    }

    fn vote(&self, ballot: &Ballot) -> Vote {
        let placement = self.features.placement;
        let example_from_box = self.model.examples[ballot.example].bounds.parent_from_box.rotation;
        let mut rotation = ballot.scene_from_example.cast() * example_from_box;
        rotation.renormalize();
        Vote {
            keypoint: placement.to_world(&self.features.keypoints[ballot.keypoint].position),
            world_from_box: Isometry3::from_parts(
                placement.to_world(&ballot.centre).into(),
                rotation,
            ),
            weight: ballot.weight,
            example: ballot.example,
        }
    }
}

/// Equation 4.
fn likelihood(squared_distance: f32, variance: f32) -> f32 {
    ((-squared_distance / (2.0 * variance)).exp() / (TAU * variance).sqrt()).max(LEAST_WEIGHT)
}
