//! Generates jobs, and runs the tests in `web/tests` on their reports in Chromium.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use wakeline_synth::Export;
use wakeline_synth::faults::{Fault, FaultKind, Scenario, Size};

use crate::{process, workspace};

/// Would run, load, restyle or reorder something if it were ever taken for markup.
const HOSTILE: &str = "\"'></title></svg></style><script>document.title='ran'</script>\
    <img src=x.png onerror=\"document.title='ran'\">`&amp;\u{202e}\u{1b}[2J\n";

/// Returns whether every test passed.
pub fn run(wakeline: &Path) -> Result<bool> {
    let jobs = tempfile::tempdir_in(workspace::target_folder("conformance")?)?;
    generate(wakeline, jobs.path())?;
    let npm = || {
        let mut command = Command::new("npm");
        command.current_dir(workspace::root().join("web"));
        command
    };
    let help = "the browser tests need Node.js 20 or later, with npm";
    process::run(npm().args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]))
        .context(help)?;
    let mut test = npm();
    test.args(["test", "--silent"]).env("WAKELINE", wakeline).env("WAKELINE_JOBS", jobs.path());
    Ok(test.status().context(help)?.success())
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
    hostile(&jobs.join("hostile-a"), 1000)?;
    hostile(&jobs.join("hostile-b"), 1500)?;
    let mut bare = Export::create(&jobs.join("bare.sqlite"))?;
    bare.range(0..1000, "all");
    Ok(bare.finish()?)
}

/// Four ranks whose every name is hostile. The last one's kernels take `slow_us`, not 700.
fn hostile(folder: &Path, slow_us: i64) -> Result<()> {
    fs::create_dir(folder)?;
    let long = format!("{HOSTILE}{}", "W".repeat(200_000));
    for rank in 0..4 {
        let mut export = Export::create(&folder.join(format!("{rank}.sqlite")))?;
        export.host(&format!("{rank}{long}")).gpu(0).with("name", HOSTILE).with("uuid", HOSTILE);
        export.mpi_rank(rank, 4).mpi_call(0..10, "MPI_Init").diagnostic(3, &long);
        for step in 0..12 {
            let at = |us: i64| (1 + step * (slow_us + 200) + us) * 1000;
            let done = if rank == 3 { slow_us } else { 700 };
            export.range(at(0)..at(slow_us + 200), HOSTILE);
            export.cuda_call(at(0)..at(5), "cudaLaunchKernel", 2 * step + 1);
            export.cuda_call(at(5)..at(9), "cudaLaunchKernel", 2 * step + 2);
            export.kernel(at(10)..at(done / 2), HOSTILE, 2 * step + 1);
            export.kernel(at(done / 2)..at(done), &long, 2 * step + 2);
            export.mpi_collective(at(done)..at(slow_us + 100), "MPI_Allreduce", 8);
        }
        export.finish()?;
    }
    Ok(())
}
