//! Sets of instants: the time that some spans cover.

use serde::{Deserialize, Serialize};

/// Half-open, in nanoseconds.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Span {
    pub start: i64,
    pub end: i64,
}

impl Span {
    pub fn new(start: i64, end: i64) -> Self {
        Self { start, end: end.max(start) }
    }

    pub fn ns(self) -> i64 {
        self.end - self.start
    }

    pub fn hull(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}

/// A sum for each span would add half to the size of a cover.
const GROUP: usize = 4;

/// Spans in order that neither touch nor are empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cover {
    spans: Vec<Span>,
    /// For each group of spans, the length of it and of all before it.
    sums: Vec<i64>,
}

impl FromIterator<Span> for Cover {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        let mut spans: Vec<_> = spans.into_iter().filter(|span| span.ns() > 0).collect();
        // The stable sort merges the sorted runs that are there.
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|next, kept| {
            let joins = next.start <= kept.end;
            kept.end = if joins { kept.end.max(next.end) } else { kept.end };
            joins
        });
        let add = |sum: &mut i64, group: &[Span]| {
            *sum += length(group);
            Some(*sum)
        };
        Self { sums: spans.chunks(GROUP).scan(0, add).collect(), spans }
    }
}

fn length(spans: &[Span]) -> i64 {
    spans.iter().map(|span| span.ns()).sum()
}

impl Cover {
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    pub fn ns(&self) -> i64 {
        self.sums.last().copied().unwrap_or(0)
    }

    /// How much of it lies before `time`.
    pub fn before(&self, time: i64) -> i64 {
        match self.spans.partition_point(|span| span.start < time).checked_sub(1) {
            Some(last) => {
                let later =
                    &self.spans[last + 1..(last + 1).next_multiple_of(GROUP).min(self.spans.len())];
                self.sums[last / GROUP] - length(later) - (self.spans[last].end - time).max(0)
            }
            None => 0,
        }
    }

    pub fn within(&self, span: Span) -> i64 {
        self.before(span.end) - self.before(span.start)
    }

    pub fn contains(&self, time: i64) -> bool {
        let after = self.spans.partition_point(|span| span.end <= time);
        self.spans.get(after).is_some_and(|span| span.start <= time)
    }

    /// The length of what both cover.
    pub fn shared_ns(&self, other: &Self) -> i64 {
        let (few, many) =
            if self.spans.len() < other.spans.len() { (self, other) } else { (other, self) };
        few.spans.iter().map(|&span| many.within(span)).sum()
    }

    pub fn union(&self, other: &Self) -> Self {
        self.spans.iter().chain(&other.spans).copied().collect()
    }

    pub fn without(&self, other: &Self) -> Self {
        let (mut left, mut holes) = (Vec::new(), &other.spans[..]);
        for &Span { mut start, end } in &self.spans {
            while let [hole, rest @ ..] = holes
                && hole.start < end
            {
                left.push(Span::new(start, hole.start));
                start = start.max(hole.end);
                if hole.end > end {
                    break;
                }
                holes = rest;
            }
            left.push(Span::new(start, end));
        }
        left.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn spans() -> impl Strategy<Value = Vec<Span>> {
        vec((-40..40i64, 0..20i64).prop_map(|(start, len)| Span::new(start, start + len)), 0..12)
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn equals_counting_each_nanosecond(a in spans(), b in spans(), time in -45..65i64) {
            let has = |spans: &[Span], at: i64| spans.iter().any(|s| (s.start..s.end).contains(&at));
            let count = |keeps: &dyn Fn(i64) -> bool| (-40..60).filter(|&at| keeps(at)).count() as i64;
            let (x, y): (Cover, Cover) = (a.iter().copied().collect(), b.iter().copied().collect());
            prop_assert_eq!(x.ns(), count(&|at| has(&a, at)));
            prop_assert_eq!(x.before(time), count(&|at| at < time && has(&a, at)));
            prop_assert_eq!(x.contains(time), has(&a, time));
            prop_assert_eq!(x.shared_ns(&y), count(&|at| has(&a, at) && has(&b, at)));
            prop_assert_eq!(x.union(&y).ns(), count(&|at| has(&a, at) || has(&b, at)));
            let rest = x.without(&y);
            prop_assert!((-40..60).all(|at| rest.contains(at) == (has(&a, at) && !has(&b, at))));
        }
    }
}
