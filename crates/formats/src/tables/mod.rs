//! A job as tables: what a store holds, and what SQL queries.
//!
//! A row is one event as its reader gave it, so that reading the rows back gives the same events.

mod column;
mod events;
mod legend;
mod listings;
pub(crate) mod payload;

use std::borrow::Cow;
use std::sync::LazyLock;

use wakeline_model::{Kind, KindSet};

pub use column::Column;
pub(crate) use column::{Holds, Part};
pub use legend::{Legend, Seat, Spot};
pub use listings::{LISTINGS, Listing};

#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    /// Also a truth value.
    Integer(i64),
    Real(f64),
    Text(Cow<'a, str>),
}

impl<'a> Value<'a> {
    #[inline]
    pub fn integer(number: Option<impl Into<i64>>) -> Self {
        number.map_or(Self::Null, |number| Self::Integer(number.into()))
    }

    /// Null if it is empty.
    #[inline]
    pub fn text(text: Option<&'a str>) -> Self {
        text.filter(|text| !text.is_empty()).map_or(Self::Null, |text| Self::Text(text.into()))
    }
}

impl rusqlite::ToSql for Value<'_> {
    #[inline]
    fn to_sql(&self, to: rusqlite::types::Assign) -> rusqlite::Result<()> {
        match self {
            Value::Null => to.assign_null(),
            Value::Integer(number) => to.assign_int(*number),
            Value::Real(number) => to.assign_real(*number),
            Value::Text(text) => to.assign_transient_text(text),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Integer,
    Real,
    Text,
    Boolean,
}

impl Type {
    pub fn sql(self) -> &'static str {
        match self {
            Type::Integer => "INTEGER",
            Type::Real => "REAL",
            Type::Text => "TEXT",
            Type::Boolean => "BOOLEAN",
        }
    }
}

/// A column's name, its type, and what it means.
pub type Heading = (&'static str, Type, &'static str);

/// The events of the kinds that readers hand over together.
pub struct Table {
    /// The first of its kinds.
    pub kind: Kind,
    pub kinds: KindSet,
    pub name: &'static str,
    pub about: &'static str,
    pub columns: Vec<Column>,
    /// The words of a detail, if their number is fixed.
    pub(crate) detail_words: usize,
}

impl Table {
    pub fn all() -> &'static [Table] {
        static ALL: LazyLock<Vec<Table>> =
            LazyLock::new(|| Kind::ALL.iter().copied().filter_map(events::table).collect());
        &ALL
    }

    /// An index into [`Self::all`]. `None` for a kind that no reader gives.
    pub fn index_of(kind: Kind) -> Option<usize> {
        Self::all().iter().position(|table| table.kinds.contains(kind))
    }

    pub fn headings(&self) -> Vec<Heading> {
        self.columns.iter().map(|column| (column.name, column.class(), column.about)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Holds::{Label, Number, Receiver, Shape, Text, Time};
    use super::*;

    /// A field that is added to a detail would otherwise be lost in a store, without a word.
    #[test]
    fn the_columns_hold_every_byte_of_a_detail_once() {
        for table in Table::all() {
            let mut uses = vec![0; table.detail_words * 8];
            for column in &table.columns {
                let (Number(part, _)
                | Shape(part)
                | Text(part)
                | Label(part, ..)
                | Time(part)
                | Receiver(part)) = column.holds
                else {
                    continue;
                };
                if let Part::Detail { offset, width } = part {
                    uses[offset..offset + width].iter_mut().for_each(|count| *count += 1);
                }
            }
            assert!(uses.iter().all(|&count| count == 1), "{}: {uses:?}", table.name);
        }
    }

    #[test]
    fn every_kind_that_readers_give_has_one_table() {
        for &kind in Kind::ALL {
            let tables = Table::all().iter().filter(|table| table.kinds.contains(kind));
            assert_eq!(tables.count(), usize::from(kind != Kind::MemoryInUse), "{kind:?}");
        }
    }
}
