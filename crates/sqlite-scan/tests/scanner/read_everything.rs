//! Calls all of the API on a file that may be damaged. The fuzz target shares this module.

use std::hint::black_box;

use wakeline_sqlite_scan::{Database, Error, Table, declared_len};

/// The number of rows read, or the first error. An error in one table does not spare the others.
pub fn read_everything(bytes: &[u8]) -> Result<u64, Error> {
    black_box(declared_len(bytes));
    let database = Database::from_bytes(bytes.to_vec())?;
    let counts: Vec<_> = database.tables().iter().map(|it| read_table(&database, it)).collect();
    counts.into_iter().sum()
}

fn read_table(database: &Database, table: &Table) -> Result<u64, Error> {
    let counted = database.count_rows(table);
    if !table.is_scannable() {
        return counted;
    }
    let names = table.columns().iter().rev().take(63).map(String::as_str);
    let columns: Vec<_> = names.chain(["absent"]).collect();
    let mut scanned = 0;
    database.scan_all(table, &columns, |row| {
        for i in 0..columns.len() {
            black_box((row.value(i), row.int(i), row.bytes(i)));
        }
        scanned += 1;
        Ok::<_, Error>(())
    })?;
    assert_eq!(counted.ok(), Some(scanned), "a table that can be scanned has that many rows");
    Ok(scanned)
}
