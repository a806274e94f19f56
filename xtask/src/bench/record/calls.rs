//! Instrumented functions against uftrace, and the calls that are too short to be recorded.

use anyhow::{Context, Result, ensure};

use super::Bench;
use crate::bench::runner::Runner;
use crate::bench::table::Target::AtMost;
use crate::bench::table::verdict;

/// As in `calls.c`, with `main`.
const CALLS: u64 = 2_000_001;

pub fn run(runner: &Runner) -> Result<bool> {
    let bench = Bench::new(runner)?;
    let program =
        bench.compile("cc", "calls.c", "calls", &["-finstrument-functions", "-pthread"])?;
    let added = |flags: &str, case: &str| -> Result<f64> {
        let bare = bench.lowest(&mut bench.command(&program, case))?;
        Ok(bench.lowest(&mut bench.record(&format!("{flags} ./calls {case}")))? - bare)
    };
    let (lock, read) = (added("", "lock")?, added("", "read")?);
    println!(
        "  ns added: {lock:.1} to taking a free lock, {read:.1} to a read below the threshold"
    );
    let (throttled, ours) = (added("", "")?, added("--throttle=false", "")?);
    let kept = bench.info()?["events"]["nvtx_pushpop"].as_u64();
    ensure!(kept == Some(CALLS), "calls were dropped, so their time says nothing");
    let mut uftrace = bench.command("uftrace", "record --no-libcall --no-event ./calls");
    let theirs = bench.lowest(&mut uftrace).context("this needs uftrace")?
        - bench.lowest(&mut bench.command(&program, ""))?;
    println!(
        "  ns added to a call: {ours:.1}, {throttled:.1} if throttled, {theirs:.1} by uftrace"
    );
    Ok(verdict("share of uftrace's time", ours / theirs, AtMost(0.5)))
}
