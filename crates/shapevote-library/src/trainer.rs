use std::collections::HashMap;
use std::fmt;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use shapevote_geometry::{Progress, ProgressCallback, Shape};
use shapevote_ism::ShapeDescriber;

use crate::catalogue::Catalogue;
use crate::example::located;
use crate::fusion::{self, Fusion};
use crate::hough::Hough;
use crate::library::Engine;
use crate::{Error, Example, ExampleInfo, Library, Method, ShapeKind};

/// Examples that each thread is given between two reports of progress.
const EXAMPLES_PER_THREAD: usize = 16;

#[derive(Clone)]
pub(crate) enum Described {
    Fusion(fusion::Described),
    Hough(shapevote_ism::Example),
}

/// The examples of a library in the making. Each is described once, when it is added.
///
/// ```
/// use shapevote_eval::Family;
/// use shapevote_library::{Example, Library};
///
/// let member = |family: Family| Example::new(family.name(), family.member(0)).with_label(family.name());
/// let library = Library::train([member(Family::ALL[0]), member(Family::ALL[1])])?;
///
/// let mut trainer = library.edit()?;
/// trainer.add([member(Family::ALL[2])])?;
/// trainer.remove(Family::ALL[0].name())?;
/// assert_eq!(trainer.fit()?.examples().len(), 2);
/// # Ok::<(), shapevote_library::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Trainer {
    method: Method,
    /// Removed examples leave a gap, so that `places` stays true.
    examples: Vec<Option<(ExampleInfo, Described)>>,
    /// By [`ExampleInfo::identity`].
    places: HashMap<String, usize>,
    /// By name, of the examples that came from files.
    places_by_name: HashMap<String, usize>,
}

impl Trainer {
    /// An empty trainer for the default method.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty trainer. Fails if an option is impossible.
    pub fn with_method(method: Method) -> Result<Self, Error> {
        match &method {
            Method::Fusion(options) => options.check()?,
            Method::Hough(options) => ShapeDescriber::with_options(&options.shape).map(|_| ())?,
        }
        Ok(Self { method, ..Self::default() })
    }

    /// Describes examples in parallel, with only a few shapes in memory at a time.
    ///
    /// An example replaces one of the same file or name, and keeps its label if it brings none.
    /// Fails at the first that cannot be read
    /// or has no surface, and names it; those before it stay added.
    pub fn add(&mut self, examples: impl IntoIterator<Item = Example>) -> Result<(), Error> {
        self.add_each(examples, &|_| ControlFlow::Continue(()), |_, error| Err(error))
    }

    /// Like [`add`](Self::add), with progress, and `on_failure` to decide what a failure means:
    /// it gets the example's name and its error, and returns `Ok` to go on without it.
    pub fn add_each(
        &mut self,
        examples: impl IntoIterator<Item = Example>,
        progress: ProgressCallback,
        mut on_failure: impl FnMut(&str, Error) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut examples = examples.into_iter();
        let mut labels_now = HashMap::new();
        let mut done = 0;
        loop {
            if progress(Progress { done, total: done + examples.size_hint().0 }).is_break() {
                return Err(Error::Cancelled);
            }
            let chunk: Vec<_> = examples
                .by_ref()
                .take(EXAMPLES_PER_THREAD * rayon::current_num_threads())
                .collect();
            if chunk.is_empty() {
                return Ok(());
            }
            done += chunk.len();
            let described: Vec<_> = chunk
                .par_iter()
                .with_max_len(1)
                .map(|example| example.describe(|shape| self.describe(shape)))
                .collect();
            for (example, described) in chunk.iter().zip(described) {
                let checked = described.and_then(|(info, described)| {
                    match labels_now
                        .entry(info.identity().to_owned())
                        .or_insert_with(|| info.label.clone())
                    {
                        label if *label == info.label => Ok((info, described)),
                        label => Err(Error::ConflictingLabels(
                            label.clone().unwrap_or_default(),
                            info.label.unwrap_or_default(),
                        )),
                    }
                });
                match checked {
                    Ok((info, described)) => self.insert(info, described),
                    Err(error) => {
                        on_failure(&example.name, error.in_file(Path::new(&example.name)))?
                    }
                }
            }
        }
    }

    fn describe(&self, shape: &Shape) -> Result<(Described, ShapeKind), Error> {
        Ok(match &self.method {
            Method::Fusion(_) => {
                let (described, kind) = fusion::Described::new(shape)?;
                (Described::Fusion(described), kind)
            }
            Method::Hough(options) => (
                Described::Hough(ShapeDescriber::with_options(&options.shape)?.example(shape)?),
                ShapeKind::Whole,
            ),
        })
    }

    fn insert(&mut self, info: ExampleInfo, described: Described) {
        let known = self.places.get(info.identity()).copied().or_else(|| self.moved(&info.name));
        self.put(known.unwrap_or(self.examples.len()), info, described);
    }

    pub(crate) fn put(&mut self, place: usize, mut info: ExampleInfo, described: Described) {
        if let Some(old) = self.take(place) {
            info.label = info.label.or(old.label);
        }
        self.places.insert(info.identity().to_owned(), place);
        if info.file.is_some() {
            self.places_by_name.insert(info.name.clone(), place);
        }
        self.examples.resize_with(self.examples.len().max(place + 1), || None);
        self.examples[place] = Some((info, described));
    }

    /// The example of this name, if its file is gone from where it was, as when a folder is moved.
    fn moved(&self, name: &str) -> Option<usize> {
        let place = *self.places_by_name.get(name)?;
        let (info, _) = self.examples[place].as_ref()?;
        (info.name == name && !Path::new(info.identity()).exists()).then_some(place)
    }

    fn take(&mut self, place: usize) -> Option<ExampleInfo> {
        let (info, _) = self.examples.get_mut(place)?.take()?;
        self.places.remove(info.identity());
        Some(info)
    }

    /// Takes out the example of this file or name. Fails if there is none.
    pub fn remove(&mut self, name: impl AsRef<Path>) -> Result<ExampleInfo, Error> {
        let (path, name) = (name.as_ref(), name.as_ref().to_string_lossy());
        let identities = [located(path).ok(), Some(name.to_string())].into_iter().flatten();
        // A path that leads to some other file from here does not mean the example of that name.
        let by_name = || {
            if path.exists() { self.moved(&name) } else { self.places_by_name.get(&*name).copied() }
        };
        let place = identities
            .filter_map(|identity| self.places.get(&identity).copied())
            .next()
            .or_else(by_name);
        place
            .and_then(|place| self.take(place))
            .ok_or_else(|| Error::NoSuchExample(name.into_owned()))
    }

    /// How many examples it holds.
    pub fn example_count(&self) -> usize {
        self.places.len()
    }

    /// Fits a library to the examples. Fails if there is none.
    ///
    /// The default method fits its weights on a sample of at most 2,048 examples, and finds each
    /// example's nearest ones, at under a millisecond each.
    pub fn fit(&self) -> Result<Library, Error> {
        self.fit_with_progress(&|_| ControlFlow::Continue(()))
    }

    /// Like [`fit`](Self::fit), with progress and a way to cancel.
    pub fn fit_with_progress(&self, progress: ProgressCallback) -> Result<Library, Error> {
        self.fit_as(&self.method, progress)
    }

    /// Like [`fit`](Self::fit), under other options, to compare them without describing again.
    ///
    /// Fails if the method would describe shapes differently from the trainer's own.
    pub fn fit_with_method(&self, method: &Method) -> Result<Library, Error> {
        self.fit_as(method, &|_| ControlFlow::Continue(()))
    }

    fn fit_as(&self, method: &Method, progress: ProgressCallback) -> Result<Library, Error> {
        let examples = || self.examples.iter().flatten();
        let catalogue = Catalogue::new(examples().map(|(info, _)| info.clone()).collect());
        if catalogue.examples.is_empty() {
            return Err(Error::NoExamples);
        }
        let (mut fused, mut voting) = (Vec::new(), Vec::new());
        for (_, described) in examples() {
            match described {
                Described::Fusion(described) => fused.push(described),
                Described::Hough(described) => voting.push(described),
            }
        }
        let engine = match (method, &self.method) {
            (Method::Fusion(options), Method::Fusion(_)) => {
                Engine::Fusion(Arc::new(Fusion::fit(&fused, &catalogue, options, progress)?))
            }
            (Method::Hough(options), Method::Hough(own)) if options.shape == own.shape => {
                Engine::Hough(Hough::fit(voting.into_iter(), &catalogue, options)?)
            }
            _ => {
                return Err(Error::InvalidOption {
                    name: "the method",
                    requirement: "describe shapes as the trainer's own does",
                });
            }
        };
        Ok(Library { catalogue: Arc::new(catalogue), engine })
    }
}

impl fmt::Debug for Trainer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Trainer")
            .field("method", &self.method)
            .field("examples", &self.places.len())
            .finish()
    }
}
