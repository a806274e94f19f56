//! What a timeline keeps of the first round.

use wakeline_model::{Batch, Catalog, Event, Family, Flags, KindSet, ProcessId, Result};

use super::{Selection, Stream, Streams};
use crate::inputs::Inputs;
use crate::range_filter::Watcher;
use crate::scan::{Gather, Piece};
use crate::sorting::{SortedRun, Spool, by_time};

/// One event in this many is sampled, to find windows with equally many events.
pub fn sampling_stride(inputs: &Inputs) -> usize {
    let partitions = inputs.sources.iter().flat_map(|source| source.partitions());
    (partitions.map(|partition| partition.bytes).sum::<u64>() >> 23).max(64) as usize
}

#[derive(Default)]
pub struct Gathered {
    pub streams: Streams,
    /// Start times on their source's clock.
    pub samples: Vec<(ProcessId, i64)>,
    /// Ranges whose name may be the one that `--filter-nvtx` asks for.
    pub ranges: Vec<(ProcessId, Event)>,
}

impl Gathered {
    pub fn join(gatherers: Vec<Gatherer>) -> Self {
        let mut all = Self::default();
        for Gatherer { kept, watcher, .. } in gatherers {
            all.streams.extend(kept.streams);
            all.samples.extend(kept.samples);
            all.ranges.extend(watcher.ranges);
        }
        all
    }
}

pub struct Gatherer<'a> {
    spool: &'a Spool<'a>,
    kinds: KindSet,
    stride: usize,
    watcher: Watcher,
    kept: Gathered,
}

impl<'a> Gatherer<'a> {
    pub fn new(
        spool: &'a Spool,
        selection: &Selection,
        stride: usize,
        catalog: &mut Catalog,
    ) -> Self {
        let watcher = Watcher::new(selection.range.as_deref(), catalog);
        Self { spool, kinds: selection.needed_kinds(), stride, watcher, kept: Gathered::default() }
    }
}

impl Gather for Gatherer<'_> {
    fn add(&mut self, piece: Piece, batch: &Batch) -> Result<()> {
        let events = || batch.records.iter().map(|record| *record.event);
        let family = piece.partition.family;
        self.watcher.add(piece, batch)?;
        if !piece.partition.kinds.meets(self.kinds) || batch.records.is_empty() {
            return Ok(());
        }
        // The phase varies, so that many small batches are sampled fairly too.
        let phase = (piece.source * 31 + piece.index * 17) % self.stride;
        let sampled = events().skip(phase).step_by(self.stride);
        let sampled = sampled.filter(|event| family != Family::Waits || !event.has(Flags::UNTIMED));
        self.kept.samples.extend(sampled.map(|event| (batch.process, event.start)));
        let run = SortedRun::new(&batch.records, by_time, piece.index as u64, self.spool)?;
        self.kept.streams.push((Stream::Events(batch.process, family), run));
        Ok(())
    }
}
