//! Finds the name with the most time among a run of events.

use std::cell::RefCell;

/// So many are simply looked through.
const FEW: usize = if cfg!(test) { 2 } else { 12 };

thread_local! {
    /// By name: where it was put last. Stale entries point at another name, so it is never cleared.
    /// With a name for every range, as PyTorch has, a hash table took a quarter of the indexing.
    static PLACES: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
}

/// Moves the sums to the front, and gives their number. `find` looks for a name among those so far.
#[inline]
fn add_up(
    all: &mut [(u32, i64)],
    mut find: impl FnMut(&[(u32, i64)], u32) -> Option<usize>,
) -> usize {
    let mut kept = 0;
    for at in 0..all.len() {
        let (name, weight) = all[at];
        match find(&all[..kept], name) {
            Some(place) => all[place].1 += weight,
            None => (all[kept], kept) = ((name, weight), kept + 1),
        }
    }
    kept
}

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
        let all = &mut self.0[from..];
        let kept = if all.len() <= FEW {
            add_up(all, |known, name| known.iter().position(|other| other.0 == name))
        } else {
            PLACES.with_borrow_mut(|places| {
                add_up(all, |known, name| {
                    places.resize(places.len().max(name as usize + 1), 0);
                    let place = &mut places[name as usize];
                    let found = known.get(*place as usize).is_some_and(|other| other.0 == name);
                    *place = if found { *place } else { known.len() as u32 };
                    found.then_some(*place as usize)
                })
            })
        };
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
