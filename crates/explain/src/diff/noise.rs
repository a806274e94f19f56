//! Tells a real change from noise.

use serde::Serialize;

use super::durations::Durations;
use super::student::{MAX_FREEDOM, critical, tails};

/// Neighbouring steps are alike, so tests go by the means of at most this many batches.
const BATCHES: usize = 16;
/// Fewer steps say too little about their variation.
const LEAST_STEPS: usize = 3;
/// One run does not show how runs vary, so a smaller share than this is never called real by it.
pub const FLOOR: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// There is no change at all.
    Same,
    Noise,
    Real,
    /// There is nothing to go by.
    Unknown,
}

/// Whose variation a verdict goes by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Runs,
    Steps,
    Instances,
}

/// How large a change noise alone would make.
#[derive(Clone, Copy, Debug)]
pub struct Noise {
    pub basis: Basis,
    /// The standard error of the change.
    pub error: f64,
    pub freedom: u32,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Change {
    pub a_ns: i64,
    pub b_ns: i64,
    pub change_ns: i64,
    /// As a fraction of `a_ns`.
    pub change: Option<f64>,
    pub verdict: Verdict,
    pub basis: Option<Basis>,
    /// Noise stays within this, either way, at the stated confidence.
    pub noise_ns: Option<i64>,
}

impl Change {
    /// `risk` is the accepted chance of calling noise real.
    pub(super) fn new([a_ns, b_ns]: [i64; 2], noise: Option<Noise>, risk: f64) -> Self {
        let margin = |noise: Noise| {
            let floor =
                if noise.basis == Basis::Runs { 0.0 } else { FLOOR * a_ns.min(b_ns) as f64 };
            (critical(risk, noise.freedom) * noise.error).max(floor).round() as i64
        };
        let (change_ns, noise_ns) = (b_ns - a_ns, noise.map(margin));
        let verdict = match noise_ns {
            _ if change_ns == 0 => Verdict::Same,
            Some(margin) if change_ns.abs() > margin => Verdict::Real,
            Some(_) => Verdict::Noise,
            None => Verdict::Unknown,
        };
        let (change, basis) = (crate::robust::share(change_ns, a_ns), noise.map(|one| one.basis));
        Self { a_ns, b_ns, change_ns, change, verdict, basis, noise_ns }
    }
}

pub fn batches(values: &[i64]) -> Vec<f64> {
    let count = values.len().min(BATCHES);
    let batch = |at| &values[at * values.len() / count..(at + 1) * values.len() / count];
    let mean = |batch: &[i64]| batch.iter().map(|&ns| ns as f64).sum::<f64>() / batch.len() as f64;
    (0..count).map(batch).map(mean).collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn variance(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (values.len() - 1) as f64
}

impl Noise {
    /// Of a sum of independent terms, each with its variance and its degrees of freedom.
    pub fn of_sum(basis: Basis, terms: &[(f64, f64)]) -> Self {
        let variance: f64 = terms.iter().map(|(variance, _)| variance).sum();
        let spread: f64 =
            terms.iter().map(|(variance, freedom)| variance * variance / freedom).sum();
        // Rounding must not turn 4 into 3.
        let freedom = if spread > 0.0 { variance * variance / spread + 1e-6 } else { 1.0 };
        Self { basis, error: variance.sqrt(), freedom: freedom as u32 }
    }

    /// Welch's test. A side with one value is taken to vary as the other does.
    pub fn of_means(basis: Basis, [a, b]: [&[f64]; 2]) -> Option<Self> {
        let term =
            |values: &[f64], weight: f64| (variance(values) * weight, (values.len() - 1) as f64);
        let part = |values: &[f64]| 1.0 / values.len() as f64;
        Some(match (a.len(), b.len()) {
            (2.., 2..) => Self::of_sum(basis, &[term(a, part(a)), term(b, part(b))]),
            (2.., 1) => Self::of_sum(basis, &[term(a, part(a) + 1.0)]),
            (1, 2..) => Self::of_sum(basis, &[term(b, part(b) + 1.0)]),
            _ => return None,
        })
    }

    /// Of the mean step, from [`batches`]. Paired, each step is set against its counterpart, so
    /// that what both runs do, such as an evaluation in every tenth step, is no noise.
    pub fn of_steps([a, b]: [&[f64]; 2], are_paired: bool) -> Option<Self> {
        if a.len().min(b.len()) < LEAST_STEPS {
            return None;
        }
        let (mean_a, mean_b) = (mean(a), mean(b));
        if !are_paired || a.len() != b.len() || mean_a.min(mean_b) <= 0.0 {
            return Self::of_means(Basis::Steps, [a, b]);
        }
        let gaps: Vec<_> = a.iter().zip(b).map(|(a, b)| b / mean_b - a / mean_a).collect();
        let error = (variance(&gaps) / gaps.len() as f64).sqrt() * mean_a.min(mean_b);
        Some(Self { basis: Basis::Steps, error, freedom: gaps.len() as u32 - 1 })
    }

    pub fn times(self, factor: f64) -> Self {
        Self { error: self.error * factor, ..self }
    }

    /// The chance that noise alone makes a change this large.
    pub fn chance(self, change: f64) -> f64 {
        if change == 0.0 { 1.0 } else { tails(change / self.error, self.freedom) }
    }
}

/// Mann and Whitney's test: the chance that two samples of one distribution are ordered this
/// unevenly. Durations in one bucket are ties.
pub fn rank_test([a, b]: [&Durations; 2]) -> f64 {
    let keys: std::collections::BTreeSet<_> = a.buckets.keys().chain(b.buckets.keys()).collect();
    let (mut below_a, mut below_b, mut lead, mut ties) = (0.0, 0.0, 0.0, 0.0);
    for key in keys {
        let [x, y] = [a, b].map(|side| side.buckets.get(key).map_or(0.0, |one| one.count as f64));
        lead += y * below_a - x * below_b;
        ties += (x + y) * (x + y) * (x + y) - (x + y);
        (below_a, below_b) = (below_a + x, below_b + y);
    }
    let all = below_a + below_b;
    let variance = below_a * below_b / 3.0 * (all + 1.0 - ties / (all * (all - 1.0)));
    if lead == 0.0 || variance <= 0.0 { 1.0 } else { tails(lead / variance.sqrt(), MAX_FREEDOM) }
}
