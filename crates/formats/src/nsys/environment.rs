//! The few captured variables that we use. The others may be secrets, and are never kept.

use std::collections::BTreeMap;

use wakeline_model::{JOB_VARIABLES, RANK_VARIABLES};

const VISIBLE_DEVICES: &str = "CUDA_VISIBLE_DEVICES";

#[derive(Default)]
pub struct Environment(BTreeMap<&'static str, String>);

impl Environment {
    /// Takes `NAME=value` pairs joined by NUL or, in newer exports, by `;`. Values can hold `;`
    /// themselves, so only a value of the expected shape is taken, and the first one wins.
    pub fn add_joined(&mut self, joined: &[u8]) {
        let trimmed = joined.strip_suffix(b"\0").unwrap_or(joined);
        let separator = if trimmed.contains(&0) { 0 } else { b';' };
        for pair in trimmed.split(|&byte| byte == separator) {
            if let Some((name, value)) = wanted(pair) {
                self.0.entry(name).or_insert(value);
            }
        }
    }

    /// Takes one `NAME="value"`. It is unambiguous, so it overrides.
    pub fn add_quoted(&mut self, pair: &[u8]) {
        if let Some((name, value)) = wanted(pair) {
            self.0.insert(name, value);
        }
    }

    pub fn rank_variables(&self) -> Vec<(&'static str, u32)> {
        let rank = |name| Some((name, self.0.get(name)?.parse().ok()?));
        RANK_VARIABLES.into_iter().filter_map(rank).collect()
    }

    pub fn job_variables(&self) -> BTreeMap<&'static str, String> {
        JOB_VARIABLES
            .into_iter()
            .filter_map(|name| Some((name, self.0.get(name)?.clone())))
            .collect()
    }

    pub fn visible_devices(&self) -> Option<&str> {
        self.0.get(VISIBLE_DEVICES).map(String::as_str)
    }
}

fn wanted(pair: &[u8]) -> Option<(&'static str, String)> {
    let (name, value) = pair.split_at(pair.iter().position(|&byte| byte == b'=')?);
    let mut known = RANK_VARIABLES.iter().chain(&JOB_VARIABLES).chain([&VISIBLE_DEVICES]);
    let name = *known.find(|known| known.as_bytes() == name)?;
    let value = String::from_utf8_lossy(&value[1..]).trim().trim_matches('"').to_owned();
    (!RANK_VARIABLES.contains(&name) || value.parse::<u32>().is_ok()).then_some((name, value))
}
