//! Runs all ranks against each other.
//!
//! A time depends only on earlier operations of the same rank and on the arrivals at a
//! collective. So a rank is advanced up to its next collective and parked there until all
//! members have come. That is the order of the calculation, not of the simulated events.

use std::collections::HashMap;

use super::layout::Peers;
use super::program::{self, Op, Operation};
use super::random::{Purpose, Random};
use super::rank::{Arrival, Rank};
use super::timeline::{Event, NEVER};
use super::{Scenario, Totals};

/// How far apart the members of a collective finish.
pub const JITTER_WITHIN_HOST_NS: f64 = 3e3;
pub const JITTER_ACROSS_HOSTS_NS: f64 = 25e3;

#[derive(Default)]
pub struct Outcome {
    /// [`NEVER`] if the job hangs.
    pub makespan_ns: f64,
    /// The median on rank 0, of the steps after the warm-up that ended.
    pub step_ns: f64,
    pub nccl: Totals,
    pub mpi: Totals,
    pub ranks: Vec<Timeline>,
}

pub struct Timeline {
    pub events: Vec<Event>,
    pub slowness: f64,
}

/// The outcome without its events.
pub fn times(scenario: &Scenario) -> Outcome {
    simulate(scenario, false)
}

pub fn record(scenario: &Scenario) -> Outcome {
    simulate(scenario, true)
}

fn simulate(scenario: &Scenario, records: bool) -> Outcome {
    let layout = &scenario.layout;
    let program = |stage| -> Vec<Op> {
        (0..scenario.steps).flat_map(|step| program::step(scenario, stage, step)).collect()
    };
    let programs: Vec<_> = (0..layout.pipeline).map(program).collect();
    let all = 0..layout.ranks();
    let mut ops: Vec<_> = all.clone().map(|rank| programs[layout.stage(rank)].iter()).collect();
    let mut ranks: Vec<_> = all.clone().map(|rank| Rank::new(scenario, rank, records)).collect();
    let (mut groups, groups_of) = Group::all(scenario);
    let mut outcome = Outcome::default();

    let mut ready: Vec<_> = all.collect();
    while let Some(rank) = ready.pop() {
        let Some(arrival) = ops[rank].find_map(|&op| ranks[rank].perform(op)) else { continue };
        let group = &mut groups[groups_of[rank][arrival.call.peers as usize]];
        let is_mpi = arrival.call.operation == Operation::MpiAllreduce;
        group.arrivals.push((rank, arrival));
        if group.arrivals.len() == group.members.len() {
            let totals = if is_mpi { &mut outcome.mpi } else { &mut outcome.nccl };
            group.complete(scenario, &mut ranks, totals);
            ready.extend(&group.members);
        }
    }
    assert!(ranks.iter().all(|rank| rank.step_ends.len() == scenario.steps), "deadlock");

    outcome.makespan_ns = ranks.iter().flat_map(|rank| &rank.step_ends).fold(0.0, |a, &b| b.max(a));
    let ends = ranks[0].step_ends.windows(2).skip(scenario.warm_up_ns.len().saturating_sub(1));
    let mut steps: Vec<_> = ends.filter(|end| end[1] < NEVER).map(|end| end[1] - end[0]).collect();
    steps.sort_by(f64::total_cmp);
    outcome.step_ns = steps.get(steps.len() / 2).copied().unwrap_or(NEVER);
    let timeline =
        |rank: Rank| Timeline { events: rank.events.unwrap_or_default(), slowness: rank.slowness };
    outcome.ranks = ranks.into_iter().map(timeline).collect();
    outcome
}

struct Group {
    members: Vec<usize>,
    random: Random,
    arrivals: Vec<(usize, Arrival)>,
}

impl Group {
    /// Also gives each rank's groups, in the order of [`Peers::ALL`].
    fn all(scenario: &Scenario) -> (Vec<Self>, Vec<[usize; 4]>) {
        let (mut groups, mut known) = (Vec::new(), HashMap::new());
        let mut index = |members: Vec<usize>| {
            *known.entry(members).or_insert_with_key(|members| {
                let random = Random::new(scenario.seed, Purpose::Group, groups.len());
                groups.push(Self { members: members.clone(), random, arrivals: vec![] });
                groups.len() - 1
            })
        };
        let layout = &scenario.layout;
        let of_rank = |rank| Peers::ALL.map(|peers| index(layout.members(rank, peers)));
        let groups_of = (0..layout.ranks()).map(of_rank).collect();
        (groups, groups_of)
    }

    fn complete(&mut self, scenario: &Scenario, ranks: &mut [Rank], totals: &mut Totals) {
        let (network_factor, jitter_ns) = match scenario.layout.crosses_hosts(&self.members) {
            true => (scenario.model.network_factor, JITTER_ACROSS_HOSTS_NS),
            false => (1.0, JITTER_WITHIN_HOST_NS),
        };
        let transfer_ns = self.arrivals[0].1.call.transfer_ns
            * network_factor
            * scenario.fault.transfer_factor(&self.members)
            * self.random.factor(scenario.noise.transfer);
        let last = self.arrivals.iter().map(|(_, arrival)| arrival.start).fold(0.0, f64::max);
        totals.operations += u64::from(last < NEVER);
        for (rank, arrival) in self.arrivals.drain(..) {
            let end = last + transfer_ns + self.random.real(0.0..jitter_ns);
            if last < NEVER {
                totals.calls += 1;
                totals.wait_ns += (last - arrival.start).round() as i64;
                totals.transfer_ns += (end - last).round() as i64;
            }
            ranks[rank].leave(arrival, end);
        }
    }
}
