//! Deals time out to spans that may overlap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::{Cover, Span};

/// For each span, its part of the time in `free`. Spans that overlap share each stretch equally,
/// and the oldest takes what does not divide. `spans` are in order of start.
pub fn share(spans: impl Iterator<Item = Span>, free: &Cover) -> Vec<i64> {
    let mut sweep = Sweep::default();
    for span in spans {
        // On an axis that has only the free time.
        let (start, end) = (free.before(span.start), free.before(span.end));
        if start < end {
            sweep.run_to(start);
            sweep.ends.push(Reverse((end, sweep.shares.len())));
        }
        sweep.shares.push(if start < end { -sweep.each } else { 0 });
        sweep.is_open.push(start < end);
    }
    sweep.run_to(i64::MAX);
    sweep.shares
}

#[derive(Default)]
struct Sweep {
    now: i64,
    /// What a span would have got that was always open. An open one's share lacks this.
    each: i64,
    shares: Vec<i64>,
    is_open: Vec<bool>,
    oldest: usize,
    ends: BinaryHeap<Reverse<(i64, usize)>>,
}

impl Sweep {
    fn run_to(&mut self, time: i64) {
        while let Some(&Reverse((end, index))) = self.ends.peek() {
            let (ns, open) = (end.min(time) - self.now, self.ends.len() as i64);
            while !self.is_open[self.oldest] {
                self.oldest += 1;
            }
            (self.now, self.each) = (self.now + ns, self.each + ns / open);
            self.shares[self.oldest] += ns % open;
            if end > time {
                break;
            }
            self.ends.pop();
            (self.shares[index], self.is_open[index]) = (self.shares[index] + self.each, false);
        }
        self.now = time;
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    /// Every count of spans up to 8 divides it.
    const TICK: i64 = 840;

    fn spans(unit: i64) -> impl Strategy<Value = Vec<Span>> {
        let span = move |(start, len): (i64, i64)| Span::new(start * unit, (start + len) * unit);
        vec((-30..30i64, 0..25i64).prop_map(span), 0..=8).prop_map(|mut all| {
            all.sort();
            all
        })
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn equals_dealing_out_each_tick(spans in spans(TICK), free in spans(TICK)) {
            let free: Cover = free.into_iter().collect();
            let mut dealt = vec![0; spans.len()];
            for time in (-30..55).map(|tick| tick * TICK).filter(|&time| free.contains(time)) {
                let open: Vec<_> = (0..spans.len()).filter(|&at| (spans[at].start..spans[at].end).contains(&time)).collect();
                open.iter().for_each(|&at| dealt[at] += TICK / open.len() as i64);
            }
            prop_assert_eq!(share(spans.into_iter(), &free), dealt);
        }

        #[test]
        fn no_nanosecond_is_lost(spans in spans(1), free in spans(1)) {
            let (free, covered): (Cover, Cover) = (free.into_iter().collect(), spans.iter().copied().collect());
            let shares = share(spans.iter().copied(), &free);
            prop_assert_eq!(shares.iter().sum::<i64>(), covered.shared_ns(&free));
            prop_assert!(shares.iter().zip(spans).all(|(&ns, span)| (0..=free.within(span)).contains(&ns)));
        }
    }
}
