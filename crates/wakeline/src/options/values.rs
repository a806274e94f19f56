//! Parses times, sizes and lists of ranks. Numbers never pass through floating point.

use std::ops::RangeInclusive;

use wakeline_engine::timeline::TimeFilter;
use wakeline_model::text::scaled;

const TIME_UNITS: [(&[&str], i128); 6] = [
    (&["", "ns", "nsec"], 1),
    (&["us", "usec", "µs", "μs"], 1_000),
    (&["ms", "msec"], 1_000_000),
    (&["s", "sec"], 1_000_000_000),
    (&["m", "min"], 60_000_000_000),
    (&["h"], 3_600_000_000_000),
];

fn is_unit(c: char) -> bool {
    c.is_alphabetic() && !matches!(c, 'e' | 'E')
}

/// Nanoseconds, or a sum of numbers with units such as `1m30s`.
pub fn time(text: &str) -> Result<i64, String> {
    let sum = || {
        let (sign, mut rest) =
            text.trim().strip_prefix('-').map_or((1, text.trim()), |rest| (-1, rest));
        let mut total = 0i128;
        loop {
            let (number, tail) = rest.split_at(rest.find(is_unit).unwrap_or(rest.len()));
            let unit;
            (unit, rest) =
                tail.split_at(tail.find(|c: char| !c.is_alphabetic()).unwrap_or(tail.len()));
            // In `1m30`, the 30 is hardly meant as nanoseconds.
            let is_allowed =
                !unit.is_empty() || number.len() + usize::from(sign < 0) == text.trim().len();
            let &(_, size) =
                TIME_UNITS.iter().find(|(names, _)| is_allowed && names.contains(&unit))?;
            total = total.checked_add(scaled(number.trim(), size)?)?;
            if rest.is_empty() {
                return i64::try_from(sign * total).ok();
            }
        }
    };
    sum().ok_or_else(|| {
        format!("{text:?} is not a time; write nanoseconds, or 250us, 40ms, 1.5s, 1m30s")
    })
}

/// A time that is not negative, in whole units of `unit_ns`, which a bare number counts too.
pub fn time_in<T: TryFrom<i128>>(text: &str, unit_ns: i64) -> Result<T, String> {
    let unit_ns = i128::from(unit_ns);
    let ns = scaled(text, unit_ns).map_or_else(|| time(text).map(i128::from), Ok)?;
    let units = (ns >= 0 && ns % unit_ns == 0).then(|| T::try_from(ns / unit_ns).ok()).flatten();
    units.ok_or_else(|| format!("{text:?} is negative, too long or too fine for this option"))
}

/// `[start]/[end]`.
pub fn time_filter(text: &str) -> Result<TimeFilter, String> {
    let (start, end) =
        text.split_once('/').ok_or("write [start]/[end], such as 1s/2.5s or /40ms")?;
    let bound = |text: &str| (!text.trim().is_empty()).then(|| time(text)).transpose();
    match (bound(start)?, bound(end)?) {
        (Some(start), Some(end)) if start >= end => {
            Err("the start must come before the end".into())
        }
        (start, end) => Ok(TimeFilter { start, end, is_local: false }),
    }
}

/// Bytes, or a number with K, M, G or T, which count in 1,024s.
pub fn size(text: &str) -> Result<u64, String> {
    let (number, unit) = text.split_at(text.find(is_unit).unwrap_or(text.len()));
    let unit = unit.to_ascii_lowercase();
    let unit = unit.strip_suffix("ib").or(unit.strip_suffix('b')).unwrap_or(&unit);
    let power = ["", "k", "m", "g", "t"].iter().position(|known| *known == unit);
    let bytes = power.and_then(|power| scaled(number.trim(), 1 << (10 * power)));
    let bytes = bytes.and_then(|bytes| u64::try_from(bytes).ok()).filter(|&bytes| bytes > 0);
    bytes.ok_or_else(|| "write a size such as 512M or 4G".into())
}

/// `3` or `3-7`.
pub fn rank_range(text: &str) -> Result<RangeInclusive<u32>, String> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.trim().parse(), last.trim().parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err("write ranks such as 0,4-7".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_exact() {
        let texts =
            ["12", "-3us", "1.5s", "1m30s", "2e9", "1e-3s", "9007199.254740993s", ".5 msec"];
        let expected = [
            12,
            -3000,
            1_500_000_000,
            90_000_000_000,
            2_000_000_000,
            1_000_000,
            9_007_199_254_740_993,
            500_000,
        ];
        assert_eq!(texts.map(|text| time(text).unwrap()), expected);
    }

    #[test]
    fn nonsense_is_refused() {
        for text in
            ["", "s", "1x", "1..2", "1m30", "--1", "1e99", "1e9999999999", "1s-2s", "9999999h", "½"]
        {
            assert!(time(text).is_err(), "{text}");
        }
        for text in ["", "0", "M", "1Q", "-1G", "1e30G"] {
            assert!(size(text).is_err(), "{text}");
        }
    }

    #[test]
    fn sizes_count_in_1024s() {
        assert_eq!(
            ["7", "64M", "1.5GiB", "2kb"].map(|text| size(text).unwrap()),
            [7, 64 << 20, 3 << 29, 2048]
        );
    }
}
