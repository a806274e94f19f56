//! Gets rows into the file. A table is made with its first row, as in a real export.

use std::collections::hash_map::Entry;

use rusqlite::{Connection, Result, Statement, ToSql};
use rustc_hash::FxHashMap;
use wakeline_model::{NameId, Names};

/// A column's declaration without its type if that is `INTEGER`, and its value.
pub type Cell<'a> = (&'static str, &'a dyn ToSql);

/// Cells, as `name: TYPE = value`. One without a value is NULL: we do not know it.
macro_rules! cells {
    ($($name:ident $(: $class:ident)? $(= $value:expr)?),* $(,)?) => {
        &[$((concat!(stringify!($name) $(, " ", stringify!($class))?), cells!(@ $($value)?))),*]
    };
    (@) => { &rusqlite::types::Null as &dyn rusqlite::ToSql };
    (@ $value:expr) => { &$value as &dyn rusqlite::ToSql };
}
pub(super) use cells;

pub struct Database<'a> {
    connection: &'a Connection,
    names: &'a Names,
    inserts: FxHashMap<&'static str, Statement<'a>>,
    strings: FxHashMap<&'a str, i64>,
    /// The same, so that most rows hash no text.
    string_of_name: FxHashMap<NameId, i64>,
}

impl<'a> Database<'a> {
    pub fn new(connection: &'a Connection, names: &'a Names) -> Result<Self> {
        // The file gets its name only when it is whole, so it needs no journal.
        connection.execute_batch(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;
             CREATE TABLE StringIds (id INTEGER NOT NULL PRIMARY KEY, value TEXT NOT NULL)",
        )?;
        let insert = connection.prepare("INSERT INTO StringIds VALUES (?, ?)")?;
        let (strings, string_of_name) = Default::default();
        let inserts = [("StringIds", insert)].into_iter().collect();
        Ok(Self { connection, names, inserts, strings, string_of_name })
    }

    /// Every row of a table has the same columns. They come in parts, which tables share.
    pub fn insert(&mut self, table: &'static str, parts: &[&[Cell<'_>]]) -> Result<()> {
        let cells = || parts.iter().copied().flatten();
        let insert = match self.inserts.entry(table) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                let declare = |(name, _): &Cell<'_>| {
                    format!("{name}{}", if name.contains(' ') { "" } else { " INTEGER" })
                };
                let columns: Vec<_> = cells().map(declare).collect();
                let (marks, columns) =
                    (vec!["?"; columns.len()].join(","), columns.join(",\n    "));
                self.connection
                    .execute_batch(&format!("CREATE TABLE {table} (\n    {columns}\n)"))?;
                slot.insert(
                    self.connection.prepare(&format!("INSERT INTO {table} VALUES ({marks})"))?,
                )
            }
        };
        (1..)
            .zip(cells())
            .try_for_each(|(at, (_, value))| insert.raw_bind_parameter::<usize, _>(at, value))?;
        insert.raw_execute().map(drop)
    }

    pub fn string(&mut self, text: &'a str) -> Result<i64> {
        let next = self.strings.len() as i64;
        let id = *self.strings.entry(text).or_insert(next);
        if id == next {
            self.insert("StringIds", &[cells![id = id, value = text]])?;
        }
        Ok(id)
    }

    pub fn name(&mut self, name: NameId) -> Result<i64> {
        if let Some(&id) = self.string_of_name.get(&name) {
            return Ok(id);
        }
        let id = self.string(self.names.text(name))?;
        self.string_of_name.insert(name, id);
        Ok(id)
    }

    /// `None` for the empty one.
    pub fn optional_name(&mut self, name: NameId) -> Result<Option<i64>> {
        (name != NameId::EMPTY).then(|| self.name(name)).transpose()
    }
}
