//! What the programs `wakeline` and `wakeline-mpi` are made of. It is no part of the API.

use std::process::ExitCode;

use wakeline_model::Error;

use crate::{cli, cluster, console};

/// glibc maps each large buffer afresh and faults its pages in again, until it has seen a larger
/// one freed; see "dynamic mmap threshold" in mallopt(3). The pages here are never touched.
fn keep_freed_buffers() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(4 << 20)));
}

pub fn main() -> ExitCode {
    keep_freed_buffers();
    if cli::is_called(cluster::NAME) {
        return ExitCode::from(cluster::main());
    }
    ExitCode::from(cli::run().map_or_else(|error| tell(&error), |()| 0))
}

/// Gives the exit status.
pub(crate) fn tell(error: &Error) -> u8 {
    console::say(&format!("error: {error}\n"));
    match error {
        Error::Usage { .. } => 2,
        Error::Regression(_) => 3,
        Error::Interrupted => 130,
        _ => 1,
    }
}
