//! What the exports hold, according to SQLite itself.

mod queries;
mod views;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rusqlite::{Connection, OpenFlags};

use super::totals::Totals;

/// Opens an export read-only, with the views of [`views`] in place.
pub fn open(export: &Path) -> Result<Connection> {
    let db = Connection::open_with_flags(export, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    views::create(&db).with_context(|| format!("cannot query {export:?}"))?;
    Ok(db)
}

/// `count(*)` of a table or view, which may be followed by a `WHERE`.
pub fn count(exports: &[PathBuf], rows: &str) -> Result<u64> {
    let query = format!("SELECT count(*) FROM {rows}");
    let in_one = |export: &PathBuf| {
        Ok(open(export)?.query_row(&query, [], |row| row.get::<_, i64>(0))?.unsigned_abs())
    };
    exports.iter().map(in_one).sum()
}

pub fn has_table(db: &Connection, table: &str) -> Result<bool> {
    Ok(db.prepare("SELECT 1 FROM main.sqlite_master WHERE name = ?")?.exists([table])?)
}

/// The events of all exports, on the wall clock.
pub fn totals(exports: &[PathBuf]) -> Result<Totals> {
    let mut totals = Totals::default();
    for export in exports {
        let db = open(export)?;
        let epoch = "SELECT ifnull(min(utcEpochNs), 0) FROM TARGET_INFO_SESSION_START_TIME";
        let epoch: i64 = db.query_row(epoch, [], |row| row.get(0))?;
        let mut add = |kind, query: &str, add: fn(&mut Totals, &str, &str, i128, i128)| {
            for_each(&db, query, |name, start, amount| {
                add(&mut totals, kind, name, i128::from(epoch) + start, amount);
            })
            .with_context(|| format!("the query for {kind:?} fails on {export:?}"))
        };
        for &(kind, query) in queries::EVENTS {
            add(kind, query, Totals::add)?;
        }
        for &(kind, query) in queries::DETAILS {
            add(kind, query, Totals::add_detail)?;
        }
        for (event_type, column) in queries::KERNEL_NUMBERS {
            let query = format!("SELECT '{event_type}', start, {column} FROM kernels");
            add("kernel number", &query, Totals::add_detail)?;
        }
    }
    Ok(totals)
}

/// Runs a query that gives a name, a start, and a duration or value.
pub fn for_each(
    db: &Connection,
    query: &str,
    mut each: impl FnMut(&str, i128, i128),
) -> Result<()> {
    let mut statement = db.prepare(query)?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        let name = label(&String::from_utf8_lossy(row.get_ref(0)?.as_bytes()?));
        each(&name, row.get::<_, i64>(1)?.into(), row.get::<_, i64>(2)?.into());
    }
    Ok(())
}

/// A name as the `.pcf` must show it.
fn label(name: &str) -> String {
    if name.is_empty() {
        return "(unnamed)".into();
    }
    let escape = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    name.chars().map(escape).collect()
}
