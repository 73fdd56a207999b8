//! Fits a classifier's heads to a bounded sample of the examples, and to spoiled copies of them.

use rayon::prelude::*;
use shapevote_geometry::stratified_indices;

use super::classifier::{Basis, Classifier, MOST_LANDMARKS};
use super::compare::Query;
use super::gallery::{Hit, RowId};
use super::head::Head;
use super::metric::Metric;
use super::ridge::{self, FOLDS, Sample};
use super::weights::{Trial, Weights};
use crate::catalogue::Catalogue;
use crate::describe::{Copier, Damage, Description};
use crate::{Error, ShapeKind, compact};

/// The bounds on a fit, whatever the library's size.
const MOST_EXAMPLES: usize = 2048;
const MOST_ROWS: usize = 8192;
const MOST_TRIALS: usize = 768;

/// Stretched copies of each example that is alone in its class, and of all.
const STRETCHED: [usize; 2] = [8, 256];

/// How the rows of one kind are fitted.
struct Recipe {
    /// How fast likeness falls with distance, and the ridge's strength.
    sharpness: f32,
    damping: f64,
    /// The most spoiled copies of one example, and of all.
    copies: [usize; 2],
    /// What a copy counts beside a row of an example.
    copy_weight: f64,
}

impl Recipe {
    /// Scans have many rows a class, which bear a smoother kernel and less damping.
    fn of(kind: ShapeKind) -> Self {
        match kind {
            ShapeKind::Whole => {
                Self { sharpness: 2.5, damping: 0.02, copies: [6, 1200], copy_weight: 0.3 }
            }
            ShapeKind::Scan => {
                Self { sharpness: 1.5, damping: 0.005, copies: [200, 2048], copy_weight: 1.0 }
            }
        }
    }
}

/// An example that is fitted to.
#[derive(Clone, Copy)]
struct Member {
    example: usize,
    /// Its class's place among the ridge's.
    class: usize,
    fold: usize,
}

struct TrainingRow {
    member: Member,
    source: RowSource,
}

enum RowSource {
    Stored(usize),
    Copy(Damage, Description),
}

impl TrainingRow {
    fn query(&self, Basis { gallery, .. }: Basis) -> Result<Query, Error> {
        match &self.source {
            RowSource::Stored(row) => gallery.query(RowId(self.member.example, *row)),
            RowSource::Copy(_, copy) => Ok(Query::new(copy.kind, &copy.rows)),
        }
    }

    fn damage(&self) -> Option<Damage> {
        if let RowSource::Copy(damage, _) = self.source { Some(damage) } else { None }
    }

    /// Whether the head of this number would be asked about it.
    fn suits(&self, head: usize) -> bool {
        head == 0 || !matches!(&self.source, RowSource::Copy(_, copy) if !copy.has_facets)
    }

    /// What it would meet as a query. A stretched copy stands for another member of its class, and any
    /// other row meets all but its own example.
    fn hits(&self, classifier: &Classifier, basis: Basis) -> Result<Vec<Hit>, Error> {
        let summary = match &self.source {
            RowSource::Stored(row) => basis.gallery.summary_of(RowId(self.member.example, *row))?,
            RowSource::Copy(_, copy) => copy.summary.clone(),
        };
        let mut hits = classifier.hits(basis, &self.query(basis)?, &summary)?;
        if self.damage() != Some(Damage::Stretched) {
            hits.retain(|hit| hit.example != self.member.example);
        }
        Ok(hits)
    }
}

/// Fits one head for each metric.
pub(super) fn fit(basis: Basis, metrics: Vec<Metric>) -> Result<Classifier, Error> {
    let recipe = Recipe::of(basis.gallery.kind);
    let (ridge_classes, members) = members(basis.catalogue);
    let rows = stored_rows(basis, &members);
    let marked: Vec<_> =
        stratified_indices(rows.len(), MOST_LANDMARKS).map(|at| rows[at]).collect();
    let unfitted = |metric: Metric| Head {
        weights: Weights::usual(&metric.shares),
        // A small library can afford more features, and needs them to learn its copies.
        is_by_field: marked.len() * metric.fields() <= MOST_LANDMARKS,
        metric,
        sharpness: recipe.sharpness,
        ridge_classes: ridge_classes.clone(),
        coefficients: Vec::new(),
    };
    let landmarks = marked.iter().map(|&(member, row)| RowId(member.example, row)).collect();
    let mut classifier = Classifier::new(landmarks, metrics.into_iter().map(unfitted).collect());
    if members.is_empty() {
        return Ok(classifier);
    }

    let stored = rows
        .into_iter()
        .map(|(member, row)| TrainingRow { member, source: RowSource::Stored(row) });
    let mut rows: Vec<_> = stored.collect();
    let mut tried: Vec<_> = stratified_indices(rows.len(), MOST_TRIALS / 2).collect();
    let spoiled =
        copies(basis, &members, recipe.copies, &[Damage::Cut, Damage::Thinned, Damage::Cut])?;
    tried.extend(stratified_indices(spoiled.len(), MOST_TRIALS / 2).map(|at| rows.len() + at));
    rows.extend(spoiled);
    let fitted = rows.len();
    let is_alone = |member: &Member| basis.catalogue.class_sizes[ridge_classes[member.class]] == 1;
    let alone: Vec<_> = members.iter().copied().filter(is_alone).collect();
    rows.extend(copies(basis, &alone, STRETCHED, &[Damage::Stretched])?);
    tried.extend(fitted..rows.len());

    let likeness = rows.par_iter().map(|row| {
        let hits = classifier.landmark_hits(basis.gallery, &row.query(basis)?)?;
        Ok(classifier.heads.iter().map(|head| head.likeness(&hits)).collect())
    });
    let likeness: Vec<Vec<_>> = likeness.collect::<Result<_, Error>>()?;
    let hits = tried.par_iter().map(|&at| rows[at].hits(&classifier, basis));
    let hits: Vec<_> = hits.collect::<Result<_, _>>()?;

    classifier.heads.par_iter_mut().enumerate().for_each(|(number, head)| {
        let folds = marked
            .iter()
            .flat_map(|(member, _)| std::iter::repeat_n(member.fold, head.features_each()));
        let landmark_folds: Vec<_> = folds.collect();
        let samples = (0..fitted).filter(|&at| rows[at].suits(number)).map(|at| Sample {
            likeness: &likeness[at][number],
            class: rows[at].member.class,
            fold: rows[at].member.fold,
            weight: rows[at].damage().map_or(1.0, |_| recipe.copy_weight),
        });
        let mut fits = ridge::fit(
            &samples.collect::<Vec<_>>(),
            &landmark_folds,
            ridge_classes.len(),
            recipe.damping,
        );
        let trials = tried
            .iter()
            .zip(&hits)
            .filter(|&(&at, hits)| rows[at].suits(number) && !hits.is_empty());
        let trials = trials.map(|(&at, hits)| {
            let (row, is_stretched) = (&rows[at], at >= fitted);
            let scores = ridge::scores(
                &fits[if is_stretched { FOLDS } else { row.member.fold }],
                &likeness[at][number],
            );
            let mut rivals = head.evidence(hits, &scores, basis.catalogue);
            let own = rivals.swap_remove(ridge_classes[row.member.class]);
            let own = Some(own).filter(|_| is_stretched || !is_alone(&row.member));
            let sparseness =
                if let RowSource::Copy(_, copy) = &row.source { copy.sparseness } else { 0.0 };
            Trial {
                damage: row.damage(),
                sparseness,
                ..Trial::new(row.member.example, own, rivals, &head.weights)
            }
        });
        head.weights = head.weights.clone().fitted(&trials.collect::<Vec<_>>());
        head.coefficients = fits.swap_remove(FOLDS);
    });
    Ok(classifier)
}

fn stored_rows(Basis { gallery, .. }: Basis, members: &[Member]) -> Vec<(Member, usize)> {
    let each = MOST_ROWS / members.len().max(1);
    let rows = |&member: &Member| {
        stratified_indices(gallery.row_count(member.example), each).map(move |row| (member, row))
    };
    members.iter().flat_map(rows).collect()
}

/// Copies of the members that have a surface, with each of the `damages` in turn.
fn copies(
    Basis { gallery, catalogue, .. }: Basis,
    members: &[Member],
    [each, all]: [usize; 2],
    damages: &[Damage],
) -> Result<Vec<TrainingRow>, Error> {
    let chosen: Vec<_> = stratified_indices(members.len(), all).collect();
    let each = each.min(all / chosen.len().max(1));
    let of_member = chosen.into_par_iter().enumerate().map(|(turn, at)| {
        let member = members[at];
        let Some(surface) = &catalogue.surfaces[member.example] else { return Ok(Vec::new()) };
        let shape = compact::decode(surface)?;
        // A degenerate shape has no copies, and that harms no other's.
        let Ok(mut copier) =
            Copier::new(&shape, catalogue.examples[member.example].kind, at as u64)
        else {
            return Ok(Vec::new());
        };
        let copies =
            damages.iter().cycle().skip(turn % damages.len()).take(each).filter_map(|&damage| {
                Some(TrainingRow {
                    member,
                    source: RowSource::Copy(damage, copier.copy(gallery.kind, damage).ok()?),
                })
            });
        Ok(copies.collect())
    });
    Ok(of_member.collect::<Result<Vec<Vec<_>>, Error>>()?.into_iter().flatten().collect())
}

/// The classes that are fitted, and up to [`MOST_EXAMPLES`] of their examples, by class. Classes take
/// turns, so small ones are whole before large ones are cut.
fn members(catalogue: &Catalogue) -> (Vec<usize>, Vec<Member>) {
    let labelled =
        catalogue.classes.iter().zip(0..).filter_map(|(&class, example)| Some((class?, example)));
    let mut labelled: Vec<_> = labelled.collect();
    fastrand::Rng::with_seed(0).shuffle(&mut labelled);
    let mut taken = vec![0; catalogue.labels.len()];
    let turn = |(class, example): (usize, usize)| {
        taken[class] += 1;
        (taken[class], (class, example))
    };
    let mut turns: Vec<_> = labelled.into_iter().map(turn).collect();
    turns.sort_by_key(|&(turn, _)| turn);
    let mut chosen: Vec<_> = turns.into_iter().take(MOST_EXAMPLES).map(|(_, pair)| pair).collect();
    chosen.sort_unstable();
    let (mut classes, mut members) = (Vec::new(), Vec::new());
    for (place, (class, example)) in chosen.into_iter().enumerate() {
        if classes.last() != Some(&class) {
            classes.push(class);
        }
        members.push(Member { example, class: classes.len() - 1, fold: place % FOLDS });
    }
    (classes, members)
}
