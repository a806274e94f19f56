//! The share of a step in which the stages of a pipeline have nothing to compute.

use std::ops::Range;

use serde::Serialize;

use super::peers::{Class, is_pipeline};
use super::workers::{Spent, Table};
use crate::Study;
use crate::robust::share;

/// Of ranks that run the same kernels, as those of one stage do.
#[derive(Clone, Debug, Serialize)]
pub struct Bubble {
    pub ranks: Vec<u32>,
    /// For each rank and step: the time in which its GPU only sends or receives, or is idle.
    pub bubble_ns: i64,
    pub share: f64,
}

pub fn find(study: &Study, table: &Table, classes: &[Class], steps: Range<usize>) -> Vec<Bubble> {
    let bubble = |class: &Class| {
        let workers = || class.iter().map(|&member| &table.workers[member]);
        let spent = || workers().flat_map(|worker| worker.steps[steps.clone()].iter().flatten());
        let sum = |of: fn(&Spent) -> i64| spent().map(of).map(i128::from).sum::<i128>();
        let empty = sum(|spent| spent.in_pipeline + spent.idle);
        let share =
            share(empty, sum(|spent| spent.span.ns())).filter(|_| sum(|s| s.in_pipeline) > 0)?;
        let mut ranks: Vec<_> = workers().map(|worker| study.capture.number(worker.rank)).collect();
        ranks.dedup();
        Some(Bubble { ranks, bubble_ns: (empty / spent().count() as i128) as i64, share })
    };
    if is_pipeline(table) { classes.iter().filter_map(bubble).collect() } else { Vec::new() }
}
