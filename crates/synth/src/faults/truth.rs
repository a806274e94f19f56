//! What an analysis of the job should find.

use serde::Serialize;

use super::simulation::{self, Outcome};
use super::timeline::NEVER;
use super::{Fault, FaultKind, Layout, Scenario};
use crate::export::gpu_uuid;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Truth {
    pub cause: FaultKind,
    /// In the order of their ranks.
    pub guilty: Vec<Culprit>,
    /// How much sooner the job ends without the fault, under the same noise. `None` for a hang.
    pub cost_ns: Option<i64>,
    /// From the job's start to its last event.
    pub duration_ns: i64,
    /// With the warm-up, and with those that a hang prevented.
    pub steps: usize,
    pub warm_up_steps: usize,
    /// The median after the warm-up, on rank 0.
    pub step_ns: Option<i64>,
    /// NCCL's kernels. An exchange between two stages is one operation.
    pub nccl: Totals,
    pub mpi: Totals,
    pub clocks: Vec<HostClock>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Culprit {
    pub rank: usize,
    pub host: String,
    pub gpu_uuid: String,
}

/// Of the collectives that ended. Times are summed over all members.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Totals {
    pub operations: u64,
    pub calls: u64,
    /// From a member's start to the last member's.
    pub wait_ns: i64,
    /// From the last start to a member's end.
    pub transfer_ns: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct HostClock {
    pub host: String,
    /// How far the clock is ahead of the true time, in the middle of the run.
    pub offset_ns: i64,
    pub drift_ppm: f64,
}

impl Scenario {
    /// What [`write`](Self::write) returns, without the files.
    pub fn truth(&self) -> Truth {
        Truth::new(self, &simulation::record(self))
    }
}

impl Truth {
    pub(super) fn new(scenario: &Scenario, outcome: &Outcome) -> Self {
        let layout = &scenario.layout;
        let finite = |ns: f64| (ns < NEVER).then_some(ns.round() as i64);
        let healthy = simulation::times(&Scenario { fault: Fault::None, ..scenario.clone() });
        let events = outcome.ranks.iter().flat_map(|rank| &rank.events);
        let times = events.flat_map(|event| [event.span.start, event.span.end]);
        let duration_ns = times.filter_map(finite).max().unwrap_or(0);
        let culprit = |rank| {
            let host = Layout::host_name(layout.host(rank));
            let gpu_uuid = format!("GPU-{}", gpu_uuid(&host, layout.gpu(rank) as i64));
            Culprit { rank, host, gpu_uuid }
        };
        let clock = |host| HostClock {
            host: Layout::host_name(host),
            offset_ns: scenario.clock(host).error_ns(duration_ns as f64 / 2.0).round() as i64,
            drift_ppm: scenario.clock(host).drift_ppm,
        };
        Self {
            cause: scenario.fault.kind(),
            guilty: scenario.fault.ranks().into_iter().map(culprit).collect(),
            cost_ns: finite(outcome.makespan_ns - healthy.makespan_ns),
            duration_ns,
            steps: scenario.steps,
            warm_up_steps: scenario.warm_up_ns.len(),
            step_ns: finite(outcome.step_ns),
            nccl: outcome.nccl,
            mpi: outcome.mpi,
            clocks: (0..layout.hosts()).map(clock).collect(),
        }
    }
}
