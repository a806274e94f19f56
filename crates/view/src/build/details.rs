//! Keeps a process's details. Most repeat, as a kernel's shape does, and are then kept once.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use wakeline_model::Result;

use crate::index::store::{List, ListWriter, Pen};

const REMEMBERED: usize = 1 << 10;

pub struct Details {
    words: ListWriter<u64>,
    /// By hash: the latest detail, and where it begins.
    recent: Vec<(Vec<u64>, u32)>,
}

impl Details {
    pub fn new() -> Self {
        Self { words: ListWriter::default(), recent: vec![Default::default(); REMEMBERED] }
    }

    /// Where it begins; `None` once there is no number left for that.
    #[inline]
    pub fn keep(&mut self, detail: &[u64], pen: &mut Pen) -> Result<Option<u32>> {
        if detail.is_empty() {
            return Ok(Some(0));
        }
        let (known, at) = &mut self.recent[FxBuildHasher.hash_one(detail) as usize % REMEMBERED];
        if known != detail {
            let Ok(end) = u32::try_from(self.words.len()) else { return Ok(None) };
            detail.iter().try_for_each(|&word| self.words.push(word, pen))?;
            detail.clone_into(known);
            *at = end;
        }
        Ok(Some(*at))
    }

    pub fn finish(self, pen: &mut Pen) -> Result<List<u64>> {
        self.words.finish(pen)
    }
}
