//! BSC's pertalde accepts the trace, and counts in it what our checker does.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use wakeline_prv_check::Trace;

use super::require_none;
use crate::process;

/// pertalde lists communication lines under this name.
const LINES: &str = "-";

pub fn check(ptd: &Path, prv: &Path, trace: &Trace) -> Result<()> {
    process::run(Command::new(ptd).args(["comprovar", "-e"]).arg(prv))?;
    let theirs = counts(ptd, prv)?;

    let mut ours = BTreeMap::new();
    let labels = trace.events.iter().map(|event| trace.type_label(event.event_type).unwrap_or(""));
    for label in labels.chain(trace.messages.iter().map(|_| LINES)) {
        *ours.entry(label).or_insert(0) += 1;
    }
    let labels: BTreeSet<_> =
        theirs.keys().map(String::as_str).chain(ours.keys().copied()).collect();
    let differ = |label: &str| {
        let (ours, theirs) = (ours.get(label).unwrap_or(&0), theirs.get(label).unwrap_or(&0));
        (ours != theirs).then(|| format!("{label:?}: {ours} records, but pertalde counts {theirs}"))
    };
    require_none(&labels.into_iter().filter_map(differ).collect::<Vec<_>>())
}

/// Of the records, by the label of their state or type.
pub fn counts(ptd: &Path, prv: &Path) -> Result<BTreeMap<String, u64>> {
    let printed = process::run(Command::new(ptd).args(["comptar", "--all"]).arg(prv))?;
    parse_counts(&String::from_utf8_lossy(&printed.stdout))
}

/// Reads the rows `| Event | label | count | size |` of its table.
fn parse_counts(table: &str) -> Result<BTreeMap<String, u64>> {
    let mut counts = BTreeMap::new();
    for line in table.lines() {
        let cells: Vec<_> = line.split('|').map(str::trim).collect();
        if let ["", "Event" | "Comms" | "State", label, count, _, ""] = &cells[..] {
            let count: u64 = count.parse().with_context(|| format!("bad row {line:?}"))?;
            *counts.entry((*label).to_owned()).or_insert(0) += count;
        }
    }
    Ok(counts)
}
