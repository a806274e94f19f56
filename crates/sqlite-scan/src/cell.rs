//! Finds the record in a cell of a table leaf, and joins it up if it spills onto overflow pages.

use crate::page::Page;
use crate::pager::{PADDING, Pager, grow};
use crate::{Error, varint};

/// Each overflow page starts with the number of the next.
const LINK_LEN: usize = 4;

/// SQLite cannot write a longer record. Offsets into one therefore fit a `u32`.
const MAX_RECORD_LEN: u64 = i32::MAX as u64;

pub(crate) struct Record<'a> {
    pub rowid: i64,
    /// The record, then at least `PADDING` arbitrary bytes.
    pub padded: &'a [u8],
    pub len: usize,
}

pub(crate) struct CellReader<'a> {
    pager: &'a Pager,
    joined: &'a mut Vec<u8>,
    max_local_len: u64,
    /// No overflow page belongs to two rows, so a sound scan reads fewer than the file holds.
    /// Without this limit, cells that share one long chain would take quadratic time.
    overflow_pages_left: u64,
}

impl<'a> CellReader<'a> {
    pub fn new(pager: &'a Pager, joined: &'a mut Vec<u8>) -> Self {
        let max_local_len = pager.geometry.usable_size as u64 - 35;
        let overflow_pages_left = u64::from(pager.geometry.page_count) - 1;
        Self { pager, joined, max_local_len, overflow_pages_left }
    }

    #[inline(always)]
    pub fn read<'r>(&'r mut self, page: &Page<'r>, mut at: usize) -> Result<Record<'r>, Error> {
        let usable = page.usable();
        let len = varint::read(usable, &mut at).ok_or_else(|| page.cell_out_of_bounds())?;
        let rowid = varint::read(usable, &mut at).ok_or_else(|| page.cell_out_of_bounds())?;
        let padded = if len > self.max_local_len {
            self.join(page, at, len)?
        } else if at + len as usize <= usable.len() {
            &page.padded[at..]
        } else {
            return Err(page.cell_out_of_bounds());
        };
        Ok(Record { rowid: rowid.cast_signed(), padded, len: len as usize })
    }

    #[cold]
    fn join(&mut self, page: &Page<'_>, at: usize, len: u64) -> Result<&[u8], Error> {
        let usable_size = self.pager.geometry.usable_size;
        let per_page = usable_size - LINK_LEN;
        let too_long = || Error::in_page(page.number, "has a row too long for the file");
        if len > MAX_RECORD_LEN {
            return Err(too_long());
        }
        let len = len as usize;
        let local_len = self.local_len(len);
        let page_count = (len - local_len).div_ceil(per_page);
        self.overflow_pages_left =
            self.overflow_pages_left.checked_sub(page_count as u64).ok_or_else(too_long)?;

        let mut next = page.page_number_at(at + local_len)?;
        grow(self.joined, len + PADDING);
        self.joined[..local_len].copy_from_slice(&page.padded[at..at + local_len]);
        for start in (local_len..len).step_by(per_page) {
            // The page is read into its final place. Its link lands on the bytes before that,
            // which are then put back.
            let target = &mut self.joined[start - LINK_LEN..len.min(start + per_page)];
            let mut link = [0; LINK_LEN];
            link.copy_from_slice(&target[..LINK_LEN]);
            self.pager.read(next, target)?;
            link.swap_with_slice(&mut target[..LINK_LEN]);
            next = u32::from_be_bytes(link);
        }
        Ok(self.joined)
    }

    /// How much of an overflowing record stays in the leaf. SQLite fills the last overflow page
    /// exactly when the remainder fits.
    fn local_len(&self, len: usize) -> usize {
        let usable_size = self.pager.geometry.usable_size;
        let min = (usable_size - 12) * 32 / 255 - 23;
        let filling = min + (len - min) % (usable_size - LINK_LEN);
        if filling as u64 <= self.max_local_len { filling } else { min }
    }
}
