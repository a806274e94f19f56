//! A device's past, in a fixed amount of memory.

use std::collections::VecDeque;

use wakeline_gpu::Device;

use crate::metric::Metric;

const MOST_POINTS: usize = 3600;
const UNKNOWN: u8 = u8::MAX;
/// A pause this long, and far longer than the one before it, is a hole and not a slow refresh.
const HOLE_NS: i64 = 5_000_000_000;

#[derive(Clone, Copy)]
struct Point {
    time_ns: i64,
    percents: [u8; Metric::ALL.len()],
    follows_hole: bool,
}

/// The lowest and highest percentage in a slice of time, so that a short dip is never lost.
pub type Extent = Option<(u8, u8)>;

#[derive(Default)]
pub struct History(VecDeque<Point>);

impl History {
    pub fn push(&mut self, time_ns: i64, device: &Device) {
        // The host's clock was set back.
        while self.0.back().is_some_and(|last| last.time_ns > time_ns) {
            self.0.pop_back();
        }
        if self.0.len() == MOST_POINTS {
            self.0.pop_front();
        }
        let mut times = self.0.iter().rev().map(|point| point.time_ns);
        let follows_hole = times.next().zip(times.next()).is_some_and(|(last, before)| {
            let usual = last.saturating_sub(before);
            time_ns.saturating_sub(last) > usual.saturating_mul(4).max(HOLE_NS)
        });
        let percent = |metric: Metric| {
            metric.share(device).map_or(UNKNOWN, |share| (share * 100.0).round() as u8)
        };
        self.0.push_back(Point { time_ns, percents: Metric::ALL.map(percent), follows_hole });
    }

    /// From the last point at or before `time_ns`, backwards.
    fn before(&self, time_ns: i64) -> impl Iterator<Item = &Point> {
        self.0.range(..self.0.partition_point(|point| point.time_ns <= time_ns)).rev()
    }

    pub fn was_active(&self, metric: Metric, end_ns: i64, span_ns: i64) -> bool {
        self.before(end_ns)
            .take_while(|point| end_ns.saturating_sub(point.time_ns) <= span_ns)
            .any(|point| !matches!(point.percents[metric as usize], 0 | UNKNOWN))
    }

    /// The line through the points of `span_ns` up to `end_ns`, in `count` slices, newest first.
    pub fn slices(&self, metric: Metric, end_ns: i64, span_ns: i64, count: usize) -> Vec<Extent> {
        let mut slices = vec![None; count];
        let mut cover = |at: usize, a: u8, b: u8| {
            let slice: &mut Extent = &mut slices[at];
            let (low, high) = slice.unwrap_or((a, a));
            *slice = Some((low.min(a).min(b), high.max(a).max(b)));
        };
        let per_ns = count.saturating_sub(1) as f64 / span_ns as f64;
        let mut newer: Option<(usize, u8)> = None;
        for point in self.before(end_ns) {
            let at = (end_ns.saturating_sub(point.time_ns) as f64 * per_ns).round() as usize;
            let value = point.percents[metric as usize];
            if value != UNKNOWN {
                let (from, start) = newer.unwrap_or((at, value));
                let rise = (f64::from(value) - f64::from(start)) / (at - from).max(1) as f64;
                let level = |x: usize| (f64::from(start) + rise * (x - from) as f64).round() as u8;
                if from == at && at < count {
                    cover(at, start, value);
                }
                for x in from.saturating_add(1)..at.saturating_add(1).min(count) {
                    cover(x, level(x - 1), level(x));
                }
            }
            if at >= count {
                break;
            }
            newer = (value != UNKNOWN && !point.follows_hole).then_some((at, value));
        }
        slices
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const S: i64 = 1_000_000_000;

    fn history(points: impl IntoIterator<Item = (i64, Option<u32>)>) -> History {
        let mut history = History::default();
        for (seconds, utilization_percent) in points {
            history.push(seconds * S, &Device { utilization_percent, ..Device::default() });
        }
        history
    }

    #[test]
    fn unknown_readings_and_silences_are_holes_and_not_zeros() {
        let times = [0, 1, 2, 3, 4, 11, 12];
        let history = history(times.map(|time| (time, (time != 2).then_some(50))));
        let slices = history.slices(Metric::Utilization, 12 * S, 12 * S, 13);
        let drawn: String = slices.iter().rev().map(|at| at.map_or(' ', |_| '#')).collect();
        assert_eq!(drawn, "## ##      ##");
    }

    #[test]
    fn it_stops_growing() {
        let history = history((0..10_000).map(|time| (time, Some(1))));
        assert_eq!((history.0.len(), history.0[0].time_ns), (MOST_POINTS, 6400 * S));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn no_dip_or_peak_is_lost_at_any_width(values in vec(0..=100u32, 2..300), count in 1..90usize) {
            let end = (values.len() as i64 - 1) * S;
            let history = history((0..).zip(values.iter().copied().map(Some)));
            let slices = history.slices(Metric::Utilization, end, end, count);
            let ends = || slices.iter().flat_map(|at| <[u8; 2]>::from(at.unwrap())).map(u32::from);
            prop_assert_eq!(ends().min(), values.iter().copied().min());
            prop_assert_eq!(ends().max(), values.iter().copied().max());
        }
    }
}
