//! The header and the cell pointers of one B-tree page.

use crate::Error;
use crate::header::HEADER_LEN;
use crate::pager::PADDING;

/// The two kinds of B-tree. A `WITHOUT ROWID` table is stored as an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TreeKind {
    Table,
    Index,
}

pub(crate) struct Page<'a> {
    pub number: u32,
    /// The usable bytes, then `PADDING` arbitrary ones.
    pub padded: &'a [u8],
    pub is_leaf: bool,
    tree: TreeKind,
    pointers: &'a [[u8; 2]],
    right_child_at: usize,
}

impl<'a> Page<'a> {
    pub fn parse(number: u32, padded: &'a [u8]) -> Result<Self, Error> {
        let start = if number == 1 { HEADER_LEN } else { 0 };
        let bytes = &padded[start..padded.len() - PADDING];
        let (tree, is_leaf) = match bytes[0] {
            2 => (TreeKind::Index, false),
            5 => (TreeKind::Table, false),
            10 => (TreeKind::Index, true),
            13 => (TreeKind::Table, true),
            _ => return Err(Error::in_page(number, "is not a B-tree page")),
        };
        let cell_count = usize::from(u16::from_be_bytes([bytes[3], bytes[4]]));
        let (pointers, _) = bytes[if is_leaf { 8 } else { 12 }..].as_chunks();
        let Some(pointers) = pointers.get(..cell_count) else {
            return Err(Error::in_page(number, "claims more cells than it can hold"));
        };
        Ok(Self { number, padded, is_leaf, tree, pointers, right_child_at: start + 8 })
    }

    pub fn check_kind(&self, tree: TreeKind, is_leaf: bool) -> Result<(), Error> {
        if (self.tree, self.is_leaf) != (tree, is_leaf) {
            return Err(Error::in_page(self.number, "is of the wrong kind for its place"));
        }
        Ok(())
    }

    #[inline]
    pub fn usable(&self) -> &'a [u8] {
        &self.padded[..self.padded.len() - PADDING]
    }

    /// Where each cell starts, in key order. The offsets are not checked.
    #[inline]
    pub fn cell_offsets(&self) -> impl ExactSizeIterator<Item = usize> + use<'a> {
        self.pointers.iter().map(|&pointer| u16::from_be_bytes(pointer).into())
    }

    /// The children of an interior page, in key order.
    pub fn children(&self) -> impl Iterator<Item = Result<u32, Error>> {
        self.cell_offsets().chain([self.right_child_at]).map(|at| self.page_number_at(at))
    }

    pub fn page_number_at(&self, at: usize) -> Result<u32, Error> {
        let bytes = self.usable().get(at..).and_then(<[u8]>::first_chunk);
        bytes.map(|&bytes| u32::from_be_bytes(bytes)).ok_or_else(|| self.cell_out_of_bounds())
    }

    #[cold]
    pub fn cell_out_of_bounds(&self) -> Error {
        Error::in_page(self.number, "has a cell that runs past its end")
    }
}
