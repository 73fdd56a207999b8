//! The `compare` command.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use rayon::prelude::*;
use serde::Serialize;
use shapevote::io::{self, ReadOptions};
use shapevote::matching::Metric;
use shapevote::shapetree::{Matcher, ShapeTree, ShapeTreeOptions, TreeBuilder, TreeComparer};
use shapevote::{DepthImage, Shape};

use super::picture::{self, Side};
use crate::guard::{FileKind, Guard};
use crate::inputs::Reading;
use crate::output::{Output, Report, usage_error};
use crate::table::Table;

/// With more images, the table shows only each one's nearest.
const MOST_COLUMNS: usize = 8;

/// Measure how far apart the shapes in depth images are: 0 is the same, 1 is nothing in common
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shapevote compare mug.png cup.png vase.png
  shapevote compare mug.png cup.png --picture matched.png
  shapevote compare --json --preset bracci2017 views/*.png")]
pub(crate) struct Compare {
    /// Depth images of one object each, with no reading around it
    #[arg(required = true, num_args = 2.., value_name = "IMAGE")]
    images: Vec<PathBuf>,
    /// Run a paper's method as published
    #[arg(long, value_enum)]
    preset: Option<Preset>,
    /// How components are paired [default: optimal]
    #[arg(long, value_enum)]
    matcher: Option<MatcherName>,
    /// How a matching becomes a distance; d1 and d2 can exceed 1 [default: d4]
    #[arg(long, value_enum)]
    metric: Option<MetricName>,
    /// Draw two images, their components and the matched trees
    #[arg(long, value_name = "OUT.png")]
    picture: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    guard: Guard,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Preset {
    Bracci2017,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum MatcherName {
    Tree,
    Optimal,
    Greedy,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum MetricName {
    D1,
    D2,
    D3,
    D4,
}

#[derive(Serialize)]
struct Distances {
    /// To every input, in order; none to one that failed.
    distances: Vec<Option<f64>>,
    /// The nearest other input.
    nearest: Option<String>,
    components: usize,
    #[serde(skip)]
    place: usize,
    #[serde(skip)]
    to_nearest: Option<f64>,
}

impl Compare {
    pub(crate) fn run(self, output: &Output) -> Result<()> {
        if let Some(picture) = &self.picture {
            if self.images.len() != 2 {
                return Err(usage_error("--picture draws two images: give exactly two"));
            }
            self.guard.check_output(
                picture,
                FileKind::Picture,
                self.images.iter().chain(&self.reading.camera),
            )?;
        }
        let (options, reading) = (self.options(), self.reading.options()?);
        let builder = TreeBuilder::with_options(&options)?;
        let build = |file: &PathBuf| Ok(builder.build(&read_image(file, &reading)?)?);
        let built: Vec<Result<_>> = self.images.par_iter().map(build).collect();

        // Each input's row among the trees, or its error.
        let mut trees = Vec::new();
        let keep = |tree: Result<ShapeTree>| {
            trees.push(tree?);
            Ok(trees.len() - 1)
        };
        let rows: Vec<Result<usize>> = built.into_iter().map(keep).collect();
        let columns: Vec<_> = rows.iter().map(|row| row.as_ref().ok().copied()).collect();
        let mut matrix = Vec::new();
        if !trees.is_empty() {
            let comparer = TreeComparer::with_options(&trees, &options)?;
            let bar = output.progress("comparing");
            matrix = comparer.distances(&trees, &|progress| bar.show(progress))?;
        }
        let report = |(place, row): (usize, Result<usize>)| {
            let row = row?;
            let distances = columns.iter().map(|&column| Some(matrix[row][column?])).collect();
            Ok(self.report(place, &trees[row], distances))
        };
        output.each_result(&self.images, rows.into_iter().enumerate().map(report))?;

        if let (Some(path), [first, second]) = (&self.picture, &trees[..]) {
            let side = |at: usize| {
                let image = read_image(&self.images[at], &reading)?;
                Side::new(&self.images[at], image, &builder, &trees[at])
            };
            let comparison =
                TreeComparer::with_options(&trees, &options)?.compare(first, second)?;
            picture::draw([side(0)?, side(1)?], &comparison)?.save(path)?;
        }
        Ok(())
    }

    fn options(&self) -> ShapeTreeOptions {
        let mut options = match self.preset {
            Some(Preset::Bracci2017) => ShapeTreeOptions::bracci2017(),
            None => ShapeTreeOptions::default(),
        };
        options.matcher = self.matcher.map_or(options.matcher, |name| Matcher::ALL[name as usize]);
        options.metric = self.metric.map_or(options.metric, |name| Metric::ALL[name as usize]);
        options
    }

    fn report(&self, place: usize, tree: &ShapeTree, distances: Vec<Option<f64>>) -> Distances {
        let others = distances.iter().enumerate().filter(|(other, _)| *other != place);
        let known = others.filter_map(|(other, &distance)| Some((other, distance?)));
        let nearest = known.min_by(|a, b| a.1.total_cmp(&b.1));
        Distances {
            nearest: nearest.map(|(other, _)| self.images[other].display().to_string()),
            to_nearest: nearest.map(|(_, distance)| distance),
            components: tree.components().len(),
            distances,
            place,
        }
    }
}

fn read_image(file: &Path, options: &ReadOptions) -> Result<DepthImage> {
    match io::read_with_options(file, options)? {
        Shape::Depth(image) => Ok(image),
        Shape::Mesh(_) => bail!("it is a mesh: make a depth image of it with `shapevote render`"),
        Shape::Cloud(_) => {
            bail!("it is a point cloud: give a depth image, or use `shapevote search`")
        }
    }
}

impl Report for Distances {
    fn table(&self) -> Table {
        let cell = |distance: &Option<f64>| distance.map_or("-".into(), |it| format!("{it:.3}"));
        let nearest = self.nearest.clone().unwrap_or("-".into());
        if self.distances.len() > MOST_COLUMNS {
            return Table::new(["nearest", "distance"]).row([nearest, cell(&self.to_nearest)]);
        }
        let numbers = (1..=self.distances.len()).map(|number| format!("to {number}"));
        let cells = self.distances.iter().map(cell);
        Table::new(["#".into()].into_iter().chain(numbers).chain(["nearest".into()]))
            .row([(self.place + 1).to_string()].into_iter().chain(cells).chain([nearest]))
    }
}
