//! Merges sorted runs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use wakeline_model::{Record, Records, Result};

use super::{Block, Key, Order, Shards, SortedRun, Spool, load};

/// How many runs a merge may be in the middle of.
const MAX_OPEN: usize = if cfg!(test) { 3 } else { 128 };

/// Visits the events of all runs in order. Runs that follow each other, as those of nearly sorted
/// input do, cost no comparison of runs and no memory until their turn.
pub fn merge(
    mut runs: Vec<SortedRun>,
    order: impl Order,
    spool: &Spool,
    visit: impl FnMut(Record<'_>) -> Result<()>,
) -> Result<()> {
    runs.sort_by_key(|run| run.sequence);
    while most_overlapping(&runs) > MAX_OPEN {
        let mut rest = std::mem::take(&mut runs).into_iter();
        while rest.len() > 0 {
            runs.push(combine(rest.by_ref().take(MAX_OPEN).collect(), order, spool)?);
        }
    }
    merge_at_once(runs, order, spool, visit)
}

fn most_overlapping(runs: &[SortedRun]) -> usize {
    let mut lasts: Vec<_> = runs.iter().map(|run| run.last).collect();
    let mut firsts: Vec<_> = runs.iter().map(|run| run.first).collect();
    lasts.sort_unstable();
    firsts.sort_unstable();
    let open =
        |(before, first): (usize, &Key)| before + 1 - lasts.partition_point(|last| last < first);
    firsts.iter().enumerate().map(open).max().unwrap_or(0)
}

fn combine(runs: Vec<SortedRun>, order: impl Order, spool: &Spool) -> Result<SortedRun> {
    let mut out = Shards::new(spool, order, 1, 0);
    merge_at_once(runs, order, spool, |record| out.push(0, *record.event, record.words))?;
    let whole = out.finish()?.into_iter().map(|(_, part)| part).reduce(|mut whole, part| {
        whole.last = part.last;
        whole.blocks.extend(part.blocks);
        whole
    });
    Ok(whole.expect("runs are not empty"))
}

struct Cursor {
    blocks: std::vec::IntoIter<Block>,
    records: Records,
    offset: usize,
}

fn merge_at_once(
    runs: Vec<SortedRun>,
    order: impl Order,
    spool: &Spool,
    mut visit: impl FnMut(Record<'_>) -> Result<()>,
) -> Result<()> {
    let mut heads: BinaryHeap<_> =
        runs.iter().zip(0..).map(|(run, at)| Reverse((run.first, at))).collect();
    let cursor = |run: SortedRun| Cursor {
        blocks: run.blocks.into_iter(),
        records: Records::default(),
        offset: 0,
    };
    let mut cursors: Vec<_> = runs.into_iter().map(cursor).collect();
    let mut next_run = heads.pop();
    while let Some(Reverse((_, index))) = next_run {
        let rival = heads.peek().map_or(((i64::MAX, i64::MAX), usize::MAX), |head| head.0);
        let cursor = &mut cursors[index];
        loop {
            if cursor.offset == cursor.records.words().len() {
                let Some(block) = cursor.blocks.next() else {
                    cursor.records = Records::default();
                    next_run = heads.pop();
                    break;
                };
                spool.context.stop.check()?;
                load([block], &mut cursor.records)?;
                cursor.offset = 0;
            }
            let (record, next) = cursor.records.at(cursor.offset);
            if (order(record), index) > rival {
                // Swapping with the top sifts once, where a push and a pop would twice.
                let own = Reverse((order(record), index));
                next_run = heads.peek_mut().map(|mut top| std::mem::replace(&mut *top, own));
                break;
            }
            visit(record)?;
            cursor.offset = next;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use wakeline_model::{Event, Kind, NameId, Stop, TrackId};

    use super::*;
    use crate::sorting::by_time;
    use crate::{Context, Resources, Silent};

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 64, ..Config::default() })]

        // Long details make runs of several blocks, and a small budget sends them to disk.
        #[test]
        fn equals_a_stable_sort(
            batches in vec(vec((0..20i64, 0..4i64, 0..900usize), 1..30), 0..14),
            memory in prop_oneof![Just(1), Just(400_000), Just(1 << 30)],
        ) {
            let resources = Resources { jobs: Some(1), memory: Some(memory), scratch: None };
            let context = Context::new(resources, Stop::default(), Box::new(Silent)).unwrap();
            let spool = Spool::new(&context);
            let (mut runs, mut expected) = (Vec::new(), Vec::new());
            for (sequence, batch) in (0..).zip(batches) {
                let mut records = Records::default();
                for (start, len, words) in batch {
                    let serial = expected.len() as u32;
                    let span = (start, start + len);
                    let event = Event::new(Kind::Mark, TrackId(0), NameId::EMPTY, span, serial);
                    records.push(event, &vec![serial.into(); words]);
                    expected.push((span, serial, vec![u64::from(serial); words]));
                }
                runs.push(SortedRun::new(&records, by_time, sequence, &spool).unwrap());
            }
            runs.reverse();
            expected.sort_by_key(|&((start, end), ..)| (start, -end));
            let mut found = Vec::new();
            merge(runs, by_time, &spool, |Record { event, words }| {
                found.push(((event.start, event.end), event.tag, words.to_vec()));
                Ok(())
            })
            .unwrap();
            prop_assert_eq!(found, expected);
        }
    }
}
