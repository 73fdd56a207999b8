use nalgebra::{DMatrix, DMatrixView, DMatrixViewMut, DVector};
use rayon::prelude::*;

use crate::Error;
use crate::rows::{count_finite_rows, count_rows, spread_rows};

/// More rows than this barely move the axes.
const MOST_SAMPLES: usize = 8192;
/// Spare axes and rounds of subspace iteration. More only sharpen the last, weakest axes.
const SPARE_AXES: usize = 16;
const ROUNDS: usize = 4;
/// Rows in one matrix product. It is fixed, so that rounding does not follow the thread count.
const JOB_ROWS: usize = 64;

/// A linear map onto the principal axes of a set of rows (PCA), without whitening.
///
/// ```
/// use shapevote_index::Projection;
///
/// let on_a_line = [0.0, 0.0, 3.0, 4.0, 6.0, 8.0];
/// let along = Projection::fit(&on_a_line, 2, 1)?.project(&on_a_line)?;
/// assert!(((along[2] - along[0]).abs() - 10.0).abs() < 1e-4);
/// # Ok::<(), shapevote_index::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Projection {
    mean: Vec<f32>,
    /// One axis a column.
    axes: DMatrix<f32>,
    /// A copy, since nalgebra's product of small matrices writes out of bounds on a strided view.
    transposed: DMatrix<f32>,
}

impl Projection {
    /// Finds the `axes` directions in which the rows vary most, from up to 8,192 of them.
    ///
    /// Fails on no rows, broken rows, values that are not finite, or more axes than dimensions.
    pub fn fit(rows: &[f32], dimensions: usize, axes: usize) -> Result<Self, Error> {
        if count_finite_rows(rows, dimensions)? == 0 {
            return Err(Error::Empty);
        }
        let is_possible = (1..=dimensions).contains(&axes);
        Error::require(is_possible, "the axis count", "from 1 to the dimension count")?;
        let mean = sample_mean(rows, dimensions);
        let mut sample: Vec<f32> =
            spread_rows(rows, dimensions, MOST_SAMPLES).flatten().copied().collect();
        subtract(&mut sample, &mean);
        // Scaled to about 1, the products below neither overflow nor vanish.
        let peak = sample.iter().fold(f32::MIN_POSITIVE, |peak, x| peak.max(x.abs()));
        sample.iter_mut().for_each(|x| *x /= peak);
        let sample = DMatrix::from_vec(dimensions, sample.len() / dimensions, sample);
        let scatter = product(&sample, &sample.transpose()) / sample.len() as f32;
        let axes = principal_axes(&scatter, axes);
        Ok(Self { mean, transposed: axes.transpose(), axes })
    }

    /// Rebuilds a projection from its [`mean`](Self::mean) and [`axes`](Self::axes).
    ///
    /// Fails if their lengths do not fit, or a value is not finite.
    pub fn from_parts(mean: Vec<f32>, axes: Vec<f32>) -> Result<Self, Error> {
        count_finite_rows(&mean, mean.len())?;
        let count = count_finite_rows(&axes, mean.len())?;
        let is_possible = (1..=mean.len()).contains(&count);
        Error::require(is_possible, "the axis count", "from 1 to the dimension count")?;
        let axes = DMatrix::from_vec(mean.len(), count, axes);
        Ok(Self { mean, transposed: axes.transpose(), axes })
    }

    /// The row that maps to zero.
    pub fn mean(&self) -> &[f32] {
        &self.mean
    }

    /// The unit axes, one after another, by falling variance.
    pub fn axes(&self) -> &[f32] {
        self.axes.as_slice()
    }

    /// The length of a row before projection.
    pub fn input_dimensions(&self) -> usize {
        self.axes.nrows()
    }

    /// The length of a row after projection.
    pub fn output_dimensions(&self) -> usize {
        self.axes.ncols()
    }

    /// Each row's offset from the mean along each axis. Fails if the last row is cut short.
    pub fn project(&self, rows: &[f32]) -> Result<Vec<f32>, Error> {
        let (input, output) = self.axes.shape();
        let mut projected = vec![0.0; count_rows(rows, input)? * output];
        let jobs = rows.par_chunks(JOB_ROWS * input);
        jobs.zip(projected.par_chunks_mut(JOB_ROWS * output)).for_each(|(rows, projected)| {
            let (count, mut centred) = (rows.len() / input, rows.to_vec());
            subtract(&mut centred, &self.mean);
            let centred = DMatrixView::from_slice(&centred, input, count);
            let mut projected = DMatrixViewMut::from_slice(projected, output, count);
            projected.gemm(1.0, &self.transposed, &centred, 0.0);
        });
        Ok(projected)
    }
}

pub(crate) fn sample_mean(rows: &[f32], dimensions: usize) -> Vec<f32> {
    let sample = spread_rows(rows, dimensions, MOST_SAMPLES);
    let (count, mut sums) = (sample.len() as f64, vec![0.0; dimensions]);
    for row in sample {
        sums.iter_mut().zip(row).for_each(|(sum, &x)| *sum += f64::from(x));
    }
    sums.iter().map(|sum| (sum / count) as f32).collect()
}

pub(crate) fn subtract(rows: &mut [f32], mean: &[f32]) {
    for row in rows.chunks_exact_mut(mean.len()) {
        row.iter_mut().zip(mean).for_each(|(x, mean)| *x -= mean);
    }
}

/// `left × right`, on threads.
fn product(left: &DMatrix<f32>, right: &DMatrix<f32>) -> DMatrix<f32> {
    let height = left.nrows();
    let mut product = DMatrix::zeros(height, right.ncols());
    product.as_mut_slice().par_chunks_mut(JOB_ROWS * height).enumerate().for_each(|(job, part)| {
        let width = part.len() / height;
        let right = right.columns(job * JOB_ROWS, width);
        DMatrixViewMut::from_slice(part, height, width).gemm(1.0, left, &right, 0.0);
    });
    product
}

/// The leading eigenvectors, by subspace iteration (Halko, Martinsson and Tropp 2011).
fn principal_axes(scatter: &DMatrix<f32>, count: usize) -> DMatrix<f32> {
    let dimensions = scatter.nrows();
    let width = dimensions.min(count + SPARE_AXES);
    // The ridge leaves the eigenvectors as they are, and keeps the basis whole on flat data.
    let ridge = (1e-6 * scatter.trace()).max(1e-12);
    let scatter = scatter + DMatrix::from_diagonal(&DVector::repeat(dimensions, ridge));
    let mut random = fastrand::Rng::with_seed(0);
    let mut basis = DMatrix::from_fn(dimensions, width, |_, _| random.f32() - 0.5);
    for _ in 0..ROUNDS {
        basis = product(&scatter, &basis).cast::<f64>().qr().q().cast();
    }
    let within = (basis.transpose() * product(&scatter, &basis)).cast::<f64>().symmetric_eigen();
    let mut order: Vec<usize> = (0..width).collect();
    order.sort_by(|&a, &b| within.eigenvalues[b].total_cmp(&within.eigenvalues[a]));
    basis * within.eigenvectors.select_columns(&order[..count]).cast::<f32>()
}
