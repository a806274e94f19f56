//! Writes the SQLite export of Nsight Systems, for the scripts and tools that read those.

mod counters;
mod database;
mod events;
mod ranges;
mod target;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use rusqlite::{Connection, ErrorCode, Result};
use rustc_hash::FxHashMap;
use wakeline_model::detail::Wait;
use wakeline_model::{Catalog, Domain, Job, Kind, KindSet, NameId, Rank, Record};

use crate::tables::{Legend, Seat};
use database::Database;

/// The kinds that an export has no table for.
pub const UNWRITTEN: KindSet =
    KindSet::of(&[Kind::Link, Kind::State, Kind::Reading, Kind::Foreign, Kind::CallPath]);

/// Names the machine in a global id. Every real export has this one.
const MACHINE: i64 = 1 << 48;
const MAX_ID: u32 = 0xFF_FFFF;

/// What goes into one export: ranks of one source, on one host.
pub struct Report<'a> {
    pub ranks: Vec<&'a Rank>,
    /// By number.
    pub seats: Vec<&'a Seat>,
    pub start_utc_ns: Option<i64>,
}

pub struct Writer<'a> {
    database: Database<'a>,
    job: &'a Job,
    catalog: &'a Catalog,
    legend: &'a Legend,
    /// By a seat's number. A seat without a process has none.
    global_ids: FxHashMap<u32, i64>,
    /// By pid: the ordinal of a process's GPU, if it uses no other.
    only_gpus: FxHashMap<u32, Option<u32>>,
    /// What has been given an id, or a row that names it.
    domains: FxHashMap<(u32, &'a Domain), u32>,
    categories: BTreeSet<(u32, u32, u32)>,
    files: FxHashMap<(Option<i64>, NameId), i64>,
    counters: counters::Known,
    /// What the calls that wait do, by their process and correlation id.
    waits: FxHashMap<(Option<i64>, u32), Wait>,
    wait_of_call: FxHashMap<NameId, Wait>,
}

/// `events` hands over the rows of the report's seats, CUDA calls before their waits. Gives the
/// number of process and thread ids that were too large, and were replaced.
pub fn write<E: From<io::Error>>(
    path: &Path,
    (job, catalog, legend): (&Job, &Catalog, &Legend),
    report: &Report<'_>,
    events: impl FnOnce(&mut dyn FnMut(Record<'_>) -> io::Result<()>) -> Result<(), E>,
) -> Result<u64, E> {
    // An absolute path is never taken for a URI.
    let connection = Connection::open(std::path::absolute(path)?).map_err(of_io)?;
    let database = Database::new(&connection, &catalog.names).map_err(of_io)?;
    let (global_ids, replaced) = global_ids(&report.seats);
    let mut only_gpus = FxHashMap::default();
    for seat in report.seats.iter().filter(|seat| seat.stream().is_some()) {
        let only = only_gpus.entry(seat.process.pid).or_insert(seat.ordinal());
        only.take_if(|&mut known| Some(known) != seat.ordinal());
    }
    let (domains, categories, files, counters, waits, wait_of_call) = Default::default();
    #[rustfmt::skip]
    let mut writer = Writer {
        database, job, catalog, legend, global_ids, only_gpus, domains, categories, files, counters, waits,
        wait_of_call,
    };
    writer.describe(report).and_then(|()| writer.name_domains(report)).map_err(of_io)?;
    events(&mut |record| writer.event(record).map_err(of_io))?;
    connection.execute_batch("COMMIT").map_err(of_io)?;
    Ok(replaced)
}

fn of_io(error: rusqlite::Error) -> io::Error {
    match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
            io::Error::new(io::ErrorKind::StorageFull, error)
        }
        _ => io::Error::other(error),
    }
}

/// Keeps the ids that fit 24 bits, and gives the others the highest that are free.
fn fitted(ids: impl Iterator<Item = u32>, replaced: &mut u64) -> BTreeMap<u32, i64> {
    let ids: BTreeSet<_> = ids.collect();
    let mut free = (0..=MAX_ID).rev().filter(|id| !ids.contains(id));
    *replaced += ids.range(MAX_ID + 1..).count() as u64;
    let fit = |&id: &u32| (id, if id <= MAX_ID { id } else { free.next().unwrap_or(0) }.into());
    ids.iter().map(fit).collect()
}

/// A seat that is no thread has its process's id.
fn global_ids(seats: &[&Seat]) -> (FxHashMap<u32, i64>, u64) {
    let (mut all, mut replaced) = (FxHashMap::default(), 0);
    let pids = fitted(seats.iter().filter_map(|seat| seat.pid()), &mut replaced);
    for own in seats.chunk_by(|a, b| a.process == b.process) {
        let Some(pid) = own[0].pid().map(|pid| pids[&pid]) else { continue };
        let tids = fitted(own.iter().filter_map(|seat| seat.tid()), &mut replaced);
        let id = |seat: &Seat| MACHINE | pid << 24 | seat.tid().map_or(0, |tid| tids[&tid]);
        all.extend(own.iter().map(|seat| (seat.number, id(seat))));
    }
    (all, replaced)
}

impl Writer<'_> {
    fn thread(&self, seat: &Seat) -> Option<i64> {
        self.global_ids.get(&seat.number).copied()
    }

    fn process(&self, seat: &Seat) -> Option<i64> {
        self.thread(seat).map(|id| id & !i64::from(MAX_ID))
    }

    fn pid(&self, seat: &Seat) -> Option<u32> {
        self.thread(seat).map(super::pid_of)
    }
}
