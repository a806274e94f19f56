//! The `wakeline` program.

fn main() -> std::process::ExitCode {
    wakeline::program::main()
}
