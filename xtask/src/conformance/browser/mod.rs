//! Generates jobs, and runs the tests in `web/tests` on their reports and timelines in Chromium.

mod jobs;

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use wakeline_synth::Export;
use wakeline_synth::faults::{Fault, FaultKind, Scenario, Size};

use crate::corpus::{self, Corpus};
use crate::{process, workspace};

/// The folders of the corpus that the tests read, as `real/NAME`.
const REAL: [&str; 5] =
    ["cloverleaf", "cupy-nvtx", "saxpy-mpi-2ranks", "torch-2gpu-nccl", "torch-cpu-samples"];

/// Returns whether every test passed.
pub fn run(corpus: &Corpus, wakeline: &Path) -> Result<bool> {
    // The jobs stay afterwards, so that one test can be run again by hand.
    let jobs = workspace::target_folder("conformance")?.join("browser");
    if jobs.exists() {
        fs::remove_dir_all(&jobs)?;
    }
    unpack(corpus, &jobs.join("real"))?;
    generate(wakeline, &jobs)?;
    let npm = || {
        let mut command = Command::new("npm");
        command.current_dir(workspace::root().join("web"));
        command
    };
    let help = "the browser tests need Node.js 20 or later, with npm";
    process::run(npm().args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]))
        .context(help)?;
    let mut test = npm();
    test.args(["test", "--silent"]).env("WAKELINE", wakeline).env("WAKELINE_JOBS", &jobs);
    Ok(test.status().context(help)?.success())
}

fn unpack(corpus: &Corpus, real: &Path) -> Result<()> {
    for export in corpus.export_names()? {
        if let Some((name, _)) = export.split_once('/').filter(|(name, _)| REAL.contains(name)) {
            fs::create_dir_all(real.join(name))?;
            corpus::unpack(&corpus.export(&export), &real.join(name))?;
        }
    }
    Ok(())
}

fn generate(wakeline: &Path, jobs: &Path) -> Result<()> {
    for (name, ranks, steps) in [("demo", "8", "50"), ("half", "4", "50"), ("large", "1024", "10")]
    {
        let mut demo = Command::new(wakeline);
        demo.args(["demo", "--no-convert", "--ranks", ranks, "--steps", steps, "--out"]);
        process::run(demo.arg(jobs.join(name)))?;
    }
    let draw = |fault| Scenario::from_seed(5, fault, Size { gpus: 16, steps: 12 });
    let (slow, hang) = (draw(FaultKind::SlowGpu)?, draw(FaultKind::Hang)?);
    let healthy = Scenario { fault: Fault::None, ..slow.clone() };
    for (name, scenario) in [("healthy", healthy), ("slow", slow), ("hang", hang)] {
        fs::create_dir(jobs.join(name))?;
        scenario.with_wrong_clocks().write(&jobs.join(name))?;
    }
    jobs::hostile(&jobs.join("hostile-a"), 1000)?;
    jobs::hostile(&jobs.join("hostile-b"), 1500)?;
    jobs::ring(&jobs.join("ring-a"), 1000, 300)?;
    jobs::ring(&jobs.join("ring-b"), 6000, 400)?;
    jobs::awkward(jobs)?;
    jobs::rare(&jobs.join("rare.sqlite"))?;
    let mut os_calls = Export::create(&jobs.join("os-calls.sqlite"))?;
    os_calls.os_call(0..1000, "poll");
    os_calls.finish()?;
    let mut bare = Export::create(&jobs.join("bare.sqlite"))?;
    bare.range(0..1000, "all");
    Ok(bare.finish()?)
}
