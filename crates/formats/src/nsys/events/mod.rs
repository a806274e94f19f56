//! Turns rows into events. This file holds what all tables share.

pub mod counters;
pub mod cuda;
pub mod host;
pub mod mpi;
pub mod nvtx;
mod payload;
pub mod unplaced;

use std::cell::RefCell;

use wakeline_model::{Collector, Event, Loss, NameId, Place, ProcessKey, TrackId};
use wakeline_sqlite_scan::{Buffers, Database, Error, Row, Table};

use super::strings::{Named, Strings};
use super::{pid_of, tid_of};

/// 52 days. A time beyond it is a wall-clock time or damage; Paraver could not hold it either.
pub const MAX_TIME: i64 = 1 << 52;

/// The tables that rows refer to.
pub struct Lookups {
    strings: Strings,
    counters: counters::CounterNames,
    schemas: payload::Schemas,
    /// Loaded on first use, as a run may open millions of files.
    files: parking_lot::Mutex<Option<std::sync::Arc<unplaced::Files>>>,
}

impl Lookups {
    pub fn load(database: &Database) -> Result<Self, Error> {
        Ok(Self {
            strings: Strings::load(database)?,
            counters: counters::CounterNames::load(database)?,
            schemas: payload::Schemas::load(database)?,
            files: Default::default(),
        })
    }
}

/// Some leaves of one table, and where their events go.
pub struct Scan<'a, 'c> {
    pub database: &'a Database,
    pub lookups: &'a Lookups,
    pub table: &'a Table,
    pub leaves: &'a [u32],
    pub shift: i64,
    pub out: &'a mut Collector<'c>,
}

impl Scan<'_, '_> {
    /// `visit` gives `None` for a row that it left out, after counting it.
    #[inline(always)]
    fn rows(
        mut self,
        columns: &[&str],
        mut visit: impl FnMut(&mut Self, &Row<'_>) -> Option<()>,
    ) -> Result<(), Error> {
        thread_local!(static BUFFERS: RefCell<Buffers> = RefCell::default());
        let Self { database, table, leaves, .. } = self;
        BUFFERS.with_borrow_mut(|buffers| {
            database.scan(table, leaves, columns, buffers, |row| {
                visit(&mut self, row);
                Ok(())
            })
        })
    }

    #[inline(always)]
    fn time(&self, raw: Option<i64>) -> Option<i64> {
        raw?.checked_sub(self.shift).filter(|time| (-MAX_TIME..MAX_TIME).contains(time))
    }

    #[inline(always)]
    fn instant(&mut self, raw: Option<i64>) -> Option<(i64, i64)> {
        let time = self.time(raw);
        if time.is_none() {
            self.out.lose(Loss::Untimed);
        }
        time.map(|time| (time, time))
    }

    #[inline(always)]
    fn span(&mut self, start: Option<i64>, end: Option<i64>) -> Option<(i64, i64)> {
        let (start, _) = self.instant(start)?;
        let end = self.time(end).unwrap_or(Event::NO_END);
        if end < start {
            self.out.lose(Loss::Backwards);
        }
        Some((start, end.max(start)))
    }

    #[inline(always)]
    fn pid(&mut self, global_id: Option<i64>) -> u32 {
        global_id.map(pid_of).unwrap_or_else(|| {
            self.out.lose(Loss::NoProcess);
            ProcessKey::NO_PID
        })
    }

    #[inline(always)]
    fn thread(&mut self, global_tid: Option<i64>) -> TrackId {
        let pid = self.pid(global_tid);
        let place = global_tid.map_or(Place::UnknownThread, |id| Place::Thread { tid: tid_of(id) });
        self.out.track(pid, place)
    }

    #[inline(always)]
    fn named(&mut self, id: Option<i64>) -> Named {
        self.lookups.strings.named(id, self.out)
    }

    #[inline(always)]
    fn name(&mut self, id: Option<i64>) -> NameId {
        self.named(id).id()
    }
}

/// A column that the profiler fills from 32 bits; 0 when it is NULL.
#[inline(always)]
fn word(row: &Row<'_>, column: usize) -> u32 {
    row.int(column).unwrap_or(0) as u32
}

/// A size or an id; 0 when it is NULL or negative.
#[inline(always)]
fn amount(row: &Row<'_>, column: usize) -> u64 {
    row.int(column).unwrap_or(0).max(0) as u64
}
