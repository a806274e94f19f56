//! From a location's ticks to nanoseconds since the start of the trace.

const BILLION: u64 = 1_000_000_000;
/// 52 days, as for the other formats.
pub const MAX_NS: u64 = 1 << 52;

#[derive(Clone, Copy)]
pub struct Scale {
    ticks_per_second: u64,
    origin: u64,
    /// A tick lasts `whole + rest / ticks_per_second` ns, and `fraction` is that share of 2^64.
    whole: u64,
    rest: u64,
    fraction: u64,
    max_ticks: u64,
}

impl Scale {
    pub fn new(ticks_per_second: u64, origin: u64) -> Option<Self> {
        let rate = (1..1 << 63).contains(&ticks_per_second).then_some(ticks_per_second)?;
        let (whole, rest) = (BILLION / rate, BILLION % rate);
        let fraction = ((u128::from(rest) << 64) / u128::from(rate)) as u64;
        let max_ticks = u128::from(MAX_NS) * u128::from(rate) / u128::from(BILLION);
        let max_ticks = max_ticks.min(i64::MAX as u128) as u64;
        Some(Self { ticks_per_second, origin, whole, rest, fraction, max_ticks })
    }

    /// Rounded down. `None` if it lies too far from the origin.
    #[inline(always)]
    pub fn time_ns(&self, tick: u64) -> Option<i64> {
        self.length_ns(tick.wrapping_sub(self.origin)).or_else(|| self.before_origin(tick))
    }

    /// A division for each event would take longer than all the rest of its decoding.
    #[inline(always)]
    pub fn length_ns(&self, ticks: u64) -> Option<i64> {
        (ticks <= self.max_ticks).then(|| {
            let product = u128::from(ticks) * u128::from(self.fraction);
            // The fraction was rounded down, which takes less than `ticks` from the product.
            let share = match (product as u64).checked_add(ticks) {
                Some(_) => (product >> 64) as u64,
                None => self.share_or_next(ticks, (product >> 64) as u64),
            };
            (ticks * self.whole + share) as i64
        })
    }

    #[cold]
    fn share_or_next(&self, ticks: u64, share: u64) -> u64 {
        let rate = self.ticks_per_second;
        share
            + u64::from(
                ticks.wrapping_mul(self.rest).wrapping_sub(share.wrapping_mul(rate)) >= rate,
            )
    }

    #[cold]
    fn before_origin(&self, tick: u64) -> Option<i64> {
        let ticks =
            Some(self.origin.wrapping_sub(tick)).filter(|&ticks| ticks <= self.max_ticks)?;
        Some(
            -((u128::from(ticks) * u128::from(BILLION)).div_ceil(self.ticks_per_second.into())
                as i64),
        )
    }
}

/// The measured offsets of one location's clock, applied to the tick as the library does.
#[derive(Default)]
pub struct Offsets {
    /// By tick: the offset there, and its slope up to the next.
    points: Vec<(u64, i64, f64)>,
    current: usize,
    /// From a tick on and for so many more, the offset is this. Clocks drift by parts per million,
    /// so it seldom changes between events.
    steady: (u64, u64, u64),
}

impl Offsets {
    /// False unless it comes after the others.
    pub fn add(&mut self, tick: u64, offset: i64) -> bool {
        if let Some((from, earlier, slope)) = self.points.last_mut() {
            if tick <= *from {
                return false;
            }
            *slope = offset.wrapping_sub(*earlier) as f64 / (tick - *from) as f64;
        }
        self.points.push((tick, offset, 0.0));
        true
    }

    /// Ticks come in order. One point alone corrects nothing.
    #[inline(always)]
    pub fn correct(&mut self, tick: u64) -> u64 {
        if tick.wrapping_sub(self.steady.0) >= self.steady.1 {
            self.look_ahead(tick);
        }
        tick.wrapping_add(self.steady.2)
    }

    #[inline(never)]
    fn look_ahead(&mut self, tick: u64) {
        // Adding this rounds to the nearest even number, without a call to the C library.
        const ROUNDER: f64 = (3u64 << 51) as f64;
        if self.points.len() < 2 {
            return self.steady = (0, u64::MAX, 0);
        }
        let is_last = |index: usize| index + 2 == self.points.len();
        while !is_last(self.current) && tick > self.points[self.current + 1].0 {
            self.current += 1;
        }
        let (from, offset, slope) = self.points[self.current];
        let at = |tick: u64| {
            let drift = slope * tick.wrapping_sub(from) as i64 as f64;
            (drift + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()).wrapping_add_signed(offset)
        };
        let room =
            if is_last(self.current) { 1 << 40 } else { self.points[self.current + 1].0 - tick };
        // The offset moves one way, so it is steady between two ticks that have the same.
        let reach = [0.25, 0.03].map(|share| ((share / slope.abs()) as u64).min(room));
        let reach = reach.into_iter().find(|&more| at(tick.wrapping_add(more)) == at(tick));
        self.steady = (tick, reach.unwrap_or(0), at(tick));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::with_cases(2000) })]

        #[test]
        fn scaling_equals_dividing(rate: u64, ticks: i64, shifts in (1..64u32, 0..64u32), origin: u64) {
            // Short rates and counts often divide without a rest.
            let (rate, ticks) = ((rate >> shifts.0).max(1), ticks >> shifts.1);
            let found = Scale::new(rate, origin).unwrap().time_ns(origin.wrapping_add_signed(ticks));
            let scaled = i128::from(ticks) * 1_000_000_000;
            let fits = scaled.abs() <= i128::from(rate) << 52;
            prop_assert_eq!(found, fits.then(|| scaled.div_euclid(rate.into()) as i64));
        }

        #[test]
        fn offsets_are_interpolated_and_extended(
            offsets in [-99..99i64, -99..99i64, -99..99i64], stride in 1..60usize,
        ) {
            let mut all = Offsets::default();
            (1..).zip(offsets).for_each(|(step, offset)| assert!(all.add(step * 1024, offset)));
            for tick in (0..4000).step_by(stride) {
                let (from, pair) = if tick > 2048 { (2048.0, &offsets[1..]) } else { (1024.0, &offsets[..]) };
                let drift = ((pair[1] - pair[0]) as f64 * (tick as f64 - from) / 1024.0).round_ties_even();
                prop_assert_eq!(all.correct(tick) as i64, tick as i64 + pair[0] + drift as i64);
            }
        }
    }
}
