//! The options of `wakeline top`. The short ones are nvtop's.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgAction, ValueHint, value_parser};
use wakeline_model::text::scaled;
use wakeline_top::Settings;
use wakeline_top::settings::{INTERVALS_MS, View};
use wakeline_top::source::hosts;

use crate::options::values;

const EXAMPLES: &str = "\
Examples:
  wakeline top                          Watch this machine's GPUs; F1 lists the keys
  wakeline top --demo                   The same, with simulated ones
  wakeline top --job 1234               Watch every node of a Slurm job
  wakeline top --once                   Print one table
  wakeline top --record run.wakeline &  In a batch job; later: wakeline top --replay run.wakeline";

/// Watch GPUs live, record what they do, and play it back
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, version, disable_version_flag = true, display_name = "wakeline")]
pub struct Args {
    /// Time between refreshes: tenths of a second, or with a unit, as in 2s [default: 10]
    #[arg(short, long = "delay", value_name = "TENTHS", value_parser = delay)]
    delay_ms: Option<u32>,
    /// End after this many samples of each host
    #[arg(short = 'n', long, value_name = "N", value_parser = value_parser!(u64).range(1..), conflicts_with = "replay")]
    pub count: Option<u64>,
    /// End after this long, such as 90s or 2h
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub duration: Option<Duration>,
    /// Print only results, warnings and errors
    #[arg(short, long)]
    pub quiet: bool,
    /// Print the version
    #[arg(short, long, action = ArgAction::Version)]
    version: (),

    /// Only the devices of these numbers, such as 0,4-7
    #[arg(long, value_name = "LIST", value_parser = gpus, help_heading = "What to watch")]
    pub gpus: Option<List<u32>>,
    /// Inside a Slurm job, also the devices that are not the job's
    #[arg(long, help_heading = "What to watch")]
    pub all: bool,
    /// These hosts, through ssh: a,b or gpu[01-04]
    #[arg(long, value_name = "LIST", value_parser = hosts::expand, group = "elsewhere", help_heading = "What to watch")]
    pub hosts: Option<List<String>>,
    /// The nodes of this Slurm job, through srun
    #[arg(long, value_name = "ID", value_parser = job, group = "elsewhere", help_heading = "What to watch")]
    pub job: Option<String>,
    /// Where wakeline is on the other hosts [default: where it is here, else on their PATH]
    #[arg(long, value_name = "PATH", requires = "elsewhere", help_heading = "What to watch")]
    pub remote_program: Option<String>,
    /// Play a recording
    #[arg(long, value_name = "FILE", value_hint = ValueHint::AnyPath, help_heading = "What to watch")]
    #[arg(conflicts_with_all = ["elsewhere", "demo", "all", "record", "prometheus", "snapshot"])]
    pub replay: Option<PathBuf>,
    /// Simulated devices: 4, or N
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "4", help_heading = "What to watch")]
    #[arg(value_parser = value_parser!(u32).range(1..=128))]
    pub demo: Option<u32>,

    /// Print one table, or with --format one sample
    #[arg(long, conflicts_with_all = ["count", "prometheus"], help_heading = "Without a screen")]
    pub once: bool,
    /// Print the samples on standard output
    #[arg(long, value_enum, group = "stream", help_heading = "Without a screen")]
    format: Option<Format>,
    /// The same as --once --format json
    #[arg(short, long, group = "stream", conflicts_with_all = ["count", "prometheus"], help_heading = "Without a screen")]
    pub snapshot: bool,
    /// The same as --format json
    #[arg(short, long = "loop", group = "stream", help_heading = "Without a screen")]
    looped: bool,
    /// Write a recording, or add to one, until a signal or a limit
    #[arg(long, value_name = "FILE", value_hint = ValueHint::AnyPath, help_heading = "Without a screen")]
    pub record: Option<PathBuf>,
    /// Serve /metrics at HOST:PORT, or at a PORT of this machine alone
    #[arg(long, value_name = "ADDR", value_parser = address, help_heading = "Without a screen")]
    pub prometheus: Option<SocketAddr>,

    #[command(flatten)]
    pub look: Look,
}

/// Clap would take a plain `Vec` for an option with many values.
type List<T> = Vec<T>;

#[derive(clap::Args)]
#[command(next_help_heading = "Look")]
pub struct Look {
    /// The settings that F12 saves [default: $XDG_CONFIG_HOME/wakeline/top.toml]
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub config_file: Option<PathBuf>,
    /// The gauges to start with
    #[arg(long, value_parser = ["compute", "graphics"])]
    view: Option<String>,
    /// No colours, as with NO_COLOR
    #[arg(short = 'C', long, alias = "no-colour")]
    no_color: bool,
    /// Only ASCII characters
    #[arg(long)]
    ascii: bool,
    /// Leave the mouse to the terminal
    #[arg(long)]
    no_mouse: bool,
    /// Temperatures in Fahrenheit
    #[arg(short, long, alias = "freedom-unit")]
    fahrenheit: bool,
    /// How long the compute view shows an idle encoder or decoder; if negative, always [default: 30]
    #[arg(short = 'E', long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    encode_hide: Option<f32>,
    /// No plots
    #[arg(short = 'p', long)]
    no_plot: bool,
    /// No process table
    #[arg(short = 'P', long)]
    no_processes: bool,
    /// Plot the newest readings on the left
    #[arg(short, long)]
    reverse_abs: bool,
    /// Also show each device's bus, driver and UUID
    #[arg(short = 'i', long)]
    gpu_info: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// One table, as with --once
    Text,
    /// A line for each sample
    Json,
    /// A row for each device
    Csv,
}

impl Args {
    pub fn format(&self) -> Option<Format> {
        let stream = self.format.filter(|format| !matches!(format, Format::Text));
        stream.or((self.snapshot || self.looped).then_some(Format::Json))
    }

    pub fn wants_table(&self) -> bool {
        matches!(self.format, Some(Format::Text))
    }

    pub fn overrule(&self, settings: &mut Settings) {
        let look = &self.look;
        settings.interval_ms = self.delay_ms.unwrap_or(settings.interval_ms);
        if let Some(view) = &look.view {
            settings.view = if view == "compute" { View::Compute } else { View::Graphics };
        }
        if let Some(seconds) = look.encode_hide {
            settings.codec_seconds = seconds.floor() as i32;
        }
        settings.color &= !look.no_color;
        settings.ascii |= look.ascii;
        settings.mouse &= !look.no_mouse;
        settings.fahrenheit |= look.fahrenheit;
        settings.plots &= !look.no_plot;
        settings.processes &= !look.no_processes;
        settings.plot_reversed |= look.reverse_abs;
        settings.details |= look.gpu_info;
    }
}

fn delay(text: &str) -> Result<u32, String> {
    let ms = scaled(text, 100).or_else(|| Some(i128::from(values::time(text).ok()?) / 1_000_000));
    let ms = ms.and_then(|ms| u32::try_from(ms).ok()).filter(|ms| INTERVALS_MS.contains(ms));
    ms.ok_or_else(|| "write tenths of a second, such as 5, or a time from 1ms to 1h".into())
}

fn duration(text: &str) -> Result<Duration, String> {
    // A bare number is nanoseconds elsewhere, and nobody means that here.
    let ns = values::time(text).ok().filter(|&ns| ns > 0 && text.ends_with(char::is_alphabetic));
    let ns = ns.ok_or("write a time with its unit, such as 90s, 10m or 2h")?;
    Ok(Duration::from_nanos(ns.cast_unsigned()))
}

fn seconds(text: &str) -> Result<f32, String> {
    text.parse().or_else(|_| values::time(text).map(|ns| ns as f32 / 1e9))
}

fn gpus(text: &str) -> Result<Vec<u32>, String> {
    let range = |text| values::rank_range(text).ok().filter(|range| *range.end() < 4096);
    let ranges: Option<Vec<_>> = text.split(',').take(4096).map(range).collect();
    Ok(ranges.ok_or("write device numbers such as 0,4-7")?.into_iter().flatten().collect())
}

fn job(text: &str) -> Result<String, String> {
    let is_id = text
        .splitn(2, ['_', '+'])
        .all(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit()));
    if is_id { Ok(text.into()) } else { Err("write a job's number, such as 1234 or 1234_7".into()) }
}

/// Other machines are served only if that is asked for by name.
fn address(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.trim_start_matches(':').parse() {
        return Ok(([127, 0, 0, 1], port).into());
    }
    let found = text.to_socket_addrs().ok().and_then(|mut found| found.next());
    found.ok_or_else(|| "write a port, such as 9400, or an address, such as 0.0.0.0:9400".into())
}
