//! Reads and describes examples, a few at a time.

use rayon::prelude::*;
use shapevote_geometry::{Progress, ProgressCallback, Shape};
use shapevote_ism::ShapeDescriber;

use super::Trainer;
use crate::catalogue::Catalogue;
use crate::describe::Subject;
use crate::roster::Roster;
use crate::store::Block;
use crate::{Error, Example, ExampleInfo, Method, ShapeKind, compact, fusion};

/// Examples that each thread is given between two reports of progress.
const EXAMPLES_PER_THREAD: usize = 16;

#[derive(Clone)]
pub(super) enum Described {
    Fusion(fusion::Described),
    Hough(shapevote_ism::Example),
}

/// What is kept of an example's shape.
#[derive(Clone)]
pub(super) struct Learned {
    pub(super) surface: Option<Block>,
    pub(super) described: Described,
}

/// Calls `take` with each example and what came of it, in order.
pub(super) fn each(
    examples: impl IntoIterator<Item = Example>,
    method: &Method,
    progress: ProgressCallback,
    mut take: impl FnMut(&Example, Result<(ExampleInfo, Learned), Error>) -> Result<(), Error>,
) -> Result<(), Error> {
    let (mut examples, mut done) = (examples.into_iter(), 0);
    loop {
        if progress(Progress { done, total: done + examples.size_hint().0 }).is_break() {
            return Err(Error::Cancelled);
        }
        let chunk: Vec<_> =
            examples.by_ref().take(EXAMPLES_PER_THREAD * rayon::current_num_threads()).collect();
        if chunk.is_empty() {
            return Ok(());
        }
        done += chunk.len();
        let learned: Vec<_> =
            chunk.par_iter().with_max_len(1).map(|it| learn(it, method)).collect();
        chunk.iter().zip(learned).try_for_each(|(example, learned)| take(example, learned))?;
    }
}

fn learn(example: &Example, method: &Method) -> Result<(ExampleInfo, Learned), Error> {
    let (shape, origin) = example.read()?;
    let subject = Subject::new(&shape, example.kind)?;
    let learned = Learned {
        surface: Some(compact::encode(&subject.essence()?)?),
        described: describe(&shape, &subject, method)?,
    };
    let label = example.label.clone().or_else(|| example.set.as_ref()?.1.clone());
    let kind = if matches!(method, Method::Hough(_)) { ShapeKind::Whole } else { subject.kind() };
    let info = ExampleInfo::new(example.name.clone(), origin, label, kind);
    Ok((ExampleInfo { is_kind_stated: example.kind.is_some(), ..info }, learned))
}

fn describe(shape: &Shape, subject: &Subject, method: &Method) -> Result<Described, Error> {
    Ok(match method {
        Method::Fusion(_) => Described::Fusion(fusion::Described::new(subject)?),
        Method::Hough(options) => {
            Described::Hough(ShapeDescriber::with_options(&options.shape)?.example(shape)?)
        }
    })
}

impl Trainer {
    /// Describes a library's examples anew, with no need of their files.
    pub(crate) fn from_surfaces(method: Method, catalogue: &Catalogue) -> Result<Self, Error> {
        let mut trainer = Self::with_method(method)?;
        let learn = |(number, (info, surface)): (usize, (&ExampleInfo, &Option<Block>))| {
            let lacking = Error::Unsupported(
                "its descriptors are another release's, and it lacks the surfaces to compute them anew: train it again",
            );
            let shape = compact::decode(surface.as_ref().ok_or(lacking)?)?;
            let described =
                describe(&shape, &Subject::new(&shape, Some(info.kind))?, &trainer.method)?;
            Ok((number, Learned { surface: surface.clone(), described }))
        };
        let examples = catalogue.examples.par_iter().zip(&catalogue.surfaces).enumerate();
        trainer.learned =
            examples.map(learn).collect::<Result<Vec<_>, Error>>()?.into_iter().collect();
        (trainer.roster, trainer.sets) = (Roster::new(&catalogue.examples), catalogue.sets.clone());
        Ok(trainer)
    }
}
