//! `wakeline stragglers`.

mod text;

use std::path::PathBuf;

use clap::ValueHint;
use serde::Serialize;
use wakeline_engine::Context;
use wakeline_explain::stragglers::Stragglers;
use wakeline_model::Result;

use crate::console;
use crate::options::Format;
use crate::options::study::{Detail, Studying, Subject, Tell};

const EXAMPLES: &str = "\
Examples:
  wakeline stragglers reports/
  wakeline stragglers --iteration train_step reports/
  wakeline stragglers --format json reports/ | jq -r '.exclude | join(\",\")'";

/// Find the rank, GPU or link that the others wait for, or the rank that a job hung on
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Recordings, Nsight Systems reports or their exports, or other traces: files, folders or globs
    #[arg(required = true, value_name = "INPUT", value_hint = ValueHint::AnyPath)]
    inputs: Vec<PathBuf>,
    /// The NVTX range that is one iteration [default: found from ranges, else from repetition]
    #[arg(long, value_name = "NAME")]
    iteration: Option<String>,
    /// For people or for programs
    #[arg(short, long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    studying: Studying,
}

#[derive(Serialize)]
pub struct Outcome {
    #[serde(flatten)]
    found: Stragglers,
    warnings: Vec<String>,
}

impl Outcome {
    pub fn text(&self) -> String {
        text::render(&self.found)
    }
}

pub fn run(args: &Args) -> Result<()> {
    let outcome = find(
        &args.studying.running.context()?,
        (&args.inputs, &args.studying),
        args.iteration.as_deref(),
        &mut |study, run| args.studying.tell(study, run),
    )?;
    match args.format {
        Format::Text => console::print(&outcome.text()),
        Format::Json => console::print_json(&outcome),
    }
}

pub fn find(
    context: &Context,
    (paths, studying): Subject<'_>,
    iteration: Option<&str>,
    tell: Tell<'_>,
) -> Result<Outcome> {
    let study = studying.study(context, studying.open(context, paths)?, Detail::All)?;
    let found = Stragglers::of(&study, iteration)?;
    Ok(Outcome { found, warnings: tell(&study, None) })
}
