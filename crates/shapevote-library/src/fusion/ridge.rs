//! Ridge regression from a row's likeness to some landmarks to its class.
//!
//! Best-of-all-alignments likeness is no true kernel, so kernel ridge could meet an indefinite
//! matrix. Taking the likenesses as plain features cannot, and measures as well.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};
use rayon::prelude::*;

pub(super) const FOLDS: usize = 5;

/// One training row.
pub(super) struct Sample<'a> {
    pub(super) likeness: &'a [f32],
    /// Its place among the classes that are fitted.
    pub(super) class: usize,
    pub(super) fold: usize,
    pub(super) weight: f64,
}

/// The sums that a least-squares fit needs, with a constant as the last feature.
struct Moments {
    gram: DMatrix<f64>,
    targets: DMatrix<f64>,
}

/// A fit without each fold's rows and landmarks, and last one with all. Its coefficients are for each
/// landmark and then the constant, one a class.
pub(super) fn fit(
    samples: &[Sample],
    landmark_folds: &[usize],
    classes: usize,
    damping: f64,
) -> Vec<Vec<f32>> {
    let features = landmark_folds.len() + 1;
    let mut counts = vec![0.0_f64; classes];
    samples.iter().for_each(|sample| counts[sample.class] += 1.0);
    let features_of = |sample: &Sample| {
        DVector::from_iterator(
            features,
            sample.likeness.iter().chain(&[1.0]).map(|&x| f64::from(x)),
        )
    };
    let moments_of = |fold: usize| {
        let members: Vec<_> = samples.iter().filter(|sample| sample.fold == fold).collect();
        let mut columns = DMatrix::zeros(features, members.len());
        let mut targets = DMatrix::zeros(features, classes);
        for (sample, mut column) in members.into_iter().zip(columns.column_iter_mut()) {
            // Half way to equal classes: a rare class is heard, and a common one still is common.
            let weight = sample.weight
                * (samples.len() as f64 / classes as f64 / counts[sample.class]).sqrt();
            let values = features_of(sample);
            targets.column_mut(sample.class).axpy(weight, &values, 1.0);
            column.axpy(weight.sqrt(), &values, 0.0);
        }
        Moments { gram: &columns * columns.transpose(), targets }
    };
    let moments: Vec<_> = (0..FOLDS).into_par_iter().map(moments_of).collect();

    // The fold past the last leaves nothing out.
    let solve_without = |fold: usize| {
        let kept: Vec<_> =
            (0..features).filter(|&feature| landmark_folds.get(feature) != Some(&fold)).collect();
        let (mut gram, mut targets) =
            (DMatrix::zeros(features, features), DMatrix::zeros(features, classes));
        for (_, moments) in moments.iter().enumerate().filter(|&(other, _)| other != fold) {
            gram += &moments.gram;
            targets += &moments.targets;
        }
        let mut gram = gram.select_rows(&kept).select_columns(&kept);
        gram.set_diagonal(&gram.diagonal().add_scalar(damping));
        let mut coefficients = DMatrix::zeros(classes, features);
        if let Some(factor) = cholesky(gram) {
            let solved = factor.solve(&targets.select_rows(&kept));
            for (&feature, row) in kept.iter().zip(solved.row_iter()) {
                coefficients.column_mut(feature).tr_copy_from(&row);
            }
        }
        coefficients.iter().map(|&value| value as f32).collect::<Vec<_>>()
    };
    (0..=FOLDS).into_par_iter().map(solve_without).collect()
}

/// By panels, so that most of the work is matrix products: several times faster than nalgebra's.
fn cholesky(mut matrix: DMatrix<f64>) -> Option<Cholesky<f64, Dyn>> {
    const PANEL: usize = 64;
    let side = matrix.nrows();
    for start in (0..side).step_by(PANEL) {
        let end = side.min(start + PANEL);
        let corner = matrix.view_range(start..end, start..end).into_owned().cholesky()?.unpack();
        let inverse =
            corner.solve_lower_triangular(&DMatrix::identity(end - start, end - start))?;
        let below = matrix.view_range(end.., start..end) * inverse.transpose();
        matrix.view_range_mut(start..end, start..end).copy_from(&corner);
        matrix.view_range_mut(end.., start..end).copy_from(&below);
        matrix.view_range_mut(end.., end..).gemm(-1.0, &below, &below.transpose(), 1.0);
    }
    Some(Cholesky::pack_dirty(matrix))
}

/// Near 1 for the row's class and near 0 for the others.
pub(super) fn scores(coefficients: &[f32], likeness: &[f32]) -> Vec<f32> {
    let mut scores = vec![0.0; coefficients.len() / (likeness.len() + 1)];
    for (line, likeness) in
        coefficients.chunks_exact(scores.len().max(1)).zip(likeness.iter().chain(&[1.0]))
    {
        scores
            .iter_mut()
            .zip(line)
            .for_each(|(score, coefficient)| *score += likeness * coefficient);
    }
    scores
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn panels_give_nalgebras_factor() {
        let mut rng = fastrand::Rng::with_seed(1);
        for side in [1, 64, 67, 150] {
            let root = DMatrix::from_fn(side, side, |_, _| rng.f64());
            let matrix = &root * root.transpose() + DMatrix::identity(side, side);
            let expected = matrix.clone().cholesky().unwrap().l();
            approx::assert_abs_diff_eq!(cholesky(matrix).unwrap().l(), expected, epsilon = 1e-9);
        }
    }

    #[test]
    fn held_out_scores_know_nothing_of_their_own_fold() {
        // Each row is like itself only, so nothing but leakage could reveal its class.
        let identity = DMatrix::<f32>::identity(20, 20);
        let sample = |row: usize| Sample {
            likeness: &identity.as_slice()[20 * row..][..20],
            class: row / 10,
            fold: row % FOLDS,
            weight: 1.0,
        };
        let samples: Vec<_> = (0..20).map(sample).collect();
        let folds: Vec<_> = samples.iter().map(|sample| sample.fold).collect();
        let fits = fit(&samples, &folds, 2, 0.02);
        let mut held_out = samples.iter().map(|sample| scores(&fits[sample.fold], sample.likeness));
        assert!(scores(&fits[FOLDS], samples[0].likeness)[0] > 0.95);
        assert!(held_out.all(|scores| (scores[0] - scores[1]).abs() < 1e-5));
    }
}
