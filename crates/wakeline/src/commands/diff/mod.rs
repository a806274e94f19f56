//! `wakeline diff`.

mod args;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::Serialize;
use wakeline_engine::Context;
use wakeline_explain::diff::{Diff, Gate, Measure, Outcome, Profile, Subject};
use wakeline_model::{Error, Result};

use crate::console;
use crate::options::Format;
use crate::options::study::{self, Detail, Tell, run_name};
pub use args::Args;

/// The rows of each table of the text.
pub const TOP: u32 = 5;

pub fn is_confidence(level: &f64) -> bool {
    (0.5..=0.999_901).contains(level)
}

pub struct Question<'a> {
    /// The runs of A and of B.
    pub sides: [Vec<study::Subject<'a>>; 2],
    pub subjects: [Subject; 2],
    pub iteration: Option<&'a str>,
    pub confidence: f64,
    /// The limit, and what it judges.
    pub gate: Option<(f64, Option<Measure>)>,
}

#[derive(Serialize)]
pub struct Output {
    #[serde(flatten)]
    diff: Diff,
    gate: Option<Gate>,
    pub warnings: Vec<String>,
}

impl Output {
    pub fn text(&self, top: usize) -> String {
        text::render(&self.diff, self.gate.as_ref(), top)
    }

    fn checks(&self, outcome: Outcome) -> Option<String> {
        text::checks(self.gate.as_ref()?, outcome)
    }

    fn doubt(&self) -> Option<String> {
        let checks = self.checks(Outcome::Inconclusive)?;
        Some(format!("{checks}, but the repeated runs vary by as much; add more of them"))
    }
}

pub fn run(args: &Args) -> Result<()> {
    let question = Question {
        sides: args.sides()?,
        subjects: args.subjects()?,
        iteration: args.iteration.as_deref(),
        confidence: args.confidence,
        gate: args.fail_above.map(|limit| (limit, args.measure())),
    };
    let tell: Tell<'_> = &mut |study, run| args.studying.tell(study, run);
    let output = compare(&args.studying.running.context()?, &question, tell)?;
    output.doubt().inspect(|doubt| console::say(&format!("warning: {doubt}\n")));
    match args.format {
        Format::Text => console::print(&output.text(args.top as usize))?,
        Format::Json => console::print_json(&output)?,
    }
    let hint = match output.diff.step_counts_differ && args.measure().is_none() {
        true => "\nhelp: the step counts differ; `--judge step` or `--judge wall` judges one alone",
        false => "",
    };
    output.checks(Outcome::Above).map_or(Ok(()), |cause| Err(Error::Regression(cause + hint)))
}

pub fn compare(context: &Context, question: &Question<'_>, tell: Tell<'_>) -> Result<Output> {
    question.sides.iter().try_for_each(|side| check_distinct(side))?;
    let ([a, b], warnings) = profiles(context, question, tell)?;
    let diff = Diff::of(&a, &b, question.confidence);
    let gate = question.gate.map(|(limit, measure)| Gate::of(&diff, limit, measure)).transpose()?;
    let mut output = Output { diff, gate, warnings };
    output.warnings.extend(output.doubt());
    Ok(output)
}

fn check_distinct(side: &[study::Subject<'_>]) -> Result<()> {
    let mut seen = BTreeSet::<BTreeSet<_>>::new();
    let real = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
    let twice = side.iter().find(|(paths, _)| !seen.insert(paths.iter().map(real).collect()));
    twice.map_or(Ok(()), |(paths, _)| {
        let name = run_name(paths);
        let cause = format!("{name:?} is given twice for one side, which would hide the noise");
        Err(Error::usage(cause, "name each repeated run once"))
    })
}

/// Reads each run once, also if both sides use it, and one run at a time.
fn profiles(
    context: &Context,
    question: &Question<'_>,
    tell: Tell<'_>,
) -> Result<([Vec<Profile>; 2], Vec<String>)> {
    let mut uses = BTreeMap::new();
    for (side, runs) in question.sides.iter().enumerate() {
        for &(paths, studying) in runs {
            // The library may read the same files in two ways.
            let key = (paths, std::ptr::from_ref(studying));
            uses.entry(key).or_insert((studying, Vec::new())).1.push(side);
        }
    }
    let (mut profiles, mut warnings) = ([Vec::new(), Vec::new()], Vec::new());
    for ((paths, _), (studying, sides)) in uses {
        let study = studying.study(context, studying.open(context, paths)?, Detail::All);
        let name = run_name(paths);
        let named = |error| match error {
            // Some causes name the file themselves.
            Error::Request { cause, remedy } if !cause.starts_with('"') => {
                Error::request(format!("in {name:?}, {cause}"), remedy)
            }
            other => other,
        };
        let study = study.map_err(named)?;
        for side in sides {
            let profile = Profile::of(&study, &name, &question.subjects[side], question.iteration);
            profiles[side].push(profile.map_err(named)?);
        }
        warnings.extend(tell(&study, Some(&name)));
    }
    Ok((profiles, warnings))
}
