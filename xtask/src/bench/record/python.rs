//! Calls of a Python function, against VizTracer.

use anyhow::Result;

use super::Bench;
use crate::bench::runner::Runner;
use crate::bench::table::Target::Under;
use crate::bench::table::verdict;
use crate::{peers, workspace};

pub fn run(runner: &Runner) -> Result<bool> {
    let (bench, viztracer) = (Bench::new(runner)?, peers::viztracer()?);
    std::fs::copy(workspace::root().join("xtask/programs/calls.py"), bench.path("calls.py"))?;
    let python = viztracer.with_file_name("python");
    let bare = bench.lowest(&mut bench.command(&python, "calls.py"))?;
    let ours = bench.lowest(bench.record("-t default,python").arg(&python).arg("calls.py"))? - bare;
    anyhow::ensure!(
        bench.info()?["events"]["nvtx_pushpop"].as_u64() > Some(800_000),
        "calls were dropped"
    );
    // Its ring keeps only the last entries, which spares the benchmark the wait for its report.
    let theirs = bench
        .lowest(&mut bench.command(&viztracer, "--quiet --tracer_entries 100000 calls.py"))?
        - bare;
    println!("  ns: {bare:.0} a call, {ours:.0} added by wakeline, {theirs:.0} by VizTracer");
    Ok(verdict("share of VizTracer's time", ours / theirs, Under(1.0)))
}
