//! Runs the binary under test.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::Result;
use wakeline_prv_check::{Breach, Trace};

use super::require_none;
use crate::process;

pub struct Converter(pub PathBuf);

pub struct Converted {
    pub prv: PathBuf,
    pub printed: Output,
}

impl Converter {
    pub fn convert(&self, inputs: &[PathBuf], options: &[&str], prv: &Path) -> Result<Converted> {
        let mut command = Command::new(&self.0);
        command.args(["convert", "-o"]).arg(prv).args(options).args(inputs);
        Ok(Converted { prv: prv.to_owned(), printed: process::run(&mut command)? })
    }

    pub fn info(&self, inputs: &[PathBuf], options: &[&str]) -> Result<Output> {
        process::run(Command::new(&self.0).arg("info").args(inputs).args(options))
    }

    /// Takes the command line that nsys2prv took, and gives the path of the `.prv`.
    pub fn as_nsys2prv(&self, types: &str, inputs: &[PathBuf], folder: &Path) -> Result<PathBuf> {
        let mut command = Command::new(&self.0);
        command.current_dir(folder).args(["nsys2prv", "-t", types]);
        process::run(command.args((inputs.len() > 1).then_some("-m")).args(inputs).arg("out"))?;
        Ok(folder.join("out.prv"))
    }
}

/// Reads a trace that must obey every rule of the format.
pub fn read_checked(prv: &Path) -> Result<Trace> {
    let (trace, breaches) = wakeline_prv_check::read(prv);
    require_none(&breaches.iter().map(Breach::to_string).collect::<Vec<_>>())?;
    Ok(trace)
}
