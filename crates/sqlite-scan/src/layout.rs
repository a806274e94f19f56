//! Works out from a record's header where the wanted values lie.

use crate::cell::Record;
use crate::row::{Field, Kind, Row};
use crate::sql::{Affinity, Column, Definition};
use crate::{Error, varint};

const MAX_COLUMNS: usize = 64;

/// The bytes that each one-byte serial type takes in the body.
const SHORT_LENS: [u8; 256] = {
    let mut lens = [0; 256];
    let mut serial_type = 0;
    while serial_type < 128 {
        lens[serial_type] = Field::value_len(serial_type as u64) as u8;
        serial_type += 1;
    }
    lens
};

/// A wanted column that is stored in the record.
struct Stored<'a> {
    /// Its place in the record.
    position: usize,
    /// Its place in the caller's list.
    index: usize,
    column: &'a Column,
}

/// Rows of one table share few distinct headers, so each is parsed once and remembered.
const SLOT_BITS: u32 = 8;

/// What one record header says.
struct Shape {
    header: HeaderKey,
    fields: Box<[Field]>,
    /// The offset just past the last wanted value.
    extent: u64,
}

/// The state of one scan: what is wanted, and where it lies in the records seen so far.
pub(crate) struct Layout<'a> {
    /// Sorted by position.
    stored: Vec<Stored<'a>>,
    /// The fields that are the same in every record.
    blank: Box<[Field]>,
    columns: Vec<Option<&'a Column>>,
    /// By the hash of their header; a newer one replaces an older.
    shapes: Box<[Option<Box<Shape>>; 1 << SLOT_BITS]>,
}

impl<'a> Layout<'a> {
    pub fn new(definition: &'a Definition, names: &[&str]) -> Result<Self, Error> {
        if names.len() > MAX_COLUMNS {
            return Err(Error::Unsupported(format!("a scan of over {MAX_COLUMNS} columns")));
        }
        let mut layout = Self {
            stored: Vec::new(),
            blank: vec![Field::of_kind(Kind::Null); names.len()].into(),
            columns: vec![None; names.len()],
            shapes: Box::new([const { None }; 1 << SLOT_BITS]),
        };
        for (index, name) in names.iter().enumerate() {
            let Some(position) = definition.position(name) else { continue };
            if definition.rowid_alias == Some(position) {
                layout.blank[index] = Field::of_kind(Kind::Rowid);
                continue;
            }
            let column = &definition.columns[position];
            layout.stored.push(Stored { position, index, column });
            layout.columns[index] = Some(column);
        }
        layout.stored.sort_by_key(|stored| stored.position);
        Ok(layout)
    }

    #[inline(always)]
    pub fn row<'r>(&'r mut self, record: &Record<'r>, page: u32) -> Result<Row<'r>, Error> {
        let header = HeaderKey::of(record.padded);
        let shape = self.shapes[header.slot()].get_or_insert_with(|| {
            Box::new(Shape { header: HeaderKey::NONE, fields: self.blank.clone(), extent: 0 })
        });
        if shape.header.differs_from(&header) {
            shape.header = HeaderKey::NONE;
            shape.parse(&self.stored, record, page)?;
            if header.is_whole() {
                shape.header = header;
            }
        }
        if shape.extent > record.len as u64 {
            return Err(malformed(page));
        }
        let Record { padded: record, rowid, .. } = *record;
        Ok(Row { record, fields: &shape.fields, columns: &self.columns, rowid })
    }
}

impl Shape {
    #[inline(never)]
    fn parse(&mut self, wanted: &[Stored], record: &Record<'_>, page: u32) -> Result<(), Error> {
        let bytes = &record.padded[..record.len];
        let mut at = 0;
        let mut offset = varint::read(bytes, &mut at).ok_or_else(|| malformed(page))?;
        let header = bytes.get(..offset as usize).ok_or_else(|| malformed(page))?;
        let (mut position, mut found) = (0, (0, 0));
        for stored in wanted {
            while position <= stored.position && at < header.len() {
                let serial_type = varint::read(header, &mut at).ok_or_else(|| malformed(page))?;
                found = (serial_type, offset);
                offset = offset.saturating_add(match SHORT_LENS[..128].get(serial_type as usize) {
                    Some(&l) => l.into(),
                    None => Field::value_len(serial_type),
                });
                position += 1;
            }
            self.fields[stored.index] = if position > stored.position {
                Field::new(found.0, found.1, stored.column.affinity == Affinity::Real)
            } else if stored.column.default.is_some() {
                Field::of_kind(Kind::Default)
            } else {
                return Err(Error::Unsupported("an added column with a computed DEFAULT".into()));
            };
        }
        self.extent = offset;
        Ok(())
    }
}

#[cold]
fn malformed(page: u32) -> Error {
    Error::in_page(page, "has a malformed row")
}

/// The bytes of a record's header, up to [`KEY_LEN`], and then zeros.
#[derive(Clone, Copy)]
struct HeaderKey([u64; KEY_LEN / 8]);

const KEY_LEN: usize = 48;

impl HeaderKey {
    /// Equals no record's: its first byte says that the others are 0.
    const NONE: Self = Self([1 << 8; KEY_LEN / 8]);

    #[inline(always)]
    fn of(padded: &[u8]) -> Self {
        static MASKS: [[u8; KEY_LEN]; 2] = [[0xFF; KEY_LEN], [0; KEY_LEN]];
        let bytes = &padded[..KEY_LEN];
        let mask = &MASKS.as_flattened()[KEY_LEN - usize::from(bytes[0]).min(KEY_LEN)..][..KEY_LEN];
        let word = |bytes: &[u8], index: usize| u64::from_le_bytes(bytes.as_chunks().0[index]);
        Self(std::array::from_fn(|index| word(bytes, index) & word(mask, index)))
    }

    /// `!=` would call `memcmp`, for every row.
    #[inline(always)]
    fn differs_from(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).fold(0, |bits, (a, b)| bits | a ^ b) != 0
    }

    fn is_whole(&self) -> bool {
        usize::from(self.0[0] as u8) <= KEY_LEN
    }

    #[inline(always)]
    fn slot(&self) -> usize {
        let folded =
            (0..).zip(self.0).fold(0, |all, (index, word)| all ^ word.rotate_left(index * 5));
        ((folded ^ folded >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - SLOT_BITS)) as usize
    }
}
