//! Turns the probes' ticks into nanoseconds since 1970.
//!
//! Stored times are the monotonic clock plus one offset, so a step of the wall clock bends no span.

use std::time::{SystemTime, UNIX_EPOCH};

use wakeline_pool::clock::{Ticks, monotonic_ns, ticks};

/// Past this, every other one of the older half is forgotten.
const MAX_KNOTS: usize = 1 << 16;
const SHIFT: u32 = 40;

/// A reading of both clocks, and the rate from there to the next.
#[derive(Clone, Copy, Debug)]
struct Knot {
    ticks: Ticks,
    ns: u64,
    rate: u64,
}

pub struct Clock {
    pub counts_cycles: bool,
    offset_ns: i64,
    /// At least two. The last has the rate of the one before it.
    knots: Vec<Knot>,
}

/// Reads `other` between two readings of `own`, and keeps the tightest of a few tries.
fn together(own: impl Fn() -> u64, other: impl Fn() -> u64) -> (u64, u64) {
    let once = || {
        let (before, middle, after) = (own(), other(), own());
        (after.wrapping_sub(before), before.midpoint(after), middle)
    };
    let (_, own, other) = (0..4).map(|_| once()).fold(once(), Ord::min);
    (own, other)
}

pub fn wall_ns() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_nanos() as u64)
}

/// The kernel keeps the counter as its clock only while all CPUs agree on it.
pub fn has_steady_counter() -> bool {
    if std::env::var_os("WAKELINE_CLOCK").is_some_and(|name| name == "monotonic") {
        return false;
    }
    let source = std::fs::read("/sys/devices/system/clocksource/clocksource0/current_clocksource");
    cfg!(target_arch = "x86_64") && source.is_ok_and(|name| name.trim_ascii() == b"tsc")
}

impl Clock {
    pub fn start(counts_cycles: bool) -> Self {
        let (monotonic, wall) = together(monotonic_ns, wall_ns);
        let mut clock = Self {
            counts_cycles,
            offset_ns: wall.wrapping_sub(monotonic) as i64,
            knots: Vec::new(),
        };
        while clock.knots.len() < 2 {
            clock.read();
        }
        clock
    }

    /// Gives the time now. Ticks up to now are then interpolated, not guessed.
    pub fn read(&mut self) -> i64 {
        let (ticks, ns) = match self.counts_cycles {
            true => together(|| ticks(true), monotonic_ns),
            false => [monotonic_ns(); 2].into(),
        };
        self.add(ticks, ns);
        self.of_monotonic(ns)
    }

    fn add(&mut self, ticks: Ticks, ns: u64) {
        let rate = |from: &Knot, (ticks, ns): (Ticks, u64)| {
            ((u128::from(ns - from.ns) << SHIFT) / u128::from(ticks - from.ticks)) as u64
        };
        let mut knot = Knot { ticks, ns, rate: 1 << SHIFT };
        match self.knots.last_mut() {
            Some(last) if ticks <= last.ticks || ns <= last.ns => return,
            Some(last) => {
                (last.rate, knot.rate) = (rate(last, (ticks, ns)), rate(last, (ticks, ns)))
            }
            None => {}
        }
        self.knots.push(knot);
        if self.knots.len() > MAX_KNOTS {
            let mut index = 0..;
            self.knots.retain(|_| {
                index.next().is_some_and(|index| index % 2 == 0 || index > MAX_KNOTS / 2)
            });
            for index in 0..MAX_KNOTS / 4 {
                let next = self.knots[index + 1];
                self.knots[index].rate = rate(&self.knots[index], (next.ticks, next.ns));
            }
        }
    }

    pub fn ns_per_tick(&self) -> f64 {
        let (first, last) = (self.knots[0], self.knots[self.knots.len() - 1]);
        (last.ns - first.ns) as f64 / (last.ticks - first.ticks) as f64
    }

    #[inline]
    pub fn of_monotonic(&self, ns: u64) -> i64 {
        (ns as i64).wrapping_add(self.offset_ns)
    }

    /// Ticks from before the start, which only damage can give, become the time 0.
    #[inline]
    pub fn of_ticks(&self, ticks: Ticks) -> i64 {
        let knot = match self.knots[..] {
            [.., knot, last] if (knot.ticks..last.ticks).contains(&ticks) => knot,
            _ => match self.knots.partition_point(|knot| knot.ticks <= ticks) {
                0 => return 0,
                after => self.knots[after - 1],
            },
        };
        let elapsed = (u128::from(ticks - knot.ticks) * u128::from(knot.rate)) >> SHIFT;
        self.of_monotonic(knot.ns.wrapping_add(elapsed as u64))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn ticks_equal_exact_interpolation(
            steps in prop::collection::vec((1..3_000_000_000u64, 1..1_000_000_000u64), 1..20),
            part in 0..1000u64,
        ) {
            let mut clock = Clock { counts_cycles: true, offset_ns: 7, knots: Vec::new() };
            let (mut at, mut expected) = ((100, 50), Vec::new());
            clock.add(at.0, at.1);
            for (ticks, ns) in steps.into_iter().filter(|(ticks, ns)| ns / ticks < 1000) {
                let within = ticks * part / 1000;
                expected.push((at.0 + within, at.1 + within * ns / ticks + 7));
                at = (at.0 + ticks, at.1 + ns);
                clock.add(at.0, at.1);
            }
            for (ticks, ns) in expected {
                prop_assert!((0..=1).contains(&(ns as i64 - clock.of_ticks(ticks))));
            }
        }
    }

    #[test]
    fn old_ticks_are_still_placed_after_days() {
        let mut clock = Clock { counts_cycles: true, offset_ns: 0, knots: Vec::new() };
        (1..300_000).for_each(|step| clock.add(step * 2000, step * 1000));
        assert!(clock.knots.len() <= MAX_KNOTS);
        assert_eq!([2500, 70_000_000].map(|ticks| clock.of_ticks(ticks)), [1250, 35_000_000]);
    }
}
