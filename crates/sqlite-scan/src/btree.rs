//! Finds the leaves of a B-tree without reading them.

use crate::Error;
use crate::page::TreeKind;
use crate::pager::Pager;

/// SQLite's own limit on the number of levels.
const MAX_DEPTH: usize = 20;

pub(crate) struct Tree {
    kind: TreeKind,
    /// Page numbers in key order.
    pub leaves: Vec<u32>,
    interior_cells: u64,
}

impl Tree {
    /// Descends one level at a time. All leaves are equally deep, so the leftmost page of a level
    /// tells whether it is the last.
    pub fn walk(pager: &Pager, root: u32, kind: TreeKind) -> Result<Self, Error> {
        let mut buffer = Vec::new();
        let mut seen = PageSet::new(pager);
        seen.claim(root)?;
        let mut level = vec![root];
        let mut interior_cells = 0;
        for _ in 0..MAX_DEPTH {
            if is_leaf(pager, level[0], &mut buffer)? {
                return Ok(Self { kind, leaves: level, interior_cells });
            }
            let mut below = Vec::new();
            pager.for_each_page(&level, &mut buffer, |page| {
                page.check_kind(kind, false)?;
                interior_cells += page.cell_offsets().len() as u64;
                page.children().try_for_each(|child| {
                    let child = child?;
                    below.push(child);
                    seen.claim(child)
                })
            })?;
            level = below;
        }
        Err(Error::in_page(root, format_args!("heads a tree of over {MAX_DEPTH} levels")))
    }

    pub fn count_entries(&self, pager: &Pager) -> Result<u64, Error> {
        // The interior cells of an index are entries; those of a table only repeat rowids.
        let mut count = if self.kind == TreeKind::Index { self.interior_cells } else { 0 };
        pager.for_each_page(&self.leaves, &mut Vec::new(), |page| {
            count += page.cell_offsets().len() as u64;
            page.check_kind(self.kind, true)
        })?;
        Ok(count)
    }
}

fn is_leaf(pager: &Pager, number: u32, buffer: &mut Vec<u8>) -> Result<bool, Error> {
    let mut is_leaf = false;
    pager.for_each_page(&[number], buffer, |page| {
        is_leaf = page.is_leaf;
        Ok::<_, Error>(())
    })?;
    Ok(is_leaf)
}

/// Refusing a page the second time rules out cycles, and keeps a walk linear in the file's size.
struct PageSet<'a> {
    pager: &'a Pager,
    bits: Vec<u64>,
}

impl<'a> PageSet<'a> {
    fn new(pager: &'a Pager) -> Self {
        Self { pager, bits: vec![0; pager.geometry.page_count as usize / 64 + 1] }
    }

    fn claim(&mut self, number: u32) -> Result<(), Error> {
        self.pager.check_number(number)?;
        let (word, bit) = (&mut self.bits[number as usize / 64], 1 << (number % 64));
        if *word & bit != 0 {
            return Err(Error::in_page(number, "appears twice in one tree"));
        }
        *word |= bit;
        Ok(())
    }
}
