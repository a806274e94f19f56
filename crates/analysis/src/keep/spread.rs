//! How a total is shared among ranks.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::analysis::Merge;
use crate::out::Spread;

/// Of the ranks that have a part of it. Those that are merged must be of other ranks.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Shares {
    ranks: usize,
    sum: i128,
    min: Option<i128>,
    /// The largest above 0, and the first rank that has it.
    max: Option<(i128, Reverse<u32>)>,
}

impl Shares {
    /// `totals` may name a rank several times, or not at all.
    pub fn of(mut totals: Vec<(u32, i128)>) -> Self {
        totals.sort_unstable();
        let mut all = Self::default();
        for own in totals.chunk_by(|a, b| a.0 == b.0) {
            let sum = own.iter().map(|(_, total)| total).sum::<i128>();
            all.merge(Self {
                ranks: 1,
                sum,
                min: Some(sum),
                max: (sum > 0).then_some((sum, Reverse(own[0].0))),
            });
        }
        all
    }

    pub fn among(self, ranks: Option<&BTreeSet<u32>>) -> Spread {
        let Some((ranks, min)) = ranks.zip(self.min) else { return Spread::default() };
        let (max, Reverse(slowest)) =
            self.max.unwrap_or((0, Reverse(ranks.first().copied().unwrap_or(0))));
        let min = if self.ranks < ranks.len() { 0 } else { min };
        Spread { min, sum: self.sum, ranks: ranks.len() as u32, max, slowest }
    }
}

impl Merge for Shares {
    fn merge(&mut self, other: Self) {
        (self.ranks, self.sum) = (self.ranks + other.ranks, self.sum + other.sum);
        (self.min, self.max) =
            (self.min.into_iter().chain(other.min).min(), self.max.max(other.max));
    }
}

pub fn spread(totals: Vec<(u32, i128)>, ranks: Option<&BTreeSet<u32>>) -> Spread {
    Shares::of(totals).among(ranks)
}
