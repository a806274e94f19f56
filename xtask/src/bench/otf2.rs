//! Reading OTF2, against the official library.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::measure::{self, Usage};
use super::runner::Runner;
use super::table::Target::{AtLeast, AtMost};
use super::table::{usage, verdict};
use crate::{peers, process};

pub fn run(runner: &Runner) -> Result<bool> {
    let (library, mut met) = (peers::otf2_library()?, true);
    for (ranks, steps, contents) in [(16, 50_000, "mpi"), (16, 30_000, "all"), (2048, 400, "mpi")] {
        let folder = TempDir::new_in(&runner.work)?;
        let (archive, log) = (folder.path().join("run"), folder.path().join("log"));
        let mut write = Command::new(&library);
        write.arg("write").arg(&archive).args([ranks, steps].map(|number| number.to_string()));
        process::run(write.arg(contents))?;
        let best = |program: &Path, argument: &str, cores: usize| {
            let once = |_| {
                let mut command = Command::new(program);
                command.arg(argument).arg(archive.join("traces.otf2"));
                measure::run(&mut command, &runner.cores[..cores], &log)
            };
            let all = (0..runner.repeats).map(once).collect::<Result<Vec<_>>>()?;
            anyhow::Ok(all.into_iter().reduce(Usage::best).expect("there is a run"))
        };
        let theirs = best(&library, "read", 1)?;
        let printed = std::fs::read_to_string(&log)?;
        let events: f64 = printed.split(' ').next().context("it printed nothing")?.parse()?;
        let (one, two) = (best(&runner.wakeline, "info", 1)?, best(&runner.wakeline, "info", 2)?);
        println!("  {ranks} ranks, {contents}: {:.1} M records", events / 1e6);
        usage("the library", theirs);
        usage("wakeline info, one core", one);
        usage("wakeline info, two cores", two);
        met &= verdict("times its speed, one core", theirs.wall_s / one.wall_s, AtLeast(1.0));
        met &= verdict("two cores against one", one.wall_s / two.wall_s, AtLeast(1.6));
        met &= verdict("peak memory, MiB", two.peak_mib, AtMost(256.0));
    }
    Ok(met)
}
