//! Tells the workers that take longer than their peers from those that noise picks out.
//!
//! In a job that synchronises, all steps are equally long for all. What differs is a worker's own
//! time: the step less its time in communication. It needs no matching and no common clock.

use std::ops::Range;

use super::peers::Class;
use super::workers::{Spent, Table};
use super::{Cause, Straggler};
use crate::Study;
use crate::robust::{median, spread};

/// Sound GPUs of one model differ by less than this share of their kernels' time.
const SLOWER: f64 = 0.018;
/// Of a step: the least idle time in every step, and in a single one, that is worth a name.
const LATER: f64 = 0.025;
const STALL: f64 = 0.06;
/// Of a step, where there are too few to tell how much they vary.
const WITHOUT_REPEATS: f64 = 0.08;
/// Of the run: all that is found must cost at least this.
pub const LEAST_COST: f64 = 0.005;
/// A member that lasts this much longer is no noise, however much the others differ.
const UNEVEN: f64 = 0.1;
/// In standard deviations. Noise reaches it in one of 500 jobs of 512 workers.
const SIGNIFICANT: f64 = 4.5;

pub struct Outlier {
    pub worker: usize,
    /// A worker of its class that is typical.
    pub peer: usize,
    /// Whether the time goes into its kernels rather than between them.
    pub is_busy: bool,
    pub is_persistent: bool,
    pub moves: bool,
    pub steps: Vec<usize>,
    pub lost_ns: i64,
}

/// One quantity of a class, against the others in the same step.
struct Deviations {
    /// By member, then step.
    all: Vec<Vec<Option<i64>>>,
    /// By member: its median.
    levels: Vec<i64>,
    /// How much one member's vary from step to step.
    jitter: f64,
    /// By step: how much the members differ in it, which is far more while they warm up.
    scatter: Vec<f64>,
    /// The level that noise does not reach.
    noise: f64,
    usual: f64,
}

impl Deviations {
    fn new(table: &Table, class: &Class, steps: Range<usize>, of: fn(&Spent) -> i64) -> Self {
        let value = |member: usize, step: usize| table.workers[member].steps[step].as_ref().map(of);
        let among = |skipped: Option<usize>, step| {
            median(
                class
                    .iter()
                    .filter(|&&member| Some(member) != skipped)
                    .filter_map(|&member| value(member, step)),
            )
        };
        let usual: Vec<_> = steps.clone().map(|step| among(None, step)).collect();
        let row = |&member: &usize| {
            let base =
                |step, usual| if class.len() > 4 { usual } else { among(Some(member), step) };
            let deviation = |(step, &usual)| Some(value(member, step)? - base(step, usual)?);
            steps.clone().zip(&usual).map(deviation).collect::<Vec<_>>()
        };
        let all: Vec<_> = class.iter().map(row).collect();
        let levels: Vec<_> =
            all.iter().map(|row| median(row.iter().flatten().copied()).unwrap_or(0)).collect();
        let rests = all
            .iter()
            .zip(&levels)
            .flat_map(|(row, level)| row.iter().flatten().map(move |own| own - level));
        // In a small class an erratic member is in every deviation, but a calm one still shows.
        let own_spread = |&member: &usize| {
            spread(&steps.clone().filter_map(|step| value(member, step)).collect::<Vec<_>>())
        };
        let calm = median(class.iter().map(|member| own_spread(member) as i64)).unwrap_or(0);
        let jitter = spread(&rests.collect::<Vec<_>>()).min(2.0 * calm as f64);
        // Only the faster half, as the slower may hold a whole bad host.
        let middle = median(levels.iter().copied()).unwrap_or(0);
        let faster = levels.iter().filter(|&&level| level <= middle).map(|level| middle - level);
        let between =
            if class.len() > 4 { median(faster).unwrap_or(0) as f64 * 1.4826 } else { 0.0 };
        let usual = median(usual.into_iter().flatten()).unwrap_or(0) as f64;
        let noise = (SIGNIFICANT * between)
            .min(usual * UNEVEN)
            .max(SIGNIFICANT * 1.25 * jitter / (steps.len() as f64).sqrt());
        let in_step = |at: usize| spread(&all.iter().filter_map(|row| row[at]).collect::<Vec<_>>());
        let scatter =
            (0..steps.len()).map(|at| if class.len() > 3 { in_step(at) } else { 0.0 }).collect();
        Self { all, levels, jitter, scatter, noise, usual }
    }
}

pub fn find(study: &Study, table: &Table, classes: &[Class], steps: Range<usize>) -> Vec<Outlier> {
    let communicates = study.matches.skeleton.actors.iter().any(|actor| !actor.ops.is_empty());
    let (mut found, mut stalls, mut run_ns) = (Vec::new(), Vec::new(), 0.0f64);
    for class in classes.iter().filter(|class| class.len() > 1) {
        let quantities: [fn(&Spent) -> i64; 4] =
            [|s| s.busy, |s| s.idle, Spent::own, |s| s.span.ns()];
        let [busy, idle, own, step] =
            quantities.map(|of| Deviations::new(table, class, steps.clone(), of));
        run_ns = run_ns.max(step.usual * steps.len() as f64);
        let least = step.usual * if steps.len() < 3 { WITHOUT_REPEATS } else { LEAST_COST };
        // Without communication nobody waits in a call, and idle time shows only who is done first.
        let total = if communicates { &own } else { &busy };
        for (at, &worker) in class.iter().enumerate() {
            let level = |of: &Deviations| of.levels[at] as f64;
            let is_slow = level(&busy) > (busy.usual * SLOWER).max(busy.noise).max(least);
            let is_late =
                communicates && level(&idle) > (step.usual * LATER).max(idle.noise).max(least);
            let costs = level(total) > least.max(level(&busy).max(level(&idle)) / 3.0);
            let is_persistent = (is_slow || is_late) && costs;
            let excess = |of: &Deviations, step: usize| of.all[at][step - steps.start].unwrap_or(0);
            let stands_out = |&number: &usize| {
                let noise = 8.0 * total.jitter.max(total.scatter[number - steps.start]);
                let stall = level(total).max(0.0) + noise.max(step.usual * STALL);
                let excess = excess(total, number) as f64;
                if is_persistent {
                    excess > level(total) / 4.0
                } else {
                    steps.len() >= 3 && excess > stall
                }
            };
            let (first, steps) =
                (steps.start, steps.clone().filter(stands_out).collect::<Vec<_>>());
            if steps.is_empty() {
                continue;
            }
            let sum = |of: &Deviations| steps.iter().map(|&step| excess(of, step)).sum::<i64>();
            // A rank that is slower all through has longer gaps too.
            let in_proportion =
                is_slow && level(&busy) * idle.usual * 2.0 >= level(&idle) * busy.usual;
            let is_busy = !communicates || sum(&busy) >= sum(&idle) || in_proportion;
            let oddness = |other: usize| {
                let off = |of: &Deviations, step: usize| {
                    of.all[other][step - first].map_or(i64::MAX >> 24, i64::abs)
                };
                steps
                    .iter()
                    .map(|&step| off(&busy, step) + off(&idle, step))
                    .fold(0, i64::saturating_add)
            };
            let peer =
                (0..class.len()).filter(|&other| other != at).min_by_key(|&other| oddness(other));
            let peer = class[peer.expect("the class has several members")];
            let outlier = Outlier {
                worker,
                peer,
                is_busy,
                is_persistent,
                moves: false,
                lost_ns: sum(total),
                steps,
            };
            if is_persistent { found.push(outlier) } else { stalls.push(outlier) }
        }
    }
    let lost: i64 = stalls.iter().map(|one| one.lost_ns).sum();
    if lost as f64 >= run_ns * LEAST_COST {
        let (count, all) = (stalls.len(), stalls.iter().map(|one| one.steps.len()).sum::<usize>());
        // Ranks that always stall in the same steps, as those of one host may, do not take turns.
        let together = stalls.iter().all(|one| one.steps == stalls[0].steps);
        for mut one in stalls {
            let stands_out = one.steps.len() >= 3
                && one.steps.len() * (count - 1) >= 4 * (all - one.steps.len());
            one.moves = !together && !stands_out && one.lost_ns * 5 < lost * 4;
            found.push(one);
        }
    }
    // The steps may be a small part of the run.
    let least = (study.window.span.ns() as f64 * LEAST_COST / 5.0) as i64;
    found.retain(|one| if one.moves { lost } else { one.lost_ns } >= least);
    found
}

/// Ranks that come so late to their first collective that it shows in the whole run.
pub fn late_start(study: &Study, table: &Table, classes: &[Class]) -> Vec<Straggler> {
    let (matches, run_ns) = (&study.matches, study.window.span.ns());
    let mut arrivals = vec![None::<i64>; study.capture.rank_count()];
    let mut waits = vec![0; arrivals.len()];
    for (actor, own) in (0..).zip(&matches.skeleton.actors) {
        let Some(index) = own.ops.iter().position(|op| op.role.is_collective()) else { continue };
        let id = crate::skeleton::OpId { actor, index: index as u32 };
        let (op, time) = (&own.ops[index], matches.span(id).start);
        arrivals[own.rank] = Some(arrivals[own.rank].map_or(time, |known| known.min(time)));
        if let Some(cause) = op.cause().filter(|_| time >= study.window.span.start) {
            let late = &mut waits[matches.skeleton.rank(cause)];
            *late = op.wait_ns.max(*late);
        }
    }
    let mut found = Vec::new();
    for class in classes {
        let times: Vec<_> =
            class.iter().filter_map(|&member| arrivals[table.workers[member].rank]).collect();
        let usual = median(times.iter().copied()).unwrap_or(0);
        let bar = if times.len() < 4 {
            run_ns / 4
        } else {
            (run_ns / 8).max((spread(&times) * 8.0) as i64)
        };
        for worker in class.iter().map(|&member| &table.workers[member]) {
            let Some(arrival) = arrivals[worker.rank] else { continue };
            let lost_ns = (arrival - usual).min(std::mem::take(&mut waits[worker.rank]));
            if lost_ns > bar {
                let straggler =
                    Straggler::new(study, (worker.rank, worker.device), Cause::LateStart, lost_ns);
                found.push(Straggler {
                    is_persistent: false,
                    from_ns: arrival - lost_ns,
                    to_ns: arrival,
                    ..straggler
                });
            }
        }
    }
    found
}
