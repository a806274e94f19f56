//! A map from a slot's keys, which are mostly the ids of names and so small and dense.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// Values are above 0. An array is a quarter of a hash table's size, and stays in the cache.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct KeyMap {
    /// 0 for none.
    dense: Vec<u32>,
    sparse: FxHashMap<u64, u32>,
    len: u64,
}

impl KeyMap {
    #[inline(always)]
    pub fn get(&self, key: u64) -> Option<u32> {
        match self.dense.get(key as usize) {
            Some(&value) if value != 0 => Some(value),
            _ => self.sparse.get(&key).copied(),
        }
    }

    /// `key` is not in it yet.
    pub fn add(&mut self, key: u64, value: u32) {
        self.len += 1;
        if key < 8 * self.len + (1 << 14) {
            self.dense.resize(self.dense.len().max(key as usize + 1), 0);
            self.dense[key as usize] = value;
        } else {
            self.sparse.insert(key, value);
        }
    }

    pub fn keys(&self) -> impl Iterator<Item = u64> {
        let dense = (0..).zip(&self.dense).filter(|&(_, &value)| value != 0);
        dense.map(|(key, _)| key).chain(self.sparse.keys().copied())
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::btree_map;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 32, ..Config::default() })]

        // Keys just past the array's reach go to the hash table, and the array then grows past them.
        #[test]
        fn equals_a_plain_map(plain in btree_map(prop_oneof![0..50u64, 16_380..17_000u64, any::<u64>()], 1..9u32, 0..200)) {
            let mut map = super::KeyMap::default();
            let mut shuffled: Vec<_> = plain.iter().collect();
            shuffled.sort_by_key(|&(key, _)| key.reverse_bits());
            shuffled.into_iter().for_each(|(&key, &value)| map.add(key, value));
            for key in (0..17_000).chain(plain.keys().copied()) {
                prop_assert_eq!(map.get(key), plain.get(&key).copied());
            }
            prop_assert_eq!(map.keys().count(), plain.len());
            prop_assert!(map.keys().all(|key| plain.contains_key(&key)));
        }
    }
}
