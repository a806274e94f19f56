//! One table of the schema.

use std::sync::OnceLock;

use crate::Error;
use crate::page::TreeKind;
use crate::sql::Definition;

#[derive(Debug)]
pub struct Table {
    name: String,
    /// 0 for a virtual table, which has no pages.
    pub(crate) root_page: u32,
    sql: Vec<u8>,
    /// Parsed on first use: a file can have many tables, of which a caller reads a few.
    definition: OnceLock<Option<Box<Definition>>>,
}

impl Table {
    pub(crate) fn new(name: &[u8], root_page: u32, sql: &[u8]) -> Self {
        let name = String::from_utf8_lossy(name).into_owned();
        Self { name, root_page, sql: sql.to_vec(), definition: OnceLock::new() }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The column names in declared order. Empty for a virtual table or a damaged definition.
    pub fn columns(&self) -> &[String] {
        self.definition().map_or(&[], |definition| &definition.names)
    }

    /// Ignores ASCII case, as SQLite does.
    pub fn has_column(&self, name: &str) -> bool {
        self.definition().is_some_and(|definition| definition.position(name).is_some())
    }

    /// False for a virtual or `WITHOUT ROWID` table, one with `VIRTUAL` generated columns, and
    /// one whose definition is damaged.
    pub fn is_scannable(&self) -> bool {
        self.scannable_definition().is_ok()
    }

    pub(crate) fn is_virtual(&self) -> bool {
        self.root_page == 0
    }

    pub(crate) fn tree_kind(&self) -> Result<TreeKind, Error> {
        Ok(if self.sound_definition()?.without_rowid { TreeKind::Index } else { TreeKind::Table })
    }

    pub(crate) fn scannable_definition(&self) -> Result<&Definition, Error> {
        // `{:?}` escapes control characters, so a table's name cannot drive the terminal.
        let refuse = |why| Err(Error::Unsupported(format!("table {:?} ({why})", self.name)));
        if self.is_virtual() {
            return refuse("virtual");
        }
        match self.sound_definition()? {
            Definition { without_rowid: true, .. } => refuse("WITHOUT ROWID"),
            Definition { has_virtual_column: true, .. } => refuse("with a VIRTUAL column"),
            definition => Ok(definition),
        }
    }

    fn sound_definition(&self) -> Result<&Definition, Error> {
        let damaged = || format!("the definition of table {:?} cannot be parsed", self.name);
        self.definition().ok_or_else(|| Error::Corrupt(damaged()))
    }

    fn definition(&self) -> Option<&Definition> {
        self.definition.get_or_init(|| Definition::parse(&self.sql).map(Box::new)).as_deref()
    }
}
