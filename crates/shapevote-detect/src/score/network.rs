//! A network of two hidden layers that is monotone in its inputs (Runje and Shankaranarayana 2023).
//!
//! Its weights are not negative, but for those of the context. Half of its units are convex and
//! half concave, so it can ask for either of two signs, or for both.

use super::terms::{COUNT, ROLES, Role};

const FIRST: usize = 32;
const SECOND: usize = 16;

/// Where each layer's weights start. A layer has a row for each input, and then one of biases.
const STARTS: [usize; 4] = {
    let second = (COUNT + 1) * FIRST;
    let last = second + (FIRST + 1) * SECOND;
    [0, second, last, last + SECOND + 1]
};

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Network {
    /// The three layers, and then a weight from each input straight to the result.
    pub(super) weights: Vec<f32>,
}

/// The output and slope of each unit.
pub(super) struct Pass {
    first: [[f32; FIRST]; 2],
    second: [[f32; SECOND]; 2],
    pub(super) log_odds: f32,
}

impl Network {
    pub(super) const WEIGHTS: usize = STARTS[3] + COUNT;

    /// A weighted sum of the terms' own logarithms.
    pub(super) fn linear(weights: [f32; COUNT], bias: f32) -> Self {
        let mut all = vec![0.0; STARTS[3] - 1];
        all.push(bias);
        all.extend(weights.map(f32::abs));
        Self { weights: all }
    }

    /// Whether a weight is a bias, and whether it may be negative.
    pub(super) fn kind_of(weight: usize) -> (bool, bool) {
        let is_bias = (STARTS[1] - FIRST..STARTS[1]).contains(&weight)
            || (STARTS[2] - SECOND..STARTS[2]).contains(&weight)
            || weight == STARTS[3] - 1;
        let term = weight.checked_sub(STARTS[3]).unwrap_or(weight / FIRST);
        (is_bias, is_bias || ROLES.get(term) == Some(&Role::Context))
    }

    #[inline]
    pub(super) fn forward(&self, inputs: &[f32; COUNT]) -> Pass {
        let first = activated(sums(&self.weights, inputs));
        let second = activated(sums(&self.weights[STARTS[1]..], &first[0]));
        let [hidden] = sums(&self.weights[STARTS[2]..], &second[0]);
        let direct: f32 = self.weights[STARTS[3]..].iter().zip(inputs).map(|(a, b)| a * b).sum();
        Pass { first, second, log_odds: hidden + direct }
    }

    /// Adds the gradient of a loss whose slope in the log odds is `error`.
    pub(super) fn backward(
        &self,
        inputs: &[f32; COUNT],
        pass: &Pass,
        error: f32,
        gradient: &mut [f32],
    ) {
        gradient[STARTS[3]..].iter_mut().zip(inputs).for_each(|(sum, input)| *sum += error * input);
        accumulate(&mut gradient[STARTS[2]..], &pass.second[0], &[error]);
        let second: [f32; SECOND] =
            passed_back(&self.weights[STARTS[2]..], &[error], &pass.second[1]);
        accumulate(&mut gradient[STARTS[1]..], &pass.first[0], &second);
        accumulate(
            gradient,
            inputs,
            &passed_back(&self.weights[STARTS[1]..], &second, &pass.first[1]),
        );
    }
}

#[inline]
fn sums<const UNITS: usize>(weights: &[f32], inputs: &[f32]) -> [f32; UNITS] {
    let rows = weights.as_chunks::<UNITS>().0;
    let mut sums = rows[inputs.len()];
    for (row, input) in rows.iter().zip(inputs) {
        sums.iter_mut().zip(row).for_each(|(sum, weight)| *sum += weight * input);
    }
    sums
}

/// A smooth rectifier, mirrored in every second unit, and its slope.
#[inline]
fn activated<const UNITS: usize>(sums: [f32; UNITS]) -> [[f32; UNITS]; 2] {
    let roots: [f32; UNITS] =
        std::array::from_fn(|at| (sums[at] * sums[at] + 1.0).sqrt() * [1.0, -1.0][at % 2]);
    [
        std::array::from_fn(|at| 0.5 * (sums[at] + roots[at])),
        std::array::from_fn(|at| 0.5 * (1.0 + sums[at] / roots[at])),
    ]
}

#[inline]
fn accumulate<const UNITS: usize>(gradient: &mut [f32], inputs: &[f32], errors: &[f32; UNITS]) {
    for (row, input) in
        gradient.as_chunks_mut::<UNITS>().0.iter_mut().zip(inputs.iter().chain([&1.0]))
    {
        row.iter_mut().zip(errors).for_each(|(sum, error)| *sum += input * error);
    }
}

#[inline]
fn passed_back<const INPUTS: usize, const UNITS: usize>(
    weights: &[f32],
    errors: &[f32; UNITS],
    slopes: &[f32; INPUTS],
) -> [f32; INPUTS] {
    let rows = weights.as_chunks::<UNITS>().0;
    std::array::from_fn(|at| {
        slopes[at] * rows[at].iter().zip(errors).map(|(a, b)| a * b).sum::<f32>()
    })
}
