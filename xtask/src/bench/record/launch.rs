//! A program that ends at once, and one that only computes, with the default settings.

use std::process::Command;

use anyhow::{Context, Result};

use super::Bench;
use crate::bench::runner::Runner;
use crate::bench::table::Target::{AtMost, Under};
use crate::bench::table::{verdict, wall_time};
use crate::process;

/// The lowest wall time of each. They take turns, so that a slow minute slows all.
fn race<const N: usize>(
    bench: &Bench<'_>,
    rounds: u32,
    mut commands: [Command; N],
) -> Result<[f64; N]> {
    let mut best = [f64::MAX; N];
    for _ in 0..rounds {
        for (best, command) in best.iter_mut().zip(&mut commands) {
            *best = best.min(bench.time(command)?.wall_s);
        }
    }
    Ok(best)
}

pub fn run(runner: &Runner) -> Result<bool> {
    let bench = Bench::new(runner)?;
    let uftrace = bench.command("uftrace", "record --force --no-event /bin/true");
    let [ours, theirs] = race(&bench, 10 * runner.repeats, [bench.record("/bin/true"), uftrace])
        .context("this needs uftrace")?;
    wall_time("record /bin/true", ours);
    wall_time("uftrace", theirs);
    let met = verdict("share of uftrace's time", ours / theirs, AtMost(1.0));

    // Any real bytes will do, and these are at hand.
    let mut first = bench.command("sh", "-c");
    process::run(first.arg("head -c 3000000 \"$0\" >input").arg(&runner.wakeline))?;
    const WORK: &str = "xz -T1 --force --keep input";
    let perf =
        bench.command("perf", &format!("record -q -F 200 --call-graph dwarf -o perf.data {WORK}"));
    let commands = [bench.command("env", WORK), bench.record(WORK), perf];
    let [bare, ours, perf] =
        race(&bench, 8 * runner.repeats, commands).context("this needs xz and perf")?;
    wall_time("xz", bare);
    wall_time("recorded", ours);
    wall_time("under perf, 200 Hz", perf);
    Ok(met & verdict("percent slower", 100.0 * (ours / bare - 1.0), Under(2.0)))
}
