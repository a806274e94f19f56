//! Rates from counters that may wrap or be reset, and readings that are not worth taking often.

use std::time::{Duration, Instant};

/// Over less than this, a rate is mostly the rounding of its counter.
pub const SHORTEST_WINDOW: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Counter {
    last: Option<(Instant, u64)>,
    per_second: Option<f64>,
    total: Option<u64>,
}

impl Counter {
    pub fn update(&mut self, now: Instant, value: Option<u64>) -> &Self {
        let Some(value) = value else {
            self.per_second = None;
            return self;
        };
        let total = self.total.get_or_insert(0);
        if let Some((then, old)) = self.last {
            if now - then < SHORTEST_WINDOW {
                return self;
            }
            // A wrap at 64 bits is a small step. After a reset, or a wrap at fewer bits that may
            // have happened several times, the step is unknown.
            let step = Some(value.wrapping_sub(old)).filter(|&step| step < 1 << 63);
            *total = total.saturating_add(step.unwrap_or(0));
            self.per_second = step.map(|step| step as f64 / (now - then).as_secs_f64());
        }
        self.last = Some((now, value));
        self
    }

    pub fn per_second(&self) -> Option<f64> {
        self.per_second
    }

    /// The sum of the known steps.
    pub fn total(&self) -> Option<u64> {
        self.total
    }
}

/// A value that is kept until it is too old.
#[derive(Default)]
pub struct Kept<T>(Option<(Instant, T)>);

impl<T: Copy> Kept<T> {
    pub fn get(&mut self, now: Instant, lifetime: Duration, read: impl FnOnce() -> T) -> T {
        self.0.take_if(|(then, _)| now - *then >= lifetime);
        self.0.get_or_insert_with(|| (now, read())).1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rate and the total after each value, taken every two seconds.
    fn follow(values: &[Option<u64>]) -> Vec<(Option<f64>, Option<u64>)> {
        let (start, mut counter) = (Instant::now(), Counter::default());
        let step = |(index, &value): (u64, _)| {
            let counter = counter.update(start + Duration::from_secs(2 * index), value);
            (counter.per_second(), counter.total())
        };
        (0u64..).zip(values).map(step).collect()
    }

    #[test]
    fn a_wrap_at_64_bits_is_a_step() {
        assert_eq!(
            follow(&[Some(u64::MAX - 3), Some(6)]),
            [(None, Some(0)), (Some(5.0), Some(10))]
        );
    }

    #[test]
    fn a_step_back_costs_one_rate_and_adds_nothing() {
        let seen = follow(&[Some(4_294_967_000), Some(4_294_967_200), Some(50), Some(70)]);
        assert_eq!(
            seen[1..],
            [(Some(100.0), Some(200)), (None, Some(200)), (Some(10.0), Some(220))]
        );
    }

    #[test]
    fn a_failed_reading_has_no_rate_and_loses_no_steps() {
        let seen = follow(&[None, Some(0), None, Some(40)]);
        assert_eq!(seen, [(None, None), (None, Some(0)), (None, Some(0)), (Some(10.0), Some(40))]);
    }

    #[test]
    fn a_kept_value_is_read_again_when_it_is_old() {
        let (start, mut kept) = (Instant::now(), Kept::default());
        let seen = [0, 4, 5, 9]
            .map(|s| kept.get(start + Duration::from_secs(s), Duration::from_secs(5), || s));
        assert_eq!(seen, [0, 0, 5, 5]);
    }
}
