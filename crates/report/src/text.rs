//! Text from traces as markup. `maud` escapes it; this keeps it short, on one line and in order.

use maud::{Markup, html};
use wakeline_explain::pictures::Lane;
use wakeline_explain::robust::share;
use wakeline_model::text::one_line;
use wakeline_model::words;

const MAX_CHARS: usize = 600;
const NAME_WIDTH: usize = 72;

pub const UNKNOWN: &str = "n/a";

/// Safe for any place, with its middle left out if it is very long.
pub fn plain(text: &str) -> String {
    let head = text.char_indices().nth(MAX_CHARS / 2).map_or(text.len(), |(at, _)| at);
    match text[head..].char_indices().nth_back(MAX_CHARS / 2) {
        Some((tail, _)) => one_line(&format!("{}…{}", &text[..head], &text[head + tail..])).into(),
        None => one_line(text).into(),
    }
}

/// Words with a name among them. One that was shortened has more of itself in a tooltip.
pub fn label(text: &str) -> Markup {
    let whole = plain(text);
    let short = wakeline_render::shorten(&whole, NAME_WIDTH);
    html! { bdi title=[(short != whole).then_some(&whole)] { (short) } }
}

/// A name from a trace.
pub fn name(text: &str) -> Markup {
    html! { span.name { (label(text)) } }
}

/// Sentences that may hold names, and code between backticks.
pub fn prose(text: &str) -> Markup {
    let text = plain(text);
    let is_paired = text.matches('`').count().is_multiple_of(2);
    html! {
        @for (at, part) in text.split(|c| is_paired && c == '`').enumerate() {
            @if at % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

/// Three digits are all that a reader of a plot can use.
pub fn time(ns: impl TryInto<i128>) -> String {
    let ns = ns.try_into().unwrap_or(i128::MAX) as f64;
    let (size, unit) = time_unit(ns);
    let value = ns / size;
    let places = [99.95, 9.995].iter().filter(|&&limit| value.abs() < limit && size > 1.0).count();
    format!("{value:.places$}\u{a0}{unit}")
}

pub fn time_unit(ns: f64) -> (f64, &'static str) {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    units.into_iter().find(|&(size, _)| ns.abs() >= size * 0.9995).unwrap_or((1.0, "ns"))
}

pub fn known<T>(value: Option<T>, show: impl Fn(T) -> String) -> String {
    value.map_or(UNKNOWN.into(), show)
}

pub fn percent_of(part: impl Into<i128>, whole: impl Into<i128>) -> String {
    known(share(part, whole), words::percent)
}

/// `5`, or `0/1` for GPU 1 of a rank with several.
pub fn lane(lane: Lane) -> String {
    lane.gpu.map_or(lane.rank.to_string(), |gpu| format!("{}/{gpu}", lane.rank))
}

/// `rank 5`, `rank 0, GPU 1` or `ranks 16 to 31`.
pub fn lanes(first: Lane, last: Lane) -> String {
    match first.gpu {
        _ if first != last => format!("ranks {} to {}", lane(first), lane(last)),
        Some(gpu) => format!("rank {}, GPU {gpu}", first.rank),
        None => format!("rank {}", first.rank),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_have_three_digits() {
        let shown = [0, 999, 1_000, 99_960, 999_600, -12_345_678].map(|ns: i64| time(ns));
        let expected = ["0 ns", "999 ns", "1.00 µs", "100 µs", "1.00 ms", "-12.3 ms"];
        assert_eq!(shown.map(|text| text.replace('\u{a0}', " ")), expected);
    }

    #[test]
    fn a_long_text_keeps_both_ends() {
        let short = plain(&format!("first {} last", "é".repeat(100_000)));
        assert!(short.starts_with("first é") && short.ends_with("é last") && short.contains('…'));
        assert!(short.chars().count() <= MAX_CHARS + 2);
    }

    #[test]
    fn a_lone_backtick_stays_text() {
        assert_eq!(prose("a `<b>` c").into_string(), "a <code>&lt;b&gt;</code> c");
        assert_eq!(prose("a ` c\n").into_string(), r"a ` c\n");
    }
}
