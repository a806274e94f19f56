//! The cases for `stats` and `analyze`, and their targets.

mod runs;
mod script;

use std::path::Path;

use anyhow::{Context, Result};

use super::cases::{LARGE, MEDIUM, ONE_REPORT, SMALL};
use super::inputs::Size;
use super::runner::Runner;
use super::table::Target::{AtLeast, AtMost, Over, Under};
use super::table::{usage, verdict};
use crate::rivals::{self, Python};
use crate::tables::Table;
use crate::tables::catalog::{self, Request};
use runs::Job;

const TEN_TIMES_THE_RANKS: Size = Size { ranks: 10 * SMALL.ranks, ..SMALL };

/// The default of `--memory` on two cores.
const BUDGET_MIB: f64 = 256.0;

const JOINS: [&str; 2] = ["nvtx_gpu_proj_sum", "cuda_kern_exec_sum"];
const TRACES: [&str; 5] = [
    "cuda_api_trace",
    "cuda_gpu_trace",
    "cuda_kern_exec_trace",
    "nvtx_pushpop_trace",
    "nvtx_gpu_proj_trace",
];

pub fn defaults(runner: &Runner) -> Result<bool> {
    let python = Python::install()?;
    on_both_jobs(runner, |job, sqlite| {
        let tables = job.our_tables(&["stats"])?;
        let requests = with_rows(catalog::reports(), tables.path())?;
        let ours = job.wakeline(&["stats"])?;
        usage("wakeline", ours);
        let baseline = job.sqlite(sqlite, &requests, tables.path())?;
        usage("SQLite", baseline);
        let duckdb = job.duckdb(&python, &requests, tables.path())?;
        usage(&format!("DuckDB {}", rivals::DUCKDB), duckdb);
        let nsys_ai = job.nsys_ai(&python, tables.path())?;
        usage(&format!("nsys-ai {}, 2 tables", rivals::NSYS_AI), nsys_ai);
        Ok(verdict("times SQLite's speed", baseline.wall_s / ours.wall_s, AtLeast(20.0))
            & verdict("times DuckDB's speed", duckdb.wall_s / ours.wall_s, Over(1.0))
            & verdict("times nsys-ai's speed", nsys_ai.wall_s / ours.wall_s, Over(1.0))
            & verdict("peak MiB", ours.peak_mib, Under(256.0)))
    })
}

pub fn joins(runner: &Runner) -> Result<bool> {
    on_both_jobs(runner, |job, sqlite| {
        let mut met = true;
        for name in JOINS {
            let times = speed(job, sqlite, &["stats", "-r", name], &[Request(name.into())])?;
            met &= verdict("times SQLite's speed", times, AtLeast(20.0));
        }
        let times = speed(job, sqlite, &["analyze"], &catalog::rules(false, ""))?;
        Ok(met & verdict("times SQLite's speed", times, AtLeast(20.0)))
    })
}

pub fn summaries(runner: &Runner) -> Result<bool> {
    on_both_jobs(runner, |job, sqlite| {
        let mut all = catalog::reports();
        all.retain(|request| request.0.ends_with("_sum"));
        let tables = job.our_tables(&["stats", "-r", &catalog::list(&all)])?;
        let mut speeds = Vec::new();
        for request in with_rows(all, tables.path())? {
            let name = request.0.clone();
            let times = speed(job, sqlite, &["stats", "-r", &name], &[request])?;
            println!("  {:28} {times:8.3}", "times SQLite's speed");
            speeds.push((times, name));
        }
        let worst = speeds.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
        let (times, name) = worst.context("no summary has rows")?;
        Ok(verdict(&format!("worst: {name}"), times, AtLeast(10.0)))
    })
}

pub fn growth(runner: &Runner) -> Result<bool> {
    let mut met = true;
    for (small, large) in [(MEDIUM, LARGE), (SMALL, TEN_TIMES_THE_RANKS)] {
        let (small_job, large_job) = (Job::new(runner, small)?, Job::new(runner, large)?);
        for arguments in [&["stats"][..], &["stats", "-r", &JOINS.join(",")], &["analyze"]] {
            println!(" {}", arguments.join(" "));
            let (before, after) = (small_job.wakeline(arguments)?, large_job.wakeline(arguments)?);
            usage(&small.to_string(), before);
            usage(&large.to_string(), after);
            met &= verdict("times the time", after.wall_s / before.wall_s, AtMost(11.0))
                & verdict("peak MiB", after.peak_mib, Under(BUDGET_MIB));
        }
    }
    Ok(met)
}

/// Each of these tables is larger than the budget, so it cannot have been held whole.
pub fn streaming(runner: &Runner) -> Result<bool> {
    let job = Job::new(runner, LARGE)?;
    let mut met = true;
    for report in TRACES {
        let (used, bytes) = job.trace(report)?;
        usage(report, used);
        met &= verdict("MiB of CSV", bytes as f64 / f64::from(1 << 20), Over(BUDGET_MIB))
            & verdict("peak MiB", used.peak_mib, Under(BUDGET_MIB));
    }
    Ok(met)
}

fn on_both_jobs(runner: &Runner, case: impl Fn(&Job, &Path) -> Result<bool>) -> Result<bool> {
    let (sqlite, version) = rivals::sqlite()?;
    let mut met = true;
    for size in [MEDIUM, ONE_REPORT] {
        println!(" {size}, SQLite {version}");
        met &= case(&Job::new(runner, size)?, &sqlite)?;
    }
    Ok(met)
}

/// How many times as fast as the baseline wakeline gives these tables.
fn speed(job: &Job, sqlite: &Path, arguments: &[&str], requests: &[Request]) -> Result<f64> {
    let ours = job.wakeline(arguments)?;
    usage(arguments[arguments.len() - 1], ours);
    let baseline = job.sqlite(sqlite, requests, job.our_tables(arguments)?.path())?;
    usage("SQLite", baseline);
    Ok(baseline.wall_s / ours.wall_s)
}

/// Those requests that left a table with rows in `folder`.
fn with_rows(requests: Vec<Request>, folder: &Path) -> Result<Vec<Request>> {
    let mut kept = Vec::new();
    for request in requests {
        let file = folder.join(request.file_name("out"));
        if file.exists() && !Table::read_csv(&file)?.rows.is_empty() {
            kept.push(request);
        }
    }
    Ok(kept)
}
