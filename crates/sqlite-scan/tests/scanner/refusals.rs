//! What only SQLite can read is refused, and not read wrongly.

use wakeline_sqlite_scan::{Database, Error};

use crate::fixture::{Fixture, counting};
use crate::reference::assert_table_matches;

fn scan(database: &Database, columns: &[&str]) -> Result<(), Error> {
    database.scan_all(database.table("t").unwrap(), columns, |_| Ok(()))
}

fn assert_only_counted(sql: &str, why: &str, count: u64) {
    let database = Fixture::new(sql).open();
    let table = database.table("t").unwrap();
    assert!(!table.is_scannable());
    let message = scan(&database, &["a"]).unwrap_err().to_string();
    assert_eq!(message, format!("table \"t\" ({why}) is not supported"));
    assert_eq!(database.count_rows(table).unwrap(), count);
}

#[test]
fn a_table_without_rowid() {
    // Enough rows for some to lie in interior pages.
    let sql = format!(
        "PRAGMA page_size = 512; CREATE TABLE t(a INTEGER PRIMARY KEY, b) WITHOUT ROWID;
         {} INSERT INTO t SELECT i, zeroblob(i % 200) FROM n",
        counting(1000)
    );
    assert_only_counted(&sql, "WITHOUT ROWID", 1000);
}

#[test]
fn a_virtual_column() {
    for column in ["b AS (a + 1)", "b INT GENERATED ALWAYS AS (a + 1) VIRTUAL"] {
        let sql = format!("CREATE TABLE t({column}, a); INSERT INTO t VALUES (1), (2)");
        assert_only_counted(&sql, "with a VIRTUAL column", 2);
    }
}

#[test]
fn a_virtual_table() {
    assert_only_counted("CREATE VIRTUAL TABLE t USING fts5(a)", "virtual", 0);
}

#[test]
fn more_than_64_columns_at_once() {
    let database = Fixture::new("CREATE TABLE t(a)").open();
    assert!(scan(&database, &["a"; 64]).is_ok());
    assert!(matches!(scan(&database, &["a"; 65]), Err(Error::Unsupported(_))));
}

#[test]
fn a_computed_default_only_where_a_row_needs_it() {
    for column in ["b DEFAULT (CAST(1 AS TEXT))", "b DEFAULT -'5'", "b TEXT DEFAULT 1.50"] {
        let fixture = Fixture::new("CREATE TABLE t(a); INSERT INTO t VALUES (1)")
            .with(&format!("ALTER TABLE t ADD {column}"));
        assert!(scan(&fixture.open(), &["a"]).is_ok());
        assert!(matches!(scan(&fixture.open(), &["b"]), Err(Error::Unsupported(_))), "{column}");
        assert_table_matches(&fixture.with("UPDATE t SET b = 2"), "t");
    }
}
