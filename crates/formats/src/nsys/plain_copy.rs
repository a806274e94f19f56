//! Has SQLite copy what the page scanner cannot read: a write-ahead log, UTF-16 text, tables
//! without a rowid.

use std::fs;
use std::path::Path;

use rusqlite::{Connection, ErrorCode, params_from_iter};
use wakeline_model::{Error, Result};

use super::file::beside;

pub fn copy(path: &Path, name: &Path, to: &Path) -> Result<()> {
    let scratch = |error| Error::scratch(to.parent().unwrap_or(to), error);
    // Even a reader of a logged database writes files beside it, so SQLite gets a snapshot.
    let snapshot = to.with_extension("snapshot");
    let copy_file = |from: &Path, to: &Path| {
        std::io::copy(&mut fs::File::open(from)?, &mut fs::File::create(to)?)
    };
    copy_file(path, &snapshot).map_err(scratch)?;
    let log = beside(path, "-wal");
    if log.exists() {
        copy_file(&log, &beside(&snapshot, "-wal")).map_err(scratch)?;
    }
    copy_tables(&snapshot, to).map_err(|error| match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
            scratch(std::io::Error::other(error))
        }
        _ => {
            let cause = format!("is damaged: {:?}", error.to_string());
            Error::input(name, cause, "export the report again")
        }
    })?;
    fs::remove_file(snapshot).map_err(scratch)
}

fn copy_tables(from: &Path, to: &Path) -> rusqlite::Result<()> {
    let (from, to) = (Connection::open(from)?, Connection::open(to)?);
    from.execute_batch("PRAGMA trusted_schema = OFF")?;
    to.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN")?;
    let mut list = from.prepare(
        "SELECT name FROM sqlite_master
         WHERE type = 'table' AND rootpage > 0 AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\'",
    )?;
    for table in list.query_map([], |row| row.get::<_, String>(0))? {
        let table = quoted(&table?);
        let mut select = from.prepare(&format!("SELECT * FROM {table}"))?;
        let columns: Vec<_> = select.column_names().map(quoted).collect();
        to.execute_batch(&format!("CREATE TABLE {table} ({})", columns.join(",")))?;
        let slots = vec!["?"; columns.len()].join(",");
        let mut insert = to.prepare(&format!("INSERT INTO {table} VALUES ({slots})"))?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let cells = (0..columns.len()).map(|at| row.get_ref_unwrap(at));
            insert.execute(params_from_iter(cells))?;
        }
    }
    to.execute_batch("COMMIT")
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
