//! Statistics that a few wild values do not move.

/// The value that a share `q` of them reach at most, by nearest rank. It reorders them.
pub fn quantile(values: &mut [i64], q: f64) -> Option<i64> {
    let rank = ((values.len() as f64 * q).ceil() as usize).max(1);
    (rank <= values.len()).then(|| *values.select_nth_unstable(rank - 1).1)
}

/// Of an even count, the lower of the middle two.
pub fn median(values: impl IntoIterator<Item = i64>) -> Option<i64> {
    quantile(&mut values.into_iter().collect::<Vec<_>>(), 0.5)
}

/// The standard deviation of a normal distribution with the same median deviation.
pub fn spread(values: &[i64]) -> f64 {
    let middle = median(values.iter().copied()).unwrap_or(0);
    median(values.iter().map(|value| (value - middle).abs())).unwrap_or(0) as f64 * 1.4826
}

/// `None` if the whole is not positive.
pub fn share(part: impl Into<i128>, whole: impl Into<i128>) -> Option<f64> {
    let whole = whole.into();
    (whole > 0).then(|| part.into() as f64 / whole as f64)
}
