//! A table of events as a virtual table.
#![allow(
    unsafe_code,
    reason = "rusqlite's traits ask for `repr(C)` types that begin with SQLite's"
)]

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_int};
use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use rusqlite::types::ValueRef;
use rusqlite::vtab::{
    Context, Filters, IndexConstraintOp, IndexInfo, Module, VTab, VTabConnection, VTabCursor,
};
use rusqlite::{Connection, Error, Result, ffi};
use wakeline_engine::sorting::load;
use wakeline_engine::tabular::{Chunk, Tabular};
use wakeline_formats::tables::Table;
use wakeline_model::Records;

/// Shows in a query's plan, and tells these scans from those of `json_each`.
pub const MARK: &str = ":events";

/// What a constraint is about. An index's number has two bits for each.
const RANK: c_int = 1;
const FROM: c_int = 2;
const UNTIL: c_int = 3;

pub struct Shared {
    /// It is read after the query has been planned.
    pub job: AssertUnwindSafe<OnceLock<Tabular>>,
    /// For each table: a bit for each column that a plan used, and the top one if it had any plan.
    pub used: Vec<AtomicU64>,
}

pub fn register(connection: &Connection) -> Result<Arc<Shared>> {
    const MODULE: Module<Events> = Module::eponymous_only_module();
    let used = Table::all().iter().map(|_| 0.into()).collect();
    let shared = Arc::new(Shared { job: Default::default(), used });
    for (index, table) in Table::all().iter().enumerate() {
        connection.create_module(table.name, &MODULE, Some((shared.clone(), index)))?;
    }
    Ok(shared)
}

#[repr(C)]
struct Events {
    base: ffi::sqlite3_vtab,
    shared: Arc<Shared>,
    table: usize,
}

// SAFETY: only SQLite follows the pointers in `base`, on the thread that has the connection.
unsafe impl Send for Events {}

// SAFETY: it is `repr(C)`, and begins with `sqlite3_vtab`.
unsafe impl VTab for Events {
    type Aux = (Arc<Shared>, usize);
    type Cursor<'a> = Cursor<'a>;

    fn connect(
        _: &mut VTabConnection,
        aux: Option<&Self::Aux>,
        _: &str,
        _: &str,
        _: &str,
        _: &[&str],
    ) -> Result<(Cow<'static, CStr>, Self)> {
        let (shared, table) = aux.expect("it was registered with its table").clone();
        let columns = crate::declarations(&Table::all()[table].headings());
        let declaration = CString::new(format!("CREATE TABLE x({columns})"))?;
        Ok((declaration.into(), Self { base: Default::default(), shared, table }))
    }

    /// Constraints only skip chunks. SQLite still tests each row.
    fn best_index(&self, info: &mut IndexInfo) -> Result<bool> {
        use IndexConstraintOp::*;
        self.shared.used[self.table].fetch_or(info.col_used() | 1 << 63, Relaxed);
        let (columns, mut number, mut count) = (&Table::all()[self.table].columns, 0, 0);
        for (constraint, mut usage) in info.constraints_and_usages() {
            let name = columns.get(constraint.column() as usize).map(|column| column.name);
            let about = match (name.unwrap_or_default(), constraint.operator()) {
                _ if !constraint.is_usable() || count == 8 => continue,
                ("rank", SQLITE_INDEX_CONSTRAINT_EQ) => RANK,
                ("start_ns", SQLITE_INDEX_CONSTRAINT_GT | SQLITE_INDEX_CONSTRAINT_GE) => FROM,
                ("start_ns", SQLITE_INDEX_CONSTRAINT_LT | SQLITE_INDEX_CONSTRAINT_LE) => UNTIL,
                _ => continue,
            };
            (number, count) = (number | about << (2 * count), count + 1);
            usage.set_argv_index(count);
        }
        info.set_idx_num(number);
        info.set_idx_str(&MARK[1..])?;
        info.set_estimated_rows(1_000_000);
        info.set_estimated_cost(1e6 - f64::from(count));
        Ok(true)
    }

    fn open(&self) -> Result<Cursor<'_>> {
        let job = self.shared.job.get().expect("no query runs before the job is read");
        let (base, left, records, at) = Default::default();
        Ok(Cursor { base, job, table: self.table, left, records, chunk: 0, at })
    }
}

#[repr(C)]
struct Cursor<'a> {
    base: ffi::sqlite3_vtab_cursor,
    job: &'a Tabular,
    table: usize,
    /// The chunks that are still to come, the last first.
    left: Vec<usize>,
    /// The chunk at hand, and the word at which its row begins.
    records: Records,
    chunk: usize,
    at: usize,
}

impl Cursor<'_> {
    fn next_chunk(&mut self) -> Result<()> {
        let next = self.left.pop();
        (self.chunk, self.at) = (next.unwrap_or(0), 0);
        let block = next.map(|index| self.job.chunks[self.table][index].block.clone());
        load(block, &mut self.records).map_err(|error| Error::ModuleError(error.to_string()))
    }
}

// SAFETY: it is `repr(C)`, and begins with `sqlite3_vtab_cursor`.
unsafe impl VTabCursor for Cursor<'_> {
    fn filter(&mut self, number: c_int, _: Option<&CStr>, values: &Filters<'_>) -> Result<()> {
        let may_match = |chunk: &Chunk| {
            let seat = self.job.legend.seat(chunk.track);
            let [first, last] = [chunk.starts.0, chunk.starts.1].map(|time| time + seat.offset_ns);
            values.iter().enumerate().all(|(index, value)| {
                let value = match value {
                    ValueRef::Integer(value) => value as f64,
                    ValueRef::Real(value) => value,
                    _ => return true,
                };
                match number >> (2 * index) & 3 {
                    RANK => f64::from(seat.rank) == value,
                    FROM => last as f64 >= value,
                    _ => first as f64 <= value,
                }
            })
        };
        let chunks = &self.job.chunks[self.table];
        self.left = (0..chunks.len()).rev().filter(|&index| may_match(&chunks[index])).collect();
        self.next_chunk()
    }

    fn next(&mut self) -> Result<()> {
        self.at = self.records.at(self.at).1;
        if self.at == self.records.words().len() { self.next_chunk() } else { Ok(()) }
    }

    fn eof(&self) -> bool {
        self.records.is_empty()
    }

    fn column(&self, result: &mut Context, index: c_int) -> Result<()> {
        let (column, row) =
            (&Table::all()[self.table].columns[index as usize], self.records.at(self.at).0);
        result.set_result(self.job.legend.value(&self.job.run.catalog, column, row))
    }

    fn rowid(&self) -> Result<i64> {
        Ok((self.chunk as i64) << 32 | self.at as i64)
    }
}
