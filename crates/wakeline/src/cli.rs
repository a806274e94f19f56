//! The list of commands. It is public for the tests of their conventions, and no part of the API.

use std::ffi::OsString;
use std::path::Path;

use clap::{CommandFactory, Parser};
use wakeline_model::Result;

use crate::commands::{
    analyze, convert, demo, diff, doctor, efficiency, info, manpages, nsys2prv, record, report,
    score, sql, stats, stragglers, top, verdict, view,
};
use crate::console;

const EXAMPLES: &str = "\
Examples:
  wakeline demo                          Make a synthetic job, and find its straggler
  wakeline reports/                      Say on one screen why a job is slow
  wakeline report -o run.html reports/   Write all that is known about it as one page
  wakeline view reports/                 Show its timeline in the browser
  wakeline info reports/                 Show a job's ranks, devices and events
  wakeline stats reports/                Sum up its time by kernel, call and range
  wakeline analyze reports/              Rank what it loses time on
  wakeline diff before/ after/           Say what changed between two runs
  wakeline convert -o run.prv reports/   Merge its reports into one Paraver trace
  wakeline record -o run -- ./program    Trace a program as it is, into run.wakeline
  wakeline top                           Watch the GPUs of this machine or a job

Exit status: 0 on success, 1 for bad input, 2 for bad usage, 3 if `diff --fail-above` fails,
130 if interrupted. `record` and `profile` end as their program did.";

/// Tells people who run GPU and HPC jobs where their time went
#[derive(Parser)]
#[command(name = "wakeline", version, after_help = EXAMPLES, max_term_width = 100)]
#[command(override_usage = "wakeline <INPUT>...\n       wakeline <COMMAND>")]
pub(crate) enum Command {
    Verdict(verdict::Args),
    Efficiency(efficiency::Args),
    Stragglers(stragglers::Args),
    Diff(diff::Args),
    Report(report::Args),
    View(view::Args),
    Convert(convert::Args),
    Info(info::Args),
    Stats(stats::Args),
    Analyze(analyze::Args),
    Sql(sql::Args),
    Top(top::Args),
    Record(record::Record),
    Profile(record::Profile),
    Score(score::Args),
    Doctor(doctor::Args),
    Demo(demo::Args),
    Nsys2prv(nsys2prv::Args),
    Manpages(manpages::Args),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  wakeline completions bash >> ~/.bash_completion")]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// Every command with its options.
pub fn definition() -> clap::Command {
    Command::command()
}

/// nsys takes `--force-export true`. Here the value is optional, so it is joined to its flag, or
/// else an input after the bare flag would be taken for it.
pub fn arguments(typed: Vec<OsString>) -> Vec<OsString> {
    // The words of a program that is recorded are not ours to touch.
    if typed.get(1).is_some_and(|word| word == "record" || word == "profile") {
        return typed;
    }
    let mut all = Vec::<OsString>::new();
    for word in typed {
        let is_value = word.eq_ignore_ascii_case("true") || word.eq_ignore_ascii_case("false");
        match all.last_mut() {
            Some(flag) if is_value && (flag == "--force-export" || flag == "--force-overwrite") => {
                flag.extend(["=".into(), word]);
            }
            _ => all.push(word),
        }
    }
    // Most commands know it only as another name of `--force`, which takes no value.
    all.retain(|word| !word.eq_ignore_ascii_case("--force-overwrite=false"));
    for word in all.iter_mut().filter(|word| word.eq_ignore_ascii_case("--force-overwrite=true")) {
        *word = "--force-overwrite".into();
    }
    if names_inputs(&all) {
        all.insert(1, "verdict".into());
    }
    all
}

/// Whether it is the bare `wakeline INPUT...`. A plain word that is no file is a mistyped command.
fn names_inputs(arguments: &[OsString]) -> bool {
    let Some(first) = arguments.get(1) else { return false };
    let is_command =
        |word: &OsString| word == "help" || Command::command().find_subcommand(word).is_some();
    let is_path = |word: &OsString| {
        let text = word.to_string_lossy();
        let exists = Path::new(word).exists() || Path::new(&format!("{text}.wakeline")).exists();
        !text.starts_with('-') && (text.contains(['/', '.', '*', '?', '[']) || exists)
    };
    match first.to_string_lossy().starts_with('-') {
        true => !arguments[1..].iter().any(is_command) && arguments[1..].iter().any(is_path),
        false => !is_command(first) && is_path(first),
    }
}

/// Whether the program was started under this name.
pub(crate) fn is_called(name: &str) -> bool {
    let program = std::env::args_os().next().unwrap_or_default();
    Path::new(&program).file_name().is_some_and(|own| own == name)
}

pub fn run() -> Result<()> {
    if is_called("nsys2prv") {
        return nsys2prv::run(&nsys2prv::Args::parse());
    }
    perform(Command::parse_from(arguments(std::env::args_os().collect())))
}

pub(crate) fn perform(command: Command) -> Result<()> {
    match command {
        Command::Verdict(args) => verdict::run(&args),
        Command::Efficiency(args) => efficiency::run(&args),
        Command::Stragglers(args) => stragglers::run(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Report(args) => report::run(&args),
        Command::View(args) => view::run(&args),
        Command::Convert(args) => convert::run(&args),
        Command::Info(args) => info::run(&args),
        Command::Stats(args) => stats::run(&args),
        Command::Analyze(args) => analyze::run(&args),
        Command::Sql(args) => sql::run(&args),
        Command::Top(args) => top::run(&args),
        Command::Record(args) => args.run(),
        Command::Profile(args) => args.run(),
        Command::Score(args) => score::run(&args),
        Command::Doctor(args) => doctor::run(&args),
        Command::Demo(args) => demo::run(&args),
        Command::Nsys2prv(args) => nsys2prv::run(&args),
        Command::Manpages(args) => manpages::run(&args, Command::command()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "wakeline", &mut script);
            console::print(&String::from_utf8_lossy(&script))
        }
    }
}
