//! Replays the MPI calls on a network without latency and of infinite bandwidth.
//!
//! Each thread is a chain of bursts, which keep their length, and of calls, which take no time but
//! end no earlier than what they wait for begins.

use wakeline_model::words;

use super::measure::Measured;
use crate::matches::RENDEZVOUS_BYTES;
use crate::skeleton::{OpId, Role, Seat};
use crate::{Cover, Span, Study};

pub struct Ideal {
    pub runtime: i64,
    pub useful_max: i64,
}

/// Opens when all the calls that it counts have begun.
#[derive(Clone, Copy, Debug)]
struct Gate {
    missing: u32,
    time: i64,
}

/// One thread. Its lists are of calls' indexes with gates, in order.
#[derive(Clone, Debug, Default)]
struct Chain {
    /// Before each call, and after the last.
    bursts: Vec<i64>,
    opens: Vec<(u32, u32)>,
    needs: Vec<(u32, u32)>,
}

#[derive(Clone, Debug, Default)]
struct Graph {
    chains: Vec<Chain>,
    gates: Vec<Gate>,
}

impl Graph {
    fn add(&mut self, openers: &[OpId], waiters: impl Iterator<Item = OpId>) {
        let gate = self.gates.len() as u32;
        self.gates.push(Gate { missing: openers.len() as u32, time: 0 });
        openers.iter().for_each(|id| self.chains[id.actor as usize].opens.push((id.index, gate)));
        waiters.for_each(|id| self.chains[id.actor as usize].needs.push((id.index, gate)));
    }

    /// The end of each chain, or the call at which it stands for ever.
    fn run(mut self) -> Vec<Result<i64, u32>> {
        #[derive(Clone, Copy, Default)]
        struct Place {
            call: u32,
            has_begun: bool,
            opened: usize,
            passed: usize,
            time: i64,
        }
        for chain in &mut self.chains {
            chain.opens.sort_unstable();
            chain.needs.sort_unstable();
        }
        let mut places = vec![Place::default(); self.chains.len()];
        let mut waiting = rustc_hash::FxHashMap::<u32, Vec<usize>>::default();
        let mut ready: Vec<_> = (0..self.chains.len()).collect();
        'chains: while let Some(index) = ready.pop() {
            let (chain, place) = (&self.chains[index], &mut places[index]);
            while let Some(burst) = chain.bursts.get(place.call as usize) {
                place.time +=
                    if std::mem::replace(&mut place.has_begun, true) { 0 } else { *burst };
                while let Some(&(_, id)) =
                    chain.opens.get(place.opened).filter(|at| at.0 == place.call)
                {
                    let gate = &mut self.gates[id as usize];
                    *gate = Gate { missing: gate.missing - 1, time: gate.time.max(place.time) };
                    if gate.missing == 0 {
                        ready.extend(waiting.remove(&id).unwrap_or_default());
                    }
                    place.opened += 1;
                }
                while let Some(&(_, id)) =
                    chain.needs.get(place.passed).filter(|at| at.0 == place.call)
                {
                    if self.gates[id as usize].missing > 0 {
                        waiting.entry(id).or_default().push(index);
                        continue 'chains;
                    }
                    place.time = place.time.max(self.gates[id as usize].time);
                    place.passed += 1;
                }
                (place.call, place.has_begun) = (place.call + 1, false);
            }
        }
        let end = |(place, chain): (&Place, &Chain)| match place.call as usize == chain.bursts.len()
        {
            true => Ok(place.time),
            false => Err(place.call),
        };
        places.iter().zip(&self.chains).map(end).collect()
    }
}

/// The error says why there is no replay.
pub fn ideal(study: &Study, measured: &Measured) -> Result<Ideal, String> {
    let (matches, skeleton) = (&study.matches, &study.matches.skeleton);
    if !measured.ranks.iter().any(|rank| rank.has_mpi) {
        return Err("no MPI calls were recorded, and only those are replayed".into());
    }
    if matches.without_peer > 0 && study.capture.rank_count() > 1 {
        let calls = words::counted(matches.without_peer, "call");
        return Err(format!(
            "the peers of messages were not recorded ({calls}), so they cannot be replayed"
        ));
    }
    let mut scopes = vec![None::<&Cover>; skeleton.actors.len()];
    let mut graph = Graph { chains: vec![Chain::default(); scopes.len()], gates: Vec::new() };
    let mut useful_max = 0;
    for rank in &measured.ranks {
        useful_max =
            useful_max.max(rank.outside_mpi - rank.scope.within(Span::new(rank.end, i64::MAX)));
        for index in skeleton.actors_of(rank.index) {
            let (actor, mut from) = (&skeleton.actors[index], i64::MIN);
            if let Seat::Thread(_) = actor.seat {
                let calls =
                    actor.ops.iter().map(|op| op.span).chain([Span::new(rank.end, rank.end)]);
                let burst = |call: Span| {
                    let ns = rank.scope.within(Span::new(from, call.start));
                    from = from.max(call.end);
                    ns
                };
                graph.chains[index].bursts = calls.map(burst).collect();
                scopes[index] = Some(&rank.scope);
            }
        }
    }
    let counts = |id: &OpId| {
        let span = skeleton.op(*id).span;
        scopes[id.actor as usize]
            .is_some_and(|scope| scope.contains(span.start) || scope.within(span) > 0)
    };
    for members in matches.collectives() {
        let has_root = members.iter().any(|&id| skeleton.op(id).is_root);
        let waits = |id: &&OpId| {
            !has_root || skeleton.op(**id).role != Role::Reduce || skeleton.op(**id).is_root
        };
        let openers: Vec<_> = members.iter().copied().filter(counts).collect();
        let waiters = members.iter().filter(waits).filter_map(|&id| skeleton.completer(id));
        graph.add(&openers, waiters.filter(counts));
    }
    for message in &matches.messages {
        let sender = skeleton.completer(message.send).filter(|_| message.bytes >= RENDEZVOUS_BYTES);
        for (opener, waiter) in [(message.send, Some(message.completed)), (message.posted, sender)]
        {
            if let Some(waiter) = waiter.filter(counts).filter(|_| counts(&opener)) {
                graph.add(&[opener], [waiter].into_iter());
            }
        }
    }
    let ends = graph.run();
    let stalled = ends.iter().zip(&skeleton.actors).filter_map(|(end, actor)| {
        let op = &actor.ops[end.err()? as usize];
        let (name, rank) = (study.capture.text(op.name), study.capture.number(actor.rank));
        Some(format!("{name} of rank {rank} at {}", words::duration(op.span.start)))
    });
    let stalled: Vec<_> = stalled.take(4).collect();
    if !stalled.is_empty() {
        return Err(format!("the replay stalls in {}", stalled.join(", ")));
    }
    // A thread that seldom calls MPI has its rank's transfers in its bursts.
    let first_end = |rank: &super::measure::RankTime| match rank.has_mpi {
        true => ends[skeleton.actors_of(rank.index).start].unwrap_or(0),
        false => rank.outside_mpi,
    };
    Ok(Ideal { runtime: measured.ranks.iter().map(first_end).max().unwrap_or(0), useful_max })
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const CALLS: u32 = 5;

    /// Works out one start or end at a time, for as long as any can be.
    fn plainly(bursts: &[Vec<i64>], gates: &[(Vec<OpId>, Vec<OpId>)]) -> Vec<Result<i64, u32>> {
        let mut ends = vec![Vec::<i64>::new(); bursts.len()];
        let start = |ends: &[Vec<i64>], OpId { actor, index }| {
            let (own, index) = (&ends[actor as usize], index as usize);
            let before = if index == 0 { Some(&0) } else { own.get(index - 1) };
            before.map(|before| before + bursts[actor as usize][index])
        };
        for actor in (0..bursts.len()).cycle().take(200) {
            let id = OpId { actor: actor as u32, index: ends[actor].len() as u32 };
            let needed = gates.iter().filter(|gate| gate.1.contains(&id)).flat_map(|gate| &gate.0);
            if id.index <= CALLS {
                let times: Option<Vec<_>> =
                    needed.chain([&id]).map(|&id| start(&ends, id)).collect();
                ends[actor].extend(times.and_then(|times| times.into_iter().max()));
            }
        }
        ends.iter().map(|own| own.get(CALLS as usize).copied().ok_or(own.len() as u32)).collect()
    }

    fn calls() -> impl Strategy<Value = Vec<OpId>> {
        vec((0..3u32, 0..CALLS).prop_map(|(actor, index)| OpId { actor, index }), 0..3)
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn equals_relaxing_until_nothing_changes(
            bursts in vec(vec(0..20i64, CALLS as usize + 1), 3),
            gates in vec((calls(), calls()), 0..5),
        ) {
            let chain = |own: &Vec<i64>| Chain { bursts: own.clone(), ..Chain::default() };
            let mut graph = Graph { chains: bursts.iter().map(chain).collect(), gates: Vec::new() };
            gates.iter().for_each(|(openers, waiters)| graph.add(openers, waiters.iter().copied()));
            prop_assert_eq!(graph.run(), plainly(&bursts, &gates));
        }
    }
}
