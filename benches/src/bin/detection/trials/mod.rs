//! Scenes with known poses, of many kinds of part and sensor, for fitting the score.
//!
//! All lengths are in millimetres. Of the data sets, only `asw/train.csv`,
//! `tless-models` and the `learn` frames of `tabletop` are read.

mod bins;
mod catalogue;
mod delivery;
mod dice;
mod furniture;
mod meshes;
mod packed;
mod sensors;
mod tables;
mod variants;

use std::path::Path;

use anyhow::{Context, Result};
use shapevote::eval::{Scanner, Stage, TrueObject};
use shapevote::{Mesh, Shape};

use dice::Dice;

/// Models, of which some may be absent, and a scene to search for them.
pub(crate) struct Trial {
    pub(crate) kind: &'static str,
    pub(crate) models: Vec<Shape>,
    pub(crate) scene: Shape,
    /// Every instance of the models, hidden ones too. What the image's border cuts off counts as
    /// occluded.
    pub(crate) objects: Vec<TrueObject>,
}

/// A stage before it is scanned. Its objects whose number is past the models are clutter.
struct Setup {
    models: Vec<Mesh>,
    stage: Stage,
    scanner: Scanner,
    style: Style,
}

/// What a kind needs beyond a plain scan.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    Plain,
    /// The depth image is enlarged to twice its resolution.
    Upsampled,
    /// The scene is a voxel-filtered cloud.
    Filtered,
    /// Each model is one scan.
    ScannedModels,
    /// The stage is a real frame, so it has no second view.
    RealFrame,
    /// The models and the scene are clouds.
    Clouds,
}

/// The number on the stage of objects that are not offered.
const CLUTTER: usize = usize::MAX;

type Build = fn(&Path, &mut Dice) -> Result<Setup>;

/// Each kind, and how many it has of any 56 consecutive seeds.
const KINDS: [(&str, u64, Build); 14] = [
    ("chunky", 2, bins::chunky),
    ("thin", 3, bins::thin),
    ("shiny", 4, bins::shiny),
    ("flat", 3, bins::flat),
    ("packed", 5, packed::packed),
    ("variants", 10, variants::variants),
    ("empty", 4, furniture::empty),
    ("mixed", 2, bins::mixed),
    ("table", 6, tables::table),
    ("heap", 4, tables::heap),
    ("copies", 3, tables::copies),
    ("scanned-models", 2, tables::scanned_models),
    ("real-frame", 5, tables::real_frame),
    ("laser", 3, tables::laser),
];

/// Has no factor in common with the kinds' total, and so spreads each kind over the seeds.
const STRIDE: u64 = 17;

/// The trial that `seed` picks, always the same one. `data` is the folder of the data sets.
pub(crate) fn trial(data: &Path, seed: u64) -> Result<Trial> {
    let (kind, _, build) = kind_of(seed);
    let dice = &mut Dice::new(seed);
    build(data, dice)
        .and_then(|setup| delivery::deliver(kind, setup, dice))
        .with_context(|| format!("trial {seed}, of the kind {kind}"))
}

/// Whether the seed's trial is of furniture that holds none of its models.
pub(crate) fn is_empty(seed: u64) -> bool {
    kind_of(seed).0 == "empty"
}

fn kind_of(seed: u64) -> (&'static str, u64, Build) {
    let slots: Vec<_> = KINDS.iter().flat_map(|kind| (0..kind.1).map(move |_| kind)).collect();
    let total = slots.len() as u64;
    *slots[(seed % total * STRIDE % total) as usize]
}
