//! `wakeline report`.

mod hints;

use std::path::PathBuf;

use clap::ValueHint;
use wakeline_engine::Context;
use wakeline_engine::output::{self, Output};
use wakeline_explain::efficiency::Efficiency;
use wakeline_explain::pictures::Pictures;
use wakeline_explain::stragglers::Stragglers;
use wakeline_explain::verdict::Verdict;
use wakeline_model::Result;
use wakeline_report::{Report, Run};

use crate::options::study::{Detail, Studying, run_name};
use crate::{console, summary, words};

const EXAMPLES: &str = "\
Examples:
  wakeline report -o run.html reports/";

/// Write the verdict, the efficiency tree, findings and plots as one HTML file
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// One job's reports, exports or Paraver trace: files, folders or globs
    #[arg(required = true, value_name = "INPUT", value_hint = ValueHint::AnyPath)]
    inputs: Vec<PathBuf>,
    /// The page to write
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    /// Replace an existing output
    #[arg(short, long)]
    force: bool,
    /// The NVTX range that is one iteration [default: found from ranges, else from repetition]
    #[arg(long, value_name = "NAME")]
    iteration: Option<String>,
    #[command(flatten)]
    studying: Studying,
}

pub fn run(args: &Args) -> Result<()> {
    let context = args.studying.running.context()?;
    let mut file = Output::create(&args.output, args.force)?;
    let report =
        Report { runs: vec![explain(args, &context, &args.inputs, &file)?], notes: Vec::new() };
    file.write(report.to_html().as_bytes())?;
    let written = format!("wrote {} ({})\n", words::path(&args.output), words::size(file.bytes));
    output::commit(vec![file], &context.stop)?;
    drop(context);
    if !args.studying.running.quiet {
        console::say(&written);
    }
    Ok(())
}

fn explain(args: &Args, context: &Context, paths: &[PathBuf], file: &Output) -> Result<Run> {
    let inputs = args.studying.open(context, paths)?;
    file.check_is_not(inputs.paths.iter().map(PathBuf::as_path))?;
    let study = args.studying.study(context, inputs, Detail::All)?;
    let efficiency = Efficiency::of(&study, &run_name(paths))?;
    let stragglers = Stragglers::of(&study, args.iteration.as_deref())?;
    let pictures = Pictures::of(&study, &stragglers)?;
    let read = &study.capture.run;
    let mut notes: Vec<_> =
        summary::notes(read).lines().map(|line| line.replacen("note: ", "", 1)).collect();
    notes.extend(study.window.notes.iter().chain(&efficiency.notes).cloned());
    let hints = hints::find(&args.studying, &study, paths, &pictures, &mut notes)?;
    Ok(Run {
        shape: summary::shape(&read.job),
        verdict: Verdict::of(&efficiency, &stragglers),
        is_cut: study.window.is_cut,
        warnings: args.studying.tell(&study, None),
        efficiency,
        hints,
        stragglers,
        pictures,
        notes,
    })
}
