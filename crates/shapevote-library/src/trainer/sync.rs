//! Brings a trainer's examples in line with their files.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use shapevote_geometry::ProgressCallback;
use shapevote_io::{ExampleSet, ReadOptions};

use super::{Trainer, describing};
use crate::origin::{Digest, FollowedSet, Listing, Origin, Staleness, located};
use crate::roster::Relation;
use crate::{Error, Example, ExampleInfo};

/// What [`Trainer::sync`] did, by the examples' names.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Changes {
    /// New files of the followed sets.
    pub added: Vec<String>,
    /// Files with other content, or with another label in their manifest.
    pub changed: Vec<String>,
    /// Files that were moved or renamed, by their new names.
    pub moved: Vec<String>,
    /// Files that were deleted, or struck from their manifest.
    pub removed: Vec<String>,
    /// Examples from release 0.1, which now have their surface and digest.
    pub upgraded: Vec<String>,
    /// Examples that were kept though their files are gone, as their whole folder is.
    pub missing: Vec<String>,
}

/// The files that the followed sets list now.
#[derive(Default)]
struct Survey {
    /// Each file's place, name and listing; a file in several sets is that of the first.
    files: Vec<(PathBuf, String, Listing)>,
    digests: HashMap<PathBuf, Option<Digest>>,
    /// The sets that could be listed.
    readable: HashSet<usize>,
    /// The files that any of them holds, whether it takes them for shapes or not.
    held: HashSet<PathBuf>,
}

impl Survey {
    /// A listed file is not read again.
    fn staleness(&self, info: &ExampleInfo) -> Option<Staleness> {
        let origin = info.origin.as_ref()?;
        let is_fresh =
            origin.digest.is_some() && self.digests.get(&origin.path) == Some(&origin.digest);
        if is_fresh { None } else { origin.staleness() }
    }
}

type OnFailure<'a> = &'a mut dyn FnMut(&str, Error) -> Result<(), Error>;

impl Trainer {
    /// Follows the files that were added, changed, moved and deleted, and describes only what is new.
    ///
    /// New files are looked for in the folders and manifests that examples were taken from. A file that
    /// was moved to another subfolder of its set gets its label. Examples in memory stay as they are, and so do
    /// those whose whole folder is gone, as a drive that is not mounted is. It reads every file once.
    ///
    /// Fails at the first file that cannot be used, and names it.
    pub fn sync(&mut self) -> Result<Changes, Error> {
        self.sync_each(&ReadOptions::default(), &|_| ControlFlow::Continue(()), |_, error| {
            Err(error)
        })
    }

    /// Like [`sync`](Self::sync), with options for reading, and the rest as in
    /// [`add_each`](Self::add_each). An example whose file cannot be used stays as it was.
    pub fn sync_each(
        &mut self,
        options: &ReadOptions,
        progress: ProgressCallback,
        mut on_failure: impl FnMut(&str, Error) -> Result<(), Error>,
    ) -> Result<Changes, Error> {
        let (survey, mut changes) = (self.survey(options, &mut on_failure)?, Changes::default());
        self.follow_renumbering(&survey, &mut changes);
        let new_files = self.match_files(&survey, &mut changes);

        let known: Vec<_> = self
            .roster
            .iter()
            .filter(|it| it.1.origin.is_some())
            .map(|it| (it.0, it.1.clone()))
            .collect();
        let states: Vec<_> = known.par_iter().map(|(_, info)| survey.staleness(info)).collect();
        let mut pending = Vec::new();
        for ((number, info), state) in known.into_iter().zip(states) {
            let Some(Origin { path, listing, .. }) = &info.origin else { continue };
            let is_gone = match listing {
                Some(listing) => {
                    // A link may have led out of the folder, to a drive that is not there now.
                    let set = self.sets.followed.get(listing.set).map(|set| &set.path);
                    let is_in_reach = set.is_some_and(|it| it.is_file() || path.starts_with(it))
                        || is_folder_there(path);
                    survey.readable.contains(&listing.set)
                        && !survey.held.contains(path)
                        && is_in_reach
                }
                None => state == Some(Staleness::Missing) && is_folder_there(path),
            };
            if is_gone {
                self.roster.take(number);
                self.learned.remove(&number);
                changes.removed.push(info.name);
            } else if state == Some(Staleness::Missing) {
                changes.missing.push(info.name);
            } else if state.is_some() || self.learned[&number].surface.is_none() {
                pending.push((Some(number), info));
            }
        }
        pending.extend(new_files.into_iter().map(|info| (None, info)));

        let examples = pending.iter().map(|(_, info)| {
            let mut example =
                Example::from_file(info.path().unwrap_or(Path::new(""))).with_read_options(options);
            (example.name, example.label) = (info.name.clone(), info.label.clone());
            example.kind = Some(info.kind).filter(|_| info.is_kind_stated);
            example
        });
        let (method, mut turns) = (self.method.clone(), pending.iter());
        describing::each(examples, &method, progress, |example, learned| {
            let Some((number, old)) = turns.next() else { return Ok(()) };
            let (mut info, learned) = match learned {
                Ok(learned) => learned,
                Err(error) => {
                    return on_failure(&example.name, error.in_file(Path::new(&example.name)));
                }
            };
            if let (Some(new), Some(old)) = (&mut info.origin, &old.origin) {
                new.listing.clone_from(&old.listing);
            }
            let place = number.unwrap_or(self.roster.end());
            match self.learned.insert(place, learned) {
                None => &mut changes.added,
                Some(old) if old.surface.is_none() => &mut changes.upgraded,
                Some(_) => &mut changes.changed,
            }
            .push(info.name.clone());
            self.roster.put(place, info);
            Ok(())
        })?;
        changes.changed.sort();
        changes.changed.dedup();
        Ok(changes)
    }

    fn survey(&self, options: &ReadOptions, on_failure: OnFailure) -> Result<Survey, Error> {
        let mut survey = Survey::default();
        for (number, followed) in self
            .sets
            .followed
            .iter()
            .enumerate()
            .filter(|it| it.1.path.exists() && !self.sets.removed.contains_key(&it.1.path))
        {
            let set = match ExampleSet::read_with_options(&followed.path, options) {
                Ok(set) => set,
                Err(error) => {
                    on_failure(&followed.name, error.into())?;
                    continue;
                }
            };
            survey.readable.insert(number);
            for file in set.files {
                let path = located(&file.path).unwrap_or(file.path.clone());
                if survey.held.insert(path.clone()) && !self.sets.removed.contains_key(&path) {
                    let listing = Listing { set: number, label: file.label };
                    survey.files.push((path, name_in(followed, &file.path), listing));
                }
            }
            survey.held.extend(set.unrecognised.iter().filter_map(|path| located(path).ok()));
        }
        let digests = survey
            .files
            .par_iter()
            .map(|(path, ..)| (path.clone(), Digest::of(path).ok().flatten()));
        survey.digests = digests.collect();
        let moved_away = self.sets.removed.iter().filter(|(path, _)| !path.exists());
        let unwanted: HashSet<_> = moved_away.filter_map(|(_, digest)| *digest).collect();
        let Survey { files, digests, .. } = &mut survey;
        files.retain(|(path, ..)| {
            self.roster.at(path).is_some() || digests[path].is_none_or(|it| !unwanted.contains(&it))
        });
        Ok(survey)
    }

    /// Follows the contents that have gone to another file of their set, while their own file has got
    /// another's. An example that is so overwritten is removed.
    fn follow_renumbering(&mut self, survey: &Survey, changes: &mut Changes) {
        let own_digest =
            |path: &Path| self.roster.get(self.roster.at(path)?)?.origin.as_ref()?.digest;
        let changed =
            survey.files.iter().filter(|(path, ..)| survey.digests[path] != own_digest(path));
        let mut targets: HashMap<_, _> = changed
            .filter_map(|file| Some(((survey.digests[&file.0]?, file.2.set), file)))
            .collect();
        let moves = self.roster.iter().filter_map(|(number, info)| {
            let Origin { path, digest, listing } = info.origin.as_ref()?;
            let is_elsewhere = survey.digests.get(path).map_or(!path.exists(), |now| now != digest);
            let key = Some(((*digest)?, listing.as_ref()?.set)).filter(|_| is_elsewhere)?;
            Some((number, info.clone(), targets.remove(&key)?))
        });
        let moves: Vec<_> = moves.collect();
        moves.iter().for_each(|(number, ..)| drop(self.roster.take(*number)));
        for (number, mut info, (path, name, _)) in moves {
            if let Some(overwritten) = self.roster.at(path) {
                self.learned.remove(&overwritten);
                changes.removed.extend(self.roster.take(overwritten).map(|it| it.name));
            }
            info.move_to(path.clone(), Some(name.clone()));
            changes.moved.push(name.clone());
            self.roster.put(number, info);
        }
    }

    /// Moves and relabels the examples that the listed files are, and gives the other files.
    fn match_files(&mut self, survey: &Survey, changes: &mut Changes) -> Vec<ExampleInfo> {
        let (mut new_files, moved): (_, HashSet<_>) =
            (Vec::new(), changes.moved.iter().cloned().collect());
        for (path, name, listing) in &survey.files {
            let FollowedSet { label, kind, .. } = self.sets.followed[listing.set].clone();
            let known = self.roster.recognise(path, survey.digests[path], |_| true);
            let known = known.and_then(|(number, relation)| {
                Some((number, relation, self.roster.get(number)?.clone()))
            });
            let old_listing = known.as_ref().and_then(|it| it.2.origin.as_ref()?.listing.clone());
            let is_in_own_set = old_listing.as_ref().is_some_and(|old| old.set == listing.set);
            match known {
                // One set may hold a part twice, but a copy of a whole set doubles nothing.
                Some((_, Relation::Copied, _)) if !is_in_own_set => {}
                None | Some((_, Relation::Copied, _)) => {
                    let origin =
                        Origin { path: path.clone(), digest: None, listing: Some(listing.clone()) };
                    let info = ExampleInfo::new(
                        name.clone(),
                        Some(origin),
                        label.or(listing.label.clone()),
                        kind.unwrap_or(crate::ShapeKind::Whole),
                    );
                    new_files.push(ExampleInfo { is_kind_stated: kind.is_some(), ..info });
                }
                Some((number, relation, mut info)) => {
                    let is_moved = relation == Relation::Moved;
                    let is_orphan =
                        old_listing.as_ref().is_none_or(|old| !survey.readable.contains(&old.set));
                    let is_taken_over = is_moved || is_orphan;
                    // The subfolders of another set need not be classes, but a manifest's labels are.
                    let is_relabelled = match is_in_own_set {
                        true => old_listing.as_ref().is_some_and(|old| old.label != listing.label),
                        false => {
                            is_taken_over
                                && (info.label.is_none()
                                    || self.sets.followed[listing.set].path.is_file())
                        }
                    };
                    let new_label = label.or(listing.label.clone()).filter(|_| is_relabelled);
                    if is_moved {
                        info.move_to(path.clone(), Some(name.clone()));
                        changes.moved.push(name.clone());
                    } else if new_label.is_some()
                        && new_label != info.label
                        && !moved.contains(name)
                    {
                        changes.changed.push(info.name.clone());
                    }
                    info.label = new_label.or(info.label);
                    if let Some(origin) =
                        info.origin.as_mut().filter(|_| is_in_own_set || is_taken_over)
                    {
                        origin.listing = Some(listing.clone());
                    }
                    self.roster.put(number, info);
                }
            }
        }
        new_files
    }
}

fn is_folder_there(file: &Path) -> bool {
    file.parent().is_some_and(Path::exists)
}

/// A file's path as it would be if its set were given as it first was.
fn name_in(set: &FollowedSet, file: &Path) -> String {
    let roots = match set.path.is_dir() {
        true => Some((set.path.as_path(), Path::new(&set.name))),
        false => set.path.parent().zip(Path::new(&set.name).parent()),
    };
    let given = roots.and_then(|(root, name)| Some(name.join(file.strip_prefix(root).ok()?)));
    given.as_deref().unwrap_or(file).to_string_lossy().into_owned()
}
