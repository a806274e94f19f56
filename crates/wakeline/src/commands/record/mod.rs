//! `wakeline record`, and `wakeline profile`, which reads its flags as `nsys profile` does.

mod args;
mod capture;
mod cpu;
mod cuda;
mod functions;
pub mod name;
mod nsys;
mod python;
mod remote;
mod sources;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use wakeline_model::text::one_line;
use wakeline_model::{Error, Result, words};
use wakeline_record::control::{self, Request};
use wakeline_record::{Job, Options, Summary};

use super::stats;
use crate::console;

const RECORD_EXAMPLES: &str = "\
Examples:
  wakeline record -o run -- python train.py
  srun wakeline record -o run --ranks 0-7 --steps 10-12 -- ./solver
  wakeline record --ring 30s -- ./server

The exit status is the program's, or 1 or 2 if it could not be started.";

const PROFILE_EXAMPLES: &str = "\
Example:
  wakeline profile -t cuda,nvtx -s none -f true -o report_%q{SLURM_PROCID} ./solver";

/// Trace a program as it is, with all its threads, processes and ranks
#[derive(clap::Args)]
#[command(after_help = RECORD_EXAMPLES, args_override_self = true)]
pub struct Record {
    #[command(flatten)]
    common: args::Args,
    #[command(flatten)]
    remote: remote::Args,
    #[command(flatten)]
    control: Control,
}

#[derive(clap::Args)]
#[group(multiple = false, conflicts_with = "command")]
#[command(next_help_heading = "A running recording, by the pid of any of its processes")]
struct Control {
    /// Start its capture
    #[arg(long, value_name = "PID")]
    start: Option<u32>,
    /// Stop its capture
    #[arg(long, value_name = "PID")]
    stop: Option<u32>,
    /// Save what --ring or --stage holds
    #[arg(long, value_name = "PID")]
    save: Option<u32>,
}

/// As `record`, with the flags of `nsys profile`
#[derive(clap::Args)]
#[command(after_help = PROFILE_EXAMPLES, args_override_self = true, mut_args(with_value))]
pub struct Profile {
    #[command(flatten)]
    common: args::Args,
    #[command(flatten)]
    unhonoured: nsys::Unhonoured,
}

/// nsys takes `-f true`, where `record` would run the program `true`.
fn with_value(flag: clap::Arg) -> clap::Arg {
    if flag.is_require_equals_set() { flag.require_equals(false).num_args(1) } else { flag }
}

impl Record {
    pub fn run(&self) -> Result<()> {
        let Control { start, stop, save } = self.control;
        let requests = [
            (start, Request::Start, "capturing to"),
            (stop, Request::Stop, "stopped capturing to"),
            (save, Request::Save, "saving to"),
        ];
        match requests.into_iter().find_map(|(pid, request, verb)| Some((pid?, request, verb))) {
            Some((pid, request, verb)) => console::print(&format!(
                "{verb} {}\n",
                words::path(&control::send(pid, request)?.recording)
            )),
            None => self.record(),
        }
    }

    fn record(&self) -> Result<()> {
        let (common, Some(host)) = (&self.common, &self.remote.ssh) else {
            return run(&self.common, false, Vec::new());
        };
        if let Some(output) = remote::output() {
            let options = options(common, false, Vec::new(), Some(output.as_os_str()))?;
            wakeline_record::end_like(record(&options, true)?.status);
        }
        let options = options(common, false, Vec::new(), None)?;
        let status = self.remote.record(host, &options, common.quiet)?;
        print_tables(common, &options.output);
        self.remote.open(&options.output)?;
        wakeline_record::end_like(status)
    }
}

impl Profile {
    pub fn run(&self) -> Result<()> {
        run(&self.common, true, self.unhonoured.0.clone())
    }
}

fn options(
    args: &args::Args,
    is_profile: bool,
    warnings: Vec<String>,
    output: Option<&OsStr>,
) -> Result<Options> {
    if args.command.is_empty() {
        return Err(Error::usage(
            "no program is named",
            "write `wakeline record -o run -- PROGRAM ARGS`",
        ));
    }
    let default = OsStr::new(if is_profile { "report%n" } else { name::DEFAULT });
    let mut options = Options {
        command: args.command.clone(),
        variables: variables(&args.env_var)?,
        output: name::expand(
            output.or(args.output.as_deref()).unwrap_or(default),
            Job::find().is_some(),
        )?,
        replaces: args.force_overwrite == Some(true),
        stage: args.room.stage.clone(),
        max_bytes: args.room.max_size,
        buffer_bytes: args.room.buffer,
        ring: args.room.ring,
        ranks: args.room.ranks.clone(),
        warnings,
        ..Options::default()
    };
    args.sources.apply(is_profile, &mut options)?;
    args.cuda.apply(&mut options)?;
    args.cpu.apply(&mut options);
    args.functions.apply(&mut options)?;
    args.capture.apply(&mut options)?;
    Ok(options)
}

/// A comma that no `NAME=` follows is part of a value, as in `CUDA_VISIBLE_DEVICES=0,1`.
fn variables(lists: &[OsString]) -> Result<Vec<(OsString, OsString)>> {
    let mut all = Vec::<(OsString, OsString)>::new();
    for list in lists {
        let first = all.len();
        for piece in list.as_bytes().split(|&byte| byte == b',') {
            let at = piece.iter().position(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_');
            let text = |bytes| OsStr::from_bytes(bytes).to_owned();
            match (at.filter(|&at| at > 0 && piece[at] == b'='), all[first..].last_mut()) {
                (Some(at), _) => all.push((text(&piece[..at]), text(&piece[at + 1..]))),
                (None, Some((_, value))) => value.extend([",".into(), text(piece)]),
                (None, None) => {
                    return Err(Error::usage(
                        format!("-e {list:?} sets no variable"),
                        "write NAME=VALUE",
                    ));
                }
            }
        }
    }
    Ok(all)
}

fn run(args: &args::Args, is_profile: bool, warnings: Vec<String>) -> Result<()> {
    let summary = record(&options(args, is_profile, warnings, None)?, args.quiet)?;
    // Of this recorder's own file, as other ranks may still be running.
    summary.file.iter().for_each(|file| print_tables(args, file));
    wakeline_record::end_like(summary.status)
}

fn record(options: &Options, is_quiet: bool) -> Result<Summary> {
    // A job's ranks would all say the same.
    let job = Job::find();
    let first_rank = options.ranks.iter().map(|ranks| *ranks.start()).min().unwrap_or(0);
    let speaks = job.is_none_or(|job| job.rank == first_rank);
    // Now, so that nobody waits for a long run to learn of them.
    options
        .warnings
        .iter()
        .filter(|_| speaks)
        .for_each(|text| console::say(&format!("wakeline: warning: {}\n", one_line(text))));

    let summary = wakeline_record::record(options)?;
    tell(&summary, options, job, speaks && !is_quiet);
    Ok(summary)
}

fn tell(summary: &Summary, options: &Options, job: Option<Job>, tells_all: bool) {
    let who = job.map_or("wakeline".into(), |job| format!("wakeline (rank {})", job.rank));
    let warnings = summary.warnings.iter().filter(|text| !options.warnings.contains(text));
    let mut text: String =
        warnings.map(|text| format!("{who}: warning: {}\n", one_line(text))).collect();
    text.extend(summary.tally.sentences().map(|note| format!("{who}: note: {note}\n")));
    if tells_all && summary.file.is_some() {
        let (events, size) = (words::counted(summary.events, "event"), words::size(summary.bytes));
        let processes = words::counted(summary.processes, "process");
        text += &format!(
            "{who}: recorded {events} of {processes}, {size}, in {}\n",
            words::path(&options.output)
        );
    }
    console::say(&text);
}

/// A failure does not hide the program's status.
fn print_tables(args: &args::Args, recording: &Path) {
    if let Some(Err(error)) =
        (args.stats == Some(true)).then(|| stats::run(&arguments_for(recording)))
    {
        console::say(&format!("wakeline: error: {error}\n"));
    }
}

/// Another command's defaults.
fn arguments_for<T: clap::Args>(input: &Path) -> T {
    let words = [OsStr::new("wakeline"), OsStr::new("--"), input.as_os_str()];
    let matches = T::augment_args(clap::Command::new("wakeline")).get_matches_from(words);
    T::from_arg_matches(&matches).expect("they were parsed")
}
