//! Adds spans up by call path.
//!
//! Spans come in batches, each with those that are still open. So a span's callers are in its batch.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

/// Past this, new paths share the label [`OTHERS`].
pub const MAX_PATHS: usize = 100_000;
pub const OTHERS: u32 = 0;
/// Deeper spans count for the path of this length.
const MAX_DEPTH: usize = 900;
pub const ROOT: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub label: u32,
    pub start: i64,
    pub end: i64,
    /// It comes again with the next batch.
    pub is_open: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub thread: (u32, u32),
    pub parent: u32,
    pub label: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub visits: i64,
    pub inclusive_ns: i64,
    /// What its callees cover.
    pub inner_ns: i64,
}

#[derive(Default)]
pub struct Paths {
    /// A parent comes before its children.
    nodes: Vec<(Key, Totals)>,
    indexes: FxHashMap<Key, u32>,
    /// What the latest batch's open spans add for now.
    so_far: Vec<(u32, Totals)>,
    pub is_full: bool,
}

impl Totals {
    fn add(&mut self, more: Self) {
        self.visits += more.visits;
        self.inclusive_ns = self.inclusive_ns.saturating_add(more.inclusive_ns);
        self.inner_ns = self.inner_ns.saturating_add(more.inner_ns);
    }
}

impl Paths {
    #[inline]
    fn node(&mut self, mut key: Key) -> u32 {
        if let Some(&index) = self.indexes.get(&key) {
            return index;
        } else if self.nodes.len() >= MAX_PATHS {
            self.is_full = true;
            key.label = OTHERS;
        }
        *self.indexes.entry(key).or_insert_with(|| {
            self.nodes.push((key, Totals::default()));
            self.nodes.len() as u32 - 1
        })
    }

    /// For what has no callers and no callees.
    pub fn add_alone(&mut self, thread: (u32, u32), label: u32, inclusive_ns: i64) {
        let node = self.node(Key { thread, parent: ROOT, label });
        self.nodes[node as usize].1.add(Totals { visits: 1, inclusive_ns, inner_ns: 0 });
    }

    pub fn begin_batch(&mut self) {
        self.so_far.clear();
    }

    /// One thread's spans. Of those with equal times, the later has called the earlier.
    pub fn add(&mut self, thread: (u32, u32), spans: &mut [Span]) {
        // They mostly are in this order already. Backwards, it has callers before their callees.
        spans.sort_by_key(|span| (span.end, Reverse(span.start)));
        // Each caller's node and start, and the start of its earliest callee so far.
        let mut callers = Vec::<(u32, i64, i64)>::new();
        for &Span { label, start, end, is_open } in spans.iter().rev() {
            while callers.pop_if(|&mut (_, since, _)| since > start).is_some() {}
            let (parent, depth) = (callers.last().map_or(ROOT, |&(node, ..)| node), callers.len());
            if depth == MAX_DEPTH || parent != ROOT && self.nodes[parent as usize].0.label == OTHERS
            {
                self.is_full = true;
                continue;
            }
            let node = self.node(Key { thread, parent, label });
            let own = (node, Totals { visits: 1, inclusive_ns: end - start, inner_ns: 0 });
            let inner = callers.last_mut().map(|(_, _, covered)| {
                let inner_ns = std::mem::replace(covered, start).min(end) - start;
                (parent, Totals { inner_ns, ..Totals::default() })
            });
            for (node, more) in inner.into_iter().chain([own]) {
                match is_open {
                    true => self.so_far.push((node, more)),
                    false => self.nodes[node as usize].1.add(more),
                }
            }
            callers.extend((end > start).then_some((node, start, end)));
        }
    }

    /// Open spans count as far as they have come.
    pub fn totals(&self) -> Vec<(Key, Totals)> {
        let mut all = self.nodes.clone();
        self.so_far.iter().for_each(|&(node, more)| all[node as usize].1.add(more));
        all
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        // Each step enters a label or with 0 leaves one, and may end the batch.
        #[test]
        fn totals_equal_those_of_a_plain_stack_wherever_batches_end(
            steps in prop::collection::vec((0..5u32, any::<bool>()), 0..60),
        ) {
            let (mut paths, mut batch, mut open) = (Paths::default(), vec![], Vec::<Span>::new());
            let mut expected = BTreeMap::<Vec<u32>, Totals>::new();
            for (time, (label, ends_batch)) in (0..).step_by(2).zip(steps.into_iter().chain([(0, true)])) {
                match label.saturating_sub(1) {
                    0 => batch.extend(open.pop().map(|span| Span { end: time, is_open: false, ..span })),
                    label => open.push(Span { label, start: time, end: time, is_open: true }),
                }
                let path: Vec<_> = open.iter().map(|span| span.label).collect();
                for len in 1..=path.len() {
                    let is_last = len == path.len();
                    let (visits, inner_ns) = ((is_last && label > 1).into(), 2 * i64::from(!is_last));
                    let more = Totals { visits, inclusive_ns: 2, inner_ns };
                    expected.entry(path[..len].into()).or_default().add(more);
                }
                if ends_batch {
                    batch.extend(open.iter().map(|&span| Span { end: time + 2, ..span }));
                    paths.begin_batch();
                    paths.add((1, 1), &mut std::mem::take(&mut batch));
                }
            }
            let mut found = Vec::<(Vec<u32>, Totals)>::new();
            for (key, totals) in paths.totals() {
                let parent = found.get(key.parent as usize).map(|(path, _)| path.clone());
                found.push(([parent.unwrap_or_default(), vec![key.label]].concat(), totals));
            }
            prop_assert_eq!(BTreeMap::from_iter(found), expected);
        }
    }

    #[test]
    fn paths_past_the_limit_share_one_row() {
        let mut paths = Paths::default();
        (1..=MAX_PATHS as u32 + 5).for_each(|label| paths.add_alone((1, 1), label, 2));
        let (last, totals) = paths.totals()[MAX_PATHS];
        assert_eq!(
            (last.label, totals.visits, totals.inclusive_ns, paths.is_full),
            (OTHERS, 5, 10, true)
        );
    }
}
