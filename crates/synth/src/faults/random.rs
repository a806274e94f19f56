//! Seeded numbers. Not a library's, whose sequences may change with its version: a seed must
//! stay the same job.

use std::ops::{Range, RangeInclusive};

/// What a sequence is for. Each use has its own, so that a fault leaves the noise as it was.
#[derive(Clone, Copy)]
pub enum Purpose {
    Scenario,
    Rank,
    Group,
    Export,
}

/// SplitMix64.
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64, purpose: Purpose, index: usize) -> Self {
        let of_purpose = Self(seed).bits() ^ purpose as u64;
        Self(Self(Self(of_purpose).bits() ^ index as u64).bits())
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ (mixed >> 31)
    }

    pub fn real(&mut self, range: Range<f64>) -> f64 {
        let unit = (self.bits() >> 11) as f64 / (1_u64 << 53) as f64;
        range.start + unit * (range.end - range.start)
    }

    pub fn whole(&mut self, range: RangeInclusive<usize>) -> usize {
        range.start() + (self.bits() % (range.end() - range.start() + 1) as u64) as usize
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.real(0.0..1.0) < probability
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.whole(0..=choices.len() - 1)]
    }

    /// Up to `count` of `items`, in a random order.
    pub fn sample<T>(&mut self, items: impl Iterator<Item = T>, count: usize) -> Vec<T> {
        let mut keyed: Vec<_> = items.map(|item| (self.bits(), item)).collect();
        keyed.sort_by_key(|&(key, _)| key);
        keyed.into_iter().take(count).map(|(_, item)| item).collect()
    }

    /// A bell around 1. A sum, because logarithms and cosines differ between platforms.
    pub fn factor(&mut self, sigma: f64) -> f64 {
        let sum: f64 = (0..6).map(|_| self.real(-1.0..1.0)).sum();
        1.0 + sigma * sum / std::f64::consts::SQRT_2
    }
}
