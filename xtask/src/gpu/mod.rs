//! `cargo xtask gpu-check`: compares `top` and `record` with other tools on this machine's GPUs.

pub mod compare;
mod cuda;
pub mod smi;
mod timings;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::{process, workspace};
use compare::{Comparison, Strictness};

/// A GPU's load can change between the three readings, and back.
const ATTEMPTS: usize = 3;

#[derive(clap::Args)]
pub struct Options {
    /// Check this binary instead of building one
    #[arg(long, value_name = "FILE")]
    wakeline: Option<PathBuf>,
    /// A Python that has PyTorch with CUDA
    #[arg(long, value_name = "FILE", default_value = "python3")]
    python: PathBuf,
}

/// Returns whether the readings agree. With no GPU nothing is checked, which is no success.
pub fn run(options: &Options) -> Result<bool> {
    let ask_smi = || {
        let printed = process::run(Command::new("nvidia-smi").args(["-q", "-x"]))?;
        smi::parse_xml(&String::from_utf8_lossy(&printed.stdout))
    };
    let obstacle = match ask_smi() {
        Ok(gpus) => gpus.is_empty().then(|| "nvidia-smi lists none".into()),
        Err(error) => Some(format!("{error:#}")),
    };
    if let Some(obstacle) = obstacle {
        println!("Nothing was checked, as no NVIDIA GPU was found: {obstacle}");
        return Ok(false);
    }
    let wakeline = workspace::wakeline(options.wakeline.as_deref())?;
    let comparison = compare_live(ask_smi, || sample(&mut top(&wakeline)))?;
    comparison.differences.iter().for_each(|difference| println!("{difference}"));
    let Comparison { agreed, differences } = comparison;
    println!("{agreed} readings agree with nvidia-smi, and {} differ", differences.len());
    Ok(differences.is_empty() & cuda::check(&wakeline, &options.python)?)
}

fn compare_live(
    mut ask_smi: impl FnMut() -> Result<Vec<smi::Gpu>>,
    ask_ours: impl Fn() -> Result<Value>,
) -> Result<Comparison> {
    let mut comparison = Comparison::default();
    for _ in 0..ATTEMPTS {
        let (before, ours, after) = (ask_smi()?, ask_ours()?, ask_smi()?);
        comparison = compare::compare(&ours, [&before, &after], Strictness::Live);
        if comparison.differences.is_empty() {
            break;
        }
    }
    Ok(comparison)
}

/// Prints one sample of all devices, also inside a job.
pub fn top(wakeline: &Path) -> Command {
    let mut command = Command::new(wakeline);
    command.args(["top", "--once", "--format", "json"]).env_remove("SLURM_JOB_ID");
    command
}

/// What a program prints as JSON.
pub fn sample(command: &mut Command) -> Result<Value> {
    serde_json::from_slice(&process::run(command)?.stdout)
        .with_context(|| format!("{command:?} printed no JSON"))
}

#[cfg(test)]
mod tests;
