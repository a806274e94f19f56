//! The first round: every partition of every source is read once, in parallel.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::AcqRel};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use wakeline_matching::ranks::RANK_SIGNS;
use wakeline_model::{
    Batch, Catalog, Collector, Error, Extent, Family, Kind, KindSet, NameId, Partition, ProcessId,
    Result, Source, Tally, UnreadTable,
};

use crate::inputs::Inputs;
use crate::{Context, Depth, Reading};

/// A partition of a source.
#[derive(Clone, Copy)]
pub struct Piece {
    pub source: usize,
    pub index: usize,
    /// With the family and the kinds of the batch at hand.
    pub partition: Partition,
}

impl Piece {
    fn of(mut self, batch: &Batch) -> Self {
        if let Some(kinds) = batch.kinds {
            let family = kinds.iter().next().map_or(self.partition.family, Kind::family);
            self.partition = Partition { family, kinds, ..self.partition };
        }
        self
    }
}

/// What a command keeps of the events. Each thread has one, and sees batches in no order.
pub trait Gather: Send {
    fn add(&mut self, piece: Piece, batch: &Batch) -> Result<()>;

    /// The run has the sums of these two over all sources.
    fn note_losses(&mut self, _: Piece, _: &Tally) {}
    fn note_unread(&mut self, _source: usize, _: &UnreadTable) {}
}

/// What every command needs to know to tell ranks apart and to align them.
#[derive(Default)]
pub struct Survey {
    pub extents: FxHashMap<ProcessId, Extent>,
    pub mpi_init_ends: FxHashMap<ProcessId, i64>,
    /// Push/pop ranges by the reader's domain tag, except in the default domain.
    pub ranges: FxHashMap<u32, u64>,
    pub tally: Tally,
    pub unread: BTreeMap<String, u64>,
}

pub struct Scanned<G> {
    pub catalog: Catalog,
    pub survey: Survey,
    pub gathered: Vec<G>,
}

/// One entry for each source, if any of them turned out to be bad in any process.
pub type Verdicts = Vec<Option<Error>>;

pub fn scan<G: Gather>(
    context: &Context,
    Inputs { sources, skip_bad, .. }: &Inputs,
    reading: Reading,
    start: impl Fn(&mut Catalog) -> G + Sync,
) -> Result<Result<Scanned<G>, Verdicts>> {
    let kinds = reading.kinds;
    let (plans, wanted): (Vec<_>, Vec<_>) =
        sources.iter().map(|source| plan(source.as_ref(), reading)).unzip();
    // A source with nothing to read still gets a task, to list its tables.
    let tasks: Vec<(usize, Option<usize>)> = (plans.iter().enumerate())
        .filter(|&(source, _)| sources[source].home().is_none())
        .flat_map(|(source, plan)| {
            (0..plan.len().max(1)).map(move |at| (source, plan.get(at).copied()))
        })
        .collect();
    let left: Vec<_> = plans.iter().map(|plan| AtomicUsize::new(plan.len().max(1))).collect();
    let bytes = |&(source, index): &(usize, Option<usize>)| {
        index.map_or(0, |index| sources[source].partitions()[index].bytes)
    };
    context.progress.begin("reading", tasks.iter().map(bytes).sum());

    let mut catalog = Catalog::default();
    let inits = ["MPI_Init", "MPI_Init_thread"].map(|name| catalog.names.intern(name));
    let catalog = Mutex::new(catalog);
    let failures = Mutex::new(BTreeMap::new());
    let begin = || (Collector::new(&catalog), Survey::default(), start(&mut catalog.lock()));
    let states = context.for_each(context.jobs(), tasks.len(), begin, |state, task| {
        let ((collector, survey, gather), (number, index)) = (state, tasks[task]);
        let source = &sources[number];
        let mut outcome = Ok(());
        if let Some(index) = index {
            let piece = Piece { source: number, index, partition: source.partitions()[index] };
            collector.begin(number as u32);
            (collector.wants_shapes, collector.wanted) = (reading.shapes, wanted[number]);
            outcome = source.read(index, collector);
            survey.add(piece, collector, inits, reading);
            gather.note_losses(piece, &collector.tally);
            collector.batches().iter().try_for_each(|batch| gather.add(piece.of(batch), batch))?;
        }
        if left[number].fetch_sub(1, AcqRel) == 1 {
            let is_listed = reading.depth == Depth::Everything;
            let unread = if is_listed { source.unread(kinds) } else { Ok(Vec::new()) };
            outcome = source.close().and(outcome).and(unread).map(|tables| {
                for table in tables {
                    gather.note_unread(number, &table);
                    *survey.unread.entry(table.name).or_default() += table.rows;
                }
            });
        }
        if let Err(error) = context.judge(outcome, *skip_bad || sources.len() == 1)? {
            failures.lock().insert((number, task), error);
        }
        context.progress.advance(bytes(&tasks[task]));
        Ok(())
    })?;

    let failures = context.team().pool(failures.into_inner().into_iter().collect())?;
    if !failures.is_empty() {
        let mut verdicts: Verdicts = sources.iter().map(|_| None).collect();
        failures.into_iter().rev().for_each(|((source, _), error)| verdicts[source] = Some(error));
        return Ok(Err(verdicts));
    }
    let (mut survey, mut gathered) = (Survey::default(), Vec::new());
    for (_, part, gather) in states {
        survey.merge(part);
        gathered.push(gather);
    }
    Ok(Ok(Scanned { catalog: catalog.into_inner(), survey, gathered }))
}

/// The partitions and the kinds to read. Which processes are ranks must not depend on the selection.
fn plan(source: &dyn Source, reading: Reading) -> (Vec<usize>, KindSet) {
    let partitions = source.partitions();
    let is_held =
        |kinds: &KindSet| partitions.iter().any(|partition| partition.kinds.meets(*kinds));
    let deciding = match reading.depth {
        Depth::Kinds => KindSet::NONE,
        _ => RANK_SIGNS.into_iter().find(is_held).unwrap_or(KindSet::TIMELINE),
    };
    let wanted = reading.kinds.union(deciding);
    let is_wanted = |kinds: KindSet| kinds == KindSet::NONE || kinds.meets(wanted);
    ((0..partitions.len()).filter(|&index| is_wanted(partitions[index].kinds)).collect(), wanted)
}

impl Survey {
    fn add(
        &mut self,
        piece: Piece,
        collector: &Collector<'_>,
        inits: [NameId; 2],
        reading: Reading,
    ) {
        if piece.partition.kinds.meets(reading.kinds) {
            self.tally.merge(&collector.tally);
        }
        for batch in collector.batches() {
            self.extents.entry(batch.process).or_default().merge(&batch.extent);
            if reading.depth == Depth::Kinds
                || !matches!(piece.of(batch).partition.family, Family::Ranges | Family::Mpi)
            {
                continue;
            }
            // Ranges come in long runs of one domain.
            let mut run = None::<(u32, &mut u64)>;
            for event in batch.records.iter().map(|record| record.event) {
                if event.tag != Catalog::DEFAULT_DOMAIN && event.kind() == Kind::PushPop {
                    let count = match run {
                        Some((tag, count)) if tag == event.tag => count,
                        _ => self.ranges.entry(event.tag).or_default(),
                    };
                    *count += 1;
                    run = Some((event.tag, count));
                }
                if inits.contains(&event.name) && event.end != wakeline_model::Event::NO_END {
                    run = None;
                    self.note_init(batch.process, event.end);
                }
            }
        }
    }

    /// The earliest, as a user's own range of that name would lie around the call.
    fn note_init(&mut self, process: ProcessId, end: i64) {
        self.mpi_init_ends
            .entry(process)
            .and_modify(|known| *known = end.min(*known))
            .or_insert(end);
    }

    fn merge(&mut self, other: Survey) {
        other
            .extents
            .iter()
            .for_each(|(id, more)| self.extents.entry(*id).or_default().merge(more));
        other.mpi_init_ends.into_iter().for_each(|(id, end)| self.note_init(id, end));
        other
            .ranges
            .into_iter()
            .for_each(|(tag, more)| *self.ranges.entry(tag).or_default() += more);
        other
            .unread
            .into_iter()
            .for_each(|(name, more)| *self.unread.entry(name).or_default() += more);
        self.tally.merge(&other.tally);
    }
}
