//! On Extrae's published traces, `info` and `stats` equal a plain count of their lines, and
//! pertalde counts in a converted trace what it does in the original.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;
use tempfile::TempDir;
use wakeline_prv_check::Trace;

use super::converter::Converter;
use super::{Report, pertalde};
use crate::corpus::Corpus;
use crate::process;
use crate::tables::Table;

/// Returns how many traces were checked, and how many of them failed.
pub fn run(
    corpus: &Corpus,
    (converter, ptd): (&Converter, &Path),
    only: &[String],
    work: &Path,
) -> Result<(usize, usize)> {
    let (mut checked, mut failed) = (0, 0);
    for prv in corpus.paraver_traces()? {
        let name = format!("paraver/{}", prv.file_name().unwrap_or_default().display());
        if !only.is_empty() && !only.iter().any(|part| name.contains(part)) {
            continue;
        }
        let (folder, mut report) = (TempDir::new_in(work)?, Report::default());
        // Extrae itself breaks some of the checker's rules.
        let (trace, _) = wakeline_prv_check::read(&prv);
        report.notes.push(format!(
            "{} states, {} messages",
            trace.states.len(),
            trace.messages.len()
        ));
        report.record("counts", counts(converter, &prv, &trace, folder.path()));
        report.record("pertalde", converted(converter, ptd, (&prv, &trace), folder.path()));
        report.print(&name);
        (checked, failed) = (checked + 1, failed + usize::from(!report.failures.is_empty()));
    }
    Ok((checked, failed))
}

/// By name: how many calls there are, and how long they take.
fn calls(trace: &Trace) -> BTreeMap<String, (u64, u64)> {
    let (mut open, mut calls) = (BTreeMap::new(), BTreeMap::<_, (u64, u64)>::new());
    for event in trace.events.iter().filter(|e| (50_000_001..=50_000_005).contains(&e.event_type)) {
        if let Some((name, start)) = open.remove(&(event.task, event.thread)) {
            let (count, total) = calls.entry(name).or_default();
            (*count, *total) = (*count + 1, *total + event.time - start);
        }
        if event.value != 0 {
            let name = trace.value_label(event.event_type, event.value).unwrap_or_default();
            open.insert((event.task, event.thread), (name.to_owned(), event.time));
        }
    }
    calls
}

fn counts(converter: &Converter, prv: &Path, trace: &Trace, folder: &Path) -> Result<()> {
    ensure!(!trace.states.is_empty(), "the checker read no state");
    let expected = calls(trace);
    let info: Value =
        serde_json::from_slice(&converter.info(&[prv.into()], &["-f", "json"])?.stdout)?;
    let all_calls = expected.values().map(|&(count, _)| count as usize).sum();
    for (kind, count) in
        [("state", trace.states.len()), ("link", trace.messages.len()), ("mpi", all_calls)]
    {
        ensure!(info["events"][kind] == count, "{kind}: {} of {count}", info["events"][kind]);
    }
    ensure!(info["end_ns"] == trace.end_time, "it ends at {}", info["end_ns"]);
    if expected.is_empty() {
        return Ok(());
    }

    let mut stats = Command::new(&converter.0);
    stats.current_dir(folder).args(["stats", "-f", "csv", "-o", "t", "-r"]);
    process::run(stats.arg("mpi_event_sum,mpi_msg_size_sum").arg(prv))?;
    let mut found = BTreeMap::new();
    for row in Table::read_csv(&folder.join("t_mpi_event_sum.csv"))?.rows {
        found.insert(row[row.len() - 1].clone(), (row[2].parse()?, row[1].parse()?));
    }
    ensure!(found == expected, "the calls are {found:?}, but expected {expected:?}");
    let sizes = Table::read_csv(&folder.join("t_mpi_msg_size_sum.csv"))?.rows;
    let sent =
        sizes.iter().filter(|row| row[row.len() - 2] == "p2p").map(|row| row[0].parse::<u64>());
    let (sent, expected): (u64, u64) =
        (sent.sum::<Result<_, _>>()?, trace.messages.iter().map(|message| message.bytes).sum());
    ensure!(sent == expected, "sends have {sent} bytes, but messages {expected}");
    Ok(())
}

fn converted(
    converter: &Converter,
    ptd: &Path,
    (prv, trace): (&Path, &Trace),
    folder: &Path,
) -> Result<()> {
    let copy = converter.convert(&[prv.into()], &[], &folder.join("out.prv"))?.prv;
    process::run(Command::new(ptd).args(["comprovar", "-e"]).arg(&copy))?;
    let (found, mut expected) = (pertalde::counts(ptd, &copy)?, pertalde::counts(ptd, prv)?);
    // We write the arguments of a call at both its ends, and `counts` has compared the calls.
    expected.retain(|label, _| !label.contains("MPI"));
    // The format has no place for these, and a broken counter can give them.
    for event in trace.events.iter().filter(|event| i64::try_from(event.value).is_err()) {
        let label = trace.type_label(event.event_type).unwrap_or_default();
        expected.entry(label.into()).and_modify(|count| *count -= 1);
    }
    // We label the types that the original does not.
    let relabelled = |(label, count): (String, u64)| {
        (label.strip_suffix(" (Unknown)").map_or(label.clone(), |id| format!("Type {id}")), count)
    };
    let expected: BTreeMap<_, _> = expected.into_iter().map(relabelled).collect();
    let differs = |&(label, count): &(&String, &u64)| found.get(label) != Some(count);
    let differing: Vec<_> = expected.iter().filter(differs).map(|e| (e, found.get(e.0))).collect();
    ensure!(expected.len() > 5 && differing.is_empty(), "expected and found: {differing:?}");
    Ok(())
}
