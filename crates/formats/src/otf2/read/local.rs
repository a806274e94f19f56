//! What one location's own definitions say: how its ids and its clock map to the global ones.

use wakeline_model::Result;

use super::super::codes::{Mapping, definition};
use super::by_id::ById;
use super::chunks::Chunks;
use super::clock::Offsets;

#[derive(Default)]
pub struct Local {
    tables: [ById<u32>; Mapping::Handle as usize + 1],
    pub offsets: Offsets,
}

impl Local {
    pub fn read(file: Option<Chunks>) -> Result<Self> {
        let mut all = Self::default();
        let Some(file) = file else { return Ok(all) };
        file.each(|record, fields| {
            if record == definition::CLOCK_OFFSET
                && !all.offsets.add(fields.fixed(8), fields.number() as i64)
            {
                return Err("its clock offsets are out of order");
            }
            if record == definition::MAPPING
                && let Some(table) = all.tables.get_mut(usize::from(fields.byte()))
            {
                let (count, has_pairs) = (fields.number(), fields.byte() == 1);
                for index in 0..fields.count(count) as u32 {
                    table.insert(if has_pairs { fields.id() } else { index }, fields.id());
                }
            }
            Ok(())
        })?;
        Ok(all)
    }

    /// An id without an entry is global already.
    #[inline(always)]
    pub fn global(&self, mapping: Mapping, id: u32) -> u32 {
        self.tables[mapping as usize].get(id).copied().unwrap_or(id)
    }
}
