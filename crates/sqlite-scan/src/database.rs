//! Opens a file, lists its tables and scans them.

use std::fs::File;
use std::path::Path;

use crate::btree::Tree;
use crate::cell::CellReader;
use crate::layout::Layout;
use crate::page::TreeKind;
use crate::pager::{Pager, Source};
use crate::{Error, Row, Table};

/// The one table whose definition is not in the file.
const SCHEMA_SQL: &[u8] = b"CREATE TABLE sqlite_master(type, name, tbl_name, rootpage, sql)";

/// Space for pages and long rows. Keep one per thread, so that scans need not allocate it again.
#[derive(Default)]
pub struct Buffers {
    pages: Vec<u8>,
    overflow: Vec<u8>,
}

/// An open SQLite file. Any number of threads can scan it at once.
pub struct Database {
    pager: Pager,
    tables: Vec<Table>,
}

impl Database {
    /// Reads only the header and the list of tables.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::new(Source::File(File::open(path)?))
    }

    /// Like [`open`](Self::open), for a file that is already in memory.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, Error> {
        Self::new(Source::Memory(bytes))
    }

    fn new(source: Source) -> Result<Self, Error> {
        let mut database = Self { pager: Pager::new(source)?, tables: Vec::new() };
        database.tables = database.read_schema()?;
        Ok(database)
    }

    fn read_schema(&self) -> Result<Vec<Table>, Error> {
        let schema = Table::new(b"sqlite_master", 1, SCHEMA_SQL);
        let damaged = || Error::Corrupt("the list of tables is malformed".into());
        let mut tables = Vec::new();
        // Cells that overlap could otherwise make us copy the same text many times over.
        let mut bytes_left = self.pager.geometry.file_len();
        self.scan_all(&schema, &["type", "name", "rootpage", "sql"], |row| {
            if row.bytes(0) != Some(b"table") {
                return Ok(());
            }
            let root_page = row.int(2).and_then(|number| u32::try_from(number).ok());
            let (Some(name), Some(root_page), Some(sql)) = (row.bytes(1), root_page, row.bytes(3))
            else {
                return Err(damaged());
            };
            let len = b"table".len() + name.len() + sql.len();
            bytes_left = bytes_left.checked_sub(len as u64).ok_or_else(damaged)?;
            tables.push(Table::new(name, root_page, sql));
            Ok(())
        })?;
        Ok(tables)
    }

    pub fn page_size(&self) -> usize {
        self.pager.geometry.page_size
    }

    /// Every table, in the order of `sqlite_master`. Views and indexes are left out.
    pub fn tables(&self) -> &[Table] {
        &self.tables
    }

    /// Ignores ASCII case, as SQLite does.
    pub fn table(&self, name: &str) -> Option<&Table> {
        self.tables.iter().find(|table| table.name().eq_ignore_ascii_case(name))
    }

    /// The numbers of a table's leaf pages in rowid order, to be split up and passed to
    /// [`scan`](Self::scan). Of the leaves, only the first is read.
    pub fn leaves(&self, table: &Table) -> Result<Vec<u32>, Error> {
        table.scannable_definition()?;
        Ok(Tree::walk(&self.pager, table.root_page, TreeKind::Table)?.leaves)
    }

    /// Reads every page of the table, but decodes no row. Works on tables that cannot be
    /// scanned too; a virtual table counts as empty.
    pub fn count_rows(&self, table: &Table) -> Result<u64, Error> {
        if table.is_virtual() {
            return Ok(0);
        }
        Tree::walk(&self.pager, table.root_page, table.tree_kind()?)?.count_entries(&self.pager)
    }

    /// Visits the rows in some of a table's [`leaves`](Self::leaves), up to the first error.
    ///
    /// `columns` holds at most 64 names, in any order and any ASCII case. One that the table
    /// lacks reads as NULL.
    pub fn scan<E: From<Error>>(
        &self,
        table: &Table,
        leaves: &[u32],
        columns: &[&str],
        buffers: &mut Buffers,
        mut visit: impl FnMut(&Row<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut layout = Layout::new(table.scannable_definition()?, columns)?;
        let mut cells = CellReader::new(&self.pager, &mut buffers.overflow);
        self.pager.for_each_page(leaves, &mut buffers.pages, |page| {
            page.check_kind(TreeKind::Table, true)?;
            for offset in page.cell_offsets() {
                let record = cells.read(&page, offset)?;
                visit(&layout.row(&record, page.number)?)?;
            }
            Ok(())
        })
    }

    /// Visits every row of a table in rowid order. See [`scan`](Self::scan).
    pub fn scan_all<E: From<Error>>(
        &self,
        table: &Table,
        columns: &[&str],
        visit: impl FnMut(&Row<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.scan(table, &self.leaves(table)?, columns, &mut Buffers::default(), visit)
    }
}
