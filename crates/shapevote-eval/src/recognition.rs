//! Scores of classification and search.

use std::collections::BTreeMap;

/// Equal ranges of confidence over which the calibration error is taken.
const CONFIDENCE_BINS: usize = 10;

/// How well a set of shapes was classified.
///
/// ```
/// let answers = [("cup", "cup", 0.9), ("cup", "vase", 0.6), ("vase", "vase", 1.0)];
/// let score = shapevote_eval::ClassificationScore::new(answers);
/// assert_eq!((score.count, score.right, score.confusions.len()), (3, 2, 1));
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ClassificationScore {
    /// Shapes classified.
    pub count: usize,
    /// Those that got their true label.
    pub right: usize,
    /// Their share.
    pub accuracy: f64,
    /// The expected calibration error (Naeini et al. 2015): the mean gap between confidence and
    /// accuracy, over ten ranges of confidence.
    pub calibration_error: f64,
    /// Each true label, sorted.
    pub classes: Vec<ClassAccuracy>,
    /// Each kind of mistake, the most frequent first.
    pub confusions: Vec<Confusion>,
}

/// How well the shapes of one class were classified.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ClassAccuracy {
    /// The class.
    pub label: String,
    /// Its shapes.
    pub count: usize,
    /// The share that got its label.
    pub accuracy: f64,
}

/// Shapes of one class that were taken for another.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Confusion {
    /// Their true label.
    pub truth: String,
    /// The label that they got.
    pub predicted: String,
    /// How many they are.
    pub count: usize,
}

impl ClassificationScore {
    /// Scores answers given as (true label, predicted label, confidence from 0 to 1).
    pub fn new<'a>(answers: impl IntoIterator<Item = (&'a str, &'a str, f32)>) -> Self {
        let mut table: BTreeMap<&str, BTreeMap<&str, usize>> = BTreeMap::new();
        let (mut count, mut right, mut gaps) = (0, 0, [0.0; CONFIDENCE_BINS]);
        for (truth, predicted, confidence) in answers {
            *table.entry(truth).or_default().entry(predicted).or_default() += 1;
            count += 1;
            right += usize::from(truth == predicted);
            let bin = ((confidence * CONFIDENCE_BINS as f32) as usize).min(CONFIDENCE_BINS - 1);
            gaps[bin] += f64::from(confidence) - f64::from(u8::from(truth == predicted));
        }
        let (mut classes, mut confusions) = (Vec::new(), Vec::new());
        for (truth, row) in table {
            let count = row.values().sum();
            let accuracy = share(row.get(truth).copied().unwrap_or(0) as f64, count);
            classes.push(ClassAccuracy { label: truth.into(), count, accuracy });
            for (predicted, count) in row.into_iter().filter(|&(label, _)| label != truth) {
                let (truth, predicted) = (truth.into(), predicted.into());
                confusions.push(Confusion { truth, predicted, count });
            }
        }
        confusions.sort_by_key(|confusion| std::cmp::Reverse(confusion.count));
        let calibration_error = share(gaps.iter().map(|gap| gap.abs()).sum(), count);
        let accuracy = share(right as f64, count);
        Self { count, right, accuracy, calibration_error, classes, confusions }
    }
}

/// How well searches found shapes of the query's class (Shilane et al. 2004). All are means.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct RetrievalScore {
    /// Queries that had something to find.
    pub count: usize,
    /// Whether the first match is of the class.
    pub nearest_neighbour: f64,
    /// The share of the class's `n` shapes that is among the first `n` matches.
    pub first_tier: f64,
    /// The share that is among the first `2 n`.
    pub second_tier: f64,
    /// The precision at each of the class's shapes; 0 at those that were not returned.
    pub mean_average_precision: f64,
}

impl RetrievalScore {
    /// Scores searches given as (whether each match is of the class, how many could be).
    pub fn new<'a>(searches: impl IntoIterator<Item = (&'a [bool], usize)>) -> Self {
        let (mut count, mut sums) = (0, [0.0; 4]);
        for (hits, wanted) in searches.into_iter().filter(|&(_, wanted)| wanted > 0) {
            let among = |first: usize| hits.iter().take(first).filter(|&&hit| hit).count() as f64;
            let ranks = (1..=hits.len()).filter(|rank| hits[rank - 1]);
            let precisions = ranks.zip(1..).map(|(rank, found)| f64::from(found) / rank as f64);
            count += 1;
            sums[0] += among(1);
            sums[1] += share(among(wanted), wanted);
            sums[2] += share(among(wanted.saturating_mul(2)), wanted);
            sums[3] += share(precisions.sum(), wanted);
        }
        let [nearest_neighbour, first_tier, second_tier, mean_average_precision] =
            sums.map(|sum| share(sum, count));
        Self { count, nearest_neighbour, first_tier, second_tier, mean_average_precision }
    }
}

/// The area under the ROC curve: how often a value of `high` is above one of `low`, with ties as
/// halves. It is 0.5 for chance, and there is none if either is empty.
pub fn area_under_roc(low: &[f32], high: &[f32]) -> Option<f64> {
    let mut low = low.to_vec();
    low.sort_by(f32::total_cmp);
    let twice_below = |value: &f32| {
        low.partition_point(|other| other < value) + low.partition_point(|other| other <= value)
    };
    let pairs = low.len() * high.len();
    (pairs > 0).then(|| share(high.iter().map(twice_below).sum::<usize>() as f64, 2 * pairs))
}

fn share(part: f64, whole: usize) -> f64 {
    part / whole.max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classification_matches_a_worked_example() {
        let answers = [("a", "a", 1.0), ("a", "b", 1.0), ("b", "b", 0.5), ("b", "a", 0.5)];
        let score = ClassificationScore::new(answers.into_iter().chain([("b", "a", 0.25)]));
        assert_eq!((score.accuracy, score.calibration_error), (0.4, 0.25));
        assert_eq!((score.classes[0].count, score.classes[0].accuracy), (2, 0.5));
        assert_eq!((score.confusions[0].truth.as_str(), score.confusions[0].count), ("b", 2));
    }

    #[test]
    fn retrieval_matches_a_worked_example() {
        let score = RetrievalScore::new([(&[false, true, false, true][..], 2), (&[true], 0)]);
        assert_eq!((score.count, score.nearest_neighbour), (1, 0.0));
        assert_eq!((score.first_tier, score.second_tier), (0.5, 1.0));
        assert_eq!(score.mean_average_precision, 0.5);
    }

    #[test]
    fn the_area_under_the_curve_counts_ordered_pairs() {
        assert_eq!(area_under_roc(&[1.0, 3.0], &[3.0, 4.0]), Some(0.875));
        assert_eq!(area_under_roc(&[], &[1.0]), None);
    }
}
