//! Records as bytes.

use super::super::codes::{CHUNK_HEADER_BYTES, CHUNK_MARK, event, value};

#[derive(Clone, Copy)]
pub enum Field<'a> {
    Byte(u8),
    /// Of 32 bits; all ones is "undefined".
    Id(u32),
    Number(u64),
    Full(u64),
    Text(&'a str),
}

/// The id of its definition, its type and its bits.
pub type Attribute = (u32, u8, u64);

#[inline]
fn put(out: &mut Vec<u8>, field: Field<'_>) {
    match field {
        Field::Byte(byte) => out.push(byte),
        Field::Id(u32::MAX) | Field::Number(u64::MAX) => out.push(u8::MAX),
        Field::Id(id) => put(out, Field::Number(id.into())),
        Field::Number(number) => {
            let count = 8 - number.leading_zeros() as usize / 8;
            out.push(count as u8);
            out.extend_from_slice(&number.to_le_bytes());
            out.truncate(out.len() - (8 - count));
        }
        Field::Full(number) => out.extend_from_slice(&number.to_le_bytes()),
        Field::Text(text) => out.extend(text.bytes().chain([0])),
    }
}

/// A record with a length.
#[inline]
pub fn record<'a>(out: &mut Vec<u8>, id: u8, fields: impl IntoIterator<Item = Field<'a>>) {
    out.extend([id, u8::MAX]);
    let from = out.len();
    fields.into_iter().for_each(|field| put(out, field));
    match out.len() - from {
        len @ ..255 => out[from - 1] = len as u8,
        len => _ = out.splice(from..from, (len as u64).to_le_bytes()),
    }
}

#[inline]
pub fn event(out: &mut Vec<u8>, attributes: &[Attribute], id: u8, fields: &[Field<'_>]) {
    if !attributes.is_empty() {
        let each = attributes.iter().flat_map(|&(key, class, bits)| {
            let value = if class == value::F64 { Field::Full(bits) } else { Field::Number(bits) };
            [Field::Id(key), Field::Byte(class), value]
        });
        record(
            out,
            event::ATTRIBUTES,
            [Field::Id(attributes.len() as u32)].into_iter().chain(each),
        );
    }
    if event::is_bare(id) {
        out.push(id);
        put(out, fields[0]);
    } else {
        record(out, id, fields.iter().copied());
    }
}

/// Events count from 1.
pub fn chunk_header(first: u64, last: u64) -> [u8; CHUNK_HEADER_BYTES] {
    let bytes = [&CHUNK_MARK[..], &first.to_le_bytes(), &last.to_le_bytes()].concat();
    bytes.try_into().expect("it is a mark and two numbers")
}

pub const FILE_END: [u8; 2] = [super::super::codes::END_OF_FILE, 1];

/// Definitions, in the order in which they are added.
#[derive(Default)]
pub struct Section {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Section {
    pub fn add<'a>(&mut self, id: u8, fields: impl IntoIterator<Item = Field<'a>>) {
        record(&mut self.bytes, id, fields);
        self.ends.push(self.bytes.len());
    }

    pub fn records(&self) -> impl Iterator<Item = &[u8]> + Clone {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends).map(|(from, &to)| &self.bytes[from..to])
    }
}

/// A file of definitions. Each record must fit a chunk.
pub fn chunked<'a>(records: impl Iterator<Item = &'a [u8]>, chunk_bytes: usize) -> Vec<u8> {
    let mut file = chunk_header(1, 0).to_vec();
    for record in records {
        if file.len() % chunk_bytes + record.len() + FILE_END.len() > chunk_bytes {
            file.resize(file.len().next_multiple_of(chunk_bytes), 0);
            file.extend(chunk_header(1, 0));
        }
        file.extend_from_slice(record);
    }
    file.extend(FILE_END);
    file
}
