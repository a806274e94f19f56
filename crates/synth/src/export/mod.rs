//! The builder of one export. Its methods for each family of tables are in the submodules.

mod counters;
mod cuda;
mod database;
mod host;
mod mpi;
mod nvtx;
mod schema;
mod target;

use std::ops::Range;
use std::path::Path;

use rusqlite::types::Value;

use database::Database;
pub use mpi::Message;
pub(crate) use target::gpu_uuid;

/// Nanoseconds since the session began.
pub type Span = Range<i64>;

/// The process that events belong to until [`Export::on_thread`] is called.
pub const DEFAULT_PID: i64 = 100;

/// 2026-01-02 10:30:00 UTC: the session's start unless [`Export::session_start`] is called.
pub const DEFAULT_EPOCH_NS: i64 = 1_767_349_800_000_000_000;

/// The machine part of every id. It is the same on all hosts, as in real exports.
const MACHINE: i64 = 1 << 48;

/// A `globalTid`; with `tid` 0, a `globalPid`.
pub fn global_tid(pid: i64, tid: i64) -> i64 {
    MACHINE | (pid << 24) | tid
}

/// The value of one column.
#[derive(Clone, Copy, Debug)]
pub enum Cell<'a> {
    Null,
    Int(i64),
    Real(f64),
    Text(&'a str),
    /// Stored in `StringIds`; the column holds its id.
    Name(&'a str),
    Blob(&'a [u8]),
}

impl From<i64> for Cell<'_> {
    fn from(value: i64) -> Self {
        Self::Int(value)
    }
}

impl From<f64> for Cell<'_> {
    fn from(value: f64) -> Self {
        Self::Real(value)
    }
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(value: &'a str) -> Self {
        Self::Text(value)
    }
}

/// Writes one export. Events go to the current thread and stream, and
/// [`with`](Self::with) sets more columns of the latest one. The first error
/// is kept for [`finish`](Self::finish), so that calls can be chained.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// let mut export = wakeline_synth::Export::create(&folder.path().join("a.sqlite"))?;
/// export.host("node1").gpu(0).on_stream(0, 15);
/// export.cuda_call(10..20, "cudaLaunchKernel_v7000", 1);
/// export.kernel(30..90, "gemm", 1).with("gridX", 64);
/// export.finish()?;
/// # Ok::<(), rusqlite::Error>(())
/// ```
pub struct Export {
    database: Database,
    /// Held back until the next row, so that `with` can add to it.
    latest: Option<Row>,
    error: Option<rusqlite::Error>,
    hostname: String,
    pid: i64,
    tid: i64,
    device: i64,
    stream: i64,
    samples: i64,
}

struct Row {
    table: String,
    cells: Vec<(&'static str, Value)>,
}

impl Export {
    /// Starts a file that has a version and a start time. `path` must not exist.
    pub fn create(path: &Path) -> rusqlite::Result<Self> {
        Self::create_with(path, "")
    }

    /// As [`create`](Self::create), after `pragmas` that only an empty file takes, such as
    /// its page size or encoding.
    pub fn create_with(path: &Path, pragmas: &str) -> rusqlite::Result<Self> {
        let mut export = Self {
            database: Database::create(path, pragmas)?,
            latest: None,
            error: None,
            hostname: String::new(),
            pid: DEFAULT_PID,
            tid: DEFAULT_PID,
            device: 0,
            stream: 7,
            samples: 0,
        };
        export.exporter("2025.5.1.0", "3.23.0").session_start(DEFAULT_EPOCH_NS);
        Ok(export)
    }

    /// Later events belong to this thread. A process's main thread has `tid == pid`.
    pub fn on_thread(&mut self, pid: i64, tid: i64) -> &mut Self {
        (self.pid, self.tid) = (pid, tid);
        self
    }

    /// Later GPU work runs here; at first, on stream 7 of device 0. `device` is a CUDA ordinal.
    pub fn on_stream(&mut self, device: i64, stream: i64) -> &mut Self {
        (self.device, self.stream) = (device, stream);
        self
    }

    /// Adds a row to any table of the schema. Columns left out are NULL, or else 0 or empty.
    pub fn row(&mut self, table: &str, cells: &[(&'static str, Cell)]) -> &mut Self {
        self.flush();
        self.latest = Some(Row { table: table.to_owned(), cells: Vec::with_capacity(24) });
        for &(column, cell) in cells {
            self.with(column, cell);
        }
        self
    }

    /// Sets a column of the row that was just added.
    ///
    /// # Panics
    /// If the previous call added no row.
    pub fn with<'a>(&mut self, column: &'static str, cell: impl Into<Cell<'a>>) -> &mut Self {
        let value = match cell.into() {
            Cell::Null => Value::Null,
            Cell::Int(number) => Value::Integer(number),
            Cell::Real(number) => Value::Real(number),
            Cell::Text(text) => Value::Text(text.to_owned()),
            Cell::Name(text) => Value::Integer(self.string(text)),
            Cell::Blob(bytes) => Value::Blob(bytes.to_owned()),
        };
        self.latest.as_mut().expect("`with` follows a row").cells.push((column, value));
        self
    }

    /// The id of `text` in `StringIds`, where it is added if new.
    pub fn string(&mut self, text: &str) -> i64 {
        self.attempt(|database| database.intern(text))
    }

    /// Creates a table even if it gets no rows.
    pub fn table(&mut self, name: &str) -> &mut Self {
        self.attempt(|database| database.create_table(name));
        self
    }

    /// Runs statements over what has been added so far.
    pub fn sql(&mut self, sql: &str) -> &mut Self {
        self.flush();
        self.attempt(|database| database.execute(sql));
        self
    }

    /// Completes the file, or gives the first error of any earlier call.
    pub fn finish(mut self) -> rusqlite::Result<()> {
        self.flush();
        match self.error {
            Some(error) => Err(error),
            None => self.database.commit(),
        }
    }

    fn flush(&mut self) {
        if let Some(row) = self.latest.take() {
            self.attempt(|database| database.insert(&row.table, row.cells));
        }
    }

    fn attempt<T: Default>(
        &mut self,
        action: impl FnOnce(&mut Database) -> rusqlite::Result<T>,
    ) -> T {
        if self.error.is_none() {
            match action(&mut self.database) {
                Ok(value) => return value,
                Err(error) => self.error = Some(error),
            }
        }
        T::default()
    }

    fn span_row(&mut self, table: &str, span: Span) -> &mut Self {
        self.row(table, &[("start", span.start.into()), ("end", span.end.into())])
    }

    fn call_row(&mut self, table: &str, span: Span, name: &str) -> &mut Self {
        self.span_row(table, span).with_thread().with("nameId", Cell::Name(name))
    }

    fn with_thread(&mut self) -> &mut Self {
        self.with("globalTid", global_tid(self.pid, self.tid))
    }

    fn with_process(&mut self) -> &mut Self {
        self.with("globalPid", global_tid(self.pid, 0))
    }

    fn with_device(&mut self) -> &mut Self {
        self.with("deviceId", self.device).with_process()
    }
}
