//! The commands that run over MPI. Their options are those of `wakeline`.

use clap::FromArgMatches;
use clap::error::ErrorKind;

use super::NAME;
use crate::cli;

const COMMANDS: [&str; 8] =
    ["stats", "analyze", "efficiency", "stragglers", "diff", "report", "convert", "verdict"];

const EXAMPLES: &str = "\
Examples:
  mpirun -n 64 wakeline-mpi stats --spread reports/
  srun --kill-on-bad-exit wakeline-mpi report -o run.html reports/
  srun --kill-on-bad-exit wakeline-mpi convert -o run.prv reports/

Options and results are those of wakeline; --jobs, --memory and --scratch hold for each process.

Environment:
  WAKELINE_MPI_LIBRARY   The MPI library, if the launcher's is not found
  WAKELINE_MPI_PATIENCE  Seconds after which a silent process counts as lost [default: 60]
  WAKELINE_MPI_USAGE     A JSON file to write each process's memory and traffic to";

fn describe(command: clap::Command) -> clap::Command {
    command
        .name(NAME)
        .about("Runs wakeline's commands on many nodes, with the same results")
        .override_usage("mpirun [-n N] wakeline-mpi <COMMAND>")
        .after_help(EXAMPLES)
}

/// Its commands have their pages already.
pub fn for_man_page() -> clap::Command {
    let commands = COMMANDS.map(|name| format!("wakeline-{name}(1)")).join(", ");
    let text = format!("COMMAND is one of those in {commands}.");
    describe(clap::Command::new(NAME)).long_about(text)
}

pub fn parse() -> Result<cli::Command, clap::Error> {
    let shown = |command: clap::Command| {
        let is_ours = COMMANDS.contains(&command.get_name());
        command.hide(!is_ours)
    };
    let mut definition = describe(cli::definition()).mut_subcommands(shown);
    let words = cli::arguments(std::env::args_os().collect());
    let other =
        words.get(1).and_then(|word| definition.find_subcommand(word)).map(clap::Command::get_name);
    if let Some(name) = other.filter(|name| !COMMANDS.contains(name)) {
        let text = format!("{name} does not run over MPI\nhelp: use `wakeline {name}`\n");
        return Err(clap::Error::raw(ErrorKind::InvalidSubcommand, text));
    }
    cli::Command::from_arg_matches(&definition.try_get_matches_from_mut(words)?)
}

/// Gives the exit status.
pub fn tell(refusal: &clap::Error) -> u8 {
    _ = refusal.print();
    refusal.exit_code() as u8
}
