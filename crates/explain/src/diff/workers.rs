//! Each GPU or rank against its counterpart, since an average hides one of 512.

use serde::Serialize;

use super::ledger::{self, Key, Ledger};
use super::noise::{Basis, FLOOR, Noise};
use super::profile::{Aspect, Worker};
use super::{Change, Part, Profile, Sides, Verdict};
use crate::robust::spread;

/// With this many workers, their changes show how much a worker varies between runs.
const CROWD: usize = 8;
/// How many standard deviations of that make one stand out.
const FAR: f64 = 5.0;
/// A worker's change counts from this share of the step or the run.
const MATTERS: f64 = 0.005;

/// Times are per step where steps are compared.
#[derive(Clone, Debug, Serialize)]
pub struct WorkerChange {
    /// These four say where it is in B.
    pub rank: u32,
    pub host: Option<String>,
    pub device: Option<u32>,
    pub gpu_uuid: Option<String>,
    /// Kernels and copies; without a GPU, computing.
    pub busy: Change,
    /// All but communication: busy and idle time.
    pub own: Change,
    pub transfer: Change,
    pub waiting: Change,
    /// The rank that it waits for the longest, in the first run of A and of B.
    pub waits_for: [Option<u32>; 2],
    /// In what it changed unlike the others. Never `Waiting`, for which others are to blame.
    pub stands_out: Option<Aspect>,
    /// If it stands out: its part that changed most in that way.
    pub most: Option<Part>,
}

impl WorkerChange {
    pub fn of(&self, aspect: Aspect) -> &Change {
        match aspect {
            Aspect::Busy => &self.busy,
            Aspect::Own => &self.own,
            Aspect::Transfer => &self.transfer,
            Aspect::Waiting => &self.waiting,
        }
    }
}

/// Whether each worker has a counterpart in all runs.
pub fn correspond(sides: &Sides) -> bool {
    let seats = |run: &Profile| -> Vec<_> {
        let seat = |one: &Worker| (run.subject.rank.is_none().then_some(one.rank), one.seat);
        run.workers.iter().map(seat).collect()
    };
    let first = seats(sides.runs[0][0]);
    sides.all().all(|run| seats(run) == first)
}

struct Comparison<'a> {
    sides: &'a Sides<'a>,
    per_step: bool,
    /// The chance of a false alarm is shared out among this many.
    tests: f64,
}

/// Those that stand out come first, the largest change at the top; the others are in order.
pub fn of(sides: &Sides, per_step: bool, total: &Change) -> Vec<WorkerChange> {
    let count = sides.runs[0][0].workers.len();
    let comparison = Comparison { sides, per_step, tests: (count * 4) as f64 };
    let mut all: Vec<_> = (0..count).map(|at| comparison.worker(at)).collect();
    let least = total.a_ns.min(total.b_ns) as f64 * MATTERS;
    for aspect in [Aspect::Busy, Aspect::Own, Aspect::Transfer] {
        let changes: Vec<_> = all.iter().map(|worker| *worker.of(aspect)).collect();
        for at in outliers(&changes, least) {
            if all[at].stands_out.is_none() {
                (all[at].stands_out, all[at].most) = (Some(aspect), comparison.most(at, aspect));
            }
        }
    }
    let size = |one: &WorkerChange| {
        one.stands_out.map(|aspect| (aspect != Aspect::Transfer, one.of(aspect).change_ns.abs()))
    };
    all.sort_by_key(|one| std::cmp::Reverse(size(one)));
    all
}

impl Comparison<'_> {
    fn parts<'a>(&self, run: &'a Profile, at: usize) -> &'a [(Key, i128)] {
        if self.per_step { &run.workers[at].per_step } else { &run.workers[at].whole }
    }

    fn worker(&self, at: usize) -> WorkerChange {
        let Worker { rank, host, device, gpu_uuid, .. } = &self.sides.runs[1][0].workers[at];

        WorkerChange {
            rank: *rank,
            host: host.clone(),
            device: *device,
            gpu_uuid: gpu_uuid.clone(),
            busy: self.change(at, Aspect::Busy),
            own: self.change(at, Aspect::Own),
            transfer: self.change(at, Aspect::Transfer),
            waiting: self.change(at, Aspect::Waiting),
            waits_for: self.sides.map(|runs| runs[0].workers[at].waits_for),
            stands_out: None,
            most: None,
        }
    }

    /// Real if its steps say so, and repeated runs do not disagree.
    fn change(&self, at: usize, aspect: Aspect) -> Change {
        let Self { sides, tests, .. } = *self;
        let ns = |run: &Profile| {
            let own = self.parts(run, at).iter().filter(|((kind, _), _)| aspect.has(*kind));
            own.map(|(_, ns)| ns).sum::<i128>() as i64
        };
        let (means, by_runs) = sides.by_runs(ns);
        let by_steps = self.per_step.then_some(aspect).and_then(|aspect| {
            let series = |run: &&Profile| run.workers[at].series[aspect as usize].clone();
            let [a, b] = sides.map(|runs| runs.iter().flat_map(series).collect::<Vec<_>>());
            Noise::of_steps([&a, &b], sides.have_equal_steps())
        });
        let change = Change::new(means, by_steps.or(by_runs), sides.risk / tests);
        let second = Change::new(means, by_runs, sides.risk);
        if change.basis != Some(Basis::Runs) && second.noise_ns > change.noise_ns {
            second
        } else {
            change
        }
    }

    fn most(&self, at: usize, aspect: Aspect) -> Option<Part> {
        let own = |run: &&Profile| -> Ledger<_> {
            self.parts(run, at).iter().filter(|((kind, _), _)| aspect.has(*kind)).cloned().collect()
        };
        let means =
            self.sides.map(|runs| ledger::mean(runs.iter().map(own).collect::<Vec<_>>().iter()));
        let ((kind, name), a, b) = ledger::join(&means).into_iter().next()?;
        Some(Part::new(kind, &name, a, b))
    }
}

/// Those whose change is neither noise nor like the typical one. Changes are relative, as
/// pipeline stages differ in their work.
fn outliers(changes: &[Change], least_ns: f64) -> Vec<usize> {
    let size = |one: &Change| f64::midpoint(one.a_ns as f64, one.b_ns as f64).max(1.0);
    let shares: Vec<_> = changes.iter().map(|one| one.change_ns as f64 / size(one)).collect();
    let mut sorted = shares.clone();
    sorted.sort_by(f64::total_cmp);
    // Of the middle two, the nearer to no change: if half of them changed, those are the ones.
    let typical = 0f64.clamp(sorted[(sorted.len() - 1) / 2], sorted[sorted.len() / 2]);
    let distances: Vec<_> = shares.iter().map(|share| ((share - typical) * 1e9) as i64).collect();
    let mirrored: Vec<_> = distances.iter().flat_map(|&one| [one, -one]).chain([0]).collect();
    let crowd = if changes.len() >= CROWD { spread(&mirrored) / 1e9 * FAR } else { 0.0 };
    let is_outlier = |&at: &usize| {
        let (change, distance) = (&changes[at], (shares[at] - typical).abs());
        let noise = change.noise_ns.map_or(2.0 * FLOOR * size(change), |ns| ns as f64);
        matches!(change.verdict, Verdict::Real | Verdict::Unknown)
            && change.change_ns.abs() as f64 > noise
            && distance > crowd
            && distance * size(change) > noise.max(least_ns)
    };
    (0..changes.len()).filter(is_outlier).collect()
}
