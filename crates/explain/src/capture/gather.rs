//! Keeps what the later passes need of each process's events.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use wakeline_engine::sorting::{Block, Spool};
use wakeline_engine::{Gather, Piece};
use wakeline_model::detail::{Attribute, Kernel, KernelNames, Transfer, Value, recorded_openmp};
use wakeline_model::{Batch, Event, Kind, NameId, ProcessId, Record, Records, Result, TrackId};

use crate::Span;

/// One process's events go to the spool in blocks of this size.
const BLOCK_BYTES: usize = 128 << 10;
/// A trace that mixes thousands of ranks would otherwise hold a block for each.
const PENDING_BYTES: usize = 8 << 20;

/// Events that are loaded together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Shelf {
    Work,
    Calls,
    Mpi,
    Ranges,
    States,
    /// Only the ranges that tell of communication: NCCL's, and those that never ended.
    Talks,
}

/// The samples of one GPU metric.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Samples {
    pub count: u64,
    /// In thousandths, so that the sum does not depend on its order.
    pub sum: i128,
}

#[derive(Default)]
pub struct Kept {
    pub blocks: Vec<(ProcessId, Shelf, Block)>,
    /// From the first to the last event that is the program's own doing, on its source's clock.
    pub activity: FxHashMap<ProcessId, Span>,
    pub gauges: FxHashMap<(TrackId, NameId), Samples>,
}

pub struct Gatherer<'a> {
    spool: &'a Spool<'a>,
    keeps_kernel_details: bool,
    pending: FxHashMap<ProcessId, [Records; 5]>,
    pending_bytes: usize,
    kept: Kept,
}

const SHELVES: [Shelf; 5] = [Shelf::Work, Shelf::Calls, Shelf::Mpi, Shelf::Ranges, Shelf::States];

impl<'a> Gatherer<'a> {
    pub fn new(spool: &'a Spool<'a>, keeps_kernel_details: bool) -> Self {
        let (pending, kept) = Default::default();
        Self { spool, keeps_kernel_details, pending, pending_bytes: 0, kept }
    }

    pub fn finish(mut self) -> Result<Kept> {
        self.flush_all()?;
        Ok(self.kept)
    }

    fn flush_all(&mut self) -> Result<()> {
        let processes: Vec<_> = self.pending.keys().copied().collect();
        processes.into_iter().try_for_each(|process| self.flush(process, 1))?;
        self.pending.clear();
        Ok(())
    }

    fn flush(&mut self, process: ProcessId, least_bytes: usize) -> Result<()> {
        let shelves = self.pending.get_mut(&process).into_iter().flatten().zip(SHELVES);
        for (records, shelf) in shelves.filter(|(records, _)| records.byte_len() >= least_bytes) {
            let blocks = self.spool.put(&[records.words()])?;
            self.kept.blocks.extend(blocks.into_iter().map(|block| (process, shelf, block)));
            self.pending_bytes -= records.byte_len();
            *records = Records::default();
        }
        Ok(())
    }
}

impl Gather for Gatherer<'_> {
    fn add(&mut self, piece: Piece, batch: &Batch) -> Result<()> {
        let shelves = self.pending.entry(batch.process).or_default();
        let bytes = |shelves: &[Records]| shelves.iter().map(Records::byte_len).sum::<usize>();
        let (before, mut first, mut last) = (bytes(shelves), i64::MAX, i64::MIN);
        let mut ordered = Vec::new();
        for (position, record) in (0u64..).zip(batch.records.iter()) {
            let Record { event, words } = record;
            let mut put = |shelf: Shelf, words: &[u64]| shelves[shelf as usize].push(*event, words);
            match event.kind() {
                Kind::Kernel if self.keeps_kernel_details => put(Shelf::Work, words),
                Kind::Kernel | Kind::Graph => put(Shelf::Work, &[]),
                Kind::Memcpy | Kind::Memset => {
                    put(Shelf::Work, &[record.detail::<Transfer>().size().unwrap_or(0)]);
                }
                Kind::CudaApi => put(Shelf::Calls, &[]),
                Kind::PushPop | Kind::StartEnd => put(Shelf::Ranges, words),
                Kind::OpenMp => {
                    put(Shelf::States, words);
                    if recorded_openmp(record.number()).is_none() {
                        continue;
                    }
                }
                Kind::State => put(Shelf::States, &[]),
                // At equal times their order in the source decides, so it follows their detail.
                kind @ (Kind::Mpi | Kind::Link | Kind::Reading) => {
                    ordered.clear();
                    ordered.extend(words.iter().chain([&((piece.index as u64) << 32 | position)]));
                    put(if kind == Kind::Reading { Shelf::States } else { Shelf::Mpi }, &ordered);
                    if kind != Kind::Mpi {
                        continue;
                    }
                }
                Kind::GpuMetric => {
                    let samples = self.kept.gauges.entry((event.track, event.name)).or_default();
                    samples.count += 1;
                    samples.sum += match record.detail::<Attribute>().value() {
                        Value::Integer(integer) => i128::from(integer) * 1000,
                        Value::Real(real) => i128::from((real * 1000.0) as i64),
                        _ => 0,
                    };
                    continue;
                }
                _ => continue,
            }
            first = first.min(event.start);
            last = last.max(if event.end == Event::NO_END { event.start } else { event.end });
        }
        self.pending_bytes += bytes(shelves) - before;
        if first <= last {
            let span = Span::new(first, last);
            let known = self.kept.activity.entry(batch.process).or_insert(span);
            *known = known.hull(span);
        }
        self.flush(batch.process, BLOCK_BYTES)?;
        if self.pending_bytes > PENDING_BYTES { self.flush_all() } else { Ok(()) }
    }
}

/// What a kept kernel has beyond its short name: its full name, and its whole detail.
pub fn kernel_detail<'a>(record: Record<'a>) -> (Option<NameId>, Option<&'a Kernel>) {
    match size_of_val(record.words) {
        0 => (None, None),
        bytes if bytes == size_of::<Kernel>() => {
            let kernel = record.detail::<Kernel>();
            (Some(kernel.full_name), Some(kernel))
        }
        _ => (Some(record.detail::<KernelNames>().full), None),
    }
}
