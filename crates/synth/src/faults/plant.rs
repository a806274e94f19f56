//! Draws a fault for a healthy job.

use super::draw::LARGE;
use super::program::{self, Op};
use super::random::Random;
use super::{Fault, FaultKind, HostPhase, NcclRanges, Scenario, Stall, simulation};

/// Fewer stalls than this are accidents, not a pattern.
const FEWEST_STALLS: usize = 4;

/// `None` if the fault that was drawn costs too little or does not fit the job.
pub fn plant(mut job: Scenario, kind: FaultKind, random: &mut Random) -> Option<Scenario> {
    let rank = random.whole(0..=job.layout.ranks() - 1);
    if kind == FaultKind::SlowLink && !job.layout.singles_out(rank) {
        return None;
    }
    let healthy = simulation::times(&job);
    let steady = job.warm_up_ns.len()..job.steps;
    let stall = |rank, step, random: &mut Random| {
        let delay_ns = (healthy.step_ns * random.real(0.1..0.6)).round();
        Stall { rank, step, delay_ns }
    };
    job.fault = match kind {
        FaultKind::None => return Some(job),
        FaultKind::Hang => return hang(job, rank, random),
        FaultKind::SlowGpu if job.layout.ranks() >= LARGE => Fault::SlowGpu { rank, factor: 1.03 },
        FaultKind::SlowGpu => Fault::SlowGpu { rank, factor: random.real(1.03..1.3) },
        FaultKind::SlowLink => Fault::SlowLink { rank, factor: random.real(1.5..4.0) },
        FaultKind::LateRank => {
            let phases = [HostPhase::BeforeLoader, HostPhase::AfterLoader, HostPhase::Logging];
            let delay_ns = (healthy.step_ns * random.real(0.05..0.3)).round();
            Fault::LateRank { rank, phase: random.pick(&phases), delay_ns }
        }
        FaultKind::DataLoader => {
            let some = random.whole(FEWEST_STALLS..=steady.len());
            let count = random.pick(&[some, steady.len()]);
            let steps = random.sample(steady, count).into_iter();
            Fault::DataLoader { stalls: steps.map(|step| stall(rank, step, random)).collect() }
        }
        FaultKind::MovingStalls => {
            // Later stages have slack, in which most stalls would vanish.
            let first_stage = (0..job.layout.ranks()).filter(|&rank| job.layout.stage(rank) == 0);
            let count = random.whole(FEWEST_STALLS..=steady.len());
            let places = random.sample(first_stage, count).into_iter();
            let places = places.zip(random.sample(steady, count));
            let stalls: Vec<_> = places.map(|(rank, step)| stall(rank, step, random)).collect();
            (stalls.len() >= FEWEST_STALLS).then_some(Fault::MovingStalls { stalls })?
        }
    };
    let least_ns = match &job.fault {
        // Communication takes part of a step, and the slowest of the others was late anyway.
        Fault::SlowGpu { factor, .. } => (factor - 1.0) / 4.0 * healthy.step_ns * job.steps as f64,
        Fault::SlowLink { .. } => 0.03 * healthy.makespan_ns,
        Fault::LateRank { delay_ns, .. } => 0.5 * delay_ns * job.steps as f64,
        other => 0.5 * other.stalls().iter().map(|stall| stall.delay_ns).sum::<f64>(),
    };
    (simulation::times(&job).makespan_ns - healthy.makespan_ns >= least_ns).then_some(job)
}

fn hang(mut job: Scenario, rank: usize, random: &mut Random) -> Option<Scenario> {
    // A kernel that never ends is not recorded, so only its call can show who entered.
    if !job.style.mpi_gradients && (job.style.graphs || job.style.nccl_ranges == NcclRanges::None) {
        return None;
    }
    let step = random.whole(job.steps / 2..=job.steps - 1);
    let ops = program::step(&job, job.layout.stage(rank), step);
    let can_hang = |op: &&Op| matches!(op, Op::Collective(call) if call.can_hang(&job.style));
    let last = ops.iter().filter(can_hang).count().checked_sub(1)?;
    job.fault = Fault::Hang { rank, step, call: random.whole(0..=last) };
    Some(job)
}
