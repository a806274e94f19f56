//! `wakeline verdict`, which is also what bare `wakeline INPUT...` does.

use std::path::PathBuf;

use clap::ValueHint;
use serde_json::json;
use wakeline_engine::{Context, Run};
use wakeline_explain::efficiency::{Efficiency, trees};
use wakeline_explain::stragglers::Stragglers;
use wakeline_explain::verdict::Verdict;
use wakeline_model::{Error, Result};

use super::efficiency::text::{columns, tree_rows};
use crate::console::{self, paragraph};
use crate::options::Format;
use crate::options::study::{Detail, Studying, Subject, Tell, run_name};
use crate::summary;
use crate::words::duration;

/// A screen has 24, and the prompt takes one.
const SCREEN_LINES: usize = 23;

/// Say on one screen why a job is slow; `wakeline INPUT...` does the same
#[derive(clap::Args, Default)]
#[command(after_help = "Examples:\n  wakeline reports/\n  wakeline verdict --format json run.prv")]
pub struct Args {
    /// Recordings, Nsight Systems reports or their exports, or other traces: files, folders or globs
    #[arg(required = true, value_name = "INPUT", value_hint = ValueHint::AnyPath)]
    pub inputs: Vec<PathBuf>,
    /// The NVTX range that is one iteration [default: found from ranges, else from repetition]
    #[arg(long, value_name = "NAME")]
    pub iteration: Option<String>,
    /// For people or for programs
    #[arg(short, long, value_enum, default_value_t)]
    pub format: Format,
    #[command(flatten)]
    pub studying: Studying,
}

pub struct Answer {
    pub json: serde_json::Value,
    pub text: String,
    /// If there was no study to tell of: the run whose warnings and notes are still to be said.
    pub untold: Option<Run>,
}

pub fn run(args: &Args) -> Result<()> {
    let commands = crate::cli::definition();
    let is_command = |word: &&PathBuf| commands.find_subcommand(word).is_some() && !word.exists();
    if let Some(word) = args.inputs.iter().find(is_command) {
        let remedy = format!("write the command first: `wakeline {} INPUT...`", word.display());
        return Err(Error::usage(format!("{word:?} is a command, not an input"), remedy));
    }
    let context = args.studying.running.context()?;
    let tell: Tell<'_> = &mut |study, run| args.studying.tell(study, run);
    let answer = judge(&context, (&args.inputs, &args.studying), args.iteration.as_deref(), tell)?;
    if let Some(run) = &answer.untold {
        console::say(&summary::warnings(run));
        if !args.studying.running.quiet {
            console::say(&summary::notes(run));
        }
    }
    match args.format {
        Format::Text => console::print(&answer.text),
        Format::Json => console::print_json(&answer.json),
    }
}

pub fn judge(
    context: &Context,
    (paths, studying): Subject<'_>,
    iteration: Option<&str>,
    tell: Tell<'_>,
) -> Result<Answer> {
    let inputs = studying.open(context, paths)?;
    if super::hot_spots::is_all_there_is(&inputs) {
        return super::hot_spots::judge(context, inputs, studying);
    }
    let study = studying.study(context, inputs, Detail::All)?;
    let efficiency = Efficiency::of(&study, &run_name(paths))?;
    let verdict = Verdict::of(&efficiency, &Stragglers::of(&study, iteration)?);
    let mut json = json!(verdict);
    json["warnings"] = tell(&study, None).into();
    Ok(Answer { json, text: render(&verdict, &efficiency), untold: None })
}

fn render(verdict: &Verdict, efficiency: &Efficiency) -> String {
    let mut text: String =
        verdict.sentences.iter().map(|sentence| paragraph(sentence, "")).collect();
    let [host, device] = trees(std::slice::from_ref(efficiency))
        .map(|tree| columns(&tree_rows(&tree).collect::<Vec<_>>()));
    let width = host.lines().map(str::len).max().unwrap_or(0);
    text.push('\n');
    for at in 0..host.lines().count().max(device.lines().count()) {
        let [left, right] = [&host, &device].map(|tree| tree.lines().nth(at).unwrap_or_default());
        text += &format!("{}\n", format!("{left:width$}    {right}").trim_end());
    }
    text.push('\n');
    for (index, finding) in verdict.findings.iter().enumerate() {
        let stake = finding.lost_ns.map_or(String::new(), duration);
        let body = format!("{}. {}", finding.title, finding.advice);
        let lines = format!("{stake:>10}{}", &paragraph(&body, &" ".repeat(12))[10..]);
        if index > 0 && text.lines().count() + lines.lines().count() >= SCREEN_LINES {
            break;
        }
        text += &lines;
    }
    text + "More: wakeline efficiency, stragglers, analyze or report, on the same inputs.\n"
}
