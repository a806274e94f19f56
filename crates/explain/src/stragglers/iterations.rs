//! The job's step times.

use serde::Serialize;

use super::workers::Table;
use crate::robust::{median, quantile, spread};
use crate::steps::{Anchor, warm_up};
use crate::{Span, Study};

#[derive(Clone, Debug, Serialize)]
pub struct Iterations {
    pub source: &'static str,
    pub name: String,
    /// Whole ones, with the warm-up.
    pub count: usize,
    pub warm_up: usize,
    pub partial: usize,
    /// These are of the steps after the warm-up.
    pub median_ns: i64,
    pub p99_ns: i64,
    pub max_ns: i64,
    /// Steps after the warm-up that take unusually long.
    pub outliers: Vec<usize>,
    /// For each whole step, the median over the ranks.
    pub steps_ns: Vec<i64>,
    /// For each whole step, from its first start to its last end on any rank's own clock.
    #[serde(skip)]
    pub spans: Vec<Option<Span>>,
}

/// The length beyond which a step is unusually long.
fn limit(steps: &[i64]) -> i64 {
    let usual = median(steps.iter().copied()).unwrap_or(0);
    usual + (usual / 10).max((spread(steps) * 5.0) as i64)
}

impl Iterations {
    pub(super) fn of(study: &Study, anchor: &Anchor, table: &Table) -> Self {
        let length = |step: usize| {
            median(table.workers.iter().filter_map(|worker| Some(worker.steps[step]?.span.ns())))
        };
        let steps_ns: Vec<_> =
            (0..table.step_count).map(|step| length(step).unwrap_or(0)).collect();
        let warm_up = warm_up(&steps_ns);
        let (mut steady, slow) = (steps_ns[warm_up..].to_vec(), limit(&steps_ns[warm_up..]));
        let [median_ns, p99_ns, max_ns] =
            [0.5, 0.99, 1.0].map(|q| quantile(&mut steady, q).unwrap_or(0));
        let hull = |step: usize| {
            table
                .workers
                .iter()
                .filter_map(|worker| Some(worker.steps[step]?.span))
                .reduce(Span::hull)
        };
        Self {
            spans: (0..table.step_count).map(hull).collect(),
            source: anchor.source(),
            name: anchor.label(&study.capture).into(),
            count: steps_ns.len(),
            warm_up,
            partial: table.workers.iter().map(|worker| worker.partial).max().unwrap_or(0),
            median_ns,
            p99_ns,
            max_ns,
            outliers: (warm_up..steps_ns.len()).filter(|&step| steps_ns[step] > slow).collect(),
            steps_ns,
        }
    }
}
