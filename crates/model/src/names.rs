//! Interned names, so that hot loops see integers.

use std::hash::BuildHasher;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use hashbrown::HashTable;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// Ids follow the order in which threads met the names, so no output may depend on them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct NameId(pub u32);

impl NameId {
    pub const EMPTY: Self = Self(0);
}

/// All text lies in one buffer: a PyTorch trace can have a distinct name for every range.
#[derive(Debug)]
pub struct Names {
    text: String,
    bounds: Vec<usize>,
    /// With part of each hash, so that growing the table reads no text.
    ids: HashTable<(NameId, u32)>,
    /// Those that came from other processes while the rest was borrowed. Their ids follow.
    late: Box<boxcar::Vec<Arc<str>>>,
    late_ids: Mutex<FxHashMap<Arc<str>, NameId>>,
}

impl Default for Names {
    fn default() -> Self {
        let (text, ids, late, late_ids) = Default::default();
        let mut names = Self { text, bounds: vec![0], ids, late, late_ids };
        names.intern("");
        names
    }
}

#[inline]
pub(crate) fn short_hash(text: &[u8]) -> u32 {
    let hash = FxBuildHasher.hash_one(text);
    (hash >> 32) as u32 ^ hash as u32
}

pub(crate) fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Names {
    pub fn intern(&mut self, text: &str) -> NameId {
        let hash = short_hash(text.as_bytes());
        if let Some(id) = self.find_hashed(text, hash) {
            return id;
        }
        if !self.late_ids.get_mut().is_empty() {
            self.late_ids.get_mut().clear();
            std::mem::take(&mut *self.late).into_iter().for_each(|late| _ = self.intern(&late));
            return self.intern(text);
        }
        let id = NameId((self.bounds.len() - 1).try_into().expect("fewer than 2^32 names"));
        self.text.push_str(text);
        self.bounds.push(self.text.len());
        self.ids.insert_unique(widen(hash), (id, hash), |&(_, hash)| widen(hash));
        id
    }

    /// Like [`Self::intern`], and slower.
    pub fn intern_shared(&self, text: &str) -> NameId {
        self.find(text).unwrap_or_else(|| {
            let mut ids = self.late_ids.lock();
            let add = |text: &Arc<str>| self.bounds.len() - 1 + self.late.push(text.clone());
            *ids.entry(text.into()).or_insert_with_key(|text| NameId(add(text) as u32))
        })
    }

    pub fn find(&self, text: &str) -> Option<NameId> {
        let late = || self.late_ids.lock().get(text).copied();
        self.find_hashed(text, short_hash(text.as_bytes())).or_else(late)
    }

    fn find_hashed(&self, text: &str, hash: u32) -> Option<NameId> {
        let found =
            self.ids.find(widen(hash), |&(id, other)| other == hash && self.text(id) == text);
        found.map(|&(id, _)| id)
    }

    /// In order of id.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        let early = self.bounds.windows(2).map(|bounds| &self.text[bounds[0]..bounds[1]]);
        early.chain(self.late.iter().map(|(_, text)| &**text))
    }

    #[inline]
    pub fn text(&self, id: NameId) -> &str {
        let index = id.0 as usize;
        match self.bounds.get(index..index + 2) {
            Some(bounds) => &self.text[bounds[0]..bounds[1]],
            None => &self.late[index + 1 - self.bounds.len()],
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn both_ways_of_interning_equal_a_list(steps in vec(("[ab]{0,3}", any::<bool>()), 0..30)) {
            let (mut names, mut plain) = (Names::default(), vec![String::new()]);
            for (text, is_shared) in steps {
                let known = plain.iter().position(|other| *other == text).map(|at| NameId(at as u32));
                prop_assert_eq!(names.find(&text), known);
                let id = if is_shared { names.intern_shared(&text) } else { names.intern(&text) };
                prop_assert_eq!(id, known.unwrap_or(NameId(plain.len() as u32)));
                plain.extend(known.is_none().then_some(text));
                prop_assert!(names.iter().eq(&plain));
                prop_assert!((0..).zip(&plain).all(|(id, text)| names.text(NameId(id)) == text));
            }
        }
    }
}
