//! The options for instrumented functions, counters and profiles.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{ValueEnum, ValueHint};
use wakeline_model::{Error, Result};
use wakeline_record::{COUNTERS, DEFAULT_COUNTERS, Filter, Options, Sampling, runtimes};

/// A function whose calls are shorter than this on average is throttled.
const THROTTLE_NS: u32 = 2000;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Mode {
    Trace,
    Profile,
}

#[derive(clap::Args)]
#[group(id = "functions")]
#[command(next_help_heading = "Functions, counters and profiles")]
pub struct Args {
    /// Keep every event, or only totals by call path
    #[arg(long, value_name = "MODE", default_value = "trace")]
    mode: Mode,
    /// Leave out the functions that this Score-P filter file excludes
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    function_filter: Option<PathBuf>,
    /// Stop recording a function once 10,000 of its calls average under 2 µs [default: true]
    #[arg(long)]
    throttle: Option<bool>,
    /// Read these at the start and the end of each range and function
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = names())]
    counters: Vec<String>,
}

fn names() -> PossibleValuesParser {
    PossibleValuesParser::new(COUNTERS.iter().map(|counter| counter.name()))
}

impl Args {
    pub fn apply(&self, options: &mut Options) -> Result<()> {
        let traces = |name| options.runtimes.iter().any(|runtime| runtime.name == name);
        let takes_defaults = traces("counters") && self.counters.is_empty();
        options.filter = self.function_filter.as_deref().map(Filter::read).transpose()?;
        if options.filter.is_some() && !traces("functions") {
            options.runtimes.extend(runtimes::named("functions"));
        }
        if self.throttle != Some(false) {
            options.settings.push(("throttle-ns", THROTTLE_NS.to_string()));
        }
        let is_wanted = |name| {
            self.counters.iter().any(|wanted| wanted == name)
                || takes_defaults && DEFAULT_COUNTERS.contains(&name)
        };
        let wanted = COUNTERS.iter().filter(|counter| is_wanted(counter.name()));
        let refused: Vec<_>;
        (options.counters, refused) = wanted.copied().partition(|counter| counter.is_allowed());
        if self.mode == Mode::Profile {
            return profile(options, !refused.is_empty());
        }
        if !refused.is_empty() {
            let names: Vec<_> = refused.iter().map(|counter| counter.name()).collect();
            let names = names.join(", ");
            options.warnings.push(format!("this machine lacks or forbids these counters: {names}"));
        }
        let settings: Vec<_> = options.counters.iter().map(|counter| counter.setting()).collect();
        options.settings.extend((!settings.is_empty()).then(|| ("counters", settings.join(","))));
        Ok(())
    }
}

fn profile(options: &mut Options, has_refused_counters: bool) -> Result<()> {
    let conflicts = [
        (options.ring.is_some(), "--ring"),
        (options.stage.is_some(), "--stage"),
        (options.max_bytes.is_some(), "--max-size"),
        (has_refused_counters || !options.counters.is_empty(), "counters"),
        (options.gpu_metrics.as_ref().is_some_and(|metrics| metrics.is_asked_for), "GPU metrics"),
    ];
    if let Some((_, what)) = conflicts.into_iter().find(|&(is_given, _)| is_given) {
        return Err(Error::usage(
            format!("--mode profile cannot be used with {what}"),
            "a profile holds only the times of call paths, and stays small",
        ));
    }
    (options.is_profile, options.sampling, options.gpu_metrics) = (true, Sampling::default(), None);
    Ok(())
}
