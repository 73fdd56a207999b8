use std::path::{Path, PathBuf};

use anyhow::Context;
use rayon::prelude::*;
use shapevote::ism::{Error, ShapeDescriber, ShapeModel};
use shapevote::{Shape, io};

/// Shape files with their class numbers.
pub(crate) type Files = Vec<(u32, PathBuf)>;

/// A training set and a test set that number their classes alike.
pub(crate) struct Split {
    pub(crate) labels: Vec<String>,
    pub(crate) train: Files,
    pub(crate) test: Files,
}

impl Split {
    pub(crate) fn read(train: &Path, test: &Path) -> anyhow::Result<Self> {
        let mut labels: Vec<String> = Vec::new();
        let mut files = |set: &Path| -> anyhow::Result<Files> {
            let numbered = |file: io::ExampleFile| {
                let label = file.label.context("every shape needs a label")?;
                let class = labels.iter().position(|known| *known == label).unwrap_or_else(|| {
                    labels.push(label);
                    labels.len() - 1
                });
                Ok((class as u32, file.path))
            };
            io::ExampleSet::read(set)?.files.into_iter().map(numbered).collect()
        };
        Ok(Self { train: files(train)?, test: files(test)?, labels })
    }

    pub(crate) fn without(mut self, label: &str) -> Self {
        for files in [&mut self.train, &mut self.test] {
            files.retain(|(class, _)| self.labels[*class as usize] != label);
        }
        self
    }

    pub(crate) fn model(&self, describer: &ShapeDescriber) -> anyhow::Result<ShapeModel> {
        Ok(ShapeModel::train(each_shape(&self.train, |shape| describer.example(shape))?)?)
    }
}

/// Reads each file and does `work` on it, on threads.
pub(crate) fn each_shape<T: Send>(
    files: &Files,
    work: impl Fn(&Shape) -> Result<T, Error> + Sync,
) -> anyhow::Result<Vec<(u32, T)>> {
    let one = |(class, path): &(u32, PathBuf)| {
        Ok((*class, work(&io::read(path)?).with_context(|| path.display().to_string())?))
    };
    files.par_iter().map(one).collect()
}

/// The percentage of `(true class, found class)` pairs that agree.
pub(crate) fn accuracy(pairs: impl ExactSizeIterator<Item = (u32, u32)>) -> f64 {
    let count = pairs.len() as f64;
    100.0 * pairs.filter(|(truth, found)| truth == found).count() as f64 / count
}
