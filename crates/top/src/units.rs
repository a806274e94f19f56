//! Readings as short text.

pub const UNKNOWN: &str = "n/a";
const GIB: f64 = (1u64 << 30) as f64;

pub fn known<T>(value: Option<T>, text: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| UNKNOWN.into(), text)
}

pub fn percent(value: Option<u32>) -> String {
    known(value, |value| format!("{value}%"))
}

/// At most five characters, counted in 1,024s: `512M`, `66.6G`.
pub fn bytes(count: u64) -> String {
    let (mut value, mut unit) = (count as f64, 0);
    while value >= 999.5 {
        (value, unit) = (value / 1024.0, unit + 1);
    }
    let places = usize::from(unit > 0 && value < 99.95);
    format!("{value:.places$}{}", ["B", "K", "M", "G", "T", "P", "E"][unit])
}

pub fn memory(used: Option<u64>, total: Option<u64>) -> String {
    let gib = |bytes: u64| {
        let value = bytes as f64 / GIB;
        format!("{value:.0$}", usize::from(value < 99.95))
    };
    match (used, total) {
        (None, _) => UNKNOWN.into(),
        (Some(used), None) => format!("{} GiB", gib(used)),
        (Some(used), Some(total)) => format!("{}/{} GiB", gib(used), gib(total)),
    }
}

pub fn degrees(celsius: f64, fahrenheit: bool) -> (f64, char) {
    if fahrenheit { (celsius * 1.8 + 32.0, 'F') } else { (celsius, 'C') }
}

pub fn energy(joules: f64) -> String {
    match joules / 3600.0 {
        wh if wh < 99.95 => format!("{wh:.1} Wh"),
        wh if wh < 999.5 => format!("{wh:.0} Wh"),
        wh => format!("{:.1} kWh", wh / 1000.0),
    }
}

pub fn span(seconds: u64) -> String {
    match seconds {
        3600.. if seconds.is_multiple_of(3600) => format!("{} h", seconds / 3600),
        60.. if seconds.is_multiple_of(60) => format!("{} min", seconds / 60),
        _ => format!("{seconds} s"),
    }
}

/// In UTC, which is the same on every host of a job.
pub fn time(unix_ns: i64, format: &str) -> String {
    let time = jiff::Timestamp::from_nanosecond(unix_ns.into());
    time.map_or_else(|_| UNKNOWN.into(), |time| time.strftime(format).to_string())
}

pub fn now_unix_ns() -> i64 {
    jiff::Timestamp::now().as_nanosecond().try_into().unwrap_or(i64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_never_outgrow_their_column() {
        let counts = [0, 999, 1000, 102_350, 1 << 29, 68_200 << 20, 1023 << 30, u64::MAX];
        let expected = ["0B", "999B", "1.0K", "100K", "512M", "66.6G", "1.0T", "16.0E"];
        assert_eq!(counts.map(bytes), expected);
    }

    #[test]
    fn energy_is_in_watt_hours() {
        assert_eq!([1800.0, 3.6e5, 7.2e6].map(energy), ["0.5 Wh", "100 Wh", "2.0 kWh"]);
    }
}
