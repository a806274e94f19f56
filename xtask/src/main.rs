//! Conformance runs, benchmarks and releases, run as `cargo xtask`.

mod bench;
mod conformance;
mod corpus;
mod dist;
mod gpu;
mod mpi;
mod peers;
mod process;
mod rivals;
mod tables;
mod viewer;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Task {
    /// Compare traces and tables of real exports with SQL, published outputs and other tools
    Conformance(conformance::Options),
    /// Measure speed and memory against the targets
    Bench(bench::Options),
    /// Compare `wakeline top` and `record` with other tools on this machine's GPUs
    GpuCheck(gpu::Options),
    /// Build the tarball and the wheel, and try every way of installing
    Dist(dist::Options),
    /// Build for aarch64, run that under QEMU, and compare its results with this machine's
    ArmCheck(dist::arm::Options),
}

fn main() -> anyhow::Result<ExitCode> {
    let passed = match Task::parse() {
        Task::Conformance(options) => conformance::run(&options)?,
        Task::GpuCheck(options) => gpu::run(&options)?,
        Task::Dist(options) => dist::run(&options)?,
        Task::ArmCheck(options) => dist::arm::run(&options)?,
        Task::Bench(options) => bench::run(&options)?,
    };
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
