//! Compares what the scanner reads with what SQLite reads.

use rusqlite::types::ValueRef;
use wakeline_sqlite_scan::{Buffers, Database, Error, Row, Value};

use crate::fixture::{Fixture, quoted};

/// Compares every column of a table.
pub fn assert_table_matches(fixture: &Fixture, name: &str) {
    let database = fixture.open();
    let table = database.table(name).unwrap();
    let all = fixture.sqlite.prepare(&format!("SELECT * FROM {}", quoted(name))).unwrap();
    assert_eq!(table.columns(), all.column_names().collect::<Vec<_>>());
    let count = fixture.number(&format!("SELECT count(*) FROM {}", quoted(name)));
    assert_eq!(database.count_rows(table).unwrap(), count as u64);

    let leaves = database.leaves(table).unwrap();
    let columns: Vec<_> = table.columns().iter().map(String::as_str).collect();
    for columns in columns.chunks(64) {
        assert_scans_match(fixture, &database, name, &[&leaves], columns);
    }
}

/// Scans each of `parts` in turn. Together they must be all the leaves of the table.
pub fn assert_scans_match(
    fixture: &Fixture,
    database: &Database,
    name: &str,
    parts: &[&[u32]],
    columns: &[&str],
) {
    let table = database.table(name).unwrap();
    let exists = |column| fixture.sqlite.column_exists(None, name, column).unwrap();
    let selected: String = columns
        .iter()
        .map(|&column| if exists(column) { quoted(column) + ", " } else { "NULL, ".into() })
        .collect();
    let query = format!("SELECT {selected} _rowid_ FROM {} NOT INDEXED", quoted(name));
    let mut statement = fixture.sqlite.prepare(&query).unwrap();
    let mut expected_rows = statement.query([]).unwrap();

    let mut buffers = Buffers::default();
    for part in parts {
        let compare = |row: &Row<'_>| {
            let expected = expected_rows.next().unwrap().expect("the scanner has an extra row");
            assert_eq!(row.rowid(), expected.get_unwrap::<_, i64>(columns.len()));
            for (i, column) in columns.iter().enumerate() {
                assert_value_matches(row, i, column, expected.get_ref_unwrap(i));
                let recent = i.saturating_sub(2)..=i;
                let any = recent.clone().any(|i| expected.get_ref_unwrap(i) != ValueRef::Null);
                assert_eq!(row.any_value(recent), any, "up to column {column:?}");
            }
            Ok::<_, Error>(())
        };
        database.scan(table, part, columns, &mut buffers, compare).unwrap();
    }
    assert!(expected_rows.next().unwrap().is_none(), "the scanner misses a row");
}

fn assert_value_matches(row: &Row<'_>, i: usize, column: &str, expected: ValueRef<'_>) {
    let (value, int, bytes) = match expected {
        ValueRef::Null => (Value::Null, None, None),
        ValueRef::Integer(integer) => (Value::Integer(integer), Some(integer), None),
        ValueRef::Real(real) => {
            let int = i64::try_from(real as i128).ok().filter(|_| real.fract() == 0.0);
            (Value::Real(real), int, None)
        }
        ValueRef::Text(bytes) => (Value::Text(bytes), None, Some(bytes)),
        ValueRef::Blob(bytes) => (Value::Blob(bytes), None, Some(bytes)),
    };
    // `==` takes -0.0 for 0.0.
    let sign = |value| matches!(value, Value::Real(real) if real.is_sign_negative());
    assert_eq!(
        (row.value(i), sign(row.value(i)), row.int(i), row.bytes(i)),
        (value, sign(value), int, bytes),
        "column {column:?} of row {}",
        row.rowid()
    );
}
