mod describing;
mod removing;
mod sync;

use std::collections::HashMap;
use std::fmt;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use shapevote_geometry::ProgressCallback;
use shapevote_ism::ShapeDescriber;

use self::describing::{Described, Learned};
pub use self::sync::Changes;
use crate::catalogue::Catalogue;
use crate::fusion::Fusion;
use crate::hough::Hough;
use crate::library::Engine;
use crate::origin::{FollowedSet, Listing, Sets, located};
use crate::roster::{Relation, Roster};
use crate::{Error, Example, ExampleInfo, Library, Method};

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
    roster: Roster,
    /// By the examples' numbers in the roster.
    learned: HashMap<usize, Learned>,
    sets: Sets,
    /// The library that it was made from, whose fit may still serve.
    earlier: Option<Library>,
}

impl Library {
    /// A trainer that holds this library's examples as they were described, to add and remove some.
    ///
    /// Fails for a library with a codebook.
    pub fn edit(&self) -> Result<Trainer, Error> {
        let Catalogue { examples, surfaces, sets, .. } = &*self.catalogue;
        let described: Vec<_> = match &self.engine {
            Engine::Fusion(fusion) => {
                (0..examples.len()).map(|at| Described::Fusion(fusion.described(at))).collect()
            }
            Engine::Hough(hough) => hough.examples()?.map(Described::Hough).collect(),
        };
        let learned = surfaces
            .iter()
            .cloned()
            .zip(described)
            .map(|(surface, described)| Learned { surface, described });
        Ok(Trainer {
            roster: Roster::new(examples),
            learned: learned.enumerate().collect(),
            sets: sets.clone(),
            earlier: Some(self.clone()),
            ..Trainer::with_method(self.method())?
        })
    }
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
    /// A shape in memory replaces one of its name. A file replaces the example that it is: the one
    /// at its place, or the one of its content that was moved or copied. That keeps its label, unless
    /// [`Example::with_label`] or a manifest gives another.
    ///
    /// Fails at the first that cannot be read or has no surface, and names it; those before it stay added.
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
        let (method, mut claims) = (self.method.clone(), HashMap::new());
        describing::each(examples, &method, progress, |example, learned| {
            let inserted = learned
                .and_then(|(info, learned)| self.insert(example, info, learned, &mut claims));
            inserted
                .or_else(|error| on_failure(&example.name, error.in_file(Path::new(&example.name))))
        })
    }

    /// `claims` has the examples that were given in the same call, and the labels that their own
    /// files, and not copies, brought.
    fn insert(
        &mut self,
        example: &Example,
        mut info: ExampleInfo,
        learned: Learned,
        claims: &mut HashMap<usize, Option<Option<String>>>,
    ) -> Result<(), Error> {
        let known = match &info.origin {
            Some(origin) => {
                self.roster.recognise(&origin.path, origin.digest, |it| !claims.contains_key(&it))
            }
            None => self
                .roster
                .named(&info.name)
                .find(|it| it.1.origin.is_none())
                .map(|it| (it.0, Relation::Same)),
        };
        let number = known.map_or(self.roster.end(), |known| known.0);
        if let Some(other) =
            claims.get(&number).and_then(Option::as_ref).filter(|&other| *other != info.label)
        {
            return Err(Error::ConflictingLabels(
                other.clone().unwrap_or_default(),
                info.label.unwrap_or_default(),
            ));
        }
        let is_copy = known.is_some_and(|known| known.1 == Relation::Copied);
        claims.insert(number, (!is_copy).then(|| info.label.clone()));
        let (old, relation) = (self.roster.get(number).cloned(), known.map(|known| known.1));
        if let Some(origin) = &mut info.origin {
            self.sets.removed.remove(&origin.path);
            let listed = old.as_ref().and_then(|old| old.origin.as_ref()?.listing.clone());
            origin.listing = match (listed, &example.set) {
                (Some(listed), _) if relation != Some(Relation::Moved) => Some(listed),
                (_, Some((set, label))) if relation != Some(Relation::Copied) => {
                    Some(Listing { set: self.follow_as(set, Some(example))?, label: label.clone() })
                }
                _ => None,
            };
        }
        if let Some(old) = old {
            // Where a folder happens to have it is no reason to relabel an example.
            let is_stated =
                example.label.is_some() || example.set.as_ref().is_some_and(|set| !set.0.is_dir());
            info.label = if is_stated {
                info.label.or(old.label.clone())
            } else {
                old.label.clone().or(info.label)
            };
            if let Some(original) = old.path().filter(|_| relation == Some(Relation::Copied)) {
                info.move_to(original.into(), Some(old.name.clone()));
            }
        }
        self.roster.put(number, info);
        self.learned.insert(number, learned);
        Ok(())
    }

    /// Makes [`sync`](Self::sync) follow a folder or manifest too. Fails if there is no such path.
    pub fn follow(&mut self, set: impl AsRef<Path>) -> Result<(), Error> {
        let set = set.as_ref();
        let followed = set.metadata().map_err(Error::from).and_then(|_| self.follow_as(set, None));
        followed.map(drop).map_err(|error| error.in_file(set))
    }

    /// Gives its place among the followed sets. What is said of `example` holds for its later files.
    fn follow_as(&mut self, set: &Path, example: Option<&Example>) -> Result<usize, Error> {
        let (followed, path) = (&mut self.sets.followed, located(set)?);
        self.sets.removed.remove(&path);
        let place = followed.iter().position(|it| it.path == path).unwrap_or_else(|| {
            followed.push(FollowedSet {
                name: set.to_string_lossy().into(),
                path,
                label: None,
                kind: None,
            });
            followed.len() - 1
        });
        if let Some(example) = example {
            (followed[place].label, followed[place].kind) = (example.label.clone(), example.kind);
        }
        Ok(place)
    }

    /// How many examples it holds.
    pub fn example_count(&self) -> usize {
        self.learned.len()
    }

    /// Fits a library to the examples. Fails if there is none.
    ///
    /// The default method fits its weights on a sample of at most 2,048 examples, which takes a few
    /// seconds. An edited library keeps its fit while its classes have only grown, by up to 2 % in all.
    pub fn fit(&self) -> Result<Library, Error> {
        self.fit_with_progress(&|_| ControlFlow::Continue(()))
    }

    /// Like [`fit`](Self::fit), with progress and a way to cancel.
    pub fn fit_with_progress(&self, progress: ProgressCallback) -> Result<Library, Error> {
        self.fit_as(&self.method, self.earlier.as_ref(), progress)
    }

    /// Like [`fit`](Self::fit), but always anew and under these options, to compare them without
    /// describing again.
    ///
    /// Fails if the method would describe shapes differently from the trainer's own.
    pub fn fit_with_method(&self, method: &Method) -> Result<Library, Error> {
        self.fit_as(method, None, &|_| ControlFlow::Continue(()))
    }

    fn fit_as(
        &self,
        method: &Method,
        earlier: Option<&Library>,
        progress: ProgressCallback,
    ) -> Result<Library, Error> {
        let (mut examples, mut surfaces, mut fused, mut voting) = (vec![], vec![], vec![], vec![]);
        for (number, info) in self.roster.iter() {
            examples.push(info.clone());
            surfaces.push(self.learned[&number].surface.clone());
            match &self.learned[&number].described {
                Described::Fusion(described) => fused.push(described),
                Described::Hough(described) => voting.push(described),
            }
        }
        if examples.is_empty() {
            return Err(Error::NoExamples);
        }
        let catalogue = Catalogue::new(examples, surfaces, self.sets.clone());
        let engine = match (method, &self.method) {
            (Method::Fusion(options), Method::Fusion(_)) => {
                let earlier = earlier.and_then(|Library { catalogue: old, engine }| {
                    let Engine::Fusion(fusion) = engine else { return None };
                    let has_only_grown = old.labels == catalogue.labels
                        && catalogue.classes.starts_with(&old.classes)
                        && catalogue.surfaces.starts_with(&old.surfaces)
                        && (0..old.examples.len()).all(|at| fusion.described(at) == *fused[at]);
                    has_only_grown.then_some(&**fusion)
                });
                Engine::Fusion(Arc::new(Fusion::fit(
                    &fused, &catalogue, options, earlier, progress,
                )?))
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
            .field("examples", &self.example_count())
            .finish()
    }
}
