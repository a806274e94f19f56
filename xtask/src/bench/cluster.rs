//! The cases for `wakeline-mpi`, with their targets.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;
use tempfile::TempDir;
use wakeline_synth::Export;
use wakeline_synth::faults::{FaultKind, Scenario, Size};

use super::cases::LARGE;
use super::inputs;
use super::measure::{self, Usage};
use super::runner::Runner;
use super::table::Target::{AtLeast, AtMost, Under};
use super::table::{usage, verdict};
use crate::mpi::{LAUNCHERS, Program};

const MIB: f64 = (1 << 20) as f64;

/// Long enough that the third of a second in which Open MPI starts does not decide.
const LONG: inputs::Size = inputs::Size { events_per_rank: 1_000_000, ranks: 64 };

/// Also gives what it printed.
fn once(
    runner: &Runner,
    mut command: Command,
    line: &str,
    inputs: &[PathBuf],
) -> Result<(Usage, Vec<u8>)> {
    let folder = TempDir::new_in(&runner.work)?;
    command.current_dir(&folder).args(line.split(' ')).args(["-q", "-j", "1"]).args(inputs);
    let log = folder.path().join("log");
    Ok((measure::run(&mut command, &runner.cores, &log)?, fs::read(log)?))
}

pub fn speed(runner: &Runner) -> Result<bool> {
    let (program, mut met) = (Program::of(&runner.wakeline)?, true);
    let analyses = ["stats", "analyze", "efficiency", "stragglers"].map(|line| (line, LONG));
    for (line, size) in analyses.into_iter().chain([("convert -o run.prv", LARGE)]) {
        let exports = runner.exports(size)?;
        // In turns, so that a busy minute slows all alike.
        let mut best = [None::<Usage>; 3];
        for _ in 0..runner.repeats {
            let [mpich, open] = LAUNCHERS.map(|launcher| program.command(launcher, 2));
            for (best, command) in
                best.iter_mut().zip([Command::new(&runner.wakeline), mpich, open])
            {
                let (used, _) = once(runner, command, line, &exports)?;
                *best = Some(best.map_or(used, |known| known.best(used)));
            }
        }
        let [one, two @ ..] = best.map(|best| best.expect("there is a repeat"));
        usage(&format!("{line}, one"), one);
        for (launcher, two) in LAUNCHERS.into_iter().zip(two) {
            usage(&format!("two, {launcher}"), two);
            met &= verdict("times the speed", one.wall_s / two.wall_s, AtLeast(1.7));
        }
    }
    Ok(met)
}

/// The three sizes tell the cost of a rank from that of an operation.
pub fn ranks(runner: &Runner) -> Result<bool> {
    let sizes = [(4096, 24), (4096, 120), (16_384, 24)].map(|(gpus, steps)| Size { gpus, steps });
    sizes.into_iter().try_fold(true, |met, size| Ok(simulated(runner, size)? && met))
}

fn simulated(runner: &Runner, size: Size) -> Result<bool> {
    let (program, mut met) = (Program::of(&runner.wakeline)?, true);
    let (job, gpus) = (TempDir::new_in(&runner.work)?, size.gpus);
    let scenario = Scenario::from_seed(1, FaultKind::SlowGpu, size)?;
    let truth = scenario.with_wrong_clocks().write(job.path())?;
    let operations = truth.nccl.calls + truth.mpi.calls;
    println!("  {gpus} ranks, {operations} communication kernels and MPI calls, 8 processes");
    for line in ["efficiency -f json", "stragglers -f json"] {
        let (alone, expected) =
            once(runner, Command::new(&runner.wakeline), line, &[job.path().into()])?;
        usage(&format!("{line}, one"), alone);
        let (team, found) =
            once(runner, program.command(LAUNCHERS[0], 8), line, &[job.path().into()])?;
        usage("all eight", team);
        ensure!(found == expected, "the results of {line} differ");
        let named = serde_json::from_slice::<Value>(&found)?["stragglers"][0]["rank"].clone();
        ensure!(line.starts_with('e') || named == truth.guilty[0].rank, "rank {named} is blamed");
        let (peaks, times) = (program.used("peak_memory_bytes")?, program.used("cpu_ns")?);
        let most = |all: &[f64]| all.iter().copied().fold(0.0, f64::max);
        for (who, at) in [("the leader", 0..1), ("the largest follower", 1..8)] {
            let (seconds, mib) = (most(&times[at.clone()]) / 1e9, most(&peaks[at]) / MIB);
            println!("  {who:44} {seconds:8.3} s CPU {mib:6.0} MiB");
        }
        let sent = program.used("sent_bytes")?.iter().sum::<f64>();
        println!("  {:28} {:8.1} MiB", "sent by all", sent / MIB);
        met &= verdict("MiB of any process", most(&peaks) / MIB, Under(1024.0));
    }
    Ok(met)
}

/// Each kernel has a call, a range with a name of its own, and one of a thousand lengths.
fn write_steps(folder: &Path, [ranks, collectives, kernels]: [i64; 3]) -> Result<()> {
    for rank in 0..ranks {
        let mut export = Export::create(&folder.join(format!("{rank}.sqlite")))?;
        export.host(&format!("node{rank}")).gpu(0).mpi_rank(rank, ranks);
        let span = 1_000_000_000;
        for at in 1..=kernels {
            let from = at * (span / kernels);
            export.cuda_call(from..from + 10 + at % 7, "cudaLaunchKernel", at);
            export.kernel(from + 20..from + 30 + (at * 7919 + rank) % 997, "kernel", at);
            export.start_end_range(from..from + 20, &format!("operator {at}"));
        }
        for from in (1..=collectives).map(|at| at * (span / collectives) - 5000) {
            export.mpi_collective(from..from + 2000, "MPI_Allreduce", 8);
        }
        for from in (0..20).map(|step| step * (span / 20)) {
            export.range(from..from + span / 20 - 1, "step");
        }
        export.finish()?;
    }
    Ok(())
}

pub fn traffic(runner: &Runner) -> Result<bool> {
    const LINES: [&str; 5] = [
        "stats -r cuda_api_gpu_sum,mpi_event_sum",
        "analyze",
        "efficiency",
        "stragglers",
        "report -o run.html",
    ];
    let (program, mut all) = (Program::of(&runner.wakeline)?, Vec::new());
    println!("  kB that 4 processes send for stats, analyze, efficiency, stragglers and report:");
    for shape @ [ranks, collectives, kernels] in
        [[8, 200, 2000], [8, 200, 200_000], [8, 2000, 2000], [80, 200, 2000]]
    {
        let job = TempDir::new_in(&runner.work)?;
        write_steps(job.path(), shape)?;
        let sent = |line| {
            once(runner, program.command(LAUNCHERS[0], 4), line, &[job.path().into()])?;
            Ok(program.used("sent_bytes")?.iter().sum::<f64>() / 1e3)
        };
        let sent = LINES.into_iter().map(sent).collect::<Result<Vec<_>>>()?;
        println!(
            "  {ranks:3} ranks of {collectives:4} collectives and {kernels:6} kernels: {sent:7.1?}"
        );
        all.push(sent);
    }
    let growth =
        |row: usize| all[row].iter().zip(&all[0]).map(|(more, few)| more / few).fold(0.0, f64::max);
    Ok(verdict("100 times the kernels", growth(1), AtMost(1.5))
        & verdict("10 times the collectives", growth(2), AtMost(11.0))
        & verdict("10 times the ranks", growth(3), AtMost(11.0)))
}
