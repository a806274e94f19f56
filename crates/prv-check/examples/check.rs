//! Lists the breaches of each trace: `cargo run -p wakeline-prv-check --example check run.prv`.

use std::path::PathBuf;
use std::process::ExitCode;

fn main() -> ExitCode {
    let mut status = ExitCode::SUCCESS;
    for path in std::env::args_os().skip(1).map(PathBuf::from) {
        for breach in wakeline_prv_check::check_only(&path).err().unwrap_or_default() {
            println!("{}: {breach}", path.display());
            status = ExitCode::FAILURE;
        }
    }
    status
}
