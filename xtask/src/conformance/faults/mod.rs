//! Scores `wakeline stragglers` on simulated jobs whose fault is known.

mod cases;
mod score;
mod tally;

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use tempfile::TempDir;
use wakeline_synth::faults::{FaultKind, Scenario, Truth};

use crate::{process, workspace};
use cases::Case;
use tally::Tally;

/// A command that fails this often is broken, and more jobs would not say more.
const MOST_FAILURES: usize = 5;

#[derive(clap::Args)]
#[group(id = "faults")]
#[command(next_help_heading = "Options of --part faults")]
pub struct Options {
    /// Each seed is one faulty and one healthy job [default: 0..100; with --full, 0..400]
    #[arg(long, value_name = "N|FROM..TO", value_parser = cases::parse_seeds)]
    seeds: Option<Range<u64>>,
    /// Only the jobs with these faults; `none` is the healthy ones
    #[arg(long, value_name = "KIND,...", value_delimiter = ',')]
    fault: Vec<FaultKind>,
    /// Keep each job's exports, and a JSON file of its truth and the answer, in this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

/// Returns whether the scores are high enough.
pub fn run(options: &Options, full: bool, wakeline: &Path) -> Result<bool> {
    let seeds = options.seeds.clone().unwrap_or(if full { 0..400 } else { 0..100 });
    let wanted = |case: &Case| options.fault.is_empty() || options.fault.contains(&case.kind);
    let mut cases = seeds.flat_map(Case::of_seed).filter(wanted).peekable();
    ensure!(cases.peek().is_some(), "none of the seeds has that fault");
    let work = workspace::target_folder("conformance")?;
    let mut tally = Tally::default();
    for case in cases {
        let scratch = TempDir::new_in(&work)?;
        let folder = options.keep.as_deref().unwrap_or(scratch.path()).join(case.name());
        let (scenario, truth) = write(case, &folder)?;
        let answer = ask(wakeline, &folder);
        let complaints = tally.add(&scenario, &truth, &answer);
        if !complaints.is_empty() {
            print_miss(case, &complaints, &scenario, &truth, &answer)?;
        }
        if options.keep.is_some() {
            let answer = answer.ok();
            let all = serde_json::json!({ "scenario": scenario, "truth": truth, "answer": answer });
            fs::write(folder.with_extension("json"), format!("{all:#}\n"))?;
        }
        if tally.failures >= MOST_FAILURES {
            break;
        }
    }
    tally.print();
    Ok(tally.passed())
}

fn write(case: Case, folder: &Path) -> Result<(Scenario, Truth)> {
    if folder.exists() {
        bail!("{folder:?} exists\nhelp: remove it, or give --keep another folder");
    }
    fs::create_dir_all(folder).with_context(|| format!("cannot create {folder:?}"))?;
    let scenario = case.scenario()?;
    let truth = scenario.write(folder).with_context(|| format!("cannot write into {folder:?}"))?;
    Ok((scenario, truth))
}

fn ask(wakeline: &Path, folder: &Path) -> Result<Value> {
    let mut command = Command::new(wakeline);
    let printed = process::run(command.args(["stragglers", "--format", "json"]).arg(folder))?;
    serde_json::from_slice(&printed.stdout).context("the answer is not JSON")
}

fn print_miss(
    case: Case,
    complaints: &[String],
    scenario: &Scenario,
    truth: &Truth,
    answer: &Result<Value>,
) -> Result<()> {
    let (seed, kind) = (case.seed, case.kind.name());
    println!("MISSED {} (--seeds {seed} --fault {kind})", case.name());
    for complaint in complaints {
        println!("         {}", complaint.replace('\n', "\n           "));
    }
    let Ok(answer) = answer else { return Ok(()) };
    // The clocks of a large job would fill the screen.
    let brief = Scenario { clocks: vec![], ..scenario.clone() };
    println!("         scenario: {}", serde_json::to_string(&brief)?);
    let Truth { cost_ns, step_ns, .. } = truth;
    let (skewed, times) =
        (case.skewed, serde_json::json!({"cost_ns": cost_ns, "step_ns": step_ns}));
    println!("         wrong clocks: {skewed}, truth: {times}");
    for key in ["stragglers", "pattern", "exclude", "hangs", "iterations", "communication"] {
        println!("         {key}: {:.600}", answer[key].to_string());
    }
    Ok(())
}
