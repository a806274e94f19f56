//! Checks `wakeline diff` on real pairs of runs, and scores it on simulated ones.

mod pairs;
mod simulated;

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;
use tempfile::TempDir;

use super::Report;
use crate::corpus::Corpus;
use crate::{process, workspace};

/// Returns whether every check passed.
pub fn run(corpus: &Corpus, full: bool, wakeline: &Path) -> Result<bool> {
    let work = TempDir::new_in(workspace::target_folder("conformance")?)?;
    let program = Program { wakeline, folder: work.path() };
    let mut passed = true;
    for (name, check) in
        [("rodinia-gaussian", pairs::gaussian as fn(_, _) -> _), ("torch-2gpu-nccl", pairs::torch)]
    {
        let mut report = Report::default();
        let found = report.record("diff", check(corpus, &program));
        report.notes.extend(found);
        report.print(name);
        passed &= report.failures.is_empty();
    }
    Ok(passed & simulated::run(&program, if full { 60 } else { 20 })?)
}

struct Program<'a> {
    wakeline: &'a Path,
    /// Where it runs, and where its inputs are.
    folder: &'a Path,
}

impl Program<'_> {
    fn run(&self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Vec<u8>> {
        Ok(process::run(Command::new(self.wakeline).args(words).current_dir(self.folder))?.stdout)
    }

    fn diff(&self, line: &str) -> Result<Value> {
        let printed = self.run(["diff", "--format", "json"].into_iter().chain(line.split(' ')))?;
        serde_json::from_slice(&printed).context("the answer is not JSON")
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
