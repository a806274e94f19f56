//! Other people's programs on what we write. All are run as black boxes.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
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
        if let [original] = &unpacked(input, ours.folder)?[..] {
            for skill in SKILLS {
                let [found, expected] =
                    [&export, original].map(|it| self.skill(&[skill], it, ours.folder));
                // It cannot read all old exports.
                let Ok(expected) = expected else { continue };
                let mut found = found?;
                // Our export has the tables of enums, which old ones lack, and so tells it more.
                for (index, row) in found.as_array_mut().into_iter().flatten().enumerate() {
                    let is_told = |key: &String, _: &mut Value| expected[index].get(key).is_some();
                    row.as_object_mut().into_iter().for_each(|row| row.retain(is_told));
                }
                same(skill, &found, &expected)?;
                rows += expected.as_array().map_or(0, Vec::len);
            }
        }
        Ok(rows)
    }
}
