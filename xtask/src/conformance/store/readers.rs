//! Other people's programs on what we write. All are run as black boxes.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};
use tempfile::TempDir;

use super::{Ours, same, unpacked};
use crate::rivals::{DUCKDB, Python};
use crate::{corpus, peers, process, workspace};

/// Of nsys-ai: those that need kernels, copies, calls, waits and ranges.
const SKILLS: [&str; 6] = [
    "top_kernels",
    "gpu_idle_gaps",
    "memory_transfers",
    "kernel_launch_overhead",
    "overlap_breakdown",
    "nvtx_layer_breakdown",
];

pub struct Readers {
    /// With pandas, Polars and DuckDB.
    python: PathBuf,
    nsys_ai: Python,
}

impl Readers {
    pub fn install() -> Result<Self> {
        let venv = workspace::target_folder("peers")?.join("parquet-readers");
        let python = venv.join("bin/python");
        let probe = "import duckdb, pandas, polars, pyarrow";
        if process::run(Command::new(&python).args(["-c", probe])).is_err() {
            let packages = format!("pandas==3.1.2 pyarrow==27.0.0 polars==2.2.0 duckdb=={DUCKDB}");
            let packages: Vec<_> = packages.split(' ').map(String::from).collect();
            peers::create_environment(&venv, &packages)?;
        }
        Ok(Self { python, nsys_ai: Python::install()? })
    }

    /// Gives the number of columns that were compared.
    pub fn read_store(&self, ours: &Ours<'_>, input: &Path) -> Result<u64> {
        let mut command = Command::new(&self.python);
        command.arg(workspace::root().join("xtask/python/store_readers.py")).arg(ours.program);
        let printed = process::run(command.arg(input).arg(ours.folder.join("a.parquet")))?.stdout;
        Ok(process::last_lines(&printed, 1).parse()?)
    }

    fn skill(&self, skill: &[&str], export: &Path, work: &Path) -> Result<Value> {
        let folder = TempDir::new_in(work)?;
        let printed = process::run(&mut self.nsys_ai.nsys_ai(skill, export, folder.path())?)?;
        serde_json::from_slice(&printed.stdout).with_context(|| format!("{skill:?}"))
    }

    /// Of the first export, if that has kernels. Gives the number of rows that were compared.
    pub fn analyse_export(&self, ours: &Ours<'_>, input: &Path) -> Result<usize> {
        let written = ours.folder.join("a.sqlite");
        let export = corpus::list(&written).map_or(written, |mut files| files.remove(0));
        let kernels = ours.table("cuda_gpu_kern_sum", &export)?;
        if kernels.rows.is_empty() {
            return Ok(0);
        }
        let found = self.skill(&["top_kernels", "-p", "limit=100000"], &export, ours.folder)?;
        let found = found.as_array().context("nsys-ai gave no rows")?;
        let runs: u64 = found.iter().filter_map(|row| row["invocations"].as_u64()).sum();
        let expected =
            kernels.rows.iter().map(|row| row[2].parse::<u64>()).sum::<Result<u64, _>>()?;
        ensure!(runs == expected, "it finds {runs} kernels, not {expected}");
        let mut rows = found.len();
        // With CUDA backtraces, the original has each call twice, and nsys-ai counts both.
        let info: Value = serde_json::from_slice(&ours.run("info --format json", input)?)?;
        if let [original] = &unpacked(input, ours.folder)?[..]
            && info["notes"]["backtrace_rows"].is_null()
        {
            for skill in SKILLS {
                let [found, expected] =
                    [&export, original].map(|it| self.skill(&[skill], it, ours.folder));
                // It cannot read all old exports.
                let Ok(mut expected) = expected else { continue };
                let mut found = found?;
                let [ours, theirs] = [&mut found, &mut expected].map(|rows| {
                    rows.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut)
                });
                ours.zip(theirs).for_each(|(ours, theirs)| keep_comparable(ours, theirs));
                same(skill, &found, &expected)?;
                rows += expected.as_array().map_or(0, Vec::len);
            }
        }
        Ok(rows)
    }
}

fn keep_comparable(ours: &mut Map<String, Value>, theirs: &mut Map<String, Value>) {
    // Real exports put the waits of a process on GPU 1 on GPU 0. Ours have them on their own GPU.
    if theirs.get("present_devices").is_some_and(|devices| *devices != json!([0])) {
        theirs.remove("sync_ms");
    }
    // That is also missing for old exports, which lack the tables of enums.
    if !theirs.contains_key("sync_ms") {
        ours.remove("sync_ms");
    }
}
