//! One thread's clones of the analyses, and what it has set aside.

use rustc_hash::FxHashMap;
use wakeline_engine::sorting::{Order, SortedRun, Spool};
use wakeline_model::{ProcessId, Records, Result, Tally, TrackId};

use super::launches::Joiner;
use super::plan::Plan;
use crate::analysis::{AnyAnalysis, BatchId, Device, Knowledge, Merge, Operation};
use crate::keep::Buckets;

/// A process's events that are visited in time order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stream {
    /// Ranges, and GPU work at the time of its launch.
    Ranges,
    Sweep,
    /// It joins the sweeps of other processes too.
    FileIo,
    Mpi,
    Visits,
}

#[derive(Default)]
pub struct Aside {
    pub runs: Vec<((Stream, ProcessId), SortedRun)>,
    /// What each stream of a GPU holds.
    pub streams: FxHashMap<TrackId, Device>,
}

impl Aside {
    pub fn put(
        &mut self,
        key: (Stream, ProcessId),
        (records, order): (&Records, impl Order),
        sequence: u64,
        spool: &Spool,
    ) -> Result<()> {
        if !records.is_empty() {
            self.runs.push((key, SortedRun::new(records, order, sequence, spool)?));
        }
        Ok(())
    }

    pub fn note_use(&mut self, more: Device) {
        self.streams.entry(more.track).and_modify(|known| known.merge(more)).or_insert(more);
    }
}

impl Merge for Device {
    fn merge(&mut self, other: Self) {
        (self.first, self.last) = (self.first.min(other.first), self.last.max(other.last));
        self.has_compute |= other.has_compute;
    }
}

impl Merge for Aside {
    fn merge(&mut self, other: Self) {
        self.runs.extend(other.runs);
        other.streams.into_values().for_each(|stream| self.note_use(stream));
    }
}

pub struct Worker {
    pub analyses: Vec<Box<dyn AnyAnalysis>>,
    pub tally: Tally,
    pub buckets: Buckets<ProcessId>,
    pub aside: Aside,
    pub joiner: Joiner,
}

impl Worker {
    pub fn new(plan: &Plan) -> Self {
        Self {
            analyses: plan.analyses.iter().map(|analysis| analysis.fork()).collect(),
            tally: Tally::default(),
            buckets: Buckets::default(),
            aside: Aside::default(),
            joiner: Joiner::default(),
        }
    }

    #[inline]
    pub fn show(&mut self, plan: &Plan, knowledge: Knowledge, operation: &Operation<'_>) {
        for &(index, kinds) in &plan.operations[knowledge as usize] {
            if kinds.contains(operation.record.event.kind()) {
                self.analyses[index].operation(operation);
            }
        }
    }

    #[inline]
    pub fn each(&mut self, indexes: &[usize], mut visit: impl FnMut(&mut dyn AnyAnalysis)) {
        indexes.iter().for_each(|&index| visit(self.analyses[index].as_mut()));
    }

    pub fn settle(&mut self, batch: BatchId, spool: &Spool<'_>) -> Result<()> {
        self.analyses.iter_mut().try_for_each(|analysis| analysis.settle(batch, spool))
    }

    /// For a long stream: counts an event, and settles now and then.
    #[inline]
    pub fn tick(&mut self, batch: &mut BatchId, spool: &Spool<'_>) -> Result<()> {
        batch.number += 1;
        if batch.number.is_multiple_of(1 << 13) { self.settle(*batch, spool) } else { Ok(()) }
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.analyses.iter_mut().zip(other.analyses).for_each(|(own, fork)| own.absorb(fork));
        self.tally.merge(&other.tally);
        self
    }
}
