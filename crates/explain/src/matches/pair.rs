//! How well two ranks' sequences fit as the same collectives, whatever their clocks say.
//!
//! Members of a collective leave it together, so the differences of their ends lie on a line whose
//! height and slope are the clocks' offset and drift. Their starts do not, as each arrives in its
//! own time and the length of its operation makes up for that.

use crate::Span;
use crate::robust::median;

const SAMPLES: usize = 48;
/// Drift in one group's time against another's builds up over this many operations.
const MAX_LAG: usize = 24;
/// With fewer operations in common, only the clocks can tell.
pub const LEAST_COMMON: usize = 4;

/// The ends of one collective lie within this, or within a tenth of its length.
const TOGETHER_NS: i64 = 100_000;

pub fn tolerance(length_ns: i64) -> i64 {
    TOGETHER_NS.max(length_ns / 10)
}

/// Operation `i` of the first sequence is operation `i + shift` of the second.
#[derive(Clone, Copy, Debug)]
pub struct Pairing<'a> {
    pub first: &'a [Span],
    pub second: &'a [Span],
    pub shift: isize,
}

impl Pairing<'_> {
    /// The indexes of the first that have a partner.
    pub fn common(&self) -> std::ops::Range<usize> {
        let end = (self.second.len() as isize - self.shift).clamp(0, self.first.len() as isize);
        (-self.shift).clamp(0, end) as usize..end as usize
    }

    fn at(&self, index: usize) -> (Span, Span) {
        (self.first[index], self.second[index.wrapping_add_signed(self.shift)])
    }

    /// Spread by the golden ratio, which falls in step with no period.
    fn sample(len: usize, number: usize) -> usize {
        ((u64::from((number as u32 + 1).wrapping_mul(0x9E37_79B9)) * len as u64) >> 32) as usize
    }

    pub fn samples(&self) -> impl Iterator<Item = usize> + use<> {
        let common = self.common();
        (0..SAMPLES.min(common.len())).map(move |number| match common.len() {
            ..=SAMPLES => common.start + number,
            len => common.start + Self::sample(len, number),
        })
    }

    /// How far the middle of three differences lies from the line through the others.
    fn deviations(&self, count: usize, value: impl Fn(Span) -> i64) -> [i64; SAMPLES] {
        let common = self.common();
        let longest = ((common.len().max(3) - 1) / 2).min(MAX_LAG);
        let mut all = [0; SAMPLES];
        for (number, rough) in all[..count].iter_mut().enumerate() {
            let lag = longest - number % longest.div_ceil(2);
            let from = common.start + Self::sample(common.len() - 2 * lag, number);
            let [a, b, c] = [0, lag, 2 * lag].map(|step| {
                let (own, other) = self.at(from + step);
                (own.end, (value(other) - value(own)) as f64)
            });
            let share = ((b.0 - a.0) as f64 / (c.0 - a.0).max(1) as f64).clamp(0.0, 1.0);
            *rough = (b.1 - a.1 - (c.1 - a.1) * share).abs() as i64;
        }
        all
    }

    /// The worst are left out, as a stream can carry another communicator's operations too.
    fn roughness(&self, count: usize, value: impl Fn(Span) -> i64) -> i64 {
        let (mut all, kept) = (self.deviations(count, value), (count * 3).div_ceil(5));
        let (least, &mut last, _) = all[..count].select_nth_unstable(kept - 1);
        least.iter().fold(last, |sum, &more| sum.saturating_add(more)) / kept as i64
    }

    /// Whether nearly all ends lie on the line, and not only the best of them.
    pub fn is_steady(&self) -> bool {
        let most = self.tolerance() / 2;
        self.deviations(SAMPLES, |span| span.end).iter().filter(|&&ns| ns > most).count() * 8
            <= SAMPLES
    }

    /// Whether enough of the shorter sequence has a partner to judge by.
    pub fn is_wide(&self) -> bool {
        self.common().len() >= LEAST_COMMON.max(self.first.len().min(self.second.len()) / 3)
    }

    /// A rough [`Self::end_scatter`], to pass over most pairs quickly.
    pub fn glance(&self) -> i64 {
        self.roughness(5, |span| span.end)
    }

    pub fn end_scatter(&self) -> i64 {
        self.roughness(SAMPLES, |span| span.end)
    }

    pub fn length_scatter(&self) -> i64 {
        self.roughness(SAMPLES, Span::ns)
    }

    fn typical(&self, of: impl Fn(Span, Span) -> i64) -> i64 {
        median(self.samples().map(|index| self.at(index)).map(|(a, b)| of(a, b))).unwrap_or(0)
    }

    /// How far apart the ends lie by the clocks as they are.
    pub fn distance(&self) -> i64 {
        self.typical(|a, b| b.end - a.end)
    }

    pub fn tolerance(&self) -> i64 {
        tolerance(self.typical(|a, b| a.ns().min(b.ns())))
    }

    /// Whether they typically overlap by the clocks as they are.
    pub fn overlaps(&self) -> bool {
        self.typical(|a, b| a.start.max(b.start) - a.end.min(b.end)) <= 0
    }
}

/// The shift that the clocks suggest.
pub fn shift_by_clock(first: &[Span], second: &[Span]) -> isize {
    let (Some(a), Some(b)) = (first.first().zip(first.last()), second.first().zip(second.last()))
    else {
        return 0;
    };
    let nearest = |spans: &[Span], time: i64| {
        let after = spans.partition_point(|span| span.end < time).min(spans.len() - 1);
        let before = after.saturating_sub(1);
        if (spans[before].end - time).abs() < (spans[after].end - time).abs() {
            before
        } else {
            after
        }
    };
    let (from, to) = (a.0.end.max(b.0.end), a.1.end.min(b.1.end));
    let shift = |quarters: i64| {
        let index = nearest(first, from + (to - from) / 4 * quarters);
        nearest(second, first[index].end) as i64 - index as i64
    };
    median([1, 2, 3].map(shift)).unwrap_or(0) as isize
}

/// The shifts worth trying, the likelier first: by the clocks, from the start, from the end, and up
/// to `reach` around the first.
pub fn shifts(first: &[Span], second: &[Span], reach: isize) -> Vec<isize> {
    let by_clock = shift_by_clock(first, second);
    let mut all = vec![by_clock];
    let around = (1..=reach).flat_map(|step| [by_clock - step, by_clock + step]);
    for shift in [0, second.len() as isize - first.len() as isize] {
        if !all.contains(&shift) && (shift - by_clock).abs() > reach {
            all.push(shift);
        }
    }
    all.extend(around);
    all
}

/// The pairing that fits best, and whether another fits as well. Of equal fits, it takes one that
/// the clocks agree with; then one that leaves no operation out; then the nearest by the clocks.
pub fn best<'a>(candidates: impl Iterator<Item = Pairing<'a>>) -> Option<(Pairing<'a>, bool)> {
    let scored: Vec<_> = candidates
        .filter(Pairing::is_wide)
        .map(|pairing| (pairing.end_scatter(), pairing))
        .collect();
    let least = scored.iter().map(|&(scatter, _)| scatter).min()?;
    let close: Vec<_> = scored.iter().filter(|(scatter, _)| *scatter <= least * 2 + 1000).collect();
    let merit = |pairing: &Pairing| {
        let distance = pairing.distance().abs();
        let is_whole = pairing.shift == 0 && pairing.first.len() == pairing.second.len();
        (!pairing.overlaps(), !is_whole, distance)
    };
    let &(_, chosen) = *close.iter().min_by_key(|(_, pairing)| merit(pairing))?;
    let (is_apart, is_partial, _) = merit(&chosen);
    Some((chosen, close.len() > 1 && is_apart && is_partial))
}
