//! A temporary file that SQLite writes.

use std::fs;
use std::path::Path;

use rusqlite::Connection;
use tempfile::NamedTempFile;
use wakeline_sqlite_scan::Database;

pub struct Fixture {
    pub sqlite: Connection,
    file: NamedTempFile,
}

impl Fixture {
    pub fn new(sql: &str) -> Self {
        Self::from_bytes(&[]).with(sql)
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        let file = NamedTempFile::new().unwrap();
        fs::write(file.path(), bytes).unwrap();
        let sqlite = Connection::open(file.path()).unwrap();
        Self { sqlite, file }
            .with("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY; PRAGMA foreign_keys = 0")
    }

    /// Leaves `count` bytes of each page unused. No SQL asks for that, so the header is edited.
    /// The file must hold no table yet.
    pub fn reserving(self, count: u8) -> Self {
        let usable_size = self.open().page_size() - usize::from(count);
        let mut bytes = self.bytes();
        bytes[20] = count;
        // Where the content of the empty first page starts. 65536 is written as 0.
        bytes[105..107].copy_from_slice(&(usable_size as u16).to_be_bytes());
        Self::from_bytes(&bytes)
    }

    pub fn with(self, sql: &str) -> Self {
        self.run(sql);
        self
    }

    pub fn run(&self, sql: &str) {
        self.sqlite.execute_batch(sql).unwrap_or_else(|error| panic!("{error} in {sql}"));
    }

    pub fn number(&self, query: &str) -> i64 {
        self.sqlite.query_row(query, [], |row| row.get(0)).unwrap()
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    pub fn bytes(&self) -> Vec<u8> {
        fs::read(self.path()).unwrap()
    }

    pub fn open(&self) -> Database {
        Database::open(self.path()).unwrap()
    }
}

pub fn sample() -> Fixture {
    Fixture::new(include_str!("sample.sql"))
}

/// Starts a statement that can select `i` from 1 to `count` out of `n`.
pub fn counting(count: usize) -> String {
    format!("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})")
}

pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
