//! Which example a file is: by its place, or else by its content.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::ExampleInfo;
use crate::origin::Digest;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Name(String),
    Place(PathBuf),
    Content(Digest),
    /// The names of a file and its folder, which is all that tells a file with no digest.
    Tail(PathBuf),
}

/// How a file is an example's.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Relation {
    /// It lies at the example's place.
    Same,
    /// It has the example's content, which is gone from there.
    Moved,
    /// It has its content and its name, as in a copy of its folder.
    Copied,
}

/// Examples by number. Those that are taken out leave a gap, so that the numbers stay true.
#[derive(Clone, Default)]
pub(crate) struct Roster {
    examples: Vec<Option<ExampleInfo>>,
    numbers: HashMap<Key, Vec<usize>>,
}

impl Roster {
    pub(crate) fn new(examples: &[ExampleInfo]) -> Self {
        let mut roster = Self::default();
        examples.iter().for_each(|info| roster.put(roster.end(), info.clone()));
        roster
    }

    /// The number of the next new example.
    pub(crate) fn end(&self) -> usize {
        self.examples.len()
    }

    pub(crate) fn get(&self, number: usize) -> Option<&ExampleInfo> {
        self.examples.get(number)?.as_ref()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (usize, &ExampleInfo)> {
        self.examples.iter().enumerate().filter_map(|(number, info)| Some((number, info.as_ref()?)))
    }

    pub(crate) fn put(&mut self, number: usize, info: ExampleInfo) {
        self.take(number);
        keys(&info).for_each(|key| self.numbers.entry(key).or_default().push(number));
        self.examples.resize_with(self.end().max(number + 1), || None);
        self.examples[number] = Some(info);
    }

    pub(crate) fn take(&mut self, number: usize) -> Option<ExampleInfo> {
        let info = self.examples.get_mut(number)?.take()?;
        for key in keys(&info) {
            self.numbers.entry(key).or_default().retain(|&other| other != number);
        }
        Some(info)
    }

    fn with(&self, key: Key) -> impl Iterator<Item = (usize, &ExampleInfo)> + Clone {
        let numbers = self.numbers.get(&key).into_iter().flatten();
        numbers.filter_map(|&number| Some((number, self.get(number)?)))
    }

    pub(crate) fn named(&self, name: &str) -> impl Iterator<Item = (usize, &ExampleInfo)> {
        self.with(Key::Name(name.into()))
    }

    pub(crate) fn at(&self, path: &Path) -> Option<usize> {
        Some(self.with(Key::Place(path.into())).next()?.0)
    }

    /// The example that a file is. Only those that `is_free` may have been moved or copied there.
    pub(crate) fn recognise(
        &self,
        path: &Path,
        digest: Option<Digest>,
        is_free: impl Fn(usize) -> bool,
    ) -> Option<(usize, Relation)> {
        if let Some(number) = self.at(path) {
            return Some((number, Relation::Same));
        }
        let alike = digest
            .into_iter()
            .flat_map(|digest| self.with(Key::Content(digest)))
            .filter(|it| is_free(it.0));
        let is_namesake =
            |info: &ExampleInfo| info.path().and_then(Path::file_name) == path.file_name();
        let is_gone = |info: &ExampleInfo| info.path().is_some_and(|path| !path.exists());
        let mut undigested = self.with(Key::Tail(tail(path))).filter(|it| is_free(it.0));
        let gone = alike.clone().filter(|it| is_gone(it.1)).min_by_key(|it| !is_namesake(it.1));
        let moved =
            gone.or_else(|| undigested.find(|it| is_gone(it.1))).map(|it| (it.0, Relation::Moved));
        let copy = || alike.clone().find(|it| is_namesake(it.1) && it.1.staleness().is_none());
        moved.or_else(|| Some((copy()?.0, Relation::Copied)))
    }
}

fn keys(info: &ExampleInfo) -> impl Iterator<Item = Key> + use<> {
    let of_file = info.origin.as_ref().map(|origin| {
        [
            Key::Place(origin.path.clone()),
            origin.digest.map_or_else(|| Key::Tail(tail(&origin.path)), Key::Content),
        ]
    });
    of_file.into_iter().flatten().chain([Key::Name(info.name.clone())])
}

fn tail(path: &Path) -> PathBuf {
    path.iter().skip(path.iter().count().saturating_sub(2)).collect()
}
