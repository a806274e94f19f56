//! Pairs the sends to one rank with its receives, by MPI's own rule: the earliest that fits.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::{ANY, Half};

/// Communicator, source and tag.
type Envelope = (u32, i64, i64);

#[derive(Default)]
struct Queues(FxHashMap<Envelope, VecDeque<Half>>);

impl Queues {
    fn earliest(&self, envelopes: impl Iterator<Item = Envelope>) -> Option<Envelope> {
        let head = |envelope| self.0.get(&envelope).map(|queue| (&queue[0], envelope));
        let found = envelopes.filter_map(head).min_by_key(|(half, _)| (half.posted, half.sequence));
        found.map(|(_, envelope)| envelope)
    }

    fn pop(&mut self, envelope: Envelope) -> Option<Half> {
        let Entry::Occupied(mut queue) = self.0.entry(envelope) else { return None };
        let half = queue.get_mut().pop_front();
        if queue.get().is_empty() {
            queue.remove();
        }
        half
    }

    fn len(&self) -> u64 {
        self.0.values().map(|queue| queue.len() as u64).sum()
    }
}

/// Holds only the halves that still wait for their partner. Without wildcards, the pairs do not
/// depend on how well the ranks' clocks agree.
#[derive(Default)]
pub struct Mailbox {
    sends: Queues,
    receives: Queues,
}

impl Mailbox {
    /// Takes halves by time and sequence, and gives the send and the receive that one completes.
    pub fn add(&mut self, half: Half) -> Option<(Half, Half)> {
        let envelope @ (communicator, source, tag) = (half.communicator, half.source, half.tag);
        let (pair, own) = if half.is_send == 1 {
            let fitting = [(source, tag), (ANY, tag), (source, ANY), (ANY, ANY)];
            let fitting = fitting.into_iter().map(|(source, tag)| (communicator, source, tag));
            let receive = self.receives.earliest(fitting).and_then(|at| self.receives.pop(at));
            (receive.map(|receive| (half, receive)), &mut self.sends)
        } else {
            let fits = |&(other, from, tagged): &Envelope| {
                other == communicator
                    && [ANY, from].contains(&source)
                    && [ANY, tagged].contains(&tag)
            };
            let found = if source == ANY || tag == ANY {
                self.sends.earliest(self.sends.0.keys().copied().filter(fits))
            } else {
                Some(envelope)
            };
            (found.and_then(|at| self.sends.pop(at)).map(|send| (send, half)), &mut self.receives)
        };
        if pair.is_none() {
            own.0.entry(envelope).or_default().push_back(half);
        }
        pair
    }

    /// How many sends and how many receives have no partner.
    pub fn unmatched(&self) -> (u64, u64) {
        (self.sends.len(), self.receives.len())
    }
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn equals_searching_one_list(raw in vec((0..2u16, 0..2u32, -1..2i64, -1..2i64), 0..60)) {
            let (mut mailbox, mut waiting) = (Mailbox::default(), Vec::<Half>::new());
            for (posted, (is_send, communicator, source, tag)) in (0..).zip(raw) {
                let least = if is_send == 1 { 0 } else { ANY };
                let (source, tag) = (source.max(least), tag.max(least));
                let half = Half { posted, is_send, communicator, source, tag, ..Half::zeroed() };
                let pair = |other: Half| if is_send == 1 { (half, other) } else { (other, half) };
                let found = waiting.iter().position(|&other| {
                    let (send, receive) = pair(other);
                    other.is_send != is_send
                        && send.communicator == receive.communicator
                        && (receive.source == ANY || receive.source == send.source)
                        && (receive.tag == ANY || receive.tag == send.tag)
                });
                let expected = found.map(|index| pair(waiting.remove(index)));
                waiting.extend(expected.is_none().then_some(half));
                prop_assert_eq!(mailbox.add(half), expected);
            }
            let sends = waiting.iter().filter(|half| half.is_send == 1).count() as u64;
            prop_assert_eq!(mailbox.unmatched(), (sends, waiting.len() as u64 - sends));
        }
    }
}
