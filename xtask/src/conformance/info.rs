//! The counts of `wakeline info` equal SQL.

use anyhow::{Context, Result};
use serde_json::Value;

use super::converter::Converter;
use super::job::Job;
use super::{require_none, sql};

const COUNTS: [(&str, &str); 8] = [
    ("kernel", "kernels"),
    ("memcpy", "CUPTI_ACTIVITY_KIND_MEMCPY"),
    ("memset", "CUPTI_ACTIVITY_KIND_MEMSET"),
    ("graph", "CUPTI_ACTIVITY_KIND_GRAPH_TRACE"),
    ("cuda_api", "calls"),
    ("sync", "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION"),
    ("nvtx", "nvtx WHERE eventType IN (34, 59, 60, 65, 70, 71)"),
    ("mpi", "mpi_calls"),
];

/// A process that ran a kernel is a rank, whatever else is.
const SURE_RANKS: &str = "(SELECT DISTINCT globalPid FROM kernels)";

pub fn check(job: &Job, converter: &Converter) -> Result<()> {
    let printed = converter.info(&job.exports, &["--format", "json"])?;
    let info: Value = serde_json::from_slice(&printed.stdout).context("not JSON")?;
    let mut faults = Vec::new();
    for (key, rows) in COUNTS {
        let (found, expected) = (&info["events"][key], sql::count(&job.exports, rows)?);
        if found.as_u64() != Some(expected) {
            faults.push(format!("events.{key} is {found}, but expected {expected}"));
        }
    }
    let ranks = info["ranks"].as_array().context("`ranks` is not an array")?.len() as u64;
    let expected = sql::count(&job.exports, SURE_RANKS)?;
    if expected > 0 && ranks != expected {
        faults.push(format!("{ranks} ranks, but {expected} processes ran kernels"));
    }
    require_none(&faults)
}
