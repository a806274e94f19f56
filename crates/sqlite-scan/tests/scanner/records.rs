//! Boundaries of the record and tree formats, which random tables could miss.

use wakeline_sqlite_scan::Error;

use crate::fixture::{Fixture, counting};
use crate::plan::long_text;
use crate::reference::assert_table_matches;

#[test]
fn integers_and_rowids_at_every_power_of_two() {
    let fixture = Fixture::new("CREATE TABLE t(id INTEGER PRIMARY KEY, plain, real REAL); BEGIN");
    for power in (0..64).map(|bits| 1_i64 << bits) {
        for integer in [power, power.wrapping_sub(1), power.wrapping_neg(), !power] {
            fixture.sqlite.execute("REPLACE INTO t VALUES (?1, ?1, ?1)", [integer]).unwrap();
        }
    }
    assert_table_matches(&fixture.with("COMMIT"), "t");
}

#[test]
fn extreme_reals() {
    let fixture = Fixture::new("CREATE TABLE t(plain, real REAL, numeric NUMERIC)");
    for real in [0.0, 5e-324, 0.5, 2_f64.powi(63).next_down(), 2_f64.powi(63), f64::INFINITY] {
        fixture
            .sqlite
            .execute("INSERT INTO t VALUES (?1, ?1, ?1), (?2, ?2, ?2)", [real, -real])
            .unwrap();
    }
    assert_table_matches(&fixture, "t");
}

#[test]
fn a_stored_nan_reads_as_null() {
    // SQLite never writes a NaN, so one is put in the place of another number.
    let mut bytes = Fixture::new("CREATE TABLE t(a); INSERT INTO t VALUES (1.5)").bytes();
    let stored = bytes.last_chunk_mut().unwrap();
    assert_eq!(*stored, 1.5_f64.to_be_bytes());
    *stored = f64::NAN.to_be_bytes();
    assert_table_matches(&Fixture::from_bytes(&bytes), "t");
}

#[test]
fn every_record_length_up_to_three_pages() {
    for reserved_len in [0, 32] {
        let fixture = Fixture::new("PRAGMA page_size = 512; VACUUM")
            .reserving(reserved_len)
            .with("CREATE TABLE t(text, last); BEGIN");
        for len in 0..3 * 512 {
            fixture.sqlite.execute("INSERT INTO t VALUES (?, 1234)", [long_text(len)]).unwrap();
        }
        assert_table_matches(&fixture.with("COMMIT"), "t");
    }
}

#[test]
fn neighbouring_rows_whose_headers_differ_in_one_place() {
    // The widths straddle the 16 and 32 bytes of header that are compared with the row before.
    for width in [14, 15, 16, 17, 30, 31, 32, 33, 64] {
        let names: Vec<_> = (0..width).map(|i| format!("c{i} DEFAULT 5")).collect();
        let fixture = Fixture::new(&format!("CREATE TABLE t({}); BEGIN", names.join(",")));
        for i in 0..width {
            fixture.run(&format!("INSERT INTO t(c{i}) VALUES (5), (70000)"));
        }
        assert_table_matches(&fixture.with("COMMIT"), "t");
    }
}

#[test]
fn a_record_header_longer_than_a_page() {
    let names: Vec<_> = (0..700).map(|i| format!("c{i} DEFAULT {i}")).collect();
    let fixture = Fixture::new(&format!(
        "PRAGMA page_size = 512; CREATE TABLE t({}); INSERT INTO t(c650) VALUES ('a'), (NULL)",
        names.join(",")
    ));
    assert_table_matches(&fixture, "t");
}

fn deep_tree() -> Fixture {
    // Rowids of nine bytes leave room for few children in each interior page.
    Fixture::new(&format!(
        "PRAGMA page_size = 512; CREATE TABLE t(id INTEGER PRIMARY KEY, text);
         {} INSERT INTO t SELECT -(i * 7919 % 3001), printf('%300d', i) FROM n",
        counting(3000)
    ))
}

#[test]
fn a_tree_of_four_levels_filled_out_of_order() {
    let fixture = deep_tree();
    let levels = "SELECT max(length(path)) / 4 + 1 FROM dbstat WHERE name = 't'";
    assert_eq!(fixture.number(levels), 4);
    assert_table_matches(&fixture, "t");
}

#[test]
fn a_scan_stops_at_the_first_error_of_its_visitor() {
    let database = deep_tree().open();
    let mut visits = 0;
    let result = database.scan_all(database.table("t").unwrap(), &[], |_| {
        visits += 1;
        if visits == 10 { Err(Error::NotSqlite) } else { Ok(()) }
    });
    assert!(matches!(result, Err(Error::NotSqlite)));
    assert_eq!(visits, 10);
}
