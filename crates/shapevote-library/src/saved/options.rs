//! A method's options as they are saved.

use serde::{Deserialize, Serialize};
use shapevote_ism::{VotingSpace, Weighting};

use crate::{FusionOptions, HoughOptions, Method, Source};

/// The saved names of the sources.
const SOURCES: [(&str, Source); 8] = [
    ("views", Source::Views),
    ("normals", Source::Normals),
    ("contexts", Source::Contexts),
    ("parts", Source::Parts),
    ("facets", Source::Facets),
    ("scan_outline", Source::ScanOutline),
    ("scan_angles", Source::ScanAngles),
    ("scan_edges", Source::ScanEdges),
];

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum SavedMethod {
    Fusion { shortlist: usize, ignored: Vec<String> },
    Hough { shape: SavedShape, voting: SavedVoting, codebook: Option<f64> },
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedShape {
    points: usize,
    normal_neighbours: usize,
    trusts_normals: bool,
    keypoint_spacing: f32,
    radius: f32,
    frame_radius: f32,
    seed: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedVoting {
    neighbours: usize,
    weighting: SavedWeighting,
    space: SavedSpace,
    bandwidth: f32,
    least_votes: usize,
    bin_size: f32,
}

#[derive(Serialize, Deserialize)]
enum SavedWeighting {
    Uniform,
    Likelihood,
}

#[derive(Serialize, Deserialize)]
enum SavedSpace {
    Continuous,
    Discrete,
}

impl From<&Method> for SavedMethod {
    fn from(method: &Method) -> Self {
        match method {
            Method::Fusion(FusionOptions { shortlist, ignored }) => {
                let names =
                    ignored.iter().filter_map(|source| SOURCES.iter().find(|it| it.1 == *source));
                Self::Fusion {
                    shortlist: *shortlist,
                    ignored: names.map(|it| it.0.into()).collect(),
                }
            }
            &Method::Hough(HoughOptions { shape, voting, codebook }) => Self::Hough {
                shape: SavedShape {
                    points: shape.points,
                    normal_neighbours: shape.normal_neighbours,
                    trusts_normals: shape.trusts_normals,
                    keypoint_spacing: shape.keypoint_spacing,
                    radius: shape.radius,
                    frame_radius: shape.frame_radius,
                    seed: shape.seed,
                },
                voting: SavedVoting {
                    neighbours: voting.neighbours,
                    weighting: if voting.weighting == Weighting::Uniform {
                        SavedWeighting::Uniform
                    } else {
                        SavedWeighting::Likelihood
                    },
                    space: if voting.space == VotingSpace::Continuous {
                        SavedSpace::Continuous
                    } else {
                        SavedSpace::Discrete
                    },
                    bandwidth: voting.bandwidth,
                    least_votes: voting.least_votes,
                    bin_size: voting.bin_size,
                },
                codebook,
            },
        }
    }
}

impl From<SavedMethod> for Method {
    fn from(saved: SavedMethod) -> Self {
        match saved {
            SavedMethod::Fusion { shortlist, ignored } => {
                let sources =
                    ignored.iter().filter_map(|name| SOURCES.iter().find(|it| it.0 == name));
                Self::Fusion(FusionOptions { shortlist, ignored: sources.map(|it| it.1).collect() })
            }
            SavedMethod::Hough { shape: saved, voting: votes, codebook } => {
                let HoughOptions { mut shape, mut voting, .. } = HoughOptions::default();
                (shape.points, shape.normal_neighbours) = (saved.points, saved.normal_neighbours);
                (shape.trusts_normals, shape.seed) = (saved.trusts_normals, saved.seed);
                (shape.radius, shape.frame_radius) = (saved.radius, saved.frame_radius);
                shape.keypoint_spacing = saved.keypoint_spacing;
                (voting.neighbours, voting.least_votes) = (votes.neighbours, votes.least_votes);
                (voting.bandwidth, voting.bin_size) = (votes.bandwidth, votes.bin_size);
                voting.weighting = match votes.weighting {
                    SavedWeighting::Uniform => Weighting::Uniform,
                    SavedWeighting::Likelihood => Weighting::Likelihood,
                };
                voting.space = match votes.space {
                    SavedSpace::Continuous => VotingSpace::Continuous,
                    SavedSpace::Discrete => VotingSpace::Discrete,
                };
                Self::Hough(HoughOptions { shape, voting, codebook })
            }
        }
    }
}
