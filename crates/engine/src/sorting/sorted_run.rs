//! Sorts a batch of events and puts it away.

use wakeline_model::{Event, Record, Records, Result};

use super::{Block, Spool};

pub type Key = (i64, i64);

/// Events with equal keys keep the order of their runs, and their order within a run.
pub trait Order: Fn(Record<'_>) -> Key + Copy {}
impl<F: Fn(Record<'_>) -> Key + Copy> Order for F {}

/// By start, and an outer span before those inside it.
#[inline]
pub fn by_time(record: Record<'_>) -> Key {
    (record.event.start, !record.event.end)
}

/// A merge holds one block of each run that it is in the middle of.
const BLOCK_WORDS: usize = 4 << 10;

/// How much a [`Shards`] sorts at a time.
const BATCH_BYTES: usize = 1 << 18;

#[derive(Clone)]
pub struct SortedRun {
    /// Orders the runs of one stream.
    pub sequence: u64,
    pub first: Key,
    pub last: Key,
    pub blocks: Vec<Block>,
}

impl SortedRun {
    /// `records` is not empty. Input that is sorted already is not copied to sort it.
    pub fn new(records: &Records, order: impl Order, sequence: u64, spool: &Spool) -> Result<Self> {
        let sorted;
        let records = if records.iter().map(order).is_sorted() {
            records
        } else {
            sorted = sort(records, order);
            &sorted
        };
        let (mut pieces, mut from, mut last) = (Vec::new(), 0, 0);
        for (offset, _) in records.indexed() {
            if offset - from >= BLOCK_WORDS {
                pieces.push(&records.words()[from..offset]);
                from = offset;
            }
            last = offset;
        }
        pieces.push(&records.words()[from..]);
        let [first, last] = [0, last].map(|offset| order(records.at(offset).0));
        Ok(Self { sequence, first, last, blocks: spool.put(&pieces)? })
    }

    pub fn bytes(&self) -> u64 {
        self.blocks.iter().map(Block::bytes).sum()
    }
}

pub fn sort(records: &Records, order: impl Order) -> Records {
    let mut keys: Vec<_> = records.indexed().map(|(at, record)| (order(record), at)).collect();
    // The stable sort uses the order that is there.
    keys.sort_by_key(|&(key, _)| key);
    let mut sorted = Records::with_capacity(records.byte_len());
    for (_, offset) in keys {
        let (record, _) = records.at(offset);
        sorted.push(*record.event, record.words);
    }
    sorted
}

/// Takes events one at a time, in any order, and makes runs of them for several streams.
pub struct Shards<'a, O> {
    spool: &'a Spool<'a>,
    order: O,
    sequence: u64,
    pending: Vec<Records>,
    runs: Vec<(usize, SortedRun)>,
}

impl<'a, O: Order> Shards<'a, O> {
    /// `producer` orders this writer's runs among those of others for the same streams.
    pub fn new(spool: &'a Spool<'a>, order: O, count: usize, producer: u32) -> Self {
        let pending = vec![Records::default(); count];
        Self { spool, order, sequence: u64::from(producer) << 32, pending, runs: Vec::new() }
    }

    /// Events with the same `selector` go to the same stream.
    #[inline]
    pub fn push(&mut self, selector: u32, event: Event, detail: &[u64]) -> Result<()> {
        let shard = (selector % self.pending.len() as u32) as usize;
        self.pending[shard].push(event, detail);
        if self.pending[shard].byte_len() >= BATCH_BYTES { self.flush(shard) } else { Ok(()) }
    }

    fn flush(&mut self, shard: usize) -> Result<()> {
        if !self.pending[shard].is_empty() {
            self.sequence += 1;
            let run = SortedRun::new(&self.pending[shard], self.order, self.sequence, self.spool)?;
            self.runs.push((shard, run));
            self.pending[shard].clear();
        }
        Ok(())
    }

    /// Each run, with the index of its stream.
    pub fn finish(mut self) -> Result<Vec<(usize, SortedRun)>> {
        (0..self.pending.len()).try_for_each(|shard| self.flush(shard))?;
        Ok(self.runs)
    }
}
