//! Moves spans that a row cannot hold to extra rows.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// A span may lie inside another, as calls on a thread do.
    Nested,
    /// One span at a time, as work on a stream.
    Exclusive,
}

/// Lane 0 is the row itself. The others hold one span at a time.
#[derive(Debug, Default)]
pub struct Lanes {
    /// The ends of the spans that are open in lane 0, outermost first.
    open: Vec<i64>,
    busy: BinaryHeap<Reverse<(i64, u32)>>,
    free: BinaryHeap<Reverse<u32>>,
}

impl Lanes {
    /// The lowest lane that can hold a span. Spans come by start, and the longer one first.
    #[inline]
    pub fn place(&mut self, start: i64, end: i64, sharing: Sharing) -> u32 {
        if start == end {
            return 0;
        }
        while self.open.pop_if(|open| *open <= start).is_some() {}
        match self.open.last() {
            Some(&outer) if sharing == Sharing::Exclusive || outer < end => self.extra(start, end),
            _ => {
                self.open.push(end);
                0
            }
        }
    }

    fn extra(&mut self, start: i64, end: i64) -> u32 {
        while let Some(&Reverse((until, lane))) = self.busy.peek()
            && until <= start
        {
            self.busy.pop();
            self.free.push(Reverse(lane));
        }
        let lane = self.free.pop().map_or(self.busy.len() as u32 + 1, |Reverse(lane)| lane);
        self.busy.push(Reverse((end, lane)));
        lane
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn equals_trying_each_lane(raw in vec((0..40i64, 0..15i64), 0..40), nested: bool) {
            let mut spans: Vec<_> = raw.iter().map(|&(start, len)| (start, start + len)).collect();
            spans.sort_by_key(|&(start, end)| (start, -end));
            let sharing = if nested { Sharing::Nested } else { Sharing::Exclusive };
            let (mut lanes, mut placed) = (Lanes::default(), Vec::<(i64, i64, u32)>::new());
            for (start, end) in spans {
                let fits = |lane: u32| {
                    placed.iter().filter(|other| other.2 == lane).all(|&(from, to, _)| {
                        start == end || from == to || to <= start || (nested && lane == 0 && end <= to)
                    })
                };
                let expected = (0..).find(|&lane| fits(lane)).unwrap();
                prop_assert_eq!(lanes.place(start, end, sharing), expected);
                placed.push((start, end, expected));
            }
        }
    }
}
