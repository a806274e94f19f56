//! Decodes the values of one row on demand.

use crate::sql::{Column, Literal};

/// A value as SQLite would return it. Text is not checked to be UTF-8, and can hold NUL bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Text(&'a [u8]),
    Blob(&'a [u8]),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Null,
    Integer,
    /// SQLite stores a whole number in a REAL column as an integer.
    WholeReal,
    Real,
    Text,
    Blob,
    Rowid,
    Default,
}

/// Where one value lies in a record.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    offset: u32,
    len: u32,
    kind: Kind,
    /// An integer is `word >> shift & mask | constant`, so that 0 and 1, which have no bytes,
    /// need no branch.
    shift: u8,
    mask: i8,
    constant: u8,
}

impl Field {
    pub fn of_kind(kind: Kind) -> Self {
        Self { offset: 0, len: 0, kind, shift: 0, mask: 0, constant: 0 }
    }

    #[inline]
    pub fn new(serial_type: u64, offset: u64, is_real: bool) -> Self {
        let kind = match serial_type {
            0 | 10 | 11 => Kind::Null,
            7 => Kind::Real,
            1..=9 if is_real => Kind::WholeReal,
            1..=9 => Kind::Integer,
            _ if serial_type % 2 == 1 => Kind::Text,
            _ => Kind::Blob,
        };
        let len = Self::value_len(serial_type) as u32;
        let (shift, mask) = (64 - 8 * len.clamp(1, 8) as u8, -i8::from(len > 0));
        Self { offset: offset as u32, len, kind, shift, mask, constant: (serial_type == 9).into() }
    }

    #[inline]
    pub const fn value_len(serial_type: u64) -> u64 {
        match serial_type {
            0..12 => [0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0][serial_type as usize],
            _ => (serial_type - 12) / 2,
        }
    }
}

/// One row of a scan. Its methods take an index into the scan's list of columns, and panic if
/// that is out of range.
pub struct Row<'a> {
    pub(crate) record: &'a [u8],
    pub(crate) fields: &'a [Field],
    pub(crate) columns: &'a [Option<&'a Column>],
    pub(crate) rowid: i64,
}

impl<'a> Row<'a> {
    #[inline]
    pub fn value(&self, i: usize) -> Value<'a> {
        let field = self.fields[i];
        match field.kind {
            Kind::Null => Value::Null,
            Kind::Integer => Value::Integer(self.integer(field)),
            Kind::WholeReal => Value::Real(self.integer(field) as f64),
            Kind::Rowid => Value::Integer(self.rowid),
            Kind::Real => {
                let real = f64::from_bits(self.word(field).cast_unsigned());
                if real.is_nan() { Value::Null } else { Value::Real(real) }
            }
            Kind::Text => Value::Text(self.slice(field)),
            Kind::Blob => Value::Blob(self.slice(field)),
            Kind::Default => {
                let default = self.columns[i].and_then(|column| column.default.as_ref());
                default.map_or(Value::Null, Literal::value)
            }
        }
    }

    /// An integer, or a real that is a whole number in range.
    #[inline(always)]
    pub fn int(&self, i: usize) -> Option<i64> {
        match self.fields[i] {
            field @ Field { kind: Kind::Integer, .. } => Some(self.integer(field)),
            Field { kind: Kind::Null, .. } => None,
            _ => self.unusual_int(i),
        }
    }

    #[cold]
    fn unusual_int(&self, i: usize) -> Option<i64> {
        match self.value(i) {
            Value::Integer(integer) => Some(integer),
            Value::Real(real) => whole_number(real),
            _ => None,
        }
    }

    /// The bytes of a text or a blob.
    #[inline(always)]
    pub fn bytes(&self, i: usize) -> Option<&'a [u8]> {
        match self.fields[i] {
            field @ Field { kind: Kind::Text | Kind::Blob, .. } => Some(self.slice(field)),
            Field { kind: Kind::Default, .. } => match self.value(i) {
                Value::Text(bytes) | Value::Blob(bytes) => Some(bytes),
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether any of these columns is not NULL. Cheaper than asking for each.
    #[inline]
    pub fn any_value(&self, columns: std::ops::RangeInclusive<usize>) -> bool {
        self.fields[columns.clone()]
            .iter()
            .fold(false, |any, field| any | (field.kind != Kind::Null))
            && columns.into_iter().any(|i| self.value(i) != Value::Null)
    }

    #[inline]
    pub fn rowid(&self) -> i64 {
        self.rowid
    }

    #[inline(always)]
    fn integer(&self, field: Field) -> i64 {
        self.word(field) >> field.shift & i64::from(field.mask) | i64::from(field.constant)
    }

    #[inline(always)]
    fn word(&self, field: Field) -> i64 {
        let mut bytes = [0; 8];
        bytes.copy_from_slice(&self.record[field.offset as usize..][..8]);
        i64::from_be_bytes(bytes)
    }

    #[inline]
    fn slice(&self, field: Field) -> &'a [u8] {
        &self.record[field.offset as usize..][..field.len as usize]
    }
}

pub(crate) fn whole_number(real: f64) -> Option<i64> {
    // The cast saturates, and `i64::MAX` converts back to 2^63, which is out of range.
    let integer = real as i64;
    (integer as f64 == real && integer != i64::MAX).then_some(integer)
}
