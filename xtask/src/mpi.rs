//! Starts `wakeline-mpi` under Debian's two launchers.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::Value;
use tempfile::TempDir;

#[path = "../../crates/wakeline/tests/common/mpi_settings.rs"]
mod settings;

pub const LAUNCHERS: [&str; 2] = ["mpirun.mpich", "mpirun.openmpi"];

pub fn launch(launcher: &str, processes: usize, program: &Path) -> Command {
    let mut command = Command::new(launcher);
    command.args(["-n", &processes.to_string()]).arg(program);
    command.envs(settings::SETTINGS).env_remove("MPIEXEC_TIMEOUT");
    command
}

/// A link to the program under its other name, and the file that it writes its usage to.
pub struct Program(TempDir);

impl Program {
    pub fn of(wakeline: &Path) -> Result<Self> {
        let program = Self(TempDir::new()?);
        std::os::unix::fs::symlink(wakeline.canonicalize()?, program.file("wakeline-mpi"))?;
        Ok(program)
    }

    fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, launcher: &str, processes: usize) -> Command {
        let mut command = launch(launcher, processes, &self.file("wakeline-mpi"));
        command.env("WAKELINE_MPI_USAGE", self.file("usage.json"));
        command
    }

    /// Of the latest run: one field of each process.
    pub fn used(&self, field: &str) -> Result<Vec<f64>> {
        let usage: Value = serde_json::from_slice(&fs::read(self.file("usage.json"))?)?;
        let all = usage["processes"].as_array().into_iter().flatten();
        Ok(all.map(|one| one[field].as_f64().unwrap_or(f64::NAN)).collect())
    }
}
