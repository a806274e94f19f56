//! A change in time, split into parts that add up to it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::ledger::{self, Ledger, Path};
use super::profile::Account;
use super::{Change, Kind};

/// A range that holds this share of the time says nothing, so those within it are shown.
const WRAPPER: f64 = 0.75;

/// The changes of `kinds`, of `parts` and of `phases` each add up to that of `total`. All are
/// in order of the size of the change.
#[derive(Clone, Debug, Serialize)]
pub struct Breakdown {
    #[serde(flatten)]
    pub total: Change,
    /// Their names are labels.
    pub kinds: Vec<Part>,
    pub parts: Vec<Part>,
    /// Empty if neither side has NVTX ranges.
    pub phases: Vec<Phase>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Part {
    pub kind: Kind,
    /// Empty for `Idle` and `Compute`.
    pub name: String,
    pub a_ns: i64,
    pub b_ns: i64,
    pub change_ns: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Phase {
    /// Nested ranges, the outermost first, with `#` for each number. Empty outside all.
    pub path: Vec<String>,
    pub a_ns: i64,
    pub b_ns: i64,
    pub change_ns: i64,
}

impl Part {
    pub(super) fn new(kind: Kind, name: &str, a_ns: i64, b_ns: i64) -> Self {
        Self { kind, name: name.into(), a_ns, b_ns, change_ns: b_ns - a_ns }
    }

    pub fn label(&self) -> String {
        self.kind.describe(&self.name)
    }
}

impl Phase {
    pub fn label(&self) -> String {
        if self.path.is_empty() { "outside the ranges".into() } else { self.path.join(" > ") }
    }
}

impl Breakdown {
    /// `steps` are the families of the ranges that are iterations.
    pub(super) fn of(total: Change, accounts: &[Vec<&Account>; 2], steps: &[String]) -> Self {
        let parts = accounts.each_ref().map(|side| ledger::mean(side.iter().map(|one| &one.parts)));
        let kinds =
            parts.each_ref().map(|side| ledger::sum(side.iter().map(|(key, &ns)| (key.0, ns))));
        let paths =
            accounts.each_ref().map(|side| ledger::mean(side.iter().map(|one| &one.phases)));
        let phase = |(path, a_ns, b_ns): (Path, i64, i64)| Phase {
            path: path.iter().map(|name| name.to_string()).collect(),
            a_ns,
            b_ns,
            change_ns: b_ns - a_ns,
        };
        let mut phases: Vec<_> =
            ledger::join(&fold(&paths, steps)).into_iter().map(phase).collect();
        if phases.iter().all(|phase| phase.path.is_empty()) {
            phases.clear();
        }
        let kinds = ledger::join(&kinds)
            .into_iter()
            .map(|(kind, a, b)| Part::new(kind, kind.label(), a, b));
        let parts = ledger::join(&parts)
            .into_iter()
            .map(|((kind, name), a, b)| Part::new(kind, &name, a, b));
        Self { total, kinds: kinds.collect(), parts: parts.collect(), phases }
    }
}

/// Cuts each path after its first range that is neither a wrapper nor around a step.
fn fold(sides: &[Ledger<Path>; 2], steps: &[String]) -> [Ledger<Path>; 2] {
    let mut is_opened = BTreeMap::<&[_], bool>::new();
    for side in sides {
        let prefixes =
            side.iter().flat_map(|(path, &ns)| (1..=path.len()).map(move |len| (&path[..len], ns)));
        let whole = side.values().sum::<i128>() as f64;
        for (prefix, ns) in ledger::sum(prefixes) {
            *is_opened.entry(prefix).or_default() |= ns as f64 >= whole * WRAPPER;
            if steps.iter().any(|step| **step == *prefix[prefix.len() - 1]) {
                (1..=prefix.len()).for_each(|len| _ = is_opened.insert(&prefix[..len], true));
            }
        }
    }
    let cut = |path: &Path| {
        let is_closed = |&len: &usize| is_opened.get(&path[..len]) != Some(&true);
        path[..(1..path.len()).find(is_closed).unwrap_or(path.len())].to_vec()
    };
    sides.each_ref().map(|side| ledger::sum(side.iter().map(|(path, &ns)| (cut(path), ns))))
}
