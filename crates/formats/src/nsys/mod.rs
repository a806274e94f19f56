//! Reads and writes the SQLite export of Nsight Systems.

mod describe;
mod devices;
mod environment;
mod events;
mod facts;
mod file;
mod plain_copy;
mod strings;
mod tables;
pub mod write;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use wakeline_model::{Collector, Description, KindSet, Partition, Result, Source, UnreadTable};
use wakeline_sqlite_scan::{Database, Error as ScanError};

use events::{Lookups, Scan};
use file::ExportFile;
use tables::EventTable;

/// Small enough for a partition's events to stay in a core's cache.
const PARTITION_BYTES: usize = 1 << 19;

pub struct Export {
    file: ExportFile,
    description: Description,
    /// Subtracted from every time, to count from the start of the session.
    shift: i64,
    tables: Vec<(EventTable, Vec<u32>)>,
    partitions: Vec<Partition>,
    /// For each partition: an index into `tables`, and a range of its leaves.
    pieces: Vec<(usize, Range<usize>)>,
    open: Mutex<Option<Arc<(Database, Lookups)>>>,
}

impl Export {
    /// Reads what the export at `path` says about itself, and closes it again. Messages call it
    /// `name`. `spare` gives a free path, in case the file has to be copied.
    pub fn describe(
        path: &Path,
        name: &Path,
        spare: impl FnOnce() -> Result<PathBuf>,
    ) -> Result<Self> {
        let (file, database) = ExportFile::examine(path, name, spare)?;
        let explain = |error| file.explain(error);
        let tables = tables::find(&database).map_err(explain)?;
        let (description, shift) = describe::describe(&database, name, &tables).map_err(explain)?;

        let (mut partitions, mut pieces) = (Vec::new(), Vec::new());
        let pages = (PARTITION_BYTES / database.page_size()).max(1);
        for (index, (table, leaves)) in tables.iter().enumerate() {
            for first in (0..leaves.len()).step_by(pages) {
                let range = first..leaves.len().min(first + pages);
                let bytes = (range.len() * database.page_size()) as u64;
                partitions.push(Partition { family: table.family, kinds: table.kinds, bytes });
                pieces.push((index, range));
            }
        }
        Ok(Self { file, description, shift, tables, partitions, pieces, open: Mutex::new(None) })
    }

    fn opened(&self) -> Result<Arc<(Database, Lookups)>> {
        let mut open = self.open.lock();
        if let Some(open) = &*open {
            return Ok(open.clone());
        }
        let database = self.file.reopen()?;
        let lookups = Lookups::load(&database).map_err(|error| self.file.explain(error))?;
        Ok(open.insert(Arc::new((database, lookups))).clone())
    }
}

impl Source for Export {
    fn description(&self) -> &Description {
        &self.description
    }

    fn partitions(&self) -> &[Partition] {
        &self.partitions
    }

    fn read(&self, partition: usize, out: &mut Collector<'_>) -> Result<()> {
        let (database, lookups) = &*self.opened()?;
        let (index, range) = &self.pieces[partition];
        let (known, leaves) = &self.tables[*index];
        let mut read = || {
            let gone = || ScanError::Corrupt("a table has disappeared".into());
            let table = database.table(&known.name).ok_or_else(gone)?;
            let leaves = &leaves[range.clone()];
            known.read(Scan { database, lookups, table, leaves, shift: self.shift, out })
        };
        read().map_err(|error| self.file.explain(error))
    }

    fn unread(&self, kinds: KindSet) -> Result<Vec<UnreadTable>> {
        let (database, _) = &*self.opened()?;
        tables::unread(database, kinds).map_err(|error| self.file.explain(error))
    }

    fn close(&self) -> Result<()> {
        self.open.lock().take();
        self.file.check_unchanged()
    }
}

/// Visits the rows of a small table, if the export has it.
fn each_row(
    database: &Database,
    table: &str,
    columns: &[&str],
    mut visit: impl FnMut(&wakeline_sqlite_scan::Row<'_>),
) -> Result<(), ScanError> {
    let Some(table) = database.table(table) else { return Ok(()) };
    database.scan_all(table, columns, |row| {
        visit(row);
        Ok(())
    })
}

/// A cell's text, unless it is NULL or empty.
fn text(row: &wakeline_sqlite_scan::Row<'_>, column: usize) -> Option<String> {
    let bytes = row.bytes(column).filter(|bytes| !bytes.is_empty())?;
    Some(String::from_utf8_lossy(bytes).into_owned())
}

/// A global id holds 16 bits of machine, 24 of pid and 24 of tid.
#[inline]
fn pid_of(global_id: i64) -> u32 {
    (global_id >> 24) as u32 & 0xFF_FFFF
}

#[inline]
fn tid_of(global_id: i64) -> u32 {
    global_id as u32 & 0xFF_FFFF
}

/// The names of some columns, and a struct with each one's index in that list.
macro_rules! columns {
    ($($name:ident),* $(,)?) => {{
        #[allow(non_camel_case_types)]
        enum Index { $($name),* }
        #[allow(non_snake_case)]
        struct Columns { $($name: usize),* }
        (&[$(stringify!($name)),*], &Columns { $($name: Index::$name as usize),* })
    }};
}
use columns;
