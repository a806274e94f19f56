//! Brings together the events that share an id. Ids mostly rise, so a batch falls into few pieces,
//! and each bucket is small enough to be joined in a core's cache.

use std::collections::BTreeMap;

use wakeline_engine::sorting::{Block, Spool, sort};
use wakeline_model::{Record, Records, Result};

use crate::analysis::Merge;

pub const IDS_PER_BUCKET: u32 = 1 << 13;

/// Events by an owner `O` and by their tag.
#[derive(Clone)]
pub struct Buckets<O>(Vec<((O, u32), u64, Block)>);

impl<O> Default for Buckets<O> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<O: Copy + Ord> Buckets<O> {
    /// `sequence` orders an owner's batches. The id 0 joins nothing, and any number of events may
    /// have it, so those get a bucket for each batch.
    pub fn add(&mut self, owner: O, sequence: u64, records: &Records, spool: &Spool) -> Result<()> {
        let bucket = |record: Record<'_>| match record.event.tag {
            0 => 1 << 31 | sequence as u32,
            id => id / IDS_PER_BUCKET,
        };
        let cuts = |records: &Records| {
            let mut cuts = Vec::<(u32, usize)>::new();
            for (offset, record) in records.indexed() {
                if cuts.last().is_none_or(|&(last, _)| last != bucket(record)) {
                    cuts.push((bucket(record), offset));
                }
            }
            cuts
        };
        let (sorted, mut found) = (&mut None, cuts(records));
        let records = if found.len() * 1024 > records.byte_len() {
            let sorted =
                sorted.insert(sort(records, |record: Record<'_>| (bucket(record).into(), 0)));
            found = cuts(sorted);
            sorted
        } else {
            records
        };
        let ends = found.iter().skip(1).map(|&(_, offset)| offset).chain([records.words().len()]);
        let pieces: Vec<_> =
            found.iter().zip(ends).map(|(&(_, from), to)| &records.words()[from..to]).collect();
        let blocks = found.iter().zip(spool.put(&pieces)?);
        self.0.extend(blocks.map(|(&(bucket, _), block)| ((owner, bucket), sequence, block)));
        Ok(())
    }

    /// Each bucket's blocks, in the order of their events.
    pub fn finish(mut self) -> Vec<((O, u32), Vec<Block>)> {
        self.0.sort_by_key(|&(_, sequence, _)| sequence);
        let mut buckets = BTreeMap::<_, Vec<_>>::new();
        self.0.into_iter().for_each(|(key, _, block)| buckets.entry(key).or_default().push(block));
        buckets.into_iter().collect()
    }
}

impl<O> Merge for Buckets<O> {
    fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }
}
