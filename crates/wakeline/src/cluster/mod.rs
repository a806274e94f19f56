//! `wakeline-mpi`. The first process runs a command as ever, and the others follow its orders.

mod command_line;
mod usage;

use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use wakeline_engine::inputs::Inputs;
use wakeline_engine::{Context, Order, Silent, paraver};
use wakeline_model::{Error, Result};
use wakeline_mpi::{World, launcher};
use wakeline_team::{Post, Transport, janitor};

use crate::options::stop_on_signals;
use crate::{cli, console, program};
pub use command_line::for_man_page;

pub const NAME: &str = "wakeline-mpi";
const AS_JANITOR: &str = "--as-janitor";
const PATIENCE: Duration = Duration::from_secs(60);

const KILLED: &str = "error: the job was stopped, or one of its processes was killed; \
    no unfinished output is left\n\
    help: the launcher may say which; if it ran out of memory, lower --memory or --jobs\n";

static POST: OnceLock<Arc<Post>> = OnceLock::new();

/// In the leader.
pub fn post() -> Option<&'static Arc<Post>> {
    POST.get()
}

/// Gives the exit status. Only the leader's tells of a failure, so that none is killed early.
pub fn main() -> u8 {
    if std::env::args_os().nth(1).is_some_and(|word| word == AS_JANITOR) {
        janitor::serve();
        return 0;
    }
    let command = command_line::parse();
    // Help needs no MPI.
    if let (Err(refusal), None | Some(1)) = (&command, launcher::size()) {
        return command_line::tell(refusal);
    }
    let (mut world, patience) = match patience().and_then(|it| Ok((World::join()?, it))) {
        Ok(started) => started,
        Err(error) if launcher::is_first_on_host() => return program::tell(&error),
        Err(_) => return 0,
    };
    let (me, mut status) = (world.place().0, 0);
    start_janitor();
    let ended = wakeline_team::run(&mut world, (stop_on_signals(), patience), |post| {
        if me > 0 {
            return follow(post);
        }
        janitor::set_last_words(KILLED);
        status = match command {
            Ok(command) => lead(post, command),
            Err(refusal) => command_line::tell(&refusal),
        };
        janitor::set_last_words("");
        Ok(())
    });
    janitor::dismiss();
    match ended {
        Ok((outcome, usages)) => {
            let outcome = outcome.and_then(|()| usage::write(world.version(), &usages));
            world.leave();
            outcome.map_or_else(|error| program::tell(&error), |()| status)
        }
        Err(error) => {
            // If the leader is lost, all others notice, and one is enough to say so.
            match error {
                Error::Interrupted => {}
                _ if me > 1 => std::thread::sleep(patience / 2),
                _ if status == 0 => status = program::tell(&error),
                _ => {}
            }
            world.abort(status.max(1));
            status.max(1)
        }
    }
}

fn patience() -> Result<Duration> {
    let Some(text) = std::env::var_os("WAKELINE_MPI_PATIENCE") else { return Ok(PATIENCE) };
    let seconds = text.to_str().and_then(|text| text.trim().parse().ok());
    seconds.filter(|seconds| (1..=1_000_000).contains(seconds)).map(Duration::from_secs).ok_or_else(
        || {
            Error::usage(
                format!("WAKELINE_MPI_PATIENCE cannot be {text:?}"),
                "give a whole number of seconds, from 1",
            )
        },
    )
}

/// Without it, a killed job may leave hidden files behind, and that is no reason not to run.
fn start_janitor() {
    use std::os::unix::process::CommandExt;
    let mut command = Command::new(std::env::current_exe().unwrap_or_default());
    command.arg0(NAME).arg(AS_JANITOR);
    _ = janitor::start(command);
}

fn lead(post: &Arc<Post>, command: cli::Command) -> u8 {
    POST.get_or_init(|| post.clone());
    match cli::perform(command).map_err(|error| post.explain(error)) {
        Ok(()) => 0,
        Err(Error::Interrupted) => {
            janitor::set_last_words("");
            console::say(KILLED);
            130
        }
        Err(error) => program::tell(&error),
    }
}

/// Ends with the interruption by which the leader dismisses it.
fn follow(post: &Arc<Post>) -> Result<()> {
    let context = Context::of_team(post, None, Box::new(Silent))?;
    let (mut order, mut opened) = (context.team().hear()?, None);
    loop {
        let inputs = opened.take().filter(|_| order != Order::Open);
        match (order, inputs) {
            (Order::Open, _) => opened = Some(Inputs::follow(&context)?),
            (Order::Tabulate, Some(inputs)) => wakeline_analysis::follow(&context, inputs)?,
            (Order::Convert, Some(inputs)) => paraver::follow(&context, inputs)?,
            (Order::Study, Some(inputs)) => {
                order = wakeline_explain::follow(&context, inputs)?;
                continue;
            }
            _ => unreachable!("the leader opens inputs before it orders {order:?}"),
        }
        order = context.team().hear()?;
    }
}
