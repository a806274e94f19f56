//! Round numbers along an axis.

use crate::text::time_unit;

pub struct Tick {
    /// A fraction of the axis.
    pub at: f64,
    pub label: String,
    pub is_marked: bool,
}

impl Tick {
    pub fn new(at: f64, label: impl ToString) -> Self {
        Self { at, label: label.to_string(), is_marked: false }
    }
}

/// Linear, from one value to another.
#[derive(Clone, Copy)]
pub struct Axis(pub f64, pub f64);

/// 1, 2 or 5 times a power of ten, that cuts `length` into at most `parts`.
fn step(length: f64, parts: f64) -> f64 {
    let power = 10f64.powf((length / parts).log10().floor());
    let steps = [1.0, 2.0, 5.0].map(|factor| factor * power);
    steps.into_iter().find(|step| length / step <= parts).unwrap_or(10.0 * power)
}

impl Axis {
    /// From a round number of at least `most` at the top down to 0.
    pub fn upright(most: f64) -> Self {
        let most = if most > 0.0 { most } else { 1.0 };
        let step = step(most, 5.0);
        Self((most / step - 1e-9).ceil() * step, 0.0)
    }

    pub fn place(self, value: f64) -> f64 {
        (value - self.0) / (self.1 - self.0)
    }

    /// Labelled in multiples of `size`, and never finer than `least`.
    pub fn ticks(self, least: f64, (size, unit): (f64, &str)) -> Vec<Tick> {
        let (low, high) = (self.0.min(self.1), self.0.max(self.1));
        let step = step((high - low).max(least), 5.0).max(least);
        let places = (-(step / size).log10() - 1e-9).ceil().max(0.0) as usize;
        let tick = |index: i64| {
            let value = index as f64 * step;
            Tick::new(self.place(value), format!("{:.places$}{unit}", value / size))
        };
        ((low / step).ceil() as i64..=(high / step + 1e-9).floor() as i64)
            .take(7)
            .map(tick)
            .collect()
    }

    /// For an axis in nanoseconds.
    pub fn times(self) -> Vec<Tick> {
        let (size, unit) = time_unit(self.0.abs().max(self.1.abs()));
        self.ticks(1.0, (size, &format!(" {unit}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_round_and_differ() {
        let labels =
            |axis: Axis| axis.times().into_iter().map(|tick| tick.label).collect::<Vec<_>>();
        assert_eq!(labels(Axis(0.0, 1.3e9)), ["0.0 s", "0.5 s", "1.0 s"]);
        assert_eq!(labels(Axis(2.0001e9, 2.0031e9)), ["2.001 s", "2.002 s", "2.003 s"]);
        assert_eq!(labels(Axis(7.0, 8.0)), ["7 ns", "8 ns"]);
        assert_eq!(labels(Axis::upright(2.7e6)), ["0 ms", "1 ms", "2 ms", "3 ms"]);
    }
}
