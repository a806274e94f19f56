//! The store against the exports that it was made of, and `sql` at full size.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::cases::MEDIUM;
use super::inputs::Size;
use super::measure::{self, Usage};
use super::runner::Runner;
use super::table::Target::AtMost;
use super::table::{usage, verdict};
use crate::corpus;

const MANY_RANKS: Size = Size { events_per_rank: 2_000, ranks: 512 };

const QUERIES: [(&str, &str); 5] = [
    ("a sum", "SELECT sum(duration_ns) FROM kernel"),
    ("one rank", "SELECT sum(duration_ns) FROM kernel WHERE rank = 3"),
    ("medians by name", "SELECT name, median(duration_ns) FROM kernel GROUP BY name"),
    (
        "launches to kernels",
        "SELECT k.name, avg(k.start_ns - c.start_ns)
        FROM kernel k JOIN cuda_api c USING (rank, pid, correlation_id) GROUP BY k.name",
    ),
    (
        "ranges to calls",
        "SELECT count(*) FROM nvtx r JOIN cuda_api c ON c.rank = r.rank AND c.tid = r.tid
        AND c.start_ns BETWEEN r.start_ns AND r.start_ns + r.duration_ns",
    ),
];

fn best(runner: &Runner, folder: &Path, words: &[&str], inputs: &[PathBuf]) -> Result<Usage> {
    let mut command = Command::new(&runner.wakeline);
    command.current_dir(folder).args(words).args(inputs);
    let once = |_| measure::run(&mut command, &runner.cores, &folder.join("log"));
    let all = (0..runner.repeats).map(once).collect::<Result<Vec<_>>>()?;
    all.into_iter().reduce(Usage::best).context("there was no run")
}

fn bytes(files: &[PathBuf]) -> Result<f64> {
    files.iter().map(|file| Ok(file.metadata()?.len() as f64)).sum()
}

pub fn against_exports(runner: &Runner) -> Result<bool> {
    let mut met = true;
    for size in [MEDIUM, MANY_RANKS] {
        println!("  {size}");
        let (folder, exports) = (TempDir::new_in(&runner.work)?, runner.exports(size)?);
        let time = |words: &[&str], inputs: &[PathBuf]| best(runner, folder.path(), words, inputs);
        for output in ["run.parquet", "run.sqlite"] {
            usage(
                &format!("convert -o {output}"),
                time(&["convert", "-f", "-o", output], &exports)?,
            );
        }
        let store = [folder.path().join("run.parquet")];
        let share = bytes(&corpus::list(&store[0])?)? / bytes(&exports)?;
        met &= verdict("share of the exports' size", share, AtMost(0.2));
        for command in ["info", "stats", "efficiency"] {
            let (original, stored) = (time(&[command], &exports)?, time(&[command], &store)?);
            usage(&format!("{command}, exports"), original);
            usage(&format!("{command}, store"), stored);
            met &= verdict("share of the time", stored.wall_s / original.wall_s, AtMost(1.0));
        }
    }
    Ok(met)
}

pub fn sql(runner: &Runner) -> Result<bool> {
    let (folder, exports) = (TempDir::new_in(&runner.work)?, runner.exports(MEDIUM)?);
    let mut peak_mib = 0f64;
    for (name, query) in QUERIES {
        let measured = best(runner, folder.path(), &["sql", query], &exports)?;
        usage(name, measured);
        peak_mib = peak_mib.max(measured.peak_mib);
    }
    Ok(verdict("peak memory, MiB", peak_mib, AtMost(256.0)))
}
