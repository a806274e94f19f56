//! Puts the beginnings and ends of one window's events in order.

use parking_lot::Mutex;
use wakeline_model::detail::Link;
use wakeline_model::{Edge, Flags, Kind, Phase, Record, Records, Result, Timeline};

use crate::sorting::{Block, load};

pub struct Windows {
    blocks: Vec<Mutex<Vec<Block>>>,
    /// For each track, its row's place among all rows.
    rows: Vec<u32>,
    /// The size of each window's events.
    pub bytes: Vec<u64>,
}

/// One thread's buffers.
#[derive(Default)]
pub struct Sorter {
    records: Records,
    keys: Vec<u128>,
    spare: (Vec<u32>, Vec<u128>),
}

const PHASES: [Phase; 4] = [Phase::End, Phase::Instant, Phase::Begin, Phase::Link];

/// The family and the word offset, which together say in which order a row's spans were opened.
const OPENING_BITS: u32 = 36;
const OPENING: u64 = (1 << OPENING_BITS) - 1;

impl Windows {
    pub(super) fn new(blocks: Vec<Vec<Block>>, timeline: &Timeline) -> Self {
        let mut firsts = vec![0];
        timeline
            .tasks
            .iter()
            .for_each(|task| firsts.push(firsts[firsts.len() - 1] + task.rows.len() as u32));
        Self {
            rows: timeline.positions.iter().map(|at| firsts[at.task as usize] + at.row).collect(),
            bytes: blocks.iter().map(|blocks| blocks.iter().map(Block::bytes).sum()).collect(),
            blocks: blocks.into_iter().map(Mutex::new).collect(),
        }
    }

    /// Takes a window's events away, to be visited by another process.
    pub fn take(&self, window: usize) -> Vec<Block> {
        std::mem::take(&mut *self.blocks[window].lock())
    }

    /// Visits a window's edges by time, phase and row. A window can be visited once.
    #[inline]
    pub fn visit(
        &self,
        window: usize,
        sorter: &mut Sorter,
        visit: impl FnMut(Edge<'_>),
    ) -> Result<()> {
        self.visit_with((window, &[]), sorter, visit)
    }

    /// With the events that other processes have in it.
    ///
    /// Blocks arrive as threads finish, but one thread made all events of one row and family, so
    /// their offsets keep their order. Spans that end together close in reverse.
    #[inline]
    pub fn visit_with(
        &self,
        (window, others): (usize, &[&[u8]]),
        sorter: &mut Sorter,
        mut visit: impl FnMut(Edge<'_>),
    ) -> Result<()> {
        let Sorter { records, keys, spare } = sorter;
        load(self.take(window), records)?;
        others.iter().for_each(|bytes| records.append_bytes(bytes));
        assert!(
            u32::try_from(records.words().len()).is_ok(),
            "a window is far smaller than 32 GiB"
        );

        keys.clear();
        for (offset, Record { event, .. }) in records.indexed() {
            let row = u64::from(self.rows[event.track.0 as usize]);
            let opening = (event.kind().family() as u64) << 32 | offset as u64;
            let mut add = |time: i64, phase: Phase, opening: u64| {
                let rest = (phase as u64) << 62 | row << OPENING_BITS | opening;
                keys.push((time as u128) << 64 | u128::from(rest));
            };
            if event.kind() == Kind::Link {
                add(event.start, Phase::Link, opening);
            } else if event.start == event.end {
                add(event.start, Phase::Instant, opening);
            } else {
                if !event.has(Flags::BEGAN_EARLIER) {
                    add(event.start, Phase::Begin, opening);
                }
                if !event.has(Flags::ENDS_LATER) {
                    add(event.end, Phase::End, OPENING - opening);
                }
            }
        }
        sort_keys(keys, spare);

        for ties in keys.chunk_by_mut(|a, b| a >> OPENING_BITS == b >> OPENING_BITS) {
            // Lines come from any thread, so their content orders them.
            if ties.len() > 1 && phase(ties[0]) == Phase::Link {
                ties.sort_unstable_by_key(|&key| {
                    let Edge { record, .. } = edge(records, key);
                    let Link { requested, bytes, receiver, launch } = *record.detail();
                    (
                        record.event.end,
                        self.rows[receiver.0 as usize],
                        requested,
                        bytes,
                        launch,
                        record.event.tag,
                    )
                });
            }
            for &key in &*ties {
                visit(edge(records, key));
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn phase(key: u128) -> Phase {
    PHASES[(key as u64 >> 62) as usize]
}

#[inline(always)]
fn edge(records: &Records, key: u128) -> Edge<'_> {
    let offset = if phase(key) == Phase::End { !key as u32 } else { key as u32 };
    Edge { time: (key >> 64) as i64, phase: phase(key), record: records.at(offset as usize).0 }
}

/// Sorts keys whose high halves are times. A window's times are spread fairly evenly, so dealing
/// them to as many slots as there are keys leaves only a few in each to compare.
fn sort_keys(keys: &mut Vec<u128>, (ends, dealt): &mut (Vec<u32>, Vec<u128>)) {
    let time = |key: u128| (key >> 64) as u64;
    let (first, last) = keys
        .iter()
        .fold((u64::MAX, 0), |(min, max), &key| (time(key).min(min), time(key).max(max)));
    let slots = keys.len().next_power_of_two();
    let shift =
        (u64::BITS - last.saturating_sub(first).leading_zeros()).saturating_sub(slots.ilog2());
    let slot = |key: u128| (time(key) - first).unbounded_shr(shift) as usize;
    ends.clear();
    ends.resize(slots, 0);
    keys.iter().for_each(|&key| ends[slot(key)] += 1);
    let mut start = 0;
    ends.iter_mut().for_each(|count| start += std::mem::replace(count, start));
    dealt.resize(keys.len(), 0);
    for &key in keys.iter() {
        let next = &mut ends[slot(key)];
        dealt[*next as usize] = key;
        *next += 1;
    }
    let mut start = 0;
    for end in ends.iter().map(|&end| end as usize) {
        if end - start > 1 {
            dealt[start..end].sort_unstable();
        }
        start = end;
    }
    std::mem::swap(keys, dealt);
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn equals_the_standard_sort(windows in vec(vec((any::<u64>(), 0..64u32, 0..4u128), 0..70), 1..4)) {
            let mut spare = Default::default();
            for window in windows {
                let mut keys: Vec<_> = window.iter().map(|&(bits, shift, rest)| u128::from(bits >> shift) << 64 | rest).collect();
                let mut expected = keys.clone();
                expected.sort_unstable();
                super::sort_keys(&mut keys, &mut spare);
                prop_assert_eq!(keys, expected);
            }
        }
    }
}
