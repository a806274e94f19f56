//! The first 100 bytes of a file.

use crate::Error;

/// The bytes that every SQLite file starts with.
pub const MAGIC: &[u8; 16] = b"SQLite format 3\0";

pub(crate) const HEADER_LEN: usize = 100;

/// SQLite refuses files that leave less of a page for content.
const MIN_USABLE_SIZE: usize = 480;

/// The length in bytes that a file claims in its first 100 bytes.
///
/// `None` if these are not a SQLite header, or if the last writer left the page count stale.
pub fn declared_len(header: &[u8]) -> Option<u64> {
    let header = header.first_chunk().filter(|header| header.starts_with(MAGIC))?;
    let (change_counter, version_valid_for) = (word(header, 24), word(header, 92));
    let page_count = word(header, 28);
    let len = page_size(header)? as u64 * u64::from(page_count);
    (page_count != 0 && change_counter == version_valid_for).then_some(len)
}

pub(crate) struct Geometry {
    pub page_size: usize,
    /// The page size less the bytes reserved for extensions, such as checksums.
    pub usable_size: usize,
    pub page_count: u32,
}

impl Geometry {
    /// `start` is as much of the header as the file holds.
    pub fn parse(start: &[u8], file_len: u64) -> Result<Self, Error> {
        if !start.starts_with(MAGIC) {
            return Err(Error::NotSqlite);
        }
        let Some(header) = start.first_chunk() else {
            return Err(Error::Truncated { found: file_len, expected: HEADER_LEN as u64 });
        };
        let invalid = |what| Error::Corrupt(format!("the header has an invalid {what}"));

        let page_size = page_size(header).ok_or_else(|| invalid("page size"))?;
        let usable_size = page_size - usize::from(header[20]);
        if usable_size < MIN_USABLE_SIZE {
            return Err(invalid("count of reserved bytes"));
        }
        if let version @ 3.. = header[19] {
            return Err(Error::Unsupported(format!("file format {version}")));
        }
        match word(header, 56) {
            // The encoding stays 0 until the first table is created.
            0 | 1 => {}
            2 | 3 => return Err(Error::Unsupported("UTF-16 text".into())),
            _ => return Err(invalid("text encoding")),
        }

        let expected = declared_len(header).unwrap_or(file_len.next_multiple_of(page_size as u64));
        if file_len < expected {
            return Err(Error::Truncated { found: file_len, expected });
        }
        let page_count = u32::try_from(expected / page_size as u64).unwrap_or(u32::MAX);
        Ok(Self { page_size, usable_size, page_count })
    }

    pub fn file_len(&self) -> u64 {
        u64::from(self.page_count) * self.page_size as u64
    }
}

fn page_size(header: &[u8; HEADER_LEN]) -> Option<usize> {
    match u16::from_be_bytes([header[16], header[17]]) {
        1 => Some(65536),
        size => (size >= 512 && size.is_power_of_two()).then_some(size.into()),
    }
}

fn word(header: &[u8; HEADER_LEN], at: usize) -> u32 {
    u32::from_be_bytes([header[at], header[at + 1], header[at + 2], header[at + 3]])
}
