//! `wakeline diff`.

mod args;
mod text;

use std::collections::BTreeMap;

use serde::Serialize;
use wakeline_explain::diff::{Diff, Gate, Outcome, Profile};
use wakeline_model::{Error, Result};

use crate::console;
use crate::options::Format;
use crate::options::study::{Detail, run_name};
pub use args::Args;

#[derive(Serialize)]
struct Output<'a> {
    #[serde(flatten)]
    diff: &'a Diff,
    gate: Option<&'a Gate>,
    warnings: Vec<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let ([a, b], mut warnings) = profiles(args)?;
    let diff = Diff::of(&a, &b, args.confidence);
    let gate = args.fail_above.map(|limit| Gate::of(&diff, limit, args.measure())).transpose()?;
    let told = |outcome| gate.as_ref().and_then(|gate| text::checks(gate, outcome));
    if let Some(doubt) = told(Outcome::Inconclusive) {
        warnings.push(format!("{doubt}, but the repeated runs vary by as much; add more of them"));
        console::say(&format!("warning: {}\n", warnings[warnings.len() - 1]));
    }
    match args.format {
        Format::Text => console::print(&text::render(&diff, gate.as_ref(), args.top as usize))?,
        Format::Json => {
            console::print_json(&Output { diff: &diff, gate: gate.as_ref(), warnings })?
        }
    }
    let hint = match diff.step_counts_differ && args.measure().is_none() {
        true => "\nhelp: the step counts differ; `--judge step` or `--judge wall` judges one alone",
        false => "",
    };
    told(Outcome::Above).map_or(Ok(()), |cause| Err(Error::Regression(cause + hint)))
}

/// Reads each run once, also if both sides use it, and one run at a time.
fn profiles(args: &Args) -> Result<([Vec<Profile>; 2], Vec<String>)> {
    let (mut uses, studying) = (BTreeMap::<_, Vec<_>>::new(), &args.studying);
    for (side, paths) in args.sides()?.into_iter().enumerate() {
        paths.into_iter().for_each(|path| uses.entry(path).or_default().push(side));
    }
    let (subjects, context) = (args.subjects()?, studying.running.context()?);
    let (mut profiles, mut warnings) = ([Vec::new(), Vec::new()], Vec::new());
    for (path, sides) in uses {
        let paths = std::slice::from_ref(path);
        let study = studying.study(&context, studying.open(&context, paths)?, Detail::All);
        let name = run_name(paths);
        let named = |error| match error {
            // Some causes name the file themselves.
            Error::Request { cause, remedy } if !cause.starts_with('"') => {
                Error::request(format!("in {path:?}, {cause}"), remedy)
            }
            other => other,
        };
        let study = study.map_err(named)?;
        for side in sides {
            let profile = Profile::of(&study, &name, &subjects[side], args.iteration.as_deref());
            profiles[side].push(profile.map_err(named)?);
        }
        warnings.extend(studying.tell(&study, Some(&name)));
    }
    Ok((profiles, warnings))
}
