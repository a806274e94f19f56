//! Reads what AMD's rocprofv3 writes: CSV files, JSON and the `rocpd` database.
//! `docs/reference/rocm.md` says what is kept.

pub mod csv;
pub mod database;
pub mod json;
mod recorder;
mod spreadsheet;

use std::path::{Path, PathBuf};

use crate::recognise::without_compression;

/// What follows the prefix that all files of one process share.
const ENDINGS: [&str; 16] = [
    "results.json",
    "kernel_trace.csv",
    "hip_api_trace.csv",
    "hip_trace.csv",
    "hsa_api_trace.csv",
    "hsa_trace.csv",
    "marker_api_trace.csv",
    "memory_copy_trace.csv",
    "memory_allocation_trace.csv",
    "scratch_memory_trace.csv",
    "rccl_api_trace.csv",
    "rccl_trace.csv",
    "rocdecode_api_trace.csv",
    "rocjpeg_api_trace.csv",
    "regions_trace.csv",
    "counter_collection.csv",
];

pub fn is_of_counters(path: &Path) -> bool {
    without_compression(path).to_string_lossy().ends_with("counter_collection.csv")
}

/// The same for all files of one process: the path of their list of agents.
pub fn process_of(path: &Path) -> Option<PathBuf> {
    let plain = without_compression(path);
    let name = plain.file_name()?.to_str()?;
    let prefix = ENDINGS.iter().find_map(|ending| name.strip_suffix(ending))?;
    Some(plain.with_file_name(format!("{prefix}agent_info.csv")))
}
