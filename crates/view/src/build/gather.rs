//! What the index keeps of the first round.

use parking_lot::Mutex;
use wakeline_engine::sorting::{SortedRun, Spool, by_time};
use wakeline_engine::{Gather, Piece};
use wakeline_model::{Batch, Kind, KindSet, ProcessId, Records, Result};

use super::preview::Preview;
use super::{KINDS, stacks};

const STACKS: KindSet = KindSet::of(&[Kind::Sample, Kind::Frame]);

pub enum Stream {
    Events(ProcessId),
    /// The samples and frames of a source.
    Stacks(usize),
}

pub struct Gatherer<'a> {
    spool: &'a Spool<'a>,
    preview: &'a Mutex<Preview>,
    pub runs: Vec<(Stream, SortedRun)>,
}

impl<'a> Gatherer<'a> {
    pub fn new(spool: &'a Spool, preview: &'a Mutex<Preview>) -> Self {
        Self { spool, preview, runs: Vec::new() }
    }

    fn keep(
        &mut self,
        piece: Piece,
        process: ProcessId,
        events: &Records,
        are_stacks: bool,
    ) -> Result<()> {
        // Ties in time go by family, and then by the source's order.
        let sequence = (piece.partition.family as u64) << 48 | piece.index as u64;
        if are_stacks && !events.is_empty() {
            let run = SortedRun::new(events, stacks::by_sample, sequence, self.spool)?;
            self.runs.push((Stream::Stacks(piece.source), run));
        } else if !events.is_empty() {
            let run = SortedRun::new(events, by_time, sequence, self.spool)?;
            self.runs.push((Stream::Events(process), run));
        }
        Ok(())
    }
}

impl Gather for Gatherer<'_> {
    fn add(&mut self, piece: Piece, batch: &Batch) -> Result<()> {
        Preview::add(self.preview, batch);
        if !batch.extent.has(KindSet::ALL.without(KINDS).union(STACKS)) {
            return self.keep(piece, batch.process, &batch.records, false);
        }
        let (mut events, mut stacks) = (Records::default(), Records::default());
        for record in batch.records.iter().filter(|record| KINDS.contains(record.event.kind())) {
            let to = if STACKS.contains(record.event.kind()) { &mut stacks } else { &mut events };
            to.push(*record.event, record.words);
        }
        self.keep(piece, batch.process, &events, false)?;
        self.keep(piece, batch.process, &stacks, true)
    }
}
