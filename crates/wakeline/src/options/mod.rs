//! Options that several commands share.

pub mod kinds;
pub mod runs;
pub mod study;
pub mod values;

use std::path::PathBuf;

use clap::ValueHint;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use wakeline_engine::inputs::InputOptions;
use wakeline_engine::{Context, Resources};
use wakeline_model::{Alignment, Result, Stop};

use crate::console::Bar;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Inputs")]
pub struct Reading {
    /// How to put the reports on one time axis
    #[arg(long, value_enum, value_name = "METHOD", default_value_t)]
    pub align: Align,
    /// Go on without inputs that cannot be read, and name them
    #[arg(long)]
    pub skip_bad: bool,
    /// The nsys that exports .nsys-rep files [default: $NSYS_HOME/bin/nsys, else on PATH]
    #[arg(long, value_name = "PROGRAM", value_hint = ValueHint::ExecutablePath)]
    pub nsys: Option<PathBuf>,
    /// Export reports again, even if an export exists
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(default_value = "false", hide_default_value = true, action = clap::ArgAction::Set, ignore_case = true)]
    pub force_export: bool,
    /// Where exports and indexes are kept [default: $XDG_CACHE_HOME/wakeline, else ~/.cache/wakeline]
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    pub cache_dir: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Align {
    /// Hosts as `record` measured them, else by the end of MPI_Init, else by wall clock
    #[default]
    Auto,
    /// By the time at which each capture began
    WallClock,
    /// Every report by the end of its MPI_Init
    MpiInit,
    /// Each report keeps its own times
    None,
}

impl Reading {
    pub fn alignment(&self) -> Option<Alignment> {
        match self.align {
            Align::Auto => None,
            Align::WallClock => Some(Alignment::WallClock),
            Align::MpiInit => Some(Alignment::MpiInit),
            Align::None => Some(Alignment::None),
        }
    }

    pub fn input_options(&self) -> InputOptions {
        InputOptions {
            skip_bad: self.skip_bad,
            nsys: self.nsys.clone(),
            force_export: self.force_export,
            cache: self.cache_dir.clone(),
            no_cache: false,
        }
    }
}

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Resources")]
pub struct Running {
    /// Threads to use [default: the cores that this process may use, up to 16]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
    /// Memory to aim for, such as 512M or 4G; the rest goes to scratch [default: 256M]
    #[arg(long, value_name = "SIZE", value_parser = values::size)]
    pub memory: Option<u64>,
    /// Folder for temporary files [default: $TMPDIR, else /tmp]
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    pub scratch: Option<PathBuf>,
    /// Print only results, warnings and errors
    #[arg(short, long)]
    pub quiet: bool,
}

impl Running {
    pub fn resources(&self) -> Resources {
        let (jobs, scratch) = (self.jobs.map(usize::from), self.scratch.clone());
        Resources { jobs, memory: self.memory, scratch }
    }

    /// Under `wakeline-mpi`, that of the whole team.
    pub fn context(&self) -> Result<Context> {
        let Some(post) = crate::cluster::post() else { return self.own_context() };
        Context::of_team(post, Some(self.resources()), Box::new(Bar::new(!self.quiet)))
    }

    pub fn own_context(&self) -> Result<Context> {
        let stop = crate::cluster::post().map_or_else(stop_on_signals, |post| post.stop.clone());
        Context::new(self.resources(), stop, Box::new(Bar::new(!self.quiet)))
    }
}

/// From here on a signal ends the command through its error path, which removes its files.
pub fn stop_on_signals() -> Stop {
    let stop = Stop::default();
    for signal in ending_signals() {
        _ = signal_hook::flag::register(signal, stop.0.clone());
    }
    stop
}

/// The signals that ask a command to end, for the caller to catch.
pub fn ending_signals() -> Vec<i32> {
    // Caught, this makes a write past `ulimit -f` fail like one to a full disk.
    _ = signal_hook::flag::register(SIGXFSZ, Stop::default().0);
    [SIGINT, SIGTERM].into_iter().chain((!is_ignored(SIGHUP)).then_some(SIGHUP)).collect()
}

/// As SIGHUP is under `nohup`.
fn is_ignored(signal: i32) -> bool {
    let mask = wakeline_team::this_process::status("SigIgn");
    let mask = mask.and_then(|mask| u64::from_str_radix(&mask, 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}
