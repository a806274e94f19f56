//! The options that say when capture is on.

use std::ops::RangeInclusive;
use std::time::Duration;

use wakeline_model::{Error, Result};
use wakeline_record::{Options, Trigger, TriggerSource, signal_number};

use super::args::seconds;
use crate::options::values;

#[derive(clap::Args)]
#[group(id = "capture")]
#[command(next_help_heading = "When")]
pub struct Args {
    /// Begin after this many seconds
    #[arg(short = 'y', long, value_name = "TIME", value_parser = seconds)]
    delay: Option<Duration>,
    /// Capture for this many seconds; the program runs on
    #[arg(short, long, value_name = "TIME", value_parser = seconds)]
    duration: Option<Duration>,
    /// Begin idle, until F5 in `wakeline top` or --start
    #[arg(long, conflicts_with = "delay")]
    paused: bool,
    /// Capture only these steps, counted from 0, such as 10-12. A step is a range named as
    /// --nvtx-capture says [default name: step*]
    #[arg(long, value_name = "FIRST[-LAST]", value_parser = steps, conflicts_with = "capture_range_end")]
    steps: Option<RangeInclusive<u32>>,
    /// Let the program say when
    #[arg(short, long, value_enum, value_name = "SOURCE", ignore_case = true)]
    capture_range: Option<Source>,
    /// After a capture range: none goes on, stop stops, repeat[:N] waits for the next [default: stop]
    #[arg(long, value_name = "WHAT", value_parser = ending)]
    capture_range_end: Option<Ending>,
    /// The NVTX range to capture, in any domain unless one is named; a final * matches anything
    #[arg(short = 'p', long, value_name = "NAME[@DOMAIN]")]
    nvtx_capture: Option<String>,
    /// The signal that the program gets when capture is over, such as sigterm [default: none]
    #[arg(long, value_name = "SIGNAL", value_parser = signal)]
    kill: Option<i32>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Source {
    None,
    /// From cudaProfilerStart to cudaProfilerStop
    #[value(name = "cudaProfilerApi")]
    CudaProfiler,
    /// The range that --nvtx-capture names
    Nvtx,
}

#[derive(Clone, Copy)]
struct Ending {
    count: u64,
    goes_on: bool,
    shuts_down: bool,
}

fn steps(text: &str) -> Result<RangeInclusive<u32>, String> {
    values::rank_range(text).map_err(|_| "write steps such as 10-12".into())
}

fn ending(text: &str) -> Result<Ending, String> {
    let (word, count) =
        text.split_once(':').map_or((text, None), |(word, count)| (word, Some(count)));
    let (word, shuts_down) =
        word.strip_suffix("-shutdown").map_or((word, false), |word| (word, true));
    let count = match (word, count) {
        ("stop", None) => Some(1),
        ("none" | "repeat", None) => Some(u64::MAX),
        ("repeat", Some(count)) => count.parse().ok().filter(|&count| count > 0),
        _ => None,
    };
    let count =
        count.ok_or("write none, stop, stop-shutdown, repeat, repeat:N or repeat-shutdown:N")?;
    Ok(Ending { count, goes_on: word == "none", shuts_down })
}

/// 0 for none.
fn signal(text: &str) -> Result<i32, String> {
    let number = if text == "none" { Some(0) } else { signal_number(text) };
    number.ok_or_else(|| "write none, sigterm, sigkill or a signal's number".into())
}

impl Args {
    pub fn apply(&self, options: &mut Options) -> Result<()> {
        let is_set = |time: &Duration| !time.is_zero();
        (options.delay, options.duration) =
            (self.delay.filter(is_set), self.duration.filter(is_set));
        options.is_paused = self.paused;
        options.trigger = self.trigger()?;
        // Only asking for a shutdown in so many words ends a program.
        let shuts_down = options.trigger.is_some()
            && self.capture_range_end.is_some_and(|ending| ending.shuts_down);
        options.kill = self
            .kill
            .or(signal_number("term").filter(|_| shuts_down))
            .filter(|&signal| signal != 0);
        let Some(Trigger { source, .. }) = &options.trigger else {
            let unused = [
                ("--capture-range-end", self.capture_range_end.is_some()),
                ("--nvtx-capture", self.nvtx_capture.is_some()),
            ];
            let unused = unused.into_iter().filter(|&(_, is_given)| is_given);
            options.warnings.extend(
                unused.map(|(flag, _)| format!("{flag} does nothing without --capture-range")),
            );
            return Ok(());
        };
        let sources = if let TriggerSource::CudaProfiler = source {
            &["cuda"][..]
        } else {
            &["nvtx", "python", "torch"]
        };
        let needed = sources[0];
        if options.runtimes.iter().all(|runtime| !sources.contains(&runtime.name)) {
            return Err(Error::usage(
                format!("this capture range needs {needed} to be traced"),
                format!("add {needed} to --trace"),
            ));
        }
        Ok(())
    }

    fn trigger(&self) -> Result<Option<Trigger>> {
        let implied = (self.steps.is_some() || self.nvtx_capture.is_some()).then_some(Source::Nvtx);
        let source = match self.capture_range.or(implied) {
            None | Some(Source::None) if self.steps.is_none() => return Ok(None),
            Some(Source::CudaProfiler) => TriggerSource::CudaProfiler,
            _ => {
                let typed = self.nvtx_capture.as_deref().or(self.steps.as_ref().map(|_| "step*"));
                let typed = typed.ok_or_else(|| {
                    Error::usage("--capture-range=nvtx names no range", "add --nvtx-capture NAME")
                })?;
                let (name, domain) = typed.rsplit_once('@').unwrap_or((typed, "*"));
                TriggerSource::Range {
                    name: name.into(),
                    domain: (domain != "*").then(|| domain.into()),
                }
            }
        };
        let (instances, spans_gaps) = match (&self.steps, self.capture_range_end) {
            (Some(steps), _) => ((*steps.start()).into()..=(*steps.end()).into(), true),
            (None, Some(Ending { count, goes_on, .. })) => (0..=count - 1, goes_on),
            (None, None) => (0..=0, false),
        };
        Ok(Some(Trigger { source, instances, spans_gaps }))
    }
}
