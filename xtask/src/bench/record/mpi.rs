//! MPI calls, against EZTrace, and what they add to a run of LAMMPS.

use anyhow::{Context, Result, ensure};

use super::Bench;
use crate::bench::runner::Runner;
use crate::bench::table::Target::{AtMost, Under};
use crate::bench::table::{verdict, wall_time};
use crate::{peers, workspace};

/// As many as `messages.c` times.
const CALLS: u64 = 1_000_000;

pub fn run(runner: &Runner) -> Result<bool> {
    let bench = Bench::new(runner)?;
    bench.compile("mpicc.openmpi", "messages.c", "messages", &[])?;
    let job = |ranks, is_recorded: bool, line: &str| {
        let (mut command, recorder) = (peers::open_mpi(ranks), bench.record(""));
        if is_recorded {
            command.arg(recorder.get_program()).args(recorder.get_args());
        }
        command.args(line.split(' ')).current_dir(bench.path(""));
        command
    };
    let calls = || bench.info()?["events"]["mpi"].as_u64().context("the recording has no MPI");

    let bare = bench.lowest(&mut job(1, false, "./messages"))?;
    let ours = bench.lowest(&mut job(1, true, "./messages"))? - bare;
    ensure!(calls()? >= CALLS, "calls were dropped, so their time says nothing");
    let theirs = bench.lowest(&mut job(1, false, "eztrace -t openmpi ./messages"));
    let theirs = theirs.context("this needs Debian's eztrace")? - bare;
    println!("  ns: {bare:.0} a call, {ours:.0} added by wakeline, {theirs:.0} by EZTrace");
    let met = verdict("share of EZTrace's time", ours / theirs, AtMost(0.5));

    std::fs::copy(workspace::root().join("xtask/programs/slab.lmp"), bench.path("slab.lmp"))?;
    const LAMMPS: &str = "lmp -in slab.lmp -var balanced 1";
    let plain =
        bench.time(&mut job(2, false, LAMMPS)).context("this needs Debian's lammps")?.wall_s;
    wall_time("LAMMPS", plain);
    wall_time("recorded", bench.time(&mut job(2, true, LAMMPS))?.wall_s);
    let of_a_rank = calls()? as f64 / 2.0;
    println!("  {of_a_rank:.0} calls on each rank");
    Ok(met & verdict("their cost, percent", 100.0 * of_a_rank * ours / 1e9 / plain, Under(1.0)))
}
