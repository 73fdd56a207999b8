use std::fmt;
use std::path::Path;
use std::sync::Arc;

use shapevote_geometry::Shape;
use shapevote_io::ExampleSet;
use shapevote_ism::VotingOptions;

use crate::catalogue::Catalogue;
use crate::describe::{Subject, is_uncut};
use crate::fusion::Fusion;
use crate::hough::Hough;
use crate::origin::{Digest, located};
use crate::roster::Roster;
use crate::{
    Classification, Error, Example, ExampleInfo, Match, Method, SearchOptions, ShapeKind, Trainer,
    compact,
};

/// Well past the threshold of the unknown.
const UNCUT_NOVELTY: f32 = 2.0;

#[derive(Clone)]
pub(crate) enum Engine {
    Fusion(Arc<Fusion>),
    Hough(Hough),
}

/// Example shapes to classify and search by.
///
/// Place, orientation, unit and tessellation play no part. A library does not change once it is
/// fitted, is cheap to clone, and can be asked from many threads; [`edit`](Self::edit) leads to
/// a changed one. See the [crate's example](crate).
#[derive(Clone)]
pub struct Library {
    pub(crate) catalogue: Arc<Catalogue>,
    pub(crate) engine: Engine,
}

impl Library {
    /// Learns a folder with one subfolder a label, a flat folder without labels, or the files of
    /// a `path,label` CSV, by the default method. It takes 10 to 30 ms and up to 60 kB a shape.
    ///
    /// Fails if there is no shape, or at the first that cannot be used, which it names.
    pub fn from_folder(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::train(ExampleSet::read(path)?.files.into_iter().map(Example::from))
    }

    /// Learns examples by the default method. A [`Trainer`] offers other methods, progress, and
    /// going on past a bad file.
    ///
    /// Fails if there is no example, or at the first that cannot be used, which it names.
    pub fn train(examples: impl IntoIterator<Item = Example>) -> Result<Self, Error> {
        let mut trainer = Trainer::new();
        trainer.add(examples)?;
        trainer.fit()
    }

    /// Says what a whole shape or a single scan of one object is, in a few milliseconds. A wall or a
    /// whole scene is unknown: [`classify_scene`](Self::classify_scene) is for those.
    ///
    /// Fails if the shape has no surface, or the library has no labels.
    pub fn classify(&self, shape: &Shape) -> Result<Classification, Error> {
        self.classify_with(shape, |fusion| {
            let subject = Subject::new(shape, None)?;
            let mut answer = fusion.classify(&subject, &self.catalogue)?;
            if !answer.unknown && is_uncut(shape, &subject)? {
                (answer.unknown, answer.novelty) = (true, UNCUT_NOVELTY);
            }
            Ok(answer)
        })
    }

    /// Like [`classify`](Self::classify), for a shape that is known to be one object: whole, or a scan.
    pub fn classify_as(&self, shape: &Shape, kind: ShapeKind) -> Result<Classification, Error> {
        self.classify_object(shape, Some(kind))
    }

    pub(crate) fn classify_object(
        &self,
        shape: &Shape,
        kind: Option<ShapeKind>,
    ) -> Result<Classification, Error> {
        self.classify_with(shape, |fusion| {
            fusion.classify(&Subject::new(shape, kind)?, &self.catalogue)
        })
    }

    fn classify_with(
        &self,
        shape: &Shape,
        by_fusion: impl FnOnce(&Fusion) -> Result<Classification, Error>,
    ) -> Result<Classification, Error> {
        match &self.engine {
            _ if self.labels().is_empty() => Err(Error::NoLabels),
            Engine::Fusion(fusion) => by_fusion(fusion),
            Engine::Hough(hough) => hough.classify(shape, &self.catalogue),
        }
    }

    /// The `top` examples that look most like a whole shape or a single scan, best first.
    ///
    /// Fails if the shape has no surface, or the library is of [`Method::Hough`].
    pub fn search(&self, shape: &Shape, top: usize) -> Result<Vec<Match>, Error> {
        self.search_with_options(shape, &SearchOptions { top, ..SearchOptions::default() })
    }

    /// Like [`search`](Self::search), and can keep to examples of like size.
    pub fn search_with_options(
        &self,
        shape: &Shape,
        options: &SearchOptions,
    ) -> Result<Vec<Match>, Error> {
        options.check()?;
        match &self.engine {
            Engine::Fusion(fusion) => {
                fusion.search(&Subject::new(shape, options.kind)?, &self.catalogue, options)
            }
            Engine::Hough(_) => Err(Error::Unsupported(
                "Hough voting classifies but does not search: train the library without the preset",
            )),
        }
    }

    /// The same library with other voting options, such as the paper's k, without training again.
    ///
    /// Fails unless the library is of [`Method::Hough`], or if an option is impossible.
    pub fn with_voting(mut self, voting: VotingOptions) -> Result<Self, Error> {
        match &mut self.engine {
            Engine::Hough(hough) => {
                voting.check()?;
                hough.options.voting = voting;
            }
            Engine::Fusion(_) => {
                return Err(Error::Unsupported(
                    "voting options apply only to a library of the preset seib2015",
                ));
            }
        }
        Ok(self)
    }

    /// Its method, with the options in force.
    pub fn method(&self) -> Method {
        match &self.engine {
            Engine::Fusion(fusion) => Method::Fusion(fusion.options.clone()),
            Engine::Hough(hough) => Method::Hough(hough.options),
        }
    }

    /// Its examples, in the order in which they were added; at least one.
    pub fn examples(&self) -> &[ExampleInfo] {
        &self.catalogue.examples
    }

    /// The surface that it keeps of the example at this place in [`examples`](Self::examples): a small
    /// mesh as it was, a large one simplified, and up to 8,192 points of a cloud or image.
    ///
    /// There is none for an example that release 0.1 learned, until [`Trainer::sync`] reads its file.
    pub fn shape_of(&self, example: usize) -> Result<Option<Shape>, Error> {
        self.catalogue
            .surfaces
            .get(example)
            .and_then(Option::as_ref)
            .map(compact::decode)
            .transpose()
    }

    /// For each file, the place in [`examples`](Self::examples) of the one that it is, by its path or,
    /// if it was moved or copied, by its content.
    pub fn find_files(&self, files: impl IntoIterator<Item: AsRef<Path>>) -> Vec<Option<usize>> {
        let roster = Roster::new(self.examples());
        let find = |file: &Path| {
            let path = located(file).ok()?;
            roster
                .at(&path)
                .or_else(|| Some(roster.recognise(&path, Digest::of(file).ok()?, |_| true)?.0))
        };
        files.into_iter().map(|file| find(file.as_ref())).collect()
    }

    /// Its labels, sorted.
    pub fn labels(&self) -> &[String] {
        &self.catalogue.labels
    }
}

impl fmt::Debug for Library {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut fields = formatter.debug_struct("Library");
        fields
            .field("method", &self.method())
            .field("examples", &self.examples().len())
            .field("labels", &self.labels().len())
            .finish()
    }
}
