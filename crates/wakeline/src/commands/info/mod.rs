//! `wakeline info`.

pub mod json;
pub mod text;

use std::path::PathBuf;

use clap::ValueHint;
use wakeline_engine::COUNTED;
use wakeline_engine::inputs::Inputs;
use wakeline_model::Result;

use crate::options::{Format, Reading, Running};
use crate::{console, summary};

/// Show a job's ranks, hosts, devices, events and the profiler's warnings
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  wakeline info reports/\n  wakeline info --format json run.sqlite | jq .events.kernel"
)]
pub struct Args {
    /// Recordings, Nsight Systems reports or their exports, or other traces: files, folders or globs
    #[arg(required = true, value_name = "INPUT", value_hint = ValueHint::AnyPath)]
    inputs: Vec<PathBuf>,
    /// For people or for programs
    #[arg(short, long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    running: Running,
}

pub fn run(args: &Args) -> Result<()> {
    let context = args.running.context()?;
    let inputs = Inputs::open(&context, &args.inputs, &args.reading.input_options())?;
    let (run, extent) = wakeline_engine::count(&context, inputs, args.reading.alignment())?;
    drop(context);
    console::say(&summary::warnings(&run));
    if !args.running.quiet {
        console::say(&summary::exports(&run));
    }
    match args.format {
        Format::Text => console::print(&text::render(&run, &extent)),
        Format::Json => console::print_json(&json::value(&run, &extent)),
    }
}
