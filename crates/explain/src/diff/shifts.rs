//! How the durations and launch shapes of each kernel and call differ.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::durations::{Durations, bounds};
use super::ledger::Key;
use super::noise::{Basis, FLOOR, Noise, rank_test};
use super::{Kind, Profile, Sides, Verdict};
use crate::Shape;

/// Only the first of the shifts carry a histogram.
const MAX_HISTOGRAMS: usize = 20;
const MAX_SHAPES: usize = 3;
/// A doubling has 2 to the power of this many bins.
const BIN_BITS: u32 = 3;
/// Fewer instances on a side are not tested.
pub const LEAST_INSTANCES: u64 = 5;

#[derive(Clone, Debug, Serialize)]
pub struct Shift {
    /// `Kernel`, `Copy`, `Communication` or `Call`.
    pub kind: Kind,
    pub name: String,
    /// `None` if that side never has it.
    pub a: Option<Distribution>,
    pub b: Option<Distribution>,
    /// What the change in its mean makes of one worker's time, at the lower of its two counts. For
    /// one that a side lacks, all its time.
    pub effect_ns: i64,
    /// Whether one instance takes longer or shorter.
    pub verdict: Verdict,
    /// Whether the commonest shape of one side never occurs on the other.
    pub shape_changed: Option<bool>,
    /// In order, without the empty bins.
    pub histogram: Vec<Bin>,
}

/// Over all the workers and runs of a side.
#[derive(Clone, Debug, Serialize)]
pub struct Distribution {
    pub count: u64,
    pub total_ns: i128,
    pub mean_ns: i64,
    pub p10_ns: i64,
    pub median_ns: i64,
    pub p90_ns: i64,
    pub p99_ns: i64,
    /// The commonest first.
    pub shapes: Vec<Launch>,
    pub shape_count: usize,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Launch {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub registers: u32,
    pub count: u64,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Bin {
    pub from_ns: i64,
    pub to_ns: i64,
    pub a: u64,
    pub b: u64,
}

fn commonest(all: &Durations) -> Vec<(Shape, u64)> {
    let mut shapes: Vec<_> = all.shapes.iter().map(|(&shape, &count)| (shape, count)).collect();
    shapes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    shapes
}

impl Distribution {
    fn of(all: &Durations) -> Option<Self> {
        let launch = |(Shape { grid, block, shared_bytes, registers }, count)| Launch {
            grid,
            block,
            shared_bytes,
            registers,
            count,
        };
        Some(Self {
            count: all.count(),
            total_ns: all.total_ns(),
            mean_ns: all.total_ns().checked_div(all.count().into())? as i64,
            p10_ns: all.quantile(0.1)?,
            median_ns: all.quantile(0.5)?,
            p90_ns: all.quantile(0.9)?,
            p99_ns: all.quantile(0.99)?,
            shapes: commonest(all).into_iter().take(MAX_SHAPES).map(launch).collect(),
            shape_count: all.shapes.len(),
        })
    }
}

/// Those whose instances gain or lose the most time come first.
pub fn of(sides: &Sides) -> Vec<Shift> {
    let keys: BTreeSet<_> = sides.all().flat_map(|run| run.durations.keys()).collect();
    let workers = sides.sum(|run| run.workers.len());
    let pool = |key: &Key| {
        sides.map(|runs| {
            let mut all = Durations::default();
            runs.iter().filter_map(|run| run.durations.get(key)).for_each(|own| all.merge(own));
            all
        })
    };
    let weigh = |key| {
        let pooled = pool(key);
        let [a, b] =
            [0, 1].map(|at| (pooled[at].mean(), pooled[at].count() as f64 / workers[at] as f64));
        let effect = match (a.0, b.0) {
            (Some(mean_a), Some(mean_b)) => (mean_b - mean_a) * a.1.min(b.1),
            _ => b.0.unwrap_or(0.0) * b.1 - a.0.unwrap_or(0.0) * a.1,
        };
        (effect, key, pooled)
    };
    let mut all: Vec<_> = keys.into_iter().map(weigh).collect();
    all.sort_by(|x, y| y.0.abs().total_cmp(&x.0.abs()));
    let tests = all.len() as f64;
    let shift = |(place, (effect, key, [a, b])): (usize, (f64, &Key, [Durations; 2]))| {
        let lacks =
            |own, other: &Durations| Some(!other.shapes.contains_key(&commonest(own).first()?.0));
        Shift {
            kind: key.0,
            name: key.1.to_string(),
            a: Distribution::of(&a),
            b: Distribution::of(&b),
            effect_ns: effect.round() as i64,
            verdict: judge(sides, key, [&a, &b], tests),
            shape_changed: lacks(&a, &b).zip(lacks(&b, &a)).map(|(a, b)| a || b),
            histogram: if place < MAX_HISTOGRAMS { histogram([&a, &b]) } else { Vec::new() },
        }
    };
    all.into_iter().enumerate().map(shift).collect()
}

/// The risk of a false alarm is shared out among all `tests`.
fn judge(sides: &Sides, key: &Key, [a, b]: [&Durations; 2], tests: f64) -> Verdict {
    let (Some(mean_a), Some(mean_b)) = (a.mean(), b.mean()) else { return Verdict::Unknown };
    let change = mean_b - mean_a;
    let mean = |run: &&Profile| run.durations.get(key)?.mean();
    let means = sides.map(|runs| runs.iter().filter_map(mean).collect::<Vec<_>>());
    let by_runs =
        Noise::of_means(Basis::Runs, [&means[0], &means[1]]).map(|one| one.chance(change));
    let by_instances = (a.count().min(b.count()) >= LEAST_INSTANCES).then(|| {
        // A tail that grows leaves the ranks as they were, and moves the mean.
        let term = |side: &Durations| {
            let count = side.count() as f64;
            (side.scatter() / (count - 1.0) / count, count - 1.0)
        };
        let by_mean = Noise::of_sum(Basis::Instances, &[term(a), term(b)]).chance(change);
        rank_test([a, b]).min(by_mean) * 2.0
    });
    let is_real = match (by_instances, by_runs) {
        _ if change == 0.0 => return Verdict::Same,
        (None, None) => return Verdict::Unknown,
        (None, Some(runs)) => runs * tests < sides.risk,
        (Some(own), runs) => own * tests < sides.risk && runs.is_none_or(|runs| runs < sides.risk),
    };
    if is_real && change.abs() > FLOOR * mean_a.min(mean_b) {
        Verdict::Real
    } else {
        Verdict::Noise
    }
}

fn histogram(sides: [&Durations; 2]) -> Vec<Bin> {
    let mut bins = BTreeMap::<_, [u64; 2]>::new();
    for (at, side) in sides.into_iter().enumerate() {
        for (&from, bucket) in &side.buckets {
            bins.entry(bounds(from, BIN_BITS)).or_default()[at] += bucket.count;
        }
    }
    bins.into_iter().map(|((from_ns, to_ns), [a, b])| Bin { from_ns, to_ns, a, b }).collect()
}

impl Shift {
    /// If the launch shape changed: in words, what differs in A and in B.
    pub fn launches(&self) -> Option<[String; 2]> {
        let (a, b) = (self.a.as_ref()?.shapes.first()?, self.b.as_ref()?.shapes.first()?);
        self.shape_changed?.then(|| [super::summary::launch(a, b), super::summary::launch(b, a)])
    }
}
