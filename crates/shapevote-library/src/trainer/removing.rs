use std::path::Path;

use shapevote_io::ExampleSet;

use super::Trainer;
use crate::origin::{Digest, located};
use crate::{Error, ExampleInfo};

impl Trainer {
    /// Takes out the example of this file or name; [`sync`](Self::sync) does not bring it back.
    /// Fails if there is none.
    pub fn remove(&mut self, name: impl AsRef<Path>) -> Result<ExampleInfo, Error> {
        let (path, name) = (name.as_ref(), name.as_ref().to_string_lossy());
        // A path that leads to some other file from here does not mean the example of that name.
        let by_name =
            || self.roster.named(&name).find(|it| it.1.origin.is_none() || !path.exists());
        let number = self.of_file(path).or_else(|| Some(by_name()?.0));
        number
            .and_then(|number| self.take_out(number))
            .ok_or_else(|| Error::NoSuchExample(name.into_owned()))
    }

    /// Takes out the examples whose files are or were in a folder, and gives them. If it was
    /// followed, it no longer is.
    pub fn remove_folder(&mut self, folder: impl AsRef<Path>) -> Vec<ExampleInfo> {
        let Ok(folder) = located(folder.as_ref()) else { return Vec::new() };
        if self.sets.followed.iter().any(|set| set.path == folder) && folder.is_dir() {
            self.sets.removed.insert(folder.clone(), None);
        }
        let is_inside = |info: &ExampleInfo| {
            info.path().and_then(Path::parent).is_some_and(|path| path.starts_with(&folder))
        };
        let inside: Vec<_> =
            self.roster.iter().filter(|it| is_inside(it.1)).map(|it| it.0).collect();
        // Only a folder that holds no example's own file is taken for one that was moved or copied.
        let listed =
            ExampleSet::read(&folder).ok().filter(|_| inside.is_empty() && folder.is_dir());
        let files = listed.into_iter().flat_map(|set| set.files);
        let mut removed: Vec<_> =
            inside.into_iter().filter_map(|number| self.take_out(number)).collect();
        removed.extend(files.filter_map(|file| self.take_out(self.of_file(&file.path)?)));
        removed
    }

    fn of_file(&self, path: &Path) -> Option<usize> {
        let digest = Digest::of(path).ok().flatten();
        Some(self.roster.recognise(&located(path).ok()?, digest, |_| true)?.0)
    }

    fn take_out(&mut self, number: usize) -> Option<ExampleInfo> {
        self.learned.remove(&number);
        let info = self.roster.take(number)?;
        self.sets.removed.extend(info.origin.clone().map(|origin| (origin.path, origin.digest)));
        Some(info)
    }
}
