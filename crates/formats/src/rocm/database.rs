//! The `rocpd` database, in schema 3. Each process has tables of its own, which end in one suffix.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags, Row};
use wakeline_model::{Error, RANK_VARIABLES, Result, Stop};

use super::recorder::{Dispatch, Head, MemoryCopy, MemoryUse, Recorder};
use crate::json::Value;
use crate::staged::{Room, Staged};
use crate::stamp::Stamp;

/// In the queries, `$` stands for the suffix. These begin each one whose rows `R` have times.
const HEAD: &str = "SELECT P.pid, T.tid, E.stack_id, R.start, R.end";
const JOINS: &str = "LEFT JOIN `rocpd_info_process$` P ON P.id = R.pid
    LEFT JOIN `rocpd_info_thread$` T ON T.id = R.tid LEFT JOIN `rocpd_event$` E ON E.id = R.event_id";

enum Failure {
    Sql(rusqlite::Error),
    Other(Error),
}

struct Process<'a> {
    database: &'a Connection,
    suffix: &'a str,
    stop: &'a Stop,
    out: &'a mut Recorder,
}

/// `None` if `path` is no such database. Messages call it `name`.
pub fn open(
    (path, name): (&Path, &Path),
    (room, stop): (Room, &Stop),
    scratch: impl FnOnce() -> Result<PathBuf>,
) -> Result<Option<Staged>> {
    let stamp = Stamp::of(path, name)?;
    let Ok((database, suffixes)) = connect(path) else { return Ok(None) };
    if suffixes.is_empty() {
        return Ok(None);
    }
    let mut out = Recorder::new(name, &scratch()?)?;
    for suffix in &suffixes {
        match (Process { database: &database, suffix, stop, out: &mut out }).read() {
            Ok(()) => {}
            Err(Failure::Other(error)) => return Err(error),
            Err(Failure::Sql(error)) => {
                let said = error.to_string();
                let cause =
                    format!("is damaged: {:?}", said.split(" in SELECT").next().unwrap_or(""));
                return Err(Error::input(name, cause, "let rocprofv3 or the copy finish"));
            }
        }
    }
    let mut log = path.as_os_str().to_owned();
    log.push("-wal");
    if Stamp::of(path, name)? != stamp || std::fs::metadata(log).is_ok_and(|log| log.len() > 0) {
        let cause = "is still being written, or was left with a write-ahead log";
        return Err(Error::input(
            name,
            cause,
            "let rocprofv3 finish, or open it once with sqlite3",
        ));
    }
    if suffixes.len() > 1 {
        out.stage.description.rank_variables.clear();
    }
    out.finish(None, room).map(Some)
}

fn connect(path: &Path) -> rusqlite::Result<(Connection, Vec<String>)> {
    // Immutable, or SQLite would lock the input and write files beside it.
    let escaped: String =
        path.as_os_str().as_bytes().iter().map(|it| format!("%{it:02x}")).collect();
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let database = Connection::open_with_flags(format!("file:{escaped}?immutable=1"), flags)?;
    // A view could run for ever.
    database.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    let list = "SELECT substr(name, 15) FROM sqlite_master
        WHERE type = 'table' AND name GLOB 'rocpd_metadata*' ORDER BY name";
    let suffixes =
        database.prepare(list)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    Ok((database, suffixes))
}

fn number(row: &Row<'_>, column: usize) -> Option<i64> {
    row.get_ref_unwrap(column).as_i64().ok()
}

fn word(row: &Row<'_>, column: usize) -> u32 {
    number(row, column).unwrap_or(0) as u32
}

fn text<'a>(row: &'a Row<'_>, column: usize) -> Option<&'a [u8]> {
    row.get_ref_unwrap(column).as_bytes().ok()
}

fn string(row: &Row<'_>, column: usize) -> Option<String> {
    Some(String::from_utf8_lossy(text(row, column)?).into_owned()).filter(|it| !it.is_empty())
}

fn head(row: &Row<'_>) -> Head {
    let (pid, start, end) = (number(row, 0).map(|pid| pid as u32), number(row, 3), number(row, 4));
    Head { pid, tid: word(row, 1), correlation: word(row, 2), start, end }
}

/// Its further columns are the category, the function, and the event's data with a marker's text.
fn call(row: &Row<'_>, out: &mut Recorder) {
    let [domain, function, data] = [5, 6, 7].map(|column| text(row, column).unwrap_or_default());
    let message = Value(data).get("message");
    let text = Some(message.text()).filter(|_| !message.is_absent());
    out.call(head(row), domain, function, text.as_deref());
}

impl Process<'_> {
    fn each(
        &mut self,
        sql: &str,
        mut visit: impl FnMut(&Row<'_>, &mut Recorder),
    ) -> Result<(), Failure> {
        let sql = sql.replace('$', &self.suffix.replace('`', "``"));
        let mut query = self.database.prepare(&sql).map_err(Failure::Sql)?;
        let mut rows = query.query([]).map_err(Failure::Sql)?;
        while let Some(row) = rows.next().map_err(Failure::Sql)? {
            visit(row, self.out);
            self.stop.check().and(self.out.stage.check()).map_err(Failure::Other)?;
        }
        Ok(())
    }

    fn refusal(&self, cause: String, remedy: &str) -> Failure {
        Failure::Other(Error::input(&self.out.stage.description.path, cause, remedy))
    }

    fn describe(&mut self) -> Result<(), Failure> {
        let (mut version, mut hosts) =
            (None, Vec::from_iter(self.out.stage.description.host.take()));
        let sql = "SELECT CAST(value AS TEXT) FROM `rocpd_metadata$` WHERE tag = 'schema_version'";
        self.each(sql, |row, _| version = string(row, 0))?;
        let version = version.unwrap_or_default();
        if version.split('.').next() != Some("3") {
            let cause = format!("has rocpd's schema {version:?}, and only schema 3 is known");
            return Err(self.refusal(cause, "export it with `rocpd convert --output-format csv`"));
        }
        self.each("SELECT hostname FROM `rocpd_info_node$`", |row, _| {
            hosts.extend(string(row, 0))
        })?;
        if hosts.iter().any(|host| *host != hosts[0]) {
            let cause = "was merged from several hosts, whose clocks have nothing in common";
            return Err(self.refusal(cause.into(), "give the databases that it was merged from"));
        }
        let about = &mut self.out.stage.description;
        (about.host, about.schema_version) = (hosts.pop(), Some(version));
        // The environment may hold secrets. Only the rank is taken from it.
        self.each("SELECT environment FROM `rocpd_info_process$`", |row, out| {
            let values = Value(text(row, 0).unwrap_or_default()).pick(RANK_VARIABLES);
            let ranks = RANK_VARIABLES.into_iter().zip(values);
            let ranks = ranks.filter_map(|(name, value)| Some((name, value.word()?)));
            out.stage.description.rank_variables = ranks.collect();
        })?;
        let sql = "SELECT absolute_index, product_name FROM `rocpd_info_agent$` WHERE type = 'GPU'";
        self.each(sql, |row, out| out.gpu(word(row, 0), string(row, 1)))
    }

    fn read(mut self) -> Result<(), Failure> {
        self.describe()?;
        let category = "LEFT JOIN `rocpd_string$` C ON C.id = E.category_id";
        let name = "LEFT JOIN `rocpd_string$` N ON N.id = R.name_id";
        let sql = format!(
            "{HEAD}, C.string, N.string, E.extdata FROM `rocpd_region$` R {JOINS} {category} {name}"
        );
        self.each(&sql, call)?;
        let sql = format!(
            "{HEAD}, C.string, N.string, E.extdata FROM (
                SELECT K.pid, K.tid, K.name_id, S.event_id, S.timestamp `start`, S.timestamp `end`
                FROM `rocpd_sample$` S LEFT JOIN `rocpd_track$` K ON K.id = S.track_id
            ) R {JOINS} {category} {name}"
        );
        self.each(&sql, |row, out| match text(row, 5) {
            Some(domain) if domain.starts_with(b"MARKER_CORE") => call(row, out),
            _ => out.stage.leave_unread("rocpd_sample", 1),
        })?;
        let sql = format!(
            "{HEAD}, coalesce(nullif(S.display_name, ''), S.kernel_name), A.absolute_index, R.queue_id,
                R.stream_id, R.grid_size_x, R.grid_size_y, R.grid_size_z, R.workgroup_size_x,
                R.workgroup_size_y, R.workgroup_size_z, R.group_segment_size,
                S.arch_vgpr_count + coalesce(S.accum_vgpr_count, 0)
            FROM `rocpd_kernel_dispatch$` R {JOINS}
            LEFT JOIN `rocpd_info_kernel_symbol$` S ON S.id = R.kernel_id
            LEFT JOIN `rocpd_info_agent$` A ON A.id = R.agent_id"
        );
        self.each(&sql, |row, out| {
            let triple = |first: usize| std::array::from_fn(|axis| word(row, first + axis));
            let ([agent, queue, stream], grid, workgroup) = (triple(6), triple(9), triple(12));
            let (shared_bytes, registers) = (word(row, 15), word(row, 16));
            let dispatch =
                Dispatch { agent, queue, stream, grid, workgroup, shared_bytes, registers };
            out.kernel(head(row), text(row, 5), dispatch);
        })?;
        let sql = format!(
            "{HEAD}, N.string, A.absolute_index, B.absolute_index, R.stream_id, R.size
            FROM `rocpd_memory_copy$` R {JOINS} {name}
            LEFT JOIN `rocpd_info_agent$` A ON A.id = R.src_agent_id
            LEFT JOIN `rocpd_info_agent$` B ON B.id = R.dst_agent_id"
        );
        self.each(&sql, |row, out| {
            let [source, destination, stream] = [6, 7, 8].map(|column| word(row, column));
            let bytes = number(row, 9).and_then(|bytes| bytes.try_into().ok());
            let direction = text(row, 5).unwrap_or_default();
            out.copy(head(row), direction, MemoryCopy { source, destination, stream, bytes });
        })?;
        self.memory_and_counters()
    }

    fn memory_and_counters(mut self) -> Result<(), Failure> {
        let agent = "LEFT JOIN `rocpd_info_agent$` A ON A.id = R.agent_id";
        let sql = format!(
            "{HEAD}, R.type, R.level, A.absolute_index, R.address, R.size
            FROM `rocpd_memory_allocate$` R {JOINS} {agent}"
        );
        self.each(&sql, |row, out| match (text(row, 5), text(row, 6)) {
            (Some(operation @ (b"ALLOC" | b"FREE")), level) if level != Some(b"SCRATCH") => {
                let [address, bytes] = [8, 9].map(|column| number(row, column).unwrap_or(0));
                let (head, agent, is_release) = (head(row), word(row, 7), operation == b"FREE");
                let (address, bytes) = (address as u64, bytes.max(0) as u64);
                out.memory(MemoryUse { head, agent, address, bytes, is_release });
            }
            _ => out.stage.leave_unread("rocpd_memory_allocate", 1),
        })?;
        let sql = format!(
            "SELECT R.event_id, A.absolute_index, R.start, I.name, C.value FROM `rocpd_pmc_event$` C
            LEFT JOIN `rocpd_kernel_dispatch$` R ON R.event_id = C.event_id {agent}
            LEFT JOIN `rocpd_info_pmc$` I ON I.id = C.pmc_id ORDER BY C.event_id, C.id"
        );
        self.each(&sql, |row, out| match number(row, 0).and(text(row, 3)) {
            Some(name) => out.counter((word(row, 1), number(row, 2)), name, row.get(4).ok()),
            None => out.stage.leave_unread("rocpd_pmc_event", 1),
        })
    }
}
