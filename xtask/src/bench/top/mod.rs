//! `wakeline top` against nvtop and nvitop, on the stand-in for NVML.

mod terminal;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use wakeline_nvml_stand_in::{Machine, StandIn};

use super::measure;
use super::runner::Runner;
use super::table::Target::{AtMost, Under};
use super::table::verdict;
use crate::peers;
use terminal::{Owned, Running};

const GPUS: usize = 8;
const PROCESSES: usize = 200;
/// The name of the devices, and the command of the processes.
const DRAWN: &[&str] = &["Stand-in", "sleep"];
/// Until our plots are full, which is when they cost most.
const WARM_UP_S: u64 = 60;
const MEASURED_S: u64 = 30;
const REFRESHES: u32 = 100_000;

/// Real processes, since each monitor reads about them in `/proc`.
fn machine() -> Result<(Machine, Vec<Owned>)> {
    let sleeper = |_| Command::new("sleep").arg("3600").stdin(Stdio::null()).spawn().map(Owned);
    let sleepers = (0..PROCESSES).map(sleeper).collect::<Result<Vec<_>, _>>()?;
    let pids: Vec<_> = sleepers.iter().map(|sleeper| sleeper.0.id()).collect();
    Ok((Machine::generated(GPUS, &pids), sleepers))
}

fn start(program: &Path, options: &str, stand_in: &StandIn, home: &TempDir) -> Result<Running> {
    let mut command = Command::new(program);
    command.args(options.split(' ')).env("LD_LIBRARY_PATH", stand_in.folder());
    Running::start(command.env("HOME", home.path()), DRAWN)
}

pub fn against_peers(runner: &Runner) -> Result<bool> {
    let monitors: [(&str, PathBuf, &str); 3] = [
        ("wakeline", runner.wakeline.clone(), "top --delay 10"),
        ("nvtop", peers::nvtop()?, "--delay 10"),
        ("nvitop", peers::nvitop()?, "--monitor --interval 1"),
    ];
    measure::pin(&runner.cores)?;
    let ((mut machine, _sleepers), home) = (machine()?, TempDir::new_in(&runner.work)?);
    let (mut first_ms, mut running) = (Vec::new(), Vec::new());
    for (name, program, options) in &monitors {
        let stand_in = StandIn::new(&machine)?;
        let mut best = Duration::MAX;
        for _ in 0..runner.repeats {
            best =
                best.min(start(program, options, &stand_in, &home)?.first_screen().context(*name)?);
        }
        first_ms.push(best.as_secs_f64() * 1e3);
    }

    // Side by side, so that all three meet the same noise.
    for (_, program, options) in &monitors {
        let stand_in = StandIn::new(&machine)?;
        running.push((start(program, options, &stand_in, &home)?, stand_in));
    }
    let mut pass = |seconds| -> Result<Vec<(f64, u64)>> {
        for second in 0..seconds {
            for (index, gpu) in (0..).zip(&mut machine.gpus) {
                let load = 60 + (second * 7 + index * 13) % 40;
                gpu.set("gpu_util", load)
                    .set("power", load * 6000)
                    .set("temperature", 20 + load / 2);
            }
            running.iter().try_for_each(|(_, stand_in)| stand_in.update(&machine))?;
            thread::sleep(Duration::from_secs(1));
        }
        let used = |(monitor, stand_in): &(Running, StandIn)| {
            Ok((measure::cpu_seconds(monitor.child.0.id())?, stand_in.calls()?))
        };
        running.iter().map(used).collect()
    };
    let (before, after) = (pass(WARM_UP_S)?, pass(MEASURED_S)?);
    let cpu_ms = [0, 1, 2].map(|at| (after[at].0 - before[at].0) * 1e3 / MEASURED_S as f64);
    for (at, (name, ..)) in monitors.iter().enumerate() {
        let calls = (after[at].1 - before[at].1) / MEASURED_S;
        let mib = running[at].0.resident_mib().filter(|_| calls > 0);
        let mib = mib.with_context(|| format!("{name} has stopped"))?;
        println!(
            "  {name:10} {:8.2} ms CPU and {calls:4} NVML calls a second, first screen in \
             {:6.1} ms, {mib:3.0} MiB",
            cpu_ms[at], first_ms[at]
        );
    }
    Ok(verdict("share of nvtop's CPU time", cpu_ms[0] / cpu_ms[1], Under(1.0))
        & verdict("share of nvitop's CPU time", cpu_ms[0] / cpu_ms[2], AtMost(0.1))
        & verdict("times nvtop's first screen", first_ms[0] / first_ms[1], AtMost(1.0)))
}

pub fn memory(runner: &Runner) -> Result<bool> {
    measure::pin(&runner.cores)?;
    let ((machine, _sleepers), home) = (machine()?, TempDir::new_in(&runner.work)?);
    let stand_in = StandIn::new(&machine)?;
    let options = format!("top --delay 1ms --count {REFRESHES}");
    let mut monitor = start(&runner.wakeline, &options, &stand_in, &home)?;
    monitor.first_screen()?;
    let mut seen = Vec::new();
    while let Some(mib) = monitor.resident_mib() {
        seen.push((stand_in.calls()?, mib));
        thread::sleep(Duration::from_millis(200));
    }
    let status = monitor.child.0.wait()?;
    ensure!(status.success(), "wakeline top ended with {status}");

    // The calls to the library tell how far it had come.
    let all_calls = stand_in.calls()?;
    ensure!(
        all_calls > u64::from(REFRESHES) * GPUS as u64,
        "it did not read the devices each time"
    );
    let peak_until =
        |calls| seen.iter().filter(|at| at.0 <= calls).map(|at| at.1).fold(0.0, f64::max);
    let (early, late) = (peak_until(all_calls / 10), peak_until(all_calls));
    println!("  peak of the first 10,000 refreshes {early:.1} MiB, and of all {late:.1} MiB");
    Ok(verdict("times the early peak", late / early, AtMost(1.05)))
}
