//! What recording costs a program, against open tracers.

pub mod calls;
pub mod launch;
pub mod mpi;
pub mod nvtx;
pub mod python;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;
use tempfile::TempDir;

use super::measure::{self, Usage};
use super::runner::Runner;
use crate::{process, workspace};

/// A folder to build and record in.
pub struct Bench<'a> {
    runner: &'a Runner,
    folder: TempDir,
}

impl<'a> Bench<'a> {
    pub fn new(runner: &'a Runner) -> Result<Self> {
        Ok(Self { runner, folder: TempDir::new_in(&runner.work)? })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Builds a source in `xtask/c/record`.
    pub fn compile(
        &self,
        compiler: &str,
        source: &str,
        name: &str,
        flags: &[&str],
    ) -> Result<PathBuf> {
        let (sources, mut compile) =
            (workspace::root().join("xtask/c/record"), Command::new(compiler));
        compile.args(["-O2", "-Wall", "-I"]).arg(&sources).arg(sources.join(source));
        process::run(compile.args(flags).arg("-o").arg(self.path(name)))?;
        Ok(self.path(name))
    }

    /// The line is split at spaces.
    pub fn command(&self, program: impl AsRef<Path>, line: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.folder.path()).args(line.split_whitespace());
        command
    }

    /// `wakeline record`, into `run.wakeline`.
    pub fn record(&self, line: &str) -> Command {
        self.command(&self.runner.wakeline, &format!("record -q -f -o run {line}"))
    }

    pub fn time(&self, command: &mut Command) -> Result<Usage> {
        measure::run(command, &self.runner.cores, &self.path("log"))
    }

    /// The lowest of the numbers that a program prints first, over the repeats.
    pub fn lowest(&self, command: &mut Command) -> Result<f64> {
        (0..self.runner.repeats).try_fold(f64::MAX, |lowest, _| {
            self.time(command)?;
            let printed = std::fs::read_to_string(self.path("log"))?;
            let number = printed.split_whitespace().next().and_then(|word| word.parse().ok());
            Ok(lowest.min(number.with_context(|| format!("{command:?} printed {printed:?}"))?))
        })
    }

    /// Of `run.wakeline`.
    pub fn info(&self) -> Result<Value> {
        let printed = process::run(
            &mut self.command(&self.runner.wakeline, "info --format json run.wakeline"),
        )?;
        Ok(serde_json::from_slice(&printed.stdout)?)
    }
}
