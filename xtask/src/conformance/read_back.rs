//! The tables of a trace equal those of the exports that it was made of.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use super::converter::Converter;
use super::job::Job;
use super::{require_none, sql};
use crate::process;
use crate::tables::Table;
use crate::tables::catalog::{self, Request};

/// A trace has no samples, page faults, addresses or file accesses.
const NOT_CARRIED: [&str; 3] = ["um_", "cpu_sample_sum", "file_io_sum"];
const COLUMNS_NOT_CARRIED: [&str; 2] = ["T-Pri", "Thread Name"];

/// Ranges of a domain without a name are written to the default one, and nest with its own.
const UNNAMED_DOMAINS: &str = "NVTX_EVENTS AS range WHERE domainId > 0 AND NOT EXISTS
    (SELECT 1 FROM NVTX_EVENTS WHERE eventType = 75 AND domainId = range.domainId)";
const NESTING: &str = "Lvl,NumChild,ParentId,RangeStack,NameTree,DurChild (ns),DurNonChild (ns),\
    Avg Range Lvl,Avg Num Child";

/// What nsys2prv keeps of CUDA: it has short names only.
const OF_NSYS2PRV: &str = "cuda_api_sum cuda_gpu_kern_sum:base cuda_gpu_kern_gb_sum:base \
    cuda_gpu_mem_size_sum cuda_gpu_mem_time_sum cuda_kern_exec_sum:base";
const IDS: [&str; 3] = ["PID", "TID", "DevId"];

/// Gives the number of rows that were compared.
pub fn ours(job: &Job, converter: &Converter, prv: &Path) -> Result<usize> {
    let mut requests = catalog::reports();
    requests.retain(|request| {
        !request.0.contains("mangled")
            && !NOT_CARRIED.iter().any(|name| request.0.starts_with(name))
    });
    let mut left_out = COLUMNS_NOT_CARRIED.to_vec();
    let has_ranges = |export: &PathBuf| sql::has_table(&sql::open(export)?, "NVTX_EVENTS");
    if has_ranges(&job.exports[0])? && sql::count(&job.exports, UNNAMED_DOMAINS)? > 0 {
        left_out.extend(NESTING.split(','));
    }
    if job.exports.len() > 2 {
        // These generated ranks share pids, so their trace numbers its processes anew.
        left_out.extend(["PID", "Pid", "TID", "Tid", "RangeId", "ParentId", "RangeStack"]);
    }
    compare(job, converter, (prv, "ours"), &requests, &left_out)
}

pub fn of_nsys2prv(job: &Job, converter: &Converter, prv: &Path, version: &str) -> Result<usize> {
    let requests: Vec<_> =
        OF_NSYS2PRV.split_whitespace().map(|name| Request(name.into())).collect();
    compare(job, converter, (prv, version), &requests, &IDS)
}

fn compare(
    job: &Job,
    converter: &Converter,
    (prv, name): (&Path, &str),
    requests: &[Request],
    left_out: &[&str],
) -> Result<usize> {
    let folder = job.folder(&format!("read-back-{name}"))?;
    for (base, inputs) in [("export", &job.exports[..]), ("trace", &[prv.to_owned()])] {
        let mut stats = Command::new(&converter.0);
        stats.current_dir(&folder).args(["stats", "-f", "csv", "-o", base, "-r"]);
        process::run(stats.arg(catalog::list(requests)).args(inputs))?;
    }
    // The tables of one export keep its own times, which may be negative.
    let info: Value =
        serde_json::from_slice(&converter.info(&job.exports, &["-f", "json"])?.stdout)?;
    let offset = info["ranks"][0]["offset_ns"].as_i64().context("info gives no offset")?;
    let offset = if job.exports.len() == 1 { offset } else { 0 };

    let (mut faults, mut compared) = (Vec::new(), 0);
    for request in requests {
        let read = |base| {
            let path = folder.join(request.file_name(base));
            if path.exists() { Table::read_csv(&path).map(Some) } else { Ok(None) }
        };
        let (expected, found) = (read("export")?, read("trace")?);
        // Only the trace of one export with several processes has a column of ranks.
        let mut columns = expected.as_ref().map_or(Vec::new(), |table| table.header.clone());
        columns.retain(|column| !left_out.contains(&column.as_str()));
        let (expected, found) = (rows(expected, &columns, offset), rows(found, &columns, 0));
        compared += expected.len();
        if let Some((expected, found)) = expected.iter().zip(&found).find(|(a, b)| a != b) {
            faults.push(format!("{}: {found:?}, but expected {expected:?}", request.0));
        } else if expected.len() != found.len() {
            faults.push(format!("{}: {} rows of {}", request.0, found.len(), expected.len()));
        }
    }
    require_none(&faults).map(|()| compared)
}

fn rows(table: Option<Table>, columns: &[String], offset: i64) -> Vec<Vec<Option<String>>> {
    let Some(Table { header, rows }) = table else { return Vec::new() };
    let cell = |row: &[String], column: &String| {
        let text = &row[header.iter().position(|name| name == column)?];
        let is_time = column.ends_with("Start (ns)") || column.ends_with("End (ns)");
        let time = text.parse::<i64>().ok().filter(|_| is_time);
        Some(time.map_or_else(|| text.clone(), |time| (time + offset).to_string()))
    };
    let cells = |row: &Vec<String>| columns.iter().map(|column| cell(row, column)).collect();
    let mut rows: Vec<_> = rows.iter().map(cells).collect();
    rows.sort();
    rows
}
