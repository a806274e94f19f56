//! Corrects each host's clock against the others, along the tightest bounds.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use serde::{Deserialize, Serialize};
use wakeline_matching::drift::{Correction, Fit, Method};
use wakeline_model::Alignment;

use super::Matches;
use super::evidence::{self, fit_to};
use super::pair::tolerance;
use crate::{Capture, Span};

#[derive(Clone, Debug, Serialize)]
pub struct HostClock {
    pub host: String,
    pub method: &'static str,
    /// What is added to its wall clock, at the middle of the run.
    pub offset_ns: Option<i64>,
    pub drift_ppm: Option<f64>,
    pub pieces: usize,
    pub error_ns: Option<i64>,
    pub bound_ns: Option<i64>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Clock {
    /// The first rank on it.
    rank: usize,
    /// The clock that it was fitted to in the end, and that stays as it is.
    root: usize,
    fit: Fit,
    /// The time of the last evidence for it. Beyond that, it may drift unseen.
    until: i64,
}

#[derive(Serialize, Deserialize)]
pub struct Clocks {
    /// By rank index.
    of_rank: Vec<usize>,
    all: Vec<Clock>,
}

impl Clocks {
    /// Ranks of one host share a clock, if their reports could be put on it.
    pub fn unchanged(capture: &Capture) -> Self {
        let (job, mut indexes, mut all) = (&capture.run.job, BTreeMap::new(), Vec::new());
        let clock = |(rank, about): (usize, &wakeline_model::Rank)| {
            let is_placed = job.sources[about.source].start_utc_ns.is_some()
                && job.clocks[about.source].method != Alignment::None;
            *indexes.entry((about.host, (!is_placed).then_some(about.source))).or_insert_with(
                || {
                    let (correction, method) = (Correction::default(), Method::Kept);
                    let fit = Fit { correction, method, error_ns: Some(0), bound_ns: Some(0) };
                    all.push(Clock { rank, root: all.len(), fit, until: i64::MAX });
                    all.len() - 1
                },
            )
        };
        Self { of_rank: job.ranks.iter().enumerate().map(clock).collect(), all }
    }

    /// Kernels that were matched by inference may be wrong, so they count only between clocks that
    /// the other matches leave unsettled.
    pub fn fit(capture: &Capture, matches: &Matches) -> Self {
        let sure = Self::fit_by(capture, matches, |_| false);
        let is_open = |ranks @ [a, b]: [usize; 2]| {
            let is_known = ranks.iter().map(|&rank| &sure.all[sure.of_rank[rank]]).all(|clock| {
                clock.fit.error_ns.is_some()
                    && clock.until >= capture.extent.end - capture.extent.ns() / 5
            });
            !is_known
                || sure.tied_to(a) != sure.tied_to(b)
                || sure.error_between(ranks) > 2 * tolerance(0)
        };
        Self::fit_by(capture, matches, is_open)
    }

    /// `trusts` tells for two ranks whether inferred kernels count between their clocks.
    fn fit_by(capture: &Capture, matches: &Matches, trusts: impl Fn([usize; 2]) -> bool) -> Self {
        let mut clocks = Self::unchanged(capture);
        if clocks.all.len() == 1 || capture.options.alignment == Some(Alignment::None) {
            return clocks;
        }
        let edges = evidence::gather(capture, matches, &clocks.of_rank, |pair| {
            trusts(pair.map(|at| clocks.all[at].rank))
        });
        let mut neighbours = vec![Vec::new(); clocks.all.len()];
        for (&(a, b), points) in &edges {
            let fit = fit_to(&Correction::default(), points.iter().copied());
            let looseness = [fit.error_ns, fit.bound_ns].map(|ns| ns.unwrap_or(i64::MAX));
            neighbours[a].push((looseness, b));
            neighbours[b].push((looseness, a));
        }
        let mut is_done = vec![false; clocks.all.len()];
        for root in 0..clocks.all.len() {
            let mut next = BinaryHeap::from([Reverse(([0, 0], root, root))]);
            while let Some(Reverse((_, own, parent))) = next.pop() {
                if std::mem::replace(&mut is_done[own], true) {
                    continue;
                }
                if own != root {
                    let points = edges[&(own.min(parent), own.max(parent))].iter();
                    let points =
                        points.map(|&point| if parent < own { point } else { point.reversed() });
                    let last = points.clone().map(|point| point.evidence.time).max();
                    clocks.all[own].until = clocks.all[parent].until.min(last.unwrap_or(i64::MIN));
                    let known = &clocks.all[parent].fit;
                    let mut fit = fit_to(&known.correction, points);
                    fit.error_ns = fit.error_ns.zip(known.error_ns).map(|(a, b)| a + b);
                    fit.bound_ns = fit.bound_ns.zip(known.bound_ns).map(|(a, b)| a + b);
                    (clocks.all[own].fit, clocks.all[own].root) = (fit, root);
                }
                let error = clocks.all[own].fit.error_ns.unwrap_or(i64::MAX);
                let onward = |&([more, bound], other): &([i64; 2], usize)| {
                    Reverse(([error.saturating_add(more), bound], other, own))
                };
                next.extend(neighbours[own].iter().map(onward));
            }
        }
        clocks
    }

    #[inline]
    pub fn time(&self, rank: usize, time: i64) -> i64 {
        time + self.all[self.of_rank[rank]].fit.correction.at(time)
    }

    #[inline]
    pub fn span(&self, rank: usize, span: Span) -> Span {
        Span::new(self.time(rank, span.start), self.time(rank, span.end))
    }

    /// What a rank's own clock shows at a corrected time.
    pub fn own_time(&self, rank: usize, time: i64) -> i64 {
        let correction = &self.all[self.of_rank[rank]].fit.correction;
        time - correction.at(time - correction.at(time))
    }

    pub fn share_one(&self, [a, b]: [usize; 2]) -> bool {
        self.of_rank[a] == self.of_rank[b]
    }

    /// The same for all ranks whose clocks were fitted to each other.
    pub fn tied_to(&self, rank: usize) -> usize {
        self.all[self.of_rank[rank]].root
    }

    pub fn are_all_tied(&self) -> bool {
        self.all.iter().all(|clock| clock.root == 0)
    }

    /// As far as it is known.
    pub fn error_between(&self, ranks: [usize; 2]) -> i64 {
        let error = |rank: usize| self.all[self.of_rank[rank]].fit.error_ns.unwrap_or(0);
        if self.share_one(ranks) { 0 } else { error(ranks[0]) + error(ranks[1]) }
    }

    /// Against the clock of the first rank.
    pub fn describe(&self, capture: &Capture) -> Vec<HostClock> {
        let middle = capture.extent.start + capture.extent.ns() / 2;
        // Reports may have been moved before, by the end of `MPI_Init`.
        let moved = |rank: usize| {
            let (job, source) = (&capture.run.job, capture.run.job.ranks[rank].source);
            job.clocks[source].offset_ns.checked_sub(job.sources[source].start_utc_ns?)
        };
        let earlier = |rank| moved(rank)?.checked_sub(moved(0)?);
        let describe = |(index, Clock { rank, root, fit, .. }): (usize, &Clock)| {
            let known = (*root == 0).then_some(fit);
            HostClock {
                host: capture.run.job.host_label(capture.host(*rank)),
                method: match known.map(|fit| fit.method) {
                    _ if index == 0 => "reference",
                    None => "unknown",
                    Some(Method::Kept) if capture.run.job.alignment == Alignment::Measured => {
                        "measured"
                    }
                    Some(Method::Kept) if earlier(*rank).unwrap_or(0) != 0 => "mpi_init",
                    Some(Method::Kept) => "kept",
                    Some(Method::Ends) => "collective_ends",
                    Some(Method::Bounds) => "bounds",
                },
                offset_ns: known.map(|fit| fit.correction.at(middle) + earlier(*rank).unwrap_or(0)),
                drift_ppm: known.map(|fit| fit.correction.drift_ppm(middle)),
                pieces: fit.correction.pieces(),
                error_ns: known.and_then(|fit| fit.error_ns),
                bound_ns: known.and_then(|fit| fit.bound_ns),
            }
        };
        self.all.iter().enumerate().map(describe).collect()
    }
}
