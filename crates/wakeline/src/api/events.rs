//! A job's events as batches of rows.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use wakeline_engine::sorting::load;
use wakeline_engine::tabular::{Chunk, Tabular};
use wakeline_formats::tables;
use wakeline_model::Records;

use super::table::Builder;
use super::{Cancel, Remarks, Result, Table, Type, Value};

/// A batch ends with the chunk that brings it to this many rows.
const BATCH_ROWS: usize = 1 << 16;
/// Or to this much text, as a name may be megabytes long.
const BATCH_BYTES: usize = 32 << 20;
/// The column that says which table a row is of.
pub(super) const TABLE: &str = "table";

pub(super) struct Selection {
    /// Indices into [`tables::Table::all`].
    pub tables: Vec<usize>,
    pub columns: Vec<(&'static str, Type)>,
    pub ranks: Option<Vec<u32>>,
    /// Of starts, on the job's axis.
    pub time: Option<Range<i64>>,
}

struct Shared {
    job: Tabular,
    selection: Selection,
    /// Each with its table.
    chunks: Vec<(usize, Chunk)>,
    remarks: Remarks,
    cancel: Cancel,
}

/// Events that have been read, and wait in memory or scratch until this and its batches are gone.
#[derive(Clone)]
pub struct Events(Arc<Shared>);

impl Events {
    pub(super) fn new(mut job: Tabular, selection: Selection, cancel: Cancel) -> Self {
        let mut chunks = Vec::new();
        for &table in &selection.tables {
            for chunk in std::mem::take(&mut job.chunks[table]) {
                let seat = job.legend.seat(chunk.track);
                let (first, last) = (chunk.starts.0, chunk.starts.1);
                let overlaps = |time: &Range<i64>| {
                    first + seat.offset_ns < time.end && last + seat.offset_ns >= time.start
                };
                if selection.ranks.as_ref().is_none_or(|ranks| ranks.contains(&seat.rank))
                    && selection.time.as_ref().is_none_or(overlaps)
                {
                    chunks.push((table, chunk));
                }
            }
        }
        let remarks = Remarks::of(&job.run);
        Self(Arc::new(Shared { job, selection, chunks, remarks, cancel }))
    }

    /// A table without rows that has the columns of every batch, the warnings and the notes.
    pub fn heading(&self) -> Table {
        self.builder().finish("events", self.0.remarks.clone())
    }

    /// Goes through the events, and may be called again. They come by table, then by process, and
    /// then in their trace's order, which need not be that of time.
    pub fn batches(&self) -> Batches {
        Batches { events: self.clone(), next: 0 }
    }

    fn builder(&self) -> Builder {
        Builder::new(self.0.selection.columns.iter().copied())
    }

    /// Gives the number of rows that it added.
    fn append(&self, table: &tables::Table, records: &Records, batch: &mut Builder) -> usize {
        let Shared { job, selection, .. } = &*self.0;
        let find = |name| table.columns.iter().find(|column| column.name == name);
        let value = |column, row| job.legend.value(&job.run.catalog, column, row);
        let mut rows: Vec<_> = records.iter().collect();
        if let Some(time) = &selection.time {
            let start = find("start_ns");
            let start = |row| Value::from(&value(start?, row)).as_i64();
            rows.retain(|&row| start(row).is_some_and(|start| time.contains(&start)));
        }
        for (out, &(name, class)) in batch.columns.iter_mut().zip(&selection.columns) {
            let Some(column) = find(name) else {
                let same = if name == TABLE { Value::Text(table.name) } else { Value::Null };
                rows.iter().for_each(|_| out.push(same));
                continue;
            };
            for &row in &rows {
                match Value::from(&value(column, row)) {
                    Value::Integer(bit) if class == Type::Boolean => {
                        out.push(Value::Boolean(bit != 0));
                    }
                    other => out.push(other),
                }
            }
        }
        rows.len()
    }
}

impl fmt::Debug for Events {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Events")
            .field("columns", &self.0.selection.columns)
            .finish_non_exhaustive()
    }
}

/// Tables of about 65,000 rows each. None is empty, and an error is the last item.
#[derive(Debug)]
pub struct Batches {
    events: Events,
    next: usize,
}

impl Batches {
    fn fill(&mut self) -> Result<Option<Table>> {
        let Shared { chunks, cancel, .. } = &*self.events.0;
        let (mut batch, mut records, mut rows) = (self.events.builder(), Records::default(), 0);
        let bytes = |batch: &Builder| -> usize {
            batch.columns.iter().map(|column| column.buffers().2.len()).sum()
        };
        while rows < BATCH_ROWS
            && bytes(&batch) < BATCH_BYTES
            && let Some((table, chunk)) = chunks.get(self.next)
        {
            cancel.0.check()?;
            load([chunk.block.clone()], &mut records)?;
            rows += self.events.append(&tables::Table::all()[*table], &records, &mut batch);
            self.next += 1;
        }
        Ok((rows > 0).then(|| batch.finish("events", Remarks::default())))
    }
}

impl Iterator for Batches {
    type Item = Result<Table>;

    fn next(&mut self) -> Option<Self::Item> {
        self.fill().inspect_err(|_| self.next = usize::MAX).transpose()
    }
}
