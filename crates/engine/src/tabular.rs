//! Reads a job once, and keeps its events as the rows of tables.

use std::collections::{BTreeMap, BTreeSet};

use wakeline_formats::tables::{Legend, Table};
use wakeline_model::{
    Alignment, Batch, Event, Flags, Kind, KindSet, ProcessKey, Record, Records, Result, Tally,
    TrackId, UnreadTable,
};

use crate::inputs::Inputs;
use crate::scan::{Gather, Piece};
use crate::sorting::{Block, Spool};
use crate::{Context, Depth, Reading, Run};

/// A chunk ends with the event that brings it to this many rows.
const CHUNK_ROWS: usize = 1 << 11;

/// Rows of one table and one process, in their source's order.
#[derive(Clone)]
pub struct Chunk {
    pub process: ProcessKey,
    /// The track of one of its rows.
    pub track: TrackId,
    pub rows: usize,
    /// The earliest and the latest start, on the source's clock.
    pub starts: (i64, i64),
    /// Its ranges may stand for MPI calls.
    pub has_mpi: bool,
    /// Its partition, and its place in that.
    pub sequence: (usize, u64),
    pub block: Block,
}

/// What a source told beside its events.
#[derive(Default)]
pub struct Told {
    pub is_mixed: bool,
    /// By the kinds of the partitions that they were counted in.
    pub tallies: BTreeMap<KindSet, Tally>,
    pub unread: BTreeMap<String, u64>,
}

pub struct Tabular {
    pub run: Run,
    pub legend: Legend,
    /// For each of [`Table::all`]: by process, then in the source's order.
    pub chunks: Vec<Vec<Chunk>>,
    /// By source.
    pub told: Vec<Told>,
}

impl Tabular {
    /// Keeps the tables of the `kept` kinds. All kinds are read, so that the time axis and the
    /// numbers of tracks and devices are the same whichever are kept.
    pub fn read(
        context: &Context,
        mut inputs: Inputs,
        alignment: Option<Alignment>,
        kept: KindSet,
    ) -> Result<Self> {
        let spool = Spool::new(context);
        let shapes = kept.contains(Kind::Kernel);
        let reading = Reading { kinds: KindSet::ALL, alignment, depth: Depth::Everything, shapes };
        let start = |_: &mut _| Gatherer::new(&spool, kept);
        let (run, gathered) = Run::read(context, &mut inputs, reading, start)?;
        let mut chunks = vec![Vec::new(); Table::all().len()];
        let mut told: Vec<_> = run.job.sources.iter().map(|_| Told::default()).collect();
        for gatherer in gathered {
            gatherer.chunks.into_iter().for_each(|(table, chunk)| chunks[table].push(chunk));
            gatherer.mixed.into_iter().for_each(|source| told[source].is_mixed = true);
            for ((source, kinds), tally) in gatherer.tallies {
                told[source].tallies.entry(kinds).or_default().merge(&tally);
            }
            for (source, table) in gatherer.unread {
                *told[source].unread.entry(table.name).or_default() += table.rows;
            }
        }
        chunks.iter_mut().for_each(|own| own.sort_by_key(|chunk| (chunk.process, chunk.sequence)));
        let legend = Legend::new(&run.job, &run.catalog, &run.owners());
        Ok(Self { run, legend, chunks, told })
    }

    /// The rows of one of [`Table::all`].
    pub fn rows(&self, table: usize) -> u64 {
        self.chunks[table].iter().map(|chunk| chunk.rows as u64).sum()
    }
}

struct Gatherer<'a> {
    spool: &'a Spool<'a>,
    /// By kind: its table, if that is kept.
    tables: Vec<Option<usize>>,
    /// By table: rows of the batch at hand, and how many they are.
    pending: Vec<(Records, usize)>,
    chunks: Vec<(usize, Chunk)>,
    mixed: BTreeSet<usize>,
    tallies: BTreeMap<(usize, KindSet), Tally>,
    unread: Vec<(usize, UnreadTable)>,
}

impl<'a> Gatherer<'a> {
    fn new(spool: &'a Spool<'a>, kept: KindSet) -> Self {
        let table = |&kind| Table::index_of(kind).filter(|&at| Table::all()[at].kinds.meets(kept));
        let tables = Kind::ALL.iter().map(table).collect();
        let pending = vec![Default::default(); Table::all().len()];
        let (chunks, mixed, tallies, unread) = Default::default();
        Self { spool, tables, pending, chunks, mixed, tallies, unread }
    }

    fn flush(&mut self, table: usize, piece: Piece, process: ProcessKey) -> Result<()> {
        let (records, rows) = &mut self.pending[table];
        let Some(first) = records.iter().next().map(|record| *record.event) else { return Ok(()) };
        let widen = |(low, high): (i64, i64), Record { event: &Event { start, .. }, .. }| {
            (low.min(start), high.max(start))
        };
        let chunk = Chunk {
            process,
            track: first.track,
            rows: std::mem::take(rows),
            starts: records.iter().fold((first.start, first.start), widen),
            has_mpi: KindSet::NVTX.contains(first.kind())
                && piece.partition.kinds.contains(Kind::Mpi),
            sequence: (piece.index, self.chunks.len() as u64),
            block: self.spool.put(&[records.words()])?.remove(0),
        };
        records.clear();
        self.chunks.push((table, chunk));
        Ok(())
    }
}

impl Gather for Gatherer<'_> {
    fn add(&mut self, piece: Piece, batch: &Batch) -> Result<()> {
        self.mixed.extend(batch.kinds.map(|_| piece.source));
        for Record { event, words } in batch.records.iter() {
            let Some(table) = self.tables[event.kind() as usize] else { continue };
            let (records, rows) = &mut self.pending[table];
            if event.kind() == Kind::Foreign {
                for (index, pair) in words.chunks(2).enumerate() {
                    records.push(event.flagged(Flags::FURTHER_ROW, index > 0), pair);
                }
                *rows += words.len() / 2;
            } else {
                records.push(*event, words);
                *rows += 1;
            }
            if *rows >= CHUNK_ROWS {
                self.flush(table, piece, batch.key)?;
            }
        }
        (0..self.pending.len()).try_for_each(|table| self.flush(table, piece, batch.key))
    }

    fn note_losses(&mut self, piece: Piece, tally: &Tally) {
        if piece.partition.kinds != KindSet::NONE {
            self.tallies.entry((piece.source, piece.partition.kinds)).or_default().merge(tally);
        }
    }

    fn note_unread(&mut self, source: usize, table: &UnreadTable) {
        self.unread.push((source, table.clone()));
    }
}
