//! `wakeline report`.

mod hints;

use std::path::PathBuf;

use clap::ValueHint;
use wakeline_engine::Context;
use wakeline_engine::inputs::Inputs;
use wakeline_engine::output::{self, Output};
use wakeline_explain::Study;
use wakeline_explain::diff::{CONFIDENCE, Diff, Profile, Subject};
use wakeline_explain::efficiency::Efficiency;
use wakeline_explain::pictures::Pictures;
use wakeline_explain::stragglers::Stragglers;
use wakeline_explain::verdict::Verdict;
use wakeline_model::{Error, Result, Severity};
use wakeline_report::{Comparison, Report, Run};

use super::efficiency::ScalingKind;
use crate::options::runs::{self, Runs};
use crate::options::study::{Detail, Studying, run_name};
use crate::{console, summary, words};

const EXAMPLES: &str = "\
Examples:
  wakeline report -o run.html reports/
  wakeline report -o scaling.html --scaling 8gpus/ 16gpus/ 32gpus/
  wakeline report -o change.html --diff before/ after/";

/// So that the page stays small, and a job's ranks are not taken for as many runs.
const MAX_RUNS: usize = 64;

/// Write the verdict, the efficiency tree, findings and plots as one HTML file
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Recordings, Nsight Systems reports or their exports, or other traces: files, folders or globs
    #[arg(required = true, value_name = "INPUT", value_hint = ValueHint::AnyPath)]
    inputs: Vec<PathBuf>,
    /// The page to write
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    /// Replace an existing output
    #[arg(short, long, alias = "force-overwrite")]
    force: bool,
    /// Take the inputs as one run, even if they seem to be several
    #[arg(long, group = "runs")]
    one_run: bool,
    /// Take two inputs as runs A and B, and show what changed
    #[arg(long, group = "runs")]
    diff: bool,
    /// Take each input as a run of its own, and set them against the smallest
    #[arg(long, group = "runs")]
    scaling: bool,
    #[command(flatten)]
    kind: ScalingKind,
    /// The NVTX range that is one iteration [default: found from ranges, else from repetition]
    #[arg(long, value_name = "NAME")]
    iteration: Option<String>,
    #[command(flatten)]
    studying: Studying,
}

pub fn run(args: &Args) -> Result<()> {
    let count = words::counted(args.inputs.len(), "input");
    if args.diff && args.inputs.len() != 2 {
        let remedy = "give each run as one file, folder or quoted glob";
        return Err(Error::usage(format!("--diff takes two runs, and was given {count}"), remedy));
    }
    args.kind.check(args.inputs.len())?;
    let context = args.studying.running.context()?;
    let mut file = Output::create(&args.output, args.force)?;
    file.check_is_not(args.inputs.iter().map(PathBuf::as_path))?;
    let report = gather(args, &context, &file)?;
    file.write(report.to_html().as_bytes())?;
    let written = format!("wrote {} ({})\n", words::path(&args.output), words::size(file.bytes));
    output::commit(vec![file], &context.stop)?;
    drop(context);
    if !args.studying.running.quiet {
        report.notes.iter().for_each(|note| console::say(&format!("note: {note}\n")));
        console::say(&written);
    }
    Ok(())
}

fn gather(args: &Args, context: &Context, file: &Output) -> Result<Report> {
    let (studying, whole) = (&args.studying, || vec![args.inputs.clone()]);
    let (groups, mut opened, why) = match () {
        () if args.diff || args.scaling => {
            (args.inputs.chunks(1).map(Vec::from).collect(), None, None)
        }
        () if args.one_run => (whole(), None, None),
        () => match runs::find(context, &studying.reading.input_options(), &args.inputs)? {
            Runs::One(inputs) => (whole(), inputs, None),
            Runs::Several(groups, why) => (groups, None, Some(why)),
        },
    };
    if groups.len() > MAX_RUNS {
        let cause = format!("the inputs are {} runs, and the limit is {MAX_RUNS}", groups.len());
        return Err(Error::request(cause, "give each run as one folder, or pass --one-run"));
    }
    let (mut runs, mut profiles, is_one) = (Vec::new(), Vec::new(), groups.len() == 1);
    for paths in &groups {
        let inputs: Inputs = opened.take().map_or_else(|| studying.open(context, paths), Ok)?;
        file.check_is_not(inputs.paths.iter().map(PathBuf::as_path))?;
        let name = run_name(paths);
        let read = || {
            let study = studying.study(context, inputs, Detail::All)?;
            if groups.len() == 2 && !args.scaling {
                profiles.push(Profile::of(
                    &study,
                    &name,
                    &Subject::default(),
                    args.iteration.as_deref(),
                )?);
            }
            explain(args, &study, &name, is_one)
        };
        let run = read().map_err(|error| if is_one { error } else { within(&name, error) })?;
        runs.push((paths, run));
    }
    let size = |at: usize| {
        let Efficiency { ranks, threads, devices, .. } = runs[at].1.efficiency;
        (ranks, devices, if devices > 0 { 0 } else { threads })
    };
    let comparison = if profiles.len() == 2 && (args.diff || size(0) == size(1)) {
        Some(Comparison::Diff(Box::new(Diff::of(&profiles[..1], &profiles[1..], CONFIDENCE))))
    } else if args.scaling || !is_one {
        let each = runs.iter().map(|(_, run)| run.efficiency.clone());
        let (scaled, how) = args.kind.apply(each.enumerate().collect());
        runs.sort_by_key(|(_, run)| scaled.iter().position(|own| own.name == run.efficiency.name));
        Some(Comparison::Scaling { runs: scaled, kind: how.kind, reason: how.reason })
    } else {
        None
    };
    let (paths, shown) = runs.last_mut().expect("there is an input");
    hints::add(shown, studying, context, paths)?;
    let note = |why| {
        let count = groups.len();
        format!(
            "The inputs are taken as {count} runs, because {why}. `--diff`, `--scaling` or `--one-run` decides otherwise."
        )
    };
    let runs = runs.into_iter().map(|(_, run)| run).collect();
    Ok(Report { runs, comparison, notes: why.map(note).into_iter().collect() })
}

/// Says which of several runs an error is about.
fn within(run: &str, error: Error) -> Error {
    match error {
        Error::Request { cause, remedy } => Error::request(format!("in {run:?}, {cause}"), remedy),
        other => other,
    }
}

fn explain(args: &Args, study: &Study, name: &str, is_alone: bool) -> Result<Run> {
    let efficiency = Efficiency::of(study, name)?;
    let stragglers = Stragglers::of(study, args.iteration.as_deref())?;
    let (pictures, read) = (Pictures::of(study, &stragglers)?, &study.capture.run);
    let said = summary::diagnostics(&read.job);
    let errors = said.iter().filter(|((severity, _), _)| *severity == Severity::Error);
    let errors =
        errors.map(|(said, ranks)| summary::diagnostic_line(said, ranks).trim_end().into());
    let own = study.window.notes.iter().chain(&efficiency.notes).cloned();
    let told = args.studying.tell(study, (!is_alone).then_some(name));
    // The page names the run itself.
    let bare =
        |text: &String| text[if is_alone { 0 } else { name.len() + 2 }..].replace("\nhelp: ", "; ");
    Ok(Run {
        shape: summary::shape(&read.job),
        verdict: Verdict::of(&efficiency, &stragglers),
        hints: Vec::new(),
        is_cut: study.window.is_cut,
        warnings: told.iter().map(bare).collect(),
        notes: read.tally.sentences().chain(own).chain(errors).collect(),
        efficiency,
        stragglers,
        pictures,
    })
}
