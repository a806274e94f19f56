//! clpeak gives the same results when it is recorded, and its own timing agrees with the recording.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::Report;
use crate::gpu::sample;
use crate::process;

const TESTS: [&str; 7] =
    ["-p", "0", "-d", "0", "--global-bandwidth", "--kernel-latency", "--use-event-timer"];
/// clpeak prints two decimals of the better of two kernels, each timed after two to warm up.
const WARM_UPS: usize = 2;

/// Returns whether every check passed.
pub fn run(wakeline: &Path) -> Result<bool> {
    let mut report = Report::default();
    let note = report.record("clpeak", check(wakeline));
    report.notes.extend(note);
    report.print("opencl/clpeak");
    Ok(report.failures.is_empty())
}

fn check(wakeline: &Path) -> Result<String> {
    let folder = tempfile::tempdir()?;
    let recording = folder.path().join("run.wakeline");
    let printed = |command: &mut Command| -> Result<String> {
        Ok(String::from_utf8_lossy(&process::run(command.args(TESTS))?.stdout).into())
    };
    let plain =
        printed(&mut Command::new("clpeak")).context("install clpeak and pocl-opencl-icd")?;
    let recorded = printed(
        Command::new(wakeline).args(["record", "-t", "opencl", "-o"]).arg(&recording).arg("clpeak"),
    )?;
    let words = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
    ensure!(words(&plain) == words(&recorded), "it prints\n{recorded}\nand not\n{plain}");

    let mut stats = Command::new(wakeline);
    let rows =
        sample(stats.args(["stats", "-q", "-f", "json", "-r", "cuda_gpu_trace"]).arg(&recording))?;
    let rows = rows.as_array().context("there is no table")?;
    let bytes =
        rows.iter().find_map(|row| row["Bytes (MB)"].as_f64()).context("there is no copy")? * 1e6;
    // The test of latency, which comes last, uses the first kernel again.
    let timed = rows.iter().filter(|row| row["GrdX"].is_number());
    let runs: Vec<&Value> = timed.collect();
    let runs: Vec<_> = runs.chunk_by(|a, b| a["Name"] == b["Name"]).collect();
    let speed = |kernels: &&[&Value]| {
        let lengths = kernels.iter().skip(WARM_UPS).filter_map(|row| row["Duration (ns)"].as_f64());
        bytes * lengths.clone().count() as f64 / lengths.sum::<f64>()
    };
    let theirs = recorded.lines().filter(|line| line.trim().starts_with("float"));
    let theirs: Vec<f64> =
        theirs.filter_map(|line| line.rsplit(' ').next()?.parse().ok()).collect();
    ensure!(
        theirs.len() == 5 && runs.len() == 11,
        "{} results and {} runs of kernels",
        theirs.len(),
        runs.len()
    );
    for (pair, theirs) in runs.chunks(2).zip(&theirs) {
        let ours = pair.iter().map(speed).fold(0.0, f64::max);
        ensure!(
            (ours - theirs).abs() <= 0.01 + 0.01 * theirs,
            "the recording gives {ours:.2} GB/s, clpeak {theirs}"
        );
    }
    Ok(format!("{} operations, 5 bandwidths within 1%", rows.len()))
}
