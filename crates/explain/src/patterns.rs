//! The names that a user means, and names that differ only in their numbers.

use std::hash::Hasher;

use regex_lite::{Regex, RegexBuilder};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const MAX_PATTERN_BYTES: usize = 4096;

/// A regular expression that is searched for in a name, in any case.
#[derive(Clone, Debug)]
pub struct KernelPattern(Regex);

impl Serialize for KernelPattern {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.text().serialize(to)
    }
}

impl<'de> Deserialize<'de> for KernelPattern {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::of_expression(&String::deserialize(from)?).map_err(serde::de::Error::custom)
    }
}

impl KernelPattern {
    /// One that starts with `*` is no regular expression, and is taken as the shell would.
    pub fn new(text: &str) -> Result<Self, String> {
        if text.is_empty() || text.len() > MAX_PATTERN_BYTES {
            return Err(format!("a pattern has 1 to {MAX_PATTERN_BYTES} bytes"));
        }
        Self::of_expression(&if text.starts_with('*') { wildcards(text) } else { text.into() })
    }

    fn of_expression(text: &str) -> Result<Self, String> {
        let built = RegexBuilder::new(text).case_insensitive(true).build();
        built.map(Self).map_err(|error| format!("not a regular expression: {error}"))
    }

    pub fn finds(&self, name: &str) -> bool {
        self.0.is_match(name)
    }

    pub fn text(&self) -> &str {
        self.0.as_str()
    }
}

fn wildcards(text: &str) -> String {
    text.split('*').map(regex_lite::escape).collect::<Vec<_>>().join(".*")
}

/// Whether `name` is `pattern`, in which `*` stands for any text.
fn fits(pattern: &str, name: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(head).and_then(|name| name.strip_suffix(tail));
    let skip = |name: &str, part: &str| name.find(part).map(|at| at + part.len());
    inner.is_some_and(|inner| {
        middle.split('*').try_fold(0, |at, part| Some(at + skip(&inner[at..], part)?)).is_some()
    })
}

/// Whether a user may mean `name` by `typed`: as a pattern, as its family, or without its number.
pub fn is_like(typed: &str, name: &str) -> bool {
    let family = family(name);
    fits(typed, name)
        || family == typed
        || family.trim_end_matches(|c: char| !c.is_alphabetic()) == typed
}

/// The name with `#` for each number: `step 17` is of the family `step #`.
pub fn family(name: &str) -> String {
    String::from_utf8_lossy(&family_bytes(name).collect::<Vec<_>>()).replace("##", "#")
}

/// Stands for [`family`] where there are millions of names.
pub fn family_key(name: &str) -> u64 {
    let mut hasher = rustc_hash::FxHasher::default();
    family_bytes(name).for_each(|byte| hasher.write_u8(byte));
    hasher.finish()
}

fn family_bytes(name: &str) -> impl Iterator<Item = u8> {
    let pieces = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    pieces.map(|piece| if piece[0].is_ascii_digit() { b'#' } else { piece[0] })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stars_stand_for_any_text() {
        assert!(fits("step*", "step 3") && fits("*", "") && fits("a*b*c", "a-b-b-c"));
        assert!(!fits("step", "step 3") && !fits("ab*ba", "aba") && !fits("a*x*c", "abc"));
    }

    #[test]
    fn kernel_patterns_are_searched_in_any_case() {
        for text in ["nvshmem", "nvshmem*", "*NVSHMEM*put*", "deep_ep|^nvshmem.*"] {
            let pattern = KernelPattern::new(text).unwrap();
            assert!(pattern.finds("nvshmemi_put") && !pattern.finds("gemm"), "{text}");
        }
        assert!(KernelPattern::new("(").is_err() && KernelPattern::new("").is_err());
    }

    #[test]
    fn a_family_has_one_mark_for_each_number() {
        assert_eq!(family("é 12/3x"), "é #/#x");
        assert_eq!(family_key("step 9"), family_key("step 10"));
        assert_ne!(family_key("step 9"), family_key("step 9 "));
    }
}
