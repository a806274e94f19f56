//! The first round.

use wakeline_engine::sorting::{Spool, by_time};
use wakeline_engine::{Gather, Piece};
use wakeline_model::{Batch, Catalog, Event, Family, Kind, KindSet, Loss, NameId, Records, Result};

use super::filter::Filter;
use super::mpi::calls_first;
use super::plan::Plan;
use super::worker::{Stream, Worker};
use crate::analysis::{BatchId, Knowledge, Operation};

const FILE_CALLS: [&str; 25] = [
    "read",
    "pread",
    "readv",
    "preadv",
    "preadv2",
    "fread",
    "fgets",
    "write",
    "pwrite",
    "writev",
    "pwritev",
    "pwritev2",
    "fwrite",
    "fflush",
    "fsync",
    "fdatasync",
    "open",
    "openat",
    "fopen",
    "getline",
    "getdelim",
    "__getdelim",
    "fputs",
    "__uflow",
    "__overflow",
];

/// These only describe other events, and are filtered through those; or they have no times.
const UNFILTERED: KindSet = KindSet::of(&[Kind::Frame, Kind::GpuMetric, Kind::CallPath]);

pub struct Scanner<'a> {
    plan: &'a Plan,
    filter: &'a Filter,
    spool: &'a Spool<'a>,
    pub worker: Worker,
    file_calls: rustc_hash::FxHashSet<NameId>,
    buffers: [Records; 3],
}

impl<'a> Scanner<'a> {
    pub fn new(
        plan: &'a Plan,
        filter: &'a Filter,
        spool: &'a Spool,
        catalog: &mut Catalog,
    ) -> Self {
        let names = FILE_CALLS
            .iter()
            .flat_map(|name| ["", "64", "_unlocked"].map(|end| format!("{name}{end}")))
            .flat_map(|name| [format!("__{name}_chk"), format!("__{name}_2"), name]);
        let file_calls = names.map(|name| catalog.names.intern(&name)).collect();
        Self {
            plan,
            filter,
            spool,
            worker: Worker::new(plan),
            file_calls,
            buffers: Default::default(),
        }
    }
}

fn select<'a>(
    from: &Records,
    into: &'a mut Records,
    mut keeps: impl FnMut(&Event) -> bool,
) -> &'a Records {
    into.clear();
    from.iter()
        .filter(|record| keeps(record.event))
        .for_each(|record| into.push(*record.event, record.words));
    into
}

impl Gather for Scanner<'_> {
    fn add(&mut self, piece: Piece, batch: &Batch) -> Result<()> {
        let Self { plan, spool, worker, buffers: [finished, kept, chosen], .. } = self;
        let (kinds, family, sequence) =
            (piece.partition.kinds, piece.partition.family, piece.index as u64);
        if !kinds.meets(plan.kinds()) {
            return Ok(());
        }
        let mut all = &batch.records;
        if batch.has_unfinished {
            all = select(all, finished, |event| {
                worker.tally.add(Loss::UnfinishedLeftOut, u64::from(event.end == Event::NO_END));
                event.end != Event::NO_END
            });
        }
        let window = self.filter.window(batch.key);
        let keeps_all = self.filter.keeps_all() || kinds.meets(UNFILTERED);
        let kept =
            if keeps_all { all } else { select(all, kept, |event| window.keeps(event.start)) };

        for (analysis, needs) in worker.analyses.iter_mut().zip(&plan.needs) {
            if needs.events.meets(kinds) && needs.filters_metrics && !self.filter.keeps_all() {
                analysis.events(select(kept, chosen, |event| window.keeps(event.start)));
            } else if needs.events.meets(kinds) {
                analysis.events(kept);
            }
        }
        if family == Family::Gpu && !plan.operations[Knowledge::Itself as usize].is_empty() {
            kept.iter().for_each(|record| {
                worker.show(plan, Knowledge::Itself, &Operation::bare(record, None))
            });
        }
        worker.settle(BatchId { process: batch.key, round: 0, number: sequence }, spool)?;

        if plan.joined.meets(kinds) || (family == Family::CudaApi && plan.joins()) {
            worker.buckets.add(batch.process, sequence, all, spool)?;
        }
        if kinds.meets(KindSet::of(&[Kind::Mpi, Kind::Link])) && !plan.mpi.is_empty() {
            worker.aside.put((Stream::Mpi, batch.process), (kept, calls_first), sequence, spool)?;
        }
        let mut set_aside = |stream, records: &Records| {
            worker.aside.put((stream, batch.process), (records, by_time), sequence, spool)
        };
        if kinds.meets(super::VISITED) && !plan.visits.is_empty() {
            chosen.clear();
            let visited = kept.iter().filter(|record| super::VISITED.contains(record.event.kind()));
            visited.for_each(|record| chosen.push(*record.event, &[]));
            set_aside(Stream::Visits, chosen)?;
        }
        if family == Family::Ranges && plan.follows_ranges() {
            set_aside(Stream::Ranges, all)?;
        }
        match family {
            _ if !kinds.meets(plan.swept) => Ok(()),
            Family::Os => {
                let is_file_call =
                    |event: &Event| event.tag == 0 && self.file_calls.contains(&event.name);
                set_aside(Stream::FileIo, select(kept, chosen, is_file_call))
            }
            Family::Libraries => set_aside(Stream::Sweep, kept),
            _ => Ok(()),
        }
    }
}
