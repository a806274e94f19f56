//! Every value of a group, for an exact median.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use wakeline_engine::sorting::{Block, Spool};
use wakeline_model::Result;

use super::Measure;
use super::digest::{Digest, Statistics};
use crate::analysis::Merge;

/// Fewer values are not worth a block.
const MIN_SPILLED: usize = 64;
/// More values are not sorted, but counted in two passes.
const MAX_SORTED: u64 = if cfg!(test) { 100 } else { 1 << 17 };

#[derive(Clone, Default)]
pub struct Samples {
    /// Nearly all durations and sizes fit 32 bits.
    small: Vec<u32>,
    rest: Option<Box<Rest>>,
}

#[derive(Clone, Default)]
struct Rest {
    large: Vec<u64>,
    /// Small values that were put away.
    blocks: Vec<Block>,
    /// Stands for all values, once they have been taken out.
    digest: Option<Digest>,
}

impl Samples {
    #[inline]
    pub fn push(&mut self, value: u64) {
        match u32::try_from(value) {
            Ok(small) => self.small.push(small),
            Err(_) => self.rest.get_or_insert_default().large.push(value),
        }
    }

    fn large(&self) -> &[u64] {
        self.rest.as_ref().map_or(&[], |rest| &rest.large)
    }

    fn each_chunk(&self, mut visit: impl FnMut(&[u32])) -> Result<()> {
        let mut words = Vec::<u64>::new();
        for block in self.rest.iter().flat_map(|rest| &rest.blocks) {
            words.clear();
            block.append_to(&mut words)?;
            visit(bytemuck::cast_slice(&words));
        }
        visit(&self.small);
        Ok(())
    }

    /// The small values that would stand at these two neighbouring places if they were sorted.
    fn select(&mut self, count: u64, places: [u64; 2]) -> Result<[u32; 2]> {
        if count <= MAX_SORTED {
            let mut all = Vec::new();
            if count > self.small.len() as u64 {
                self.each_chunk(|chunk| all.extend_from_slice(chunk))?;
            }
            let all = if all.is_empty() { &mut self.small } else { &mut all };
            let (below, &mut upper, _) = all.select_nth_unstable(places[1] as usize);
            let lower = if places[0] == places[1] { None } else { below.iter().copied().max() };
            return Ok([lower.unwrap_or(upper), upper]);
        }
        let find = |counts: &[u64], mut place: u64| {
            let digit = counts
                .iter()
                .position(|&count| place.checked_sub(count).map(|left| place = left).is_none());
            (digit.expect("the place is within the count") as u32, place)
        };
        let mut counts = vec![0; 1 << 16];
        self.each_chunk(|chunk| chunk.iter().for_each(|&value| counts[value as usize >> 16] += 1))?;
        let highs = places.map(|place| find(&counts, place));
        let mut found = [0; 2];
        for (index, (high, place)) in highs.into_iter().enumerate() {
            if index == 0 || high != highs[0].0 {
                counts.fill(0);
                self.each_chunk(|chunk| {
                    chunk.iter().for_each(|&value| {
                        counts[value as usize & 0xFFFF] += u64::from(value >> 16 == high)
                    });
                })?;
            }
            found[index] = high << 16 | find(&counts, place).0;
        }
        Ok(found)
    }

    #[inline]
    pub fn each_value(&self, mut visit: impl FnMut(u64)) -> Result<()> {
        self.large().iter().for_each(|&value| visit(value));
        self.each_chunk(|chunk| chunk.iter().for_each(|&value| visit(value.into())))
    }

    pub fn spill(&mut self, spool: &Spool<'_>) -> Result<()> {
        if self.small.len() >= MIN_SPILLED {
            let (pairs, odd) = self.small.as_chunks::<2>();
            let words: Vec<u64> = pairs.iter().map(|&pair| bytemuck::cast(pair)).collect();
            self.rest.get_or_insert_default().blocks.extend(spool.put(&[&words])?);
            self.small = odd.to_vec();
        }
        Ok(())
    }

    pub fn statistics(mut self) -> Result<Statistics> {
        self.digest().map(Digest::statistics)
    }

    /// Leaves their digest, which is all that can be sent.
    pub fn take_values(&mut self) -> Result<Self> {
        let digest = self.digest()?;
        Ok(std::mem::replace(self, Self::of_digest(digest)))
    }

    fn of_digest(digest: Digest) -> Self {
        Self {
            small: Vec::new(),
            rest: Some(Box::new(Rest { digest: Some(digest), ..Rest::default() })),
        }
    }

    pub fn digest_without_median(&mut self) -> Option<&mut Digest> {
        self.rest.as_mut()?.digest.as_mut().filter(|digest| !digest.has_median)
    }

    fn digest(&mut self) -> Result<Digest> {
        if let Some(digest) = self.rest.as_ref().and_then(|rest| rest.digest) {
            return Ok(digest);
        }
        let (mut small, mut sum, mut squares, mut min, mut max) = (0, 0, 0u128, u64::MAX, 0);
        self.each_chunk(|chunk| {
            small += chunk.len() as u64;
            for value in chunk.iter().copied().map(u64::from) {
                (sum, squares) = (sum + u128::from(value), squares + u128::from(value * value));
                (min, max) = (min.min(value), max.max(value));
            }
        })?;
        self.rest.iter_mut().for_each(|rest| rest.large.sort_unstable());
        for &value in self.large() {
            (sum, squares) =
                (sum + u128::from(value), squares.saturating_add(u128::from(value).pow(2)));
            (min, max) = (min.min(value), max.max(value));
        }
        let count = small + self.large().len() as u64;
        if count == 0 {
            return Ok(Digest::EMPTY);
        }
        let places = [(count - 1) / 2, count / 2];
        let smalls = if places[0] < small {
            self.select(small, places.map(|place| place.min(small - 1)))?
        } else {
            [0; 2]
        };
        let value = |at: usize| {
            places[at]
                .checked_sub(small)
                .map_or(smalls[at].into(), |index| self.large()[index as usize])
        };
        Ok(Digest { count, sum, squares, min, max, middle: [0, 1].map(value), has_median: true })
    }
}

impl Serialize for Samples {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let digest = self.rest.as_ref().and_then(|rest| rest.digest);
        digest.ok_or_else(|| serde::ser::Error::custom("values are not sent"))?.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Samples {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Digest::deserialize(from).map(Self::of_digest)
    }
}

impl Merge for Samples {
    fn merge(&mut self, other: Self) {
        if self.small.is_empty() {
            self.small = other.small
        } else {
            self.small.extend(other.small)
        }
        if let Some(more) = other.rest {
            let rest = self.rest.get_or_insert_default();
            rest.large.extend(more.large);
            rest.blocks.extend(more.blocks);
            rest.digest = rest.digest.into_iter().chain(more.digest).reduce(Digest::with);
        }
    }
}

impl Measure for Samples {
    type Result = Statistics;

    fn total(&self) -> Result<i128> {
        let mut total = 0;
        self.each_value(|value| total += i128::from(value)).map(|()| total)
    }

    fn samples(&mut self) -> &mut [Samples] {
        std::slice::from_mut(self)
    }

    fn finish(self) -> Result<Statistics> {
        self.statistics()
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use wakeline_engine::{Context, Resources, Silent};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 96, ..Config::default() })]

        // Values lie around 0, 2^16 and 2^32, where the ways of keeping and counting them change.
        #[test]
        fn equals_sorting_all_values(
            bases in vec(prop_oneof![Just(0u64), Just(65_530), Just((1 << 32) - 6), Just(1 << 45)], 1..3),
            parts in vec(vec(0..12u64, 1..150), 1..4),
            memory in prop_oneof![Just(1), Just(1 << 30)],
        ) {
            let resources = Resources { jobs: Some(1), memory: Some(memory), scratch: None };
            let context = Context::new(resources, Default::default(), Box::new(Silent)).unwrap();
            let (spool, mut all, mut plain) = (Spool::new(&context), Samples::default(), Vec::new());
            for part in parts {
                let mut samples = Samples::default();
                for offset in part {
                    plain.push(bases[plain.len() % bases.len()] + offset);
                    samples.push(plain[plain.len() - 1]);
                }
                samples.spill(&spool).unwrap();
                all.merge(samples);
            }
            plain.sort_unstable();
            let (count, sum) = (plain.len(), plain.iter().sum::<u64>());
            prop_assert_eq!(all.total().unwrap(), sum.into());
            let found = all.statistics().unwrap();
            let middle = (plain[(count - 1) / 2] + plain[count / 2]).into();
            let (min, max, deviation) = (plain[0], plain[count - 1], found.deviation);
            prop_assert_eq!(found, Statistics { count: count as u64, sum: sum.into(), min, max, middle, deviation });
            let mean = (sum - min * count as u64) as f64 / count as f64;
            let squares: f64 = plain.iter().map(|value| ((value - min) as f64 - mean).powi(2)).sum();
            let expected = (squares / (count - 1).max(1) as f64).sqrt();
            prop_assert!((deviation - expected).abs() <= expected * 1e-9);
        }
    }
}
