//! On the published files of rocprofv3, the tables equal a plain count in Python.

use std::path::Path;

use anyhow::Result;
use tempfile::TempDir;

use super::Report;
use super::pytorch::{Ours, python};
use crate::corpus::Corpus;
use crate::workspace;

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
    Ok(passed)
}
