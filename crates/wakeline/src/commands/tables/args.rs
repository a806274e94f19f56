//! The options that `stats` and `analyze` share.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::ValueHint;
use wakeline_analysis::{Layout, Scope, Split, TimeUnit};
use wakeline_engine::timeline::TimeFilter;

use crate::options::{Reading, Running, values};

#[derive(clap::Args)]
#[group(id = "tables")]
pub struct Args {
    /// Recordings, Nsight Systems reports or their exports, or other traces: files, folders or globs
    #[arg(value_name = "INPUT", value_hint = ValueHint::AnyPath)]
    pub inputs: Vec<PathBuf>,
    /// column, table, csv, tsv, json, hdoc or htable, for each table in turn [default: column on
    /// standard output, else csv]
    #[arg(short, long, value_name = "NAME[:ARG...]", value_delimiter = ',')]
    pub format: Vec<String>,
    /// For each table in turn: - for standard output, a base name for files, . for the input's
    /// name, or @COMMAND [default: -]
    #[arg(short, long, value_name = "TARGET", allow_hyphen_values = true, value_delimiter = ',', value_hint = ValueHint::FilePath)]
    pub output: Vec<OsString>,
    /// Replace existing files
    #[arg(long, visible_alias = "force", value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(default_value = "false", hide_default_value = true, action = clap::ArgAction::Set, ignore_case = true)]
    pub force_overwrite: bool,
    /// ns, us, ms or s, or as nsys spells them [default: ns]
    #[arg(long, alias = "time-unit", value_name = "UNIT", value_parser = time_unit)]
    timeunit: Option<TimeUnit>,
    /// Split each table
    #[arg(long, value_enum, value_name = "PART")]
    by: Option<By>,
    /// Add the minimum, mean and maximum over the ranks, and the slowest rank
    #[arg(long)]
    spread: bool,
    /// Count the events that start in this stretch, in ns or with units: 1.5s/2s, /40ms
    #[arg(long, value_name = "[START]/[END]", value_parser = values::time_filter, allow_hyphen_values = true)]
    filter_time: Option<TimeFilter>,
    /// Count what starts or is launched in one instance of an NVTX range, by default its first
    #[arg(long, value_name = "NAME[@DOMAIN][/INDEX]")]
    pub filter_nvtx: Option<String>,
    /// List the formats, or describe one or ALL
    #[arg(long, value_name = "NAME", num_args = 0..=1, default_missing_value = "")]
    pub help_formats: Option<String>,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub running: Running,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum By {
    Rank,
    Device,
    Host,
}

impl Args {
    pub fn scope(&self) -> Scope {
        let time = self.filter_time.unwrap_or_default();
        Scope { alignment: self.reading.alignment(), time, range: self.filter_nvtx.clone() }
    }

    pub fn layout(&self) -> Layout {
        let split = self.by.map(|by| match by {
            By::Rank => Split::Rank,
            By::Device => Split::Device,
            By::Host => Split::Host,
        });
        Layout { split, spread: self.spread, unit: self.timeunit.unwrap_or_default() }
    }
}

/// A unit's name, or a prefix that fits one unit only.
fn time_unit(text: &str) -> Result<TimeUnit, String> {
    const UNITS: [([&str; 2], TimeUnit); 4] = [
        (["nsec", "nanoseconds"], TimeUnit::Nanoseconds),
        (["usec", "microseconds"], TimeUnit::Microseconds),
        (["msec", "milliseconds"], TimeUnit::Milliseconds),
        (["sec", "seconds"], TimeUnit::Seconds),
    ];
    let mut fitting =
        UNITS.iter().filter(|(names, _)| names.iter().any(|name| name.starts_with(text)));
    match (fitting.next(), fitting.next()) {
        (Some(&(_, unit)), None) => Ok(unit),
        _ => Err("write nsec, usec, msec or seconds".into()),
    }
}
