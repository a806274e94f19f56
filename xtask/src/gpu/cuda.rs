//! Records a real CUDA program, and compares that with its events and with PyTorch's profiler.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::Value;

use super::{sample, timings};
use crate::{process, workspace};

/// Returns whether both comparisons were made, and agree.
pub fn check(wakeline: &Path, python: &Path) -> Result<bool> {
    let (scratch, script) =
        (tempfile::tempdir()?, workspace::root().join("xtask/python/cuda_work.py"));
    let (recording, profile) =
        (scratch.path().join("run.wakeline"), scratch.path().join("profile.json"));
    let rows = |input: &Path| -> Result<Vec<Value>> {
        let table = sample(
            Command::new(wakeline)
                .args(["stats", "-q", "-f", "json", "-r", timings::REPORT])
                .arg(input),
        )?;
        Ok(serde_json::from_value(table)?)
    };
    let mut record = Command::new(wakeline);
    let printed =
        process::run(record.args(["record", "-q", "-o"]).arg(&recording).arg(python).arg(&script))?;
    print!("{}", String::from_utf8_lossy(&printed.stderr));
    let (events, ours) = (serde_json::from_slice(&printed.stdout)?, rows(&recording)?);
    let agrees = tell("its CUDA events", &timings::against_events(&ours, &events));

    if let Err(error) = process::run(Command::new(python).arg(&script).arg(&profile)) {
        println!(
            "PyTorch's profiler did not run; name a Python that has it with --python: {error:#}"
        );
        return Ok(false);
    }
    Ok(agrees & tell("PyTorch's profiler", &timings::against_profile(&ours, &rows(&profile)?)))
}

fn tell(other: &str, differences: &[String]) -> bool {
    differences.iter().for_each(|difference| println!("{difference}"));
    println!("The recording differs from {other} in {} places", differences.len());
    differences.is_empty()
}
