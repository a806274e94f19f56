//! `cargo xtask bench`: measures speed and memory against the targets, on two cores.

mod cases;
mod cluster;
mod explain;
mod inputs;
mod measure;
mod otf2;
mod paraver;
mod pytorch;
mod record;
mod runner;
mod stats;
mod store;
mod table;
mod top;
mod view;

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use clap::ValueEnum;

use crate::corpus::Corpus;
use crate::workspace;
use cases::Case;
use runner::Runner;

#[derive(clap::Args)]
pub struct Options {
    /// Folder of published traces [default: ../shared/traces, or else synthetic jobs]
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// Run only these cases
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    only: Vec<Case>,
    /// How many runs to take the best of
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,
    /// Where to cache inputs and write outputs; all cases need about 10 GB [default: target/bench]
    #[arg(long, value_name = "DIR")]
    work: Option<PathBuf>,
    /// Measure this binary instead of building one
    #[arg(long, value_name = "FILE")]
    wakeline: Option<PathBuf>,
}

/// Returns whether every target that was measured was met.
pub fn run(options: &Options) -> Result<bool> {
    let corpus = match &options.corpus {
        Some(folder) => Some(Corpus::open(folder)?),
        None => Corpus::open(&Corpus::default_folder()).ok(),
    };
    let work = options.work.clone().map_or_else(|| workspace::target_folder("bench"), Ok)?;
    fs::create_dir_all(&work)?;
    let runner = Runner {
        wakeline: workspace::wakeline(options.wakeline.as_deref())?,
        work: work.canonicalize()?,
        cores: measure::two_cores()?,
        repeats: options.repeats,
        corpus,
    };

    let inputs = match runner.corpus {
        Some(_) => "a real report grown by scale-trace",
        None => "synthetic jobs, as there is no corpus",
    };
    println!("Inputs: {inputs}.");
    println!("Cores {:?} of {}.", runner.cores, measure::processor());
    println!("Lowest times and highest peak memory of {} runs.", runner.repeats);

    let cases = if options.only.is_empty() { Case::value_variants() } else { &options.only };
    let mut met = true;
    for case in cases {
        met &= case.run(&runner)?;
    }
    Ok(met)
}
