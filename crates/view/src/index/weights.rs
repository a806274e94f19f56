//! Finds the name with the most time among a run of events.

use rustc_hash::FxHashMap;

/// Up to this many names, looking through them is quicker than hashing.
const FEW: usize = if cfg!(test) { 2 } else { 24 };

/// Names with their weights, in order of first appearance and with repeats.
#[derive(Default)]
pub struct Weights(Vec<(u32, i64)>);

impl Weights {
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn extend(&mut self, weight: Option<(u32, i64)>) {
        if let Some(weight) = weight {
            self.0.push(weight);
        }
    }

    /// Adds up the repeats from an index on, and gives the weightiest name. Ids depend on the order
    /// of reading, so a tie goes to the name that came first.
    pub fn condense(&mut self, from: usize) -> Option<u32> {
        let (all, mut kept) = (&mut self.0[from..], 0);
        let mut places = FxHashMap::default();
        for at in 0..all.len() {
            let (name, weight) = all[at];
            let known = all[..kept.min(FEW)].iter().position(|other| other.0 == name);
            let place = match known {
                Some(place) => place,
                None if kept < FEW => kept,
                None => *places.entry(name).or_insert(kept),
            };
            all[place] = (name, weight + if place < kept { all[place].1 } else { 0 });
            kept = kept.max(place + 1);
        }
        let best = all[..kept].iter().rev().max_by_key(|(_, weight)| weight).map(|&(name, _)| name);
        self.0.truncate(from + kept);
        best
    }

    /// Of `first` and all that it holds; `None` if it holds nothing. It is empty afterwards.
    #[inline]
    pub fn take_weightiest(&mut self, first: Option<(u32, i64)>) -> Option<u32> {
        self.0.insert(0, first.filter(|_| !self.0.is_empty())?);
        let best = self.condense(0);
        self.0.clear();
        best
    }
}
