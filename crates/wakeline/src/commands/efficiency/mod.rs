//! `wakeline efficiency`.

pub mod text;

use std::path::PathBuf;

use clap::ValueHint;
use serde::Serialize;
use wakeline_engine::Context;
use wakeline_explain::efficiency::{Efficiency, Scaling, scale};
use wakeline_model::{Error, Result};

use crate::console;
use crate::options::Format;
use crate::options::study::{Detail, Studying, Subject, Tell, run_name};

const EXAMPLES: &str = "\
Examples:
  wakeline efficiency reports/
  wakeline efficiency --by-range forward --by-range backward reports/
  wakeline efficiency --scaling 8gpus/ 16gpus/ 32gpus/
  wakeline efficiency --format json run.prv | jq '.runs[0].metrics'";

/// Print the POP efficiency tree: what limits the hosts and the GPUs
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Recordings, Nsight Systems reports or their exports, or other traces: files, folders or globs
    #[arg(required = true, value_name = "INPUT", value_hint = ValueHint::AnyPath)]
    inputs: Vec<PathBuf>,
    /// Give the tree for the NVTX ranges of this name instead; `*` stands for any text
    #[arg(long, value_name = "NAME")]
    by_range: Vec<String>,
    /// Take each input as a run of its own, and set them against the smallest
    #[arg(long)]
    scaling: bool,
    #[command(flatten)]
    kind: ScalingKind,
    /// For people or for programs
    #[arg(short, long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    studying: Studying,
}

#[derive(clap::Args, Default)]
#[group(multiple = false, requires = "scaling")]
pub struct ScalingKind {
    /// All runs do the same work [default: guessed]
    #[arg(long)]
    pub strong: bool,
    /// The work grows with the number of threads or GPUs
    #[arg(long)]
    pub weak: bool,
    /// The amount of work of each run, in the order of the inputs: 1,2,3.5
    #[arg(long, value_name = "AMOUNTS", value_delimiter = ',', value_parser = amount)]
    pub work: Vec<f64>,
}

pub fn is_amount(amount: &f64) -> bool {
    (1e-9..1e18).contains(amount)
}

fn amount(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(is_amount).ok_or("expected a number above 0")
}

#[derive(Serialize)]
pub struct Scaled {
    pub kind: Scaling,
    pub reason: &'static str,
}

#[derive(Serialize)]
pub struct Outcome {
    runs: Vec<Efficiency>,
    scaling: Option<Scaled>,
    warnings: Vec<String>,
}

impl Outcome {
    pub fn text(&self) -> String {
        text::render(&self.runs, self.scaling.as_ref())
    }
}

impl ScalingKind {
    pub fn check(&self, runs: usize) -> Result<()> {
        if self.work.is_empty() || self.work.len() == runs {
            return Ok(());
        }
        let cause = format!("--work has {} amounts for {runs} runs", self.work.len());
        Err(Error::usage(cause, "give one for each input"))
    }

    /// `runs` come in the order of the inputs, each with its index, and leave in order of size.
    pub fn apply(&self, runs: Vec<(usize, Efficiency)>) -> (Vec<Efficiency>, Scaled) {
        let asked = [
            (self.strong, Scaling::Strong),
            (self.weak, Scaling::Weak),
            (!self.work.is_empty(), Scaling::Given),
        ];
        let wanted = asked.into_iter().find(|&(is_asked, _)| is_asked).map(|(_, kind)| kind);
        let mut runs: Vec<_> =
            runs.into_iter().map(|(at, run)| (run, self.work.get(at).copied())).collect();
        let (kind, reason) = scale(&mut runs, wanted);
        (runs.into_iter().map(|(run, _)| run).collect(), Scaled { kind, reason })
    }
}

pub fn run(args: &Args) -> Result<()> {
    args.kind.check(args.inputs.len())?;
    let runs = args.inputs.chunks(if args.scaling { 1 } else { usize::MAX });
    let runs: Vec<_> = runs.map(|paths| (paths, &args.studying)).collect();
    let outcome = measure(
        &args.studying.running.context()?,
        &runs,
        (&args.by_range, args.scaling.then_some(&args.kind)),
        &mut |study, run| args.studying.tell(study, run),
    )?;
    match args.format {
        Format::Text => console::print(&outcome.text()),
        Format::Json => console::print_json(&outcome),
    }
}

pub fn measure(
    context: &Context,
    subjects: &[Subject<'_>],
    (by_range, scaling): (&[String], Option<&ScalingKind>),
    tell: Tell<'_>,
) -> Result<Outcome> {
    let (mut runs, mut warnings) = (Vec::new(), Vec::new());
    for (index, (paths, studying)) in subjects.iter().enumerate() {
        let (name, inputs) = (run_name(paths), studying.open(context, paths)?);
        let study = studying.study(context, inputs, Detail::Times)?;
        let own = match by_range.is_empty() {
            true => vec![Efficiency::of(&study, &name)?],
            false => Efficiency::by_range(&study, &name, by_range)?,
        };
        runs.extend(own.into_iter().map(|run| (index, run)));
        warnings.extend(tell(&study, scaling.map(|_| name.as_str())));
    }
    let Some(kind) = scaling else {
        return Ok(Outcome {
            runs: runs.into_iter().map(|(_, run)| run).collect(),
            scaling: None,
            warnings,
        });
    };
    // Each phase is set against the same phase of the smallest run.
    let mut outcome = Outcome { runs: Vec::new(), scaling: None, warnings };
    while let Some(phase) = runs.first().map(|(_, run)| run.range.clone()) {
        let (scaled, how) =
            kind.apply(runs.extract_if(.., |(_, run)| run.range == phase).collect());
        if outcome.scaling.as_ref().is_some_and(|first| first.kind != how.kind) {
            let cause = "some phases seem to scale strongly and others weakly";
            return Err(Error::request(cause, "say which it is with --strong, --weak or --work"));
        }
        outcome.runs.extend(scaled);
        outcome.scaling = Some(how);
    }
    outcome.warnings.sort();
    Ok(outcome)
}
