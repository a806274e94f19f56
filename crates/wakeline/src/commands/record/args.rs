//! The options that `record` and `profile` share.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use clap::ValueHint;

use super::{capture, cpu, functions, sources};
use crate::options::values;

/// Makes the value of an `Option<bool>` optional. `profile` requires it, as nsys does.
fn switch(flag: clap::Arg) -> clap::Arg {
    if flag.get_value_parser().type_id() != std::any::TypeId::of::<bool>()
        || !flag.get_action().takes_values()
    {
        return flag;
    }
    (flag.value_name("BOOL").num_args(0..=1).require_equals(true).default_missing_value("true"))
        .action(clap::ArgAction::Set)
        .ignore_case(true)
        .hide_possible_values(true)
}

#[derive(clap::Args)]
#[group(id = "recording")]
#[command(mut_args(switch))]
pub struct Args {
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
    /// The recording, to which .wakeline is added; %q{VAR} is a variable, %h the host, %p the pid,
    /// %n the first free number
    #[arg(short, long, value_name = "NAME", value_hint = ValueHint::AnyPath)]
    pub output: Option<OsString>,
    /// Replace an earlier recording of that name
    #[arg(short, long, visible_alias = "force")]
    pub force_overwrite: Option<bool>,
    /// Variables for the program; may be repeated
    #[arg(short, long, value_name = "NAME=VALUE,...")]
    pub env_var: Vec<OsString>,
    /// Print the tables of `wakeline stats` afterwards
    #[arg(long)]
    pub stats: Option<bool>,
    /// Print only warnings and errors
    #[arg(short, long)]
    pub quiet: bool,
    #[command(flatten)]
    pub sources: sources::Args,
    #[command(flatten)]
    pub cuda: super::cuda::Args,
    #[command(flatten)]
    pub cpu: cpu::Args,
    #[command(flatten)]
    pub functions: functions::Args,
    #[command(flatten)]
    pub capture: capture::Args,
    #[command(flatten)]
    pub room: Room,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Size")]
pub struct Room {
    /// Record only these ranks, such as 0,4-7
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = values::rank_range)]
    pub ranks: Vec<RangeInclusive<u32>>,
    /// Stop writing at this size, which a job's ranks share equally
    #[arg(long, value_name = "SIZE", value_parser = values::size)]
    pub max_size: Option<u64>,
    /// Keep only the latest stretch, such as 30s, and save it on a signal, a crash or the end
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    pub ring: Option<Duration>,
    /// Write to this folder, on a node's own disk, and move the file at the end
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    pub stage: Option<PathBuf>,
    /// The most memory for events that are not yet written
    #[arg(long, value_name = "SIZE", value_parser = values::size, default_value = "96M")]
    pub buffer: u64,
}

/// A plain number is seconds here, as it is for nsys.
pub fn seconds(text: &str) -> Result<Duration, String> {
    let with_unit =
        if text.ends_with(|c: char| c.is_alphabetic()) { text.into() } else { format!("{text}s") };
    let ns = values::time(&with_unit).ok().and_then(|ns| u64::try_from(ns).ok());
    ns.map(Duration::from_nanos)
        .ok_or_else(|| "write seconds, or a time such as 500ms or 1m30s".into())
}
