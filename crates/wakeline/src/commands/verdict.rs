//! `wakeline verdict`, which is also what bare `wakeline INPUT...` does.

use std::path::PathBuf;

use clap::ValueHint;
use serde::Serialize;
use wakeline_explain::Study;
use wakeline_explain::efficiency::{Efficiency, trees};
use wakeline_explain::stragglers::Stragglers;
use wakeline_explain::verdict::Verdict;
use wakeline_model::{Error, Result};

use super::efficiency::text::{columns, tree_rows};
use crate::console::{self, paragraph};
use crate::options::Format;
use crate::options::study::{Detail, Studying, Tell, run_name};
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

#[derive(Serialize)]
pub struct Outcome {
    #[serde(flatten)]
    verdict: Verdict,
    warnings: Vec<String>,
    #[serde(skip)]
    efficiency: Efficiency,
}

impl Outcome {
    pub fn text(&self) -> String {
        render(&self.verdict, &self.efficiency)
    }
}

pub fn run(args: &Args) -> Result<()> {
    let commands = crate::cli::definition();
    let is_command = |word: &&PathBuf| commands.find_subcommand(word).is_some() && !word.exists();
    if let Some(word) = args.inputs.iter().find(is_command) {
        let remedy = format!("write the command first: `wakeline {} INPUT...`", word.display());
        return Err(Error::usage(format!("{word:?} is a command, not an input"), remedy));
    }
    let context = args.studying.running.context()?;
    let inputs = args.studying.open(&context, &args.inputs)?;
    if super::hot_spots::is_all_there_is(&inputs) {
        return super::hot_spots::run(&context, inputs, &args.studying, args.format);
    }
    let study = args.studying.study(&context, inputs, Detail::All)?;
    let (name, iteration) = (run_name(&args.inputs), args.iteration.as_deref());
    let outcome =
        judge(&study, &name, iteration, &mut |study, run| args.studying.tell(study, run))?;
    match args.format {
        Format::Text => console::print(&outcome.text()),
        Format::Json => console::print_json(&outcome),
    }
}

pub fn judge(
    study: &Study,
    name: &str,
    iteration: Option<&str>,
    tell: Tell<'_>,
) -> Result<Outcome> {
    let efficiency = Efficiency::of(study, name)?;
    let verdict = Verdict::of(&efficiency, &Stragglers::of(study, iteration)?);
    Ok(Outcome { verdict, warnings: tell(study, None), efficiency })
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
