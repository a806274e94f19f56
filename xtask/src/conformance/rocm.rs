//! On the published files of rocprofv3, the tables equal a plain count in Python.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::Report;
use super::pytorch::{Ours, python};
use crate::corpus::Corpus;
use crate::tables::Table;
use crate::{process, workspace};

/// Those of AMD's manual are from unrelated runs, so each is read by itself.
const INPUTS: [&str; 9] = [
    "csv-llm-decode",
    "json-training",
    "csv-manual-2024",
    "csv-manual/hip_trace.csv",
    "csv-manual/kernel_trace.csv",
    "csv-manual/marker_api_trace.csv",
    "csv-manual/memory_copy_trace.csv",
    "csv-manual/rccl_trace.csv",
    "csv-manual/rocpd-to-csv.csv",
];

/// A file, a query for its number of events and their sum, and the column that has those values.
const SUMS: [(&str, &str, &str); 2] = [
    (
        "csv-llm-decode/decode_fetch_counter_collection.csv",
        "SELECT count(*), format('%.3f', sum(value)) FROM gpu_metrics",
        "Counter_Value",
    ),
    (
        "csv-manual/memory_allocation_trace.csv",
        "SELECT count(*), format('%.3f', sum(bytes)) FROM memory_usage",
        "Allocation_Size",
    ),
];

/// Returns whether every check passed.
pub fn run(corpus: &Corpus, wakeline: &Path) -> Result<bool> {
    let (work, mut passed) = (workspace::target_folder("conformance")?, true);
    for name in INPUTS.map(|name| format!("rocm/{name}")) {
        let (folder, mut report) = (TempDir::new_in(&work)?, Report::default());
        let (ours, input) = (Ours { program: wakeline, folder: folder.path() }, corpus.path(&name));
        let rows = report.record("tables", ours.tables(&input, &python("rocm_plain.py", &input)?));
        report.notes.extend(rows.map(|rows| format!("{rows} rows")));
        report.record("commands", ours.every_command(&input));
        report.print(&name);
        passed &= report.failures.is_empty();
    }
    let (folder, mut report) = (TempDir::new_in(&work)?, Report::default());
    let ours = Ours { program: wakeline, folder: folder.path() };
    for (name, query, plain) in SUMS {
        report.record(name, same_sums(&ours, &corpus.path("rocm").join(name), query, plain));
    }
    report.print("rocm/counters and allocations");
    Ok(passed && report.failures.is_empty())
}

/// `column` is summed over the file's rows, all of which must be events.
fn same_sums(ours: &Ours<'_>, input: &Path, query: &str, column: &str) -> Result<()> {
    let file = Table::read_csv(input)?;
    let column = file.column(column).context("the file lacks the column")?;
    let sum = file.rows.iter().map(|row| row[column].parse::<f64>()).sum::<Result<f64, _>>()?;
    let mut command = Command::new(ours.program);
    let printed = process::run(command.args(["sql", "-f", "csv:nohdr", query]).arg(input))?.stdout;
    let (found, expected) =
        (process::last_lines(&printed, 1), format!("{},{sum:.3}", file.rows.len()));
    ensure!(found == expected, "{found}, not {expected}");
    Ok(())
}
