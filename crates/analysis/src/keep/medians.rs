//! Exact medians of values that stay in the processes that have them.
//!
//! The leader names a stretch that holds a middle value. All count their values in slices of it,
//! and the slice that holds the value is the next stretch. What is sent has a bound that does not
//! depend on the number of values.

use serde::{Deserialize, Serialize};
use wakeline_engine::Context;
use wakeline_model::Result;

use super::Samples;
use super::digest::Digest;

const SLICE_BITS: u32 = 4;

/// From `min` to `max`, both included.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Stretch {
    min: u64,
    max: u64,
}

#[derive(Default, Serialize, Deserialize)]
struct Counts {
    below: u64,
    /// In order. Those that hold values, each with their number and their bounds.
    slices: Vec<(u8, u64, Stretch)>,
}

impl Counts {
    fn of(samples: &Samples, Stretch { min, max }: Stretch) -> Result<Self> {
        let shift = (u64::BITS - (max - min).leading_zeros()).saturating_sub(SLICE_BITS);
        let (mut below, mut slices) = (0, [(0, Stretch { min: max, max: min }); 1 << SLICE_BITS]);
        samples.each_value(|value| {
            below += u64::from(value < min);
            if value.wrapping_sub(min) <= max - min {
                let (count, found) = &mut slices[((value - min) >> shift) as usize];
                (*count, found.min, found.max) =
                    (*count + 1, found.min.min(value), found.max.max(value));
            }
        })?;
        let used = (0..).zip(slices).filter(|&(_, (count, _))| count > 0);
        Ok(Self { below, slices: used.map(|(at, (count, found))| (at, count, found)).collect() })
    }

    fn add(&mut self, other: Self) {
        self.below += other.below;
        self.slices.extend(other.slices);
        self.slices.sort_by_key(|&(at, ..)| at);
        self.slices.dedup_by(|(at, more, bounds), (first, count, found)| {
            if at == first {
                (*count, found.min, found.max) =
                    (*count + *more, found.min.min(bounds.min), found.max.max(bounds.max));
            }
            at == first
        });
    }

    /// What holds the value that has `place` others before it.
    fn narrow(&self, place: u64) -> Stretch {
        let mut before = self.below;
        let found = self.slices.iter().find_map(|&(_, count, Stretch { min, max })| {
            let within = place - before;
            before += count;
            match within {
                0 => Some(Stretch { min, max: min }),
                _ if within + 1 == count => Some(Stretch { min: max, max }),
                _ => (within < count).then_some(Stretch { min, max }),
            }
        });
        found.expect("the stretch holds it")
    }
}

/// `values` has, for each group, this process's. Only the leader has the groups' digests.
pub fn find(
    context: &Context,
    values: &[Option<&Samples>],
    digests: &mut [&mut Digest],
) -> Result<()> {
    let team = context.team();
    let start =
        |digest: &&mut Digest| [Stretch { min: digest.middle[0], max: digest.middle[1] }; 2];
    let mut stretches: Vec<_> = digests.iter().map(start).collect();
    loop {
        let all =
            stretches.iter().enumerate().flat_map(|(group, both)| both.map(|one| (group, one)));
        let mut open: Vec<_> = all.filter(|(_, one)| one.min < one.max).collect();
        open.dedup();
        let open = team.share(Some(open))?;
        if open.is_empty() {
            break;
        }
        let count = |(group, stretch): (usize, _)| {
            values[group].map_or(Ok(Counts::default()), |own| Counts::of(own, stretch))
        };
        let counts = team.reduce(context.map_many(open.clone(), count)?, |all, more| {
            all.iter_mut().zip(more).for_each(|(counts, more)| counts.add(more));
        })?;
        for ((group, asked), counts) in open.into_iter().zip(counts.unwrap_or_default()) {
            let places = [(digests[group].count - 1) / 2, digests[group].count / 2];
            for (own, place) in
                stretches[group].iter_mut().zip(places).filter(|(own, _)| **own == asked)
            {
                *own = counts.narrow(place);
            }
        }
    }
    for (digest, found) in digests.iter_mut().zip(stretches) {
        (digest.middle, digest.has_median) = (found.map(|one| one.min), true);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use wakeline_engine::Silent;

    use super::*;
    use crate::analysis::Merge;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 64, ..Config::default() })]

        #[test]
        fn equals_one_process_with_all_values(parts in vec(vec((0..40u64, 0..58u32), 0..50), 1..7), most in 1..58u32) {
            let samples = |values: &[(u64, u32)]| {
                let mut all = Samples::default();
                values.iter().for_each(|&(digits, shift)| all.push(digits << (shift % most)));
                all
            };
            let outcomes = wakeline_team::on_threads(parts.len(), |post| {
                let context = Context::of_team(post, Some(Default::default()), Box::new(Silent))?;
                let mut digest = samples(&parts[post.me]);
                let values = digest.take_values()?;
                let mut all = context.team().reduce(digest, Merge::merge)?;
                let mut open = Vec::from_iter(all.as_mut().and_then(Samples::digest_without_median));
                let count = context.team().share(Some(open.len()))?;
                find(&context, &vec![Some(&values); count], &mut open)?;
                all.map(Samples::statistics).transpose()
            });
            prop_assert_eq!(outcomes.unwrap(), Some(samples(&parts.concat()).statistics().unwrap()));
        }
    }
}
