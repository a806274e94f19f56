//! Starts the `wakeline` beside it under this name. A second copy would double the build's end
//! and its size, and `cargo install` makes no links.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let program = std::env::current_exe().unwrap_or_default().with_file_name("wakeline");
    let error =
        Command::new(&program).arg0("wakeline-mpi").args(std::env::args_os().skip(1)).exec();
    eprintln!(
        "error: cannot run {program:?}: {error}\nhelp: keep wakeline-mpi in the folder of wakeline"
    );
    ExitCode::FAILURE
}
