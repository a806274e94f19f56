//! Fits the correction of one clock, in offset and drift, to what matched events say about it.
//!
//! Nothing arrives before it was sent, which bounds the correction from both sides. The bounds lie
//! unevenly around the truth when one side is always late, so their middle would hide a straggler.
//! The ends of collectives do not, and decide wherever the bounds allow.

use serde::{Deserialize, Serialize};

/// Quartz is good to a tenth of this.
const MAX_DRIFT: f64 = 1e-3;
/// NCCL kernels end up to this far apart by one clock.
const END_JITTER_NS: f64 = 27_000.0;
/// Fewer ends than this show no drift, and overrule no clock that the bounds allow.
const FEW: usize = 6;
const MAX_PIECES: usize = 32;

/// What one match says about the amount to add to the clock at `time`.
#[derive(Clone, Copy, Debug)]
pub struct Evidence {
    pub time: i64,
    pub least: Option<i64>,
    pub most: Option<i64>,
    /// What would make the ends of a collective coincide.
    pub ends: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Method {
    /// The clock agrees with the evidence as it is.
    Kept,
    Ends,
    Bounds,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Line {
    from: i64,
    offset: f64,
    drift: f64,
}

impl Line {
    fn at(&self, time: i64) -> f64 {
        self.offset + self.drift * (time - self.from) as f64
    }
}

/// Lines in order of time. Without any, it changes nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Correction(Vec<Line>);

impl Correction {
    fn line(&self, time: i64) -> Option<&Line> {
        self.0.get(self.0.partition_point(|line| line.from <= time).saturating_sub(1))
    }

    /// What to add to `time`.
    #[inline]
    pub fn at(&self, time: i64) -> i64 {
        self.line(time).map_or(0, |line| line.at(time).round() as i64)
    }

    pub fn drift_ppm(&self, time: i64) -> f64 {
        self.line(time).map_or(0.0, |line| line.drift * 1e6)
    }

    pub fn pieces(&self) -> usize {
        self.0.len()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fit {
    pub correction: Correction,
    pub method: Method,
    /// How far off it probably is at most.
    pub error_ns: Option<i64>,
    /// How far off it can be without a message arriving before it was sent.
    pub bound_ns: Option<i64>,
}

struct Piece {
    line: Line,
    method: Method,
    error: f64,
    bound: f64,
    is_possible: bool,
}

/// `evidence` is in order of time, and not empty.
pub fn fit(evidence: &[Evidence]) -> Fit {
    let whole = piece(evidence);
    let pieces = if whole.is_possible { None } else { in_pieces(evidence) };
    let pieces = pieces.unwrap_or(vec![whole]);
    let worst = |of: fn(&Piece) -> f64| {
        let worst = pieces.iter().map(of).fold(0.0, f64::max);
        worst.is_finite().then_some(worst.ceil() as i64)
    };
    let method = pieces.iter().map(|piece| piece.method).max().unwrap_or(Method::Kept);
    let lines = pieces.iter().map(|piece| piece.line).filter(|_| method != Method::Kept);
    Fit {
        correction: Correction(lines.collect()),
        method,
        error_ns: worst(|piece| piece.error),
        bound_ns: worst(|piece| piece.bound),
    }
}

/// For a clock that was set during the run: each piece is as long as a line fits. Many short
/// ones would be wrong matches, not a clock.
fn in_pieces(mut rest: &[Evidence]) -> Option<Vec<Piece>> {
    let mut pieces = Vec::new();
    while !rest.is_empty() {
        let fits = |len: usize| len <= rest.len() && widest(&rest[..len]).1 >= 0.0;
        let (mut len, mut step) = (1, 1);
        while fits(len + step) {
            (len, step) = (len + step, step * 2);
        }
        while step > 1 {
            step /= 2;
            len += if fits(len + step) { step } else { 0 };
        }
        if len < FEW || pieces.len() == MAX_PIECES {
            return None;
        }
        pieces.push(piece(&rest[..len]));
        rest = &rest[len..];
    }
    Some(pieces)
}

/// How far the line can move down and up. One is negative if it breaks a bound.
fn room(evidence: &[Evidence], line: Line) -> (f64, f64) {
    evidence.iter().fold((f64::INFINITY, f64::INFINITY), |(down, up), point| {
        let at = line.at(point.time);
        (
            point.least.map_or(down, |least| down.min(at - least as f64)),
            point.most.map_or(up, |most| up.min(most as f64 - at)),
        )
    })
}

fn piece(evidence: &[Evidence]) -> Piece {
    let (from, to) = (evidence[0].time, evidence[evidence.len() - 1].time);
    let kept = Line { from, offset: 0.0, drift: 0.0 };
    let done = |line, method, likely: f64| {
        let (down, up) = room(evidence, line);
        // Rounding may break a bound by half a nanosecond.
        let is_possible = down.min(up) > -0.5;
        let bound = if is_possible { down.max(up) } else { f64::INFINITY };
        Piece { line, method, error: likely.min(bound), bound, is_possible }
    };
    let as_it_is = done(kept, Method::Kept, f64::INFINITY);
    let ends: Vec<_> = evidence.iter().filter_map(|at| Some((at.time, at.ends? as f64))).collect();
    let by_ends = (!ends.is_empty()).then(|| through(&ends, from));
    if let Some((line, scatter)) = by_ends {
        let (error, size) =
            (scatter.max(END_JITTER_NS), line.at(from).abs().max(line.at(to).abs()));
        if as_it_is.is_possible && (size <= error || ends.len() < FEW) {
            return done(kept, Method::Kept, error.max(size));
        }
        let (down, up) = room(evidence, line);
        if down + up >= 0.0 {
            let shift = 0f64.clamp(-down, up);
            let line = Line { offset: line.offset + shift, ..line };
            return done(line, Method::Ends, error + shift.abs());
        }
    } else if as_it_is.is_possible {
        return as_it_is;
    }
    match (widest(evidence), by_ends) {
        ((_, ..0.0), Some((line, scatter))) => done(line, Method::Ends, scatter.max(END_JITTER_NS)),
        ((line, ..0.0), None) => {
            let (down, up) = room(evidence, line);
            Piece { error: -down.min(up), ..done(line, Method::Bounds, f64::INFINITY) }
        }
        ((line, _), _) => done(line, Method::Bounds, f64::INFINITY),
    }
}

fn quantile(mut values: Vec<f64>, q: f64) -> f64 {
    let index = ((values.len() - 1) as f64 * q).round() as usize;
    *values.select_nth_unstable_by(index, f64::total_cmp).1
}

/// A line that up to a quarter of wild points do not move, and how far 90% of them lie from it.
fn through(points: &[(i64, f64)], from: i64) -> (Line, f64) {
    let with_drift = |drift: f64| {
        let offsets = || points.iter().map(|&(time, at)| at - drift * (time - from) as f64);
        let offset = quantile(offsets().collect(), 0.5);
        let scatter = quantile(offsets().map(|own| (own - offset).abs()).collect(), 0.9);
        (Line { from, offset, drift }, scatter)
    };
    let pairs = points.iter().zip(&points[points.len() / 2..]).filter(|(a, b)| b.0 > a.0);
    let slopes: Vec<_> = pairs.map(|(a, b)| (b.1 - a.1) / (b.0 - a.0) as f64).collect();
    let level = with_drift(0.0);
    if slopes.len() < FEW / 2 {
        return level;
    }
    let sloped = with_drift(quantile(slopes, 0.5).clamp(-MAX_DRIFT, MAX_DRIFT));
    if sloped.1 < 0.9 * level.1 { sloped } else { level }
}

/// The line midway between the bounds where they are widest apart, and their distance.
fn widest(evidence: &[Evidence]) -> (Line, f64) {
    let with_drift = |drift| {
        let line = Line { from: evidence[0].time, offset: 0.0, drift };
        let (down, up) = room(evidence, line);
        // Bounds on one side only: move no more than they ask.
        let offset =
            if (down + up).is_finite() { (up - down) / 2.0 } else { 0f64.max(-down).min(up) };
        (Line { offset, ..line }, down + up)
    };
    let level = with_drift(0.0);
    if !level.1.is_finite() {
        return level;
    }
    // The distance is concave in the drift.
    let (mut low, mut high) = (-MAX_DRIFT, MAX_DRIFT);
    for _ in 0..48 {
        let (middle, step) = ((low + high) / 2.0, (high - low) / 100.0);
        if with_drift(middle - step).1 < with_drift(middle + step).1 {
            low = middle - step;
        } else {
            high = middle + step;
        }
    }
    let sloped = with_drift(low);
    let is_free = low.abs() > MAX_DRIFT * 0.99;
    if level.1 >= 0.0 && (is_free || level.1 >= sloped.1 / 2.0) { level } else { sloped }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const GAP: i64 = 100_000_000;

    fn collectives(truth: impl Fn(i64) -> i64, late: i64) -> Vec<Evidence> {
        let point = |index: i64| {
            let (time, at) = (index * GAP, truth(index * GAP));
            let ends = Some(at + index * 7919 % 2000 - 1000);
            Evidence { time, least: Some(at - 50_000 - late), most: Some(at + 50_000), ends }
        };
        (0..100).map(point).collect()
    }

    #[test]
    fn a_host_that_is_always_late_is_not_moved_towards_the_others() {
        let truth = |time: i64| 3_000_000 + time / 50_000;
        let found = fit(&collectives(truth, 10_000_000));
        assert_eq!(found.method, Method::Ends);
        assert!((0..100).all(|at| (found.correction.at(at * GAP) - truth(at * GAP)).abs() < 2000));
        assert!((found.correction.drift_ppm(0) - 20.0).abs() < 0.2);
    }

    #[test]
    fn a_good_clock_is_kept() {
        let found = fit(&collectives(|_| 0, 0));
        assert_eq!((found.method, found.correction.at(GAP)), (Method::Kept, 0));
    }

    #[test]
    fn a_clock_that_was_set_gets_two_pieces() {
        let truth = |time| if time < 40 * GAP { 1_000_000 } else { -80_000_000 };
        let found = fit(&collectives(truth, 0));
        assert_eq!(found.correction.pieces(), 2);
        assert!((0..100).all(|at| (found.correction.at(at * GAP) - truth(at * GAP)).abs() < 2000));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn messages_end_up_arriving_after_they_leave(
            offset in -50_000_000..50_000_000i64,
            ppm in -100..100i64,
            latencies in vec(1000..200_000i64, 40..80),
        ) {
            let truth = |time: i64| offset + time * ppm / 1_000_000;
            let message = |(index, latency): (i64, &i64)| {
                let (time, is_received) = (index * GAP, index % 2 == 0);
                let least = is_received.then(|| truth(time) - latency);
                Evidence { time, least, most: (!is_received).then(|| truth(time) + latency), ends: None }
            };
            let evidence: Vec<_> = (0..).zip(&latencies).map(message).collect();
            let found = fit(&evidence);
            for point in &evidence {
                let at = found.correction.at(point.time);
                prop_assert!(point.least.unwrap_or(at) <= at && at <= point.most.unwrap_or(at));
            }
            let middle = evidence[evidence.len() / 2].time;
            prop_assert!((found.correction.at(middle) - truth(middle)).abs() <= 200_000);
        }
    }
}
