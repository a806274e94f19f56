//! The efficiency tree for people.

use std::collections::BTreeSet;

use wakeline_explain::efficiency::{Efficiency, Scaling, Tree, trees};
use wakeline_explain::matches::{Communication, HostClock, Totals};
use wakeline_model::text::{grouped, one_line};

use super::Scaled;
use crate::console::paragraph;
use crate::words::{self, counted, duration};

/// Beyond this many hosts, their clocks are summed up.
const MAX_CLOCKS: usize = 8;

pub fn or_unknown<T>(value: Option<T>, show: impl Fn(T) -> String) -> String {
    value.map_or("n/a".into(), show)
}

/// Labels to the left, and values to the right of their columns.
pub fn columns(rows: &[(String, Vec<String>)]) -> String {
    let len = |text: &String| text.chars().count();
    let left = rows.iter().map(|(label, _)| len(label)).max().unwrap_or(0);
    let width =
        |at: usize| rows.iter().filter_map(|(_, cells)| cells.get(at)).map(len).max().unwrap_or(0);
    let line = |(label, cells): &(String, Vec<String>)| {
        let cells = cells.iter().enumerate().map(|(at, cell)| format!("  {cell:>0$}", width(at)));
        format!("{}\n", format!("{label:left$}{}", cells.collect::<String>()).trim_end())
    };
    rows.iter().map(line).collect()
}

pub fn tree_rows(tree: &Tree) -> impl Iterator<Item = (String, Vec<String>)> {
    let lines = tree.lines.iter().map(|line| {
        let values = line.values.iter().map(|&value| or_unknown(value, words::percent));
        (format!("{}{}", "  ".repeat(line.depth + 1), line.label), values.collect())
    });
    [(tree.title.into(), Vec::new())].into_iter().chain(lines)
}

pub fn render(runs: &[Efficiency], scaling: Option<&Scaled>) -> String {
    let row = |label: &str, cell: &dyn Fn(&Efficiency) -> String| {
        (label.to_owned(), runs.iter().map(cell).collect())
    };
    let any = |has: fn(&Efficiency) -> bool| runs.iter().any(has);
    let (mut text, mut rows) = (String::new(), Vec::new());
    if let Some(Scaled { kind, reason }) = scaling {
        let kind = match kind {
            Scaling::Strong => "Strong scaling",
            Scaling::Weak => "Weak scaling",
            Scaling::Given => "Scaling by the given work",
        };
        text += &format!("{kind} ({reason})\n");
        text.extend(
            (1..).zip(runs).map(|(number, run)| format!("  {number}: {}\n", one_line(&run.name))),
        );
        text.push('\n');
        rows.push(("Run".into(), (1..=runs.len()).map(|number| number.to_string()).collect()));
    }
    if any(|run| run.range.is_some()) {
        rows.push(row("Range", &|run| one_line(run.range.as_deref().unwrap_or_default()).into()));
    }
    rows.push(row("Ranks", &|run| grouped(run.ranks as u64)));
    rows.extend(
        any(|run| run.threads > run.ranks)
            .then(|| row("Threads", &|run| grouped(run.threads as u64))),
    );
    rows.extend(
        any(|run| run.devices > 0).then(|| row("GPUs", &|run| grouped(run.devices as u64))),
    );
    rows.push(row("Time", &|run| duration(run.amounts.runtime_ns)));
    if any(|run| run.amounts.ideal_runtime_ns.is_some()) {
        rows.push(row("Time on an ideal network", &|run| {
            or_unknown(run.amounts.ideal_runtime_ns, duration)
        }));
    }
    let decimal = |value| or_unknown(value, |value: f64| format!("{value:.2}"));
    rows.extend(scaling.map(|_| row("Speedup", &|run| decimal(run.metrics.speedup))));
    if any(|run| run.amounts.useful_cycles.is_some()) {
        rows.push(row("Instructions per cycle", &|run| decimal(run.amounts.average_ipc)));
        rows.push(row("Frequency (GHz)", &|run| decimal(run.amounts.average_frequency_ghz)));
    }
    for tree in &trees(runs) {
        rows.push(Default::default());
        rows.extend(tree_rows(tree));
    }
    text += &columns(&rows);
    if scaling.is_none() {
        text += &communication(&runs[0].communication);
        text += &clocks(&runs[0].clocks);
    }
    let reasons = runs
        .iter()
        .flat_map(|run| run.unknown.iter().filter(|(key, _)| **key != "offload_efficiency"));
    let reasons: BTreeSet<_> = reasons.map(|(_, reason)| format!("n/a: {reason}")).collect();
    let notes: BTreeSet<_> =
        runs.iter().flat_map(|run| &run.notes).map(|note| format!("note: {note}")).collect();
    let foot: String = reasons.iter().chain(&notes).map(|line| paragraph(line, "")).collect();
    if foot.is_empty() { text } else { format!("{text}\n{foot}") }
}

pub fn communication(all: &Communication) -> String {
    let kinds = [("Collectives", all.collectives), ("Messages", all.messages)];
    let used: Vec<_> =
        kinds.into_iter().filter(|(_, sums)| sums.matched + sums.unmatched > 0).collect();
    let count = |of: fn(&Totals) -> u64| used.iter().map(|(_, sums)| grouped(of(sums))).collect();
    let time = |of: fn(&Totals) -> i64| {
        used.iter()
            .map(|(_, sums)| or_unknown((sums.matched > 0).then(|| of(sums)), duration))
            .collect()
    };
    let mut rows = vec![
        ("Communication, summed over ranks", used.iter().map(|&(name, _)| name.into()).collect()),
        ("  Waiting for the last to arrive", time(|sums| sums.wait_ns)),
        ("  Transfer", time(|sums| sums.transfer_ns)),
        ("  Waits below the clocks' error", time(|sums| sums.uncertain_ns)),
        ("  Matched", count(|sums| sums.matched)),
        ("    by inference", count(|sums| sums.inferred)),
        ("  Calls without a match", count(|sums| sums.unmatched)),
        ("  Arrive before they are sent", count(|sums| sums.backwards)),
    ];
    if used.iter().all(|(_, sums)| sums.uncertain_ns == 0) {
        rows.remove(3);
    }
    let rows: Vec<_> = rows.into_iter().map(|(label, cells)| (label.into(), cells)).collect();
    if used.is_empty() { String::new() } else { format!("\n{}", columns(&rows)) }
}

pub fn clocks(all: &[HostClock]) -> String {
    let [reference, others @ ..] = all else { return String::new() };
    let mut shown: Vec<_> = others.iter().collect();
    if others.len() > MAX_CLOCKS {
        shown.sort_by_key(|clock| std::cmp::Reverse(clock.offset_ns.map(i64::abs)));
        shown.truncate(MAX_CLOCKS);
    }
    let row = |clock: &&HostClock| {
        let method = match clock.pieces {
            ..2 => clock.method.replace('_', " "),
            pieces => format!("{}, {pieces} pieces", clock.method.replace('_', " ")),
        };
        let drift = or_unknown(clock.drift_ppm, |ppm| format!("{ppm:.1} ppm"));
        let [offset, error, bound] =
            [clock.offset_ns, clock.error_ns, clock.bound_ns].map(|ns| or_unknown(ns, duration));
        (format!("  {}", one_line(&clock.host)), vec![offset, drift, error, bound, method])
    };
    let titles = ["Offset", "Drift", "Error", "Bound", "Method"].map(String::from);
    let head = (format!("Clocks, against {}", one_line(&reference.host)), titles.into());
    let table = columns(&[head].into_iter().chain(shown.iter().map(row)).collect::<Vec<_>>());
    let worst = others
        .iter()
        .map(|clock| clock.error_ns)
        .collect::<Option<Vec<_>>>()
        .and_then(|all| all.into_iter().max());
    match others.len() - shown.len() {
        _ if others.is_empty() => String::new(),
        0 => format!("\n{table}"),
        more => format!(
            "\n{table}  and {} nearer to it; the largest error is {}\n",
            counted(more, "host"),
            or_unknown(worst, duration)
        ),
    }
}
