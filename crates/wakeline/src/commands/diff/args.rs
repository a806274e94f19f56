//! The options of `wakeline diff`.

use std::path::PathBuf;

use clap::ValueHint;
use wakeline_explain::diff::{Measure, Subject};
use wakeline_model::{Error, Result};

use crate::options::Format;
use crate::options::study::{self, Studying};

const EXAMPLES: &str = "\
Examples:
  wakeline diff before.sqlite after.sqlite
  wakeline diff 'old/rank*.sqlite' new/
  wakeline diff --ranks 0,3 reports/
  wakeline diff --ranges step/2,step/7 reports/
  wakeline diff a1/ b1/ --also-a a2/ a3/ --also-b b2/ b3/ --fail-above 5%

Exit status: 3 if --fail-above fails; otherwise as for all commands.";

/// Say what changed between two runs, two ranks or two ranges
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "wakeline diff [OPTIONS] <A> [B]")]
pub struct Args {
    /// The baseline A and the run B: each one file, folder or quoted glob
    #[arg(required = true, value_name = "RUN", value_hint = ValueHint::AnyPath)]
    runs: Vec<PathBuf>,
    /// Repeated runs of A, which show how much runs vary
    #[arg(long, value_name = "RUN", num_args = 1.., value_hint = ValueHint::AnyPath)]
    also_a: Vec<PathBuf>,
    /// Repeated runs of B
    #[arg(long, value_name = "RUN", num_args = 1.., value_hint = ValueHint::AnyPath)]
    also_b: Vec<PathBuf>,
    /// Compare these two ranks, or the same rank of two runs
    #[arg(long, alias = "rank", value_name = "A[,B]", value_delimiter = ',')]
    ranks: Vec<u32>,
    /// Compare these NVTX ranges; NAME/0 is the first instance. Give it twice if names hold commas
    #[arg(long, alias = "range", value_name = "A[,B]")]
    ranges: Vec<String>,
    /// The NVTX range that is one iteration [default: found from ranges, else from repetition]
    #[arg(long, value_name = "NAME", conflicts_with = "ranges")]
    pub iteration: Option<String>,
    /// Exit with status 3 if B is slower by more than this, such as 5%
    #[arg(long, value_name = "PERCENT", value_parser = limit, allow_hyphen_values = true)]
    pub fail_above: Option<f64>,
    /// What --fail-above judges [default: wall, and step if the step counts differ]
    #[arg(long, value_enum, requires = "fail_above")]
    judge: Option<Judge>,
    /// How sure it must be to call a change real
    #[arg(long, value_name = "PERCENT", value_parser = confidence, default_value = "95%")]
    pub confidence: f64,
    /// How many rows each table of the text has at most
    #[arg(long, value_name = "N", default_value_t = super::TOP, value_parser = clap::value_parser!(u32).range(1..))]
    pub top: u32,
    /// For people or for programs
    #[arg(short, long, value_enum, default_value_t)]
    pub format: Format,
    #[command(flatten)]
    pub studying: Studying,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Judge {
    Wall,
    Step,
    Own,
}

/// A bare `0.05` could mean 5% or 0.05%, so the sign is required.
fn percent(text: &str) -> Option<f64> {
    let number: f64 = text.strip_suffix('%')?.trim().parse().ok()?;
    number.is_finite().then_some(number / 100.0)
}

fn limit(text: &str) -> Result<f64, &'static str> {
    let limit = percent(text).or((text == "0").then_some(0.0));
    limit
        .filter(|&limit| limit >= 0.0)
        .ok_or("expected a percentage of 0 or more, with its sign: 5%")
}

fn confidence(text: &str) -> Result<f64, &'static str> {
    percent(text).filter(super::is_confidence).ok_or("expected a percentage from 50% to 99.99%")
}

fn both<T: Clone>(option: &str, values: &[T], remedy: &str) -> Result<[Option<T>; 2]> {
    if values.len() > 2 {
        return Err(Error::usage(
            format!("{option} has {} values, for 2 sides", values.len()),
            remedy,
        ));
    }
    Ok([values.first().cloned(), values.last().cloned()])
}

impl Args {
    pub fn measure(&self) -> Option<Measure> {
        self.judge.map(|judge| match judge {
            Judge::Wall => Measure::Wall,
            Judge::Step => Measure::Step,
            Judge::Own => Measure::Own,
        })
    }

    pub fn subjects(&self) -> Result<[Subject; 2]> {
        let [rank_a, rank_b] = both("--ranks", &self.ranks, "name two, as in `--ranks 0,3`")?;
        let names = match &self.ranges[..] {
            [joined] => joined.split(',').map(String::from).collect(),
            several => several.to_vec(),
        };
        let remedy = "name two; if names hold commas, write `--ranges NAME --ranges NAME`";
        if names.iter().any(String::is_empty) {
            return Err(Error::usage("--ranges has an empty name", remedy));
        }
        let [range_a, range_b] = both("--ranges", &names, remedy)?;
        if self.runs.len() == 1 && self.ranks.len() < 2 && names.len() < 2 {
            let remedy = "give a second run, or `--ranks 0,3`, or `--ranges forward,backward`";
            return Err(Error::usage("there is nothing to compare the run with", remedy));
        }
        Ok([Subject { rank: rank_a, range: range_a }, Subject { rank: rank_b, range: range_b }])
    }

    /// The runs of A and of B.
    pub fn sides(&self) -> Result<[Vec<study::Subject<'_>>; 2]> {
        let (a, b) = match &self.runs[..] {
            [only] => (only, only),
            [a, b] => (a, b),
            more => {
                return Err(Error::usage(
                    format!("diff compares 2 runs, and was given {}", more.len()),
                    "name each by its folder or a quoted glob, as in `diff 'a/*.sqlite' 'b/*.sqlite'`; \
                     repeated runs go after --also-a and --also-b",
                ));
            }
        };
        Ok([(a, &self.also_a), (b, &self.also_b)].map(|(first, more)| {
            let paths = [first].into_iter().chain(more);
            paths.map(|path| (std::slice::from_ref(path), &self.studying)).collect()
        }))
    }
}
