//! The runs of A and of B, and what their variation says about the totals.

use std::collections::BTreeSet;

use super::durations::Durations;
use super::noise::{Basis, Noise, batches};
use super::profile::Stepping;
use super::shifts::LEAST_INSTANCES;
use super::{Change, Kind, Profile, Verdict};
use crate::patterns::family;

pub struct Sides<'a> {
    /// Neither is empty.
    pub runs: [Vec<&'a Profile>; 2],
    /// The accepted chance of calling noise real.
    pub risk: f64,
}

impl<'a> Sides<'a> {
    pub fn new(runs: [&'a [Profile]; 2], risk: f64) -> Self {
        let runs = runs.map(|side| {
            assert!(!side.is_empty(), "each side has a run");
            let mut side: Vec<_> = side.iter().collect();
            side.sort_by(|a, b| {
                wakeline_model::text::natural_order(a.name.as_bytes(), b.name.as_bytes())
            });
            side
        });
        Self { runs, risk }
    }

    pub fn all(&self) -> impl Iterator<Item = &'a Profile> {
        self.runs.iter().flatten().copied()
    }

    pub fn map<T>(&self, of: impl Fn(&[&'a Profile]) -> T) -> [T; 2] {
        self.runs.each_ref().map(|side| of(side))
    }

    pub fn sum(&self, of: impl Fn(&Profile) -> usize) -> [usize; 2] {
        self.map(|runs| runs.iter().map(|run| of(run)).sum())
    }

    /// The mean of each side, and its noise if a side has several runs.
    pub fn by_runs(&self, ns: impl Fn(&Profile) -> i64) -> ([i64; 2], Option<Noise>) {
        let mean = |runs: &[&Profile]| {
            (runs.iter().map(|run| i128::from(ns(run))).sum::<i128>() / runs.len() as i128) as i64
        };
        let [a, b] = self.map(|runs| runs.iter().map(|run| ns(run) as f64).collect::<Vec<_>>());
        (self.map(mean), Noise::of_means(Basis::Runs, [&a, &b]))
    }

    pub fn have_equal_steps(&self) -> bool {
        let counts = self.all().map(|run| run.steps.as_ref().map(Stepping::count));
        counts.collect::<BTreeSet<_>>().len() == 1
    }

    /// Each run's steps, if all have some and a step means the same in all.
    pub fn steps(&self) -> Option<[Vec<&'a Stepping>; 2]> {
        let [a, b] =
            self.map(|runs| runs.iter().map(|run| run.steps.as_ref()).collect::<Option<Vec<_>>>());
        let sides = [a?, b?];
        let marks = sides
            .iter()
            .flatten()
            .map(|one| (one.source, one.every, (one.source != "range").then(|| family(&one.name))));
        // A renamed kernel or range leaves the number of steps as it was.
        (marks.collect::<BTreeSet<_>>().len() == 1 || self.have_equal_steps()).then_some(sides)
    }

    fn by_steps(&self) -> Option<Noise> {
        let [a, b] = self.steps()?.map(|side| side[0]);
        let are_paired = a.count() == b.count();
        let [a, b] = [a, b].map(|one| {
            let extra = if are_paired { a.warm_up.max(b.warm_up) - one.warm_up } else { 0 };
            batches(&one.steps_ns[extra..])
        });
        Noise::of_steps([&a, &b], are_paired)
    }

    pub fn step(&self) -> Change {
        let (means, by_runs) =
            self.by_runs(|run| run.steps.as_ref().map_or(0, |one| one.account.ns()));
        Change::new(means, by_runs.or_else(|| self.by_steps()), self.risk)
    }

    /// Steps and kernels say nothing of how the time around them varies, such as the start-up.
    /// So they make a change real only if it is largely theirs.
    pub fn wall(&self) -> Change {
        let (means, by_runs) = self.by_runs(|run| run.whole.ns());
        let inner = match self.steps() {
            _ if by_runs.is_some() => return Change::new(means, by_runs, self.risk),
            Some(_) if !self.have_equal_steps() => None,
            Some([a, b]) if self.by_steps().is_some() => {
                let count = a[0].steps_ns.len().min(b[0].steps_ns.len()) as f64;
                self.by_steps()
                    .map(|noise| (noise.times(count), self.step().change_ns as f64 * count))
            }
            _ => self.by_kernels(),
        };
        let change = Change::new(means, inner.map(|(noise, _)| noise), self.risk);
        match inner {
            Some((_, ns))
                if change.verdict == Verdict::Real && ns / (change.change_ns as f64) < 0.5 =>
            {
                Change::new(means, None, self.risk)
            }
            _ => change,
        }
    }

    /// The noise of the time in the kernels that often run on both sides, and its change.
    fn by_kernels(&self) -> Option<(Noise, f64)> {
        let ([a, b], mut terms, mut change) = (self.map(|runs| runs[0]), Vec::new(), 0.0);
        for (key, own) in a.durations.iter().filter(|((kind, _), _)| *kind == Kind::Kernel) {
            let is_common = |other: &&Durations| own.count().min(other.count()) >= LEAST_INSTANCES;
            let Some(other) = b.durations.get(key).filter(is_common) else { continue };
            let [x, y] = [(own, a), (other, b)].map(|(all, run)| {
                let (count, workers) = (all.count() as f64, run.workers.len() as f64);
                let term = (all.scatter() * count / (count - 1.0) / workers, count - 1.0);
                (term, all.total_ns() as f64 / workers)
            });
            terms.extend([x.0, y.0]);
            change += y.1 - x.1;
        }
        // The same sums whichever side is A.
        terms.sort_by(|x, y| x.0.total_cmp(&y.0).then(x.1.total_cmp(&y.1)));
        (!terms.is_empty()).then(|| (Noise::of_sum(Basis::Instances, &terms), change))
    }
}
