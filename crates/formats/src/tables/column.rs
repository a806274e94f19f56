//! Which part of an event a column shows.

use wakeline_model::{Flags, Record};

use super::Type;

#[derive(Clone, Copy)]
pub struct Column {
    pub name: &'static str,
    pub about: &'static str,
    pub(crate) holds: Holds,
}

/// An unsigned number within an event. One of 8 bytes is shown with a sign, as in SQLite.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Tag,
    /// In bytes. It does not cross a word.
    Detail {
        offset: usize,
        width: usize,
    },
}

impl Part {
    #[inline]
    pub fn mask(self) -> u64 {
        match self {
            Part::Tag => u32::MAX.into(),
            Part::Detail { width, .. } => u64::MAX >> (64 - 8 * width),
        }
    }

    /// A detail that is left out counts as 0.
    #[inline]
    pub fn get(self, record: Record<'_>) -> u64 {
        match self {
            Part::Tag => record.event.tag.into(),
            Part::Detail { offset, .. } => {
                let word = record.words.get(offset / 8).copied().unwrap_or(0);
                word >> (offset % 8 * 8) & self.mask()
            }
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Holds {
    // These follow from other columns, and are there for people. The reader skips them.
    Rank,
    Pid,
    Tid,
    Device,
    Stream,
    Source,
    ReceivingRank,
    IsUseful,

    Track,
    Start,
    Duration,
    Name,
    Kind,
    Flag(Flags),
    /// With the bits that stand for null, if any do.
    Number(Part, Option<u64>),
    /// Of a kernel. Null if it is 0 and the source tells no block size either.
    Shape(Part),
    Text(Part),
    /// An index into the labels, with the bits that null is read as.
    Label(Part, &'static [&'static str], u64),
    Time(Part),
    Receiver(Part),

    // Of a range.
    Domain,
    DomainId,
    Category,
    CategoryId,
    Payload,

    // Of a counter.
    Reading,
    WholeReading,
}

impl Column {
    pub fn class(&self) -> Type {
        use Holds::*;
        match self.holds {
            Name | Kind | Text(_) | Label(..) | Domain | Category | Payload => Type::Text,
            Flag(_) | IsUseful => Type::Boolean,
            Reading => Type::Real,
            _ => Type::Integer,
        }
    }
}
