//! Whole files: foreign, cut short, or with unusual headers and schemas.

use std::fs::File;
use std::io::ErrorKind;

use wakeline_sqlite_scan::{Database, Error, MAGIC, Table, declared_len};

use crate::fixture::{Fixture, sample};
use crate::reference::assert_table_matches;

fn refusal(bytes: &[u8]) -> Error {
    Database::from_bytes(bytes.to_vec()).err().expect("the file was accepted")
}

#[test]
fn a_missing_file_is_an_io_error() {
    let error = Database::open(&tempfile::tempdir().unwrap().path().join("absent")).err();
    assert!(matches!(error, Some(Error::Io(error)) if error.kind() == ErrorKind::NotFound));
}

#[test]
fn empty_and_foreign_files_are_not_sqlite() {
    for bytes in [&b""[..], b"start,end\n1,2\n", &MAGIC[..15], &[0; 4096]] {
        assert!(matches!(refusal(bytes), Error::NotSqlite));
        assert_eq!(declared_len(bytes), None);
    }
}

#[test]
fn a_truncated_file_reports_both_lengths() {
    let bytes = sample().bytes();
    for len in [16, 99, 100, 511, 512, 513, bytes.len() - 512, bytes.len() - 1] {
        let whole = if len < 100 { 100 } else { bytes.len() };
        let expected = format!("the file is cut short: it has {len} of {whole} bytes");
        assert_eq!(refusal(&bytes[..len]).to_string(), expected);
    }
}

#[test]
fn a_file_that_shrinks_while_open_is_truncated() {
    let fixture = sample();
    let (database, len) = (fixture.open(), fixture.bytes().len() as u64);
    File::options().write(true).open(fixture.path()).unwrap().set_len(1024).unwrap();
    let result = database.count_rows(database.table("events").unwrap());
    assert!(matches!(result, Err(Error::Truncated { found: 1024, expected }) if expected == len));
}

#[test]
fn bytes_after_the_declared_length_are_ignored() {
    let mut bytes = sample().bytes();
    let len = bytes.len() as u64;
    bytes.extend([0xff; 700]);
    assert_eq!(declared_len(&bytes), Some(len));
    assert_table_matches(&Fixture::from_bytes(&bytes), "events");
}

#[test]
fn a_stale_page_count_is_ignored() {
    let mut bytes = sample().bytes();
    // A count of 1, marked as belonging to another version of the file.
    bytes[28..32].copy_from_slice(&1_u32.to_be_bytes());
    bytes[95] ^= 1;
    assert_eq!(declared_len(&bytes), None);
    assert_table_matches(&Fixture::from_bytes(&bytes), "events");
}

#[test]
fn invalid_header_fields_are_named() {
    for (at, byte, expected) in [
        (16, 1, "invalid page size"),
        (16, 3, "invalid page size"),
        (19, 3, "file format 3 is not supported"),
        (20, 33, "invalid count of reserved bytes"),
        (59, 4, "invalid text encoding"),
    ] {
        let mut bytes = sample().bytes();
        bytes[at] = byte;
        let message = refusal(&bytes).to_string();
        assert!(message.ends_with(expected), "{message}");
    }
}

#[test]
fn utf_16_is_unsupported() {
    for encoding in ["UTF-16le", "UTF-16be"] {
        let fixture = Fixture::new(&format!("PRAGMA encoding = '{encoding}'; CREATE TABLE t(a)"));
        assert_eq!(refusal(&fixture.bytes()).to_string(), "UTF-16 text is not supported");
    }
}

#[test]
fn a_checkpointed_wal_file_is_readable() {
    let fixture = sample().with(
        "PRAGMA journal_mode = WAL; DELETE FROM events WHERE id > 9; PRAGMA wal_checkpoint(FULL)",
    );
    assert_table_matches(&fixture, "events");
}

#[test]
fn a_database_can_have_no_tables() {
    assert!(Fixture::new("PRAGMA user_version = 1").open().tables().is_empty());
}

#[test]
fn a_schema_of_many_pages_lists_only_its_tables() {
    let names: Vec<_> = (0..60).map(|i| format!("t{i}")).collect();
    let fixture = Fixture::new("PRAGMA page_size = 512");
    for name in &names {
        fixture.run(&format!(
            "CREATE TABLE {name}(a UNIQUE); CREATE VIEW {name}_view AS SELECT 1;
             CREATE TRIGGER {name}_trigger AFTER DELETE ON {name} BEGIN SELECT 1; END"
        ));
    }
    let database = fixture.open();
    assert_eq!(database.tables().iter().map(Table::name).collect::<Vec<_>>(), names);
    assert!(database.table("t0_view").is_none());
    let last = database.table("T59").unwrap();
    assert!(last.has_column("A") && !last.has_column("b"));
    assert_table_matches(&fixture, "t59");
}
