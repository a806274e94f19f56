//! Writes a simulated job with a planted fault, and prints its scenario and truth as JSON.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use wakeline_synth::faults::{FaultKind, Scenario, Size};

#[derive(Parser)]
struct Options {
    /// A new or empty folder for the exports
    outdir: PathBuf,
    #[arg(long, value_name = "N")]
    seed: u64,
    /// slow_gpu, late_rank, slow_link, data_loader, moving_stalls, hang or none
    #[arg(long, value_name = "KIND")]
    fault: FaultKind,
    #[arg(long, value_name = "N", default_value_t = 16)]
    gpus: usize,
    #[arg(long, value_name = "N", default_value_t = 12)]
    steps: usize,
    /// Give each host's clock an offset and a drift
    #[arg(long)]
    skew: bool,
}

fn main() -> Result<()> {
    let Options { outdir, seed, fault, gpus, steps, skew } = Options::parse();
    let scenario = Scenario::from_seed(seed, fault, Size { gpus, steps })?;
    let scenario = if skew { scenario.with_wrong_clocks() } else { scenario };
    fs::create_dir_all(&outdir).with_context(|| format!("cannot create {outdir:?}"))?;
    let is_empty = fs::read_dir(&outdir)?.next().is_none();
    ensure!(is_empty, "{outdir:?} is not empty\nhelp: name a new folder");
    let truth = scenario.write(&outdir).with_context(|| format!("cannot write into {outdir:?}"))?;
    println!("{:#}", serde_json::json!({ "scenario": scenario, "truth": truth }));
    Ok(())
}
