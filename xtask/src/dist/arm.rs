//! Builds for aarch64, and runs the result under QEMU, on glibc 2.28 and with pages of 64 KiB.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::room::Room;
use super::tarball::programs;
use super::toolchain::Toolchain;
use super::trial::{self, Installed};
use super::{copy_into, report, text, watch};
use crate::{peers, workspace};

#[derive(clap::Args)]
pub struct Options {
    /// The program for this machine to compare with [default: a release build]
    #[arg(long, value_name = "FILE")]
    wakeline: Option<PathBuf>,
}

/// What they print and write must not depend on the CPU. The later ones read the earlier ones' files.
const COMMANDS: [&str; 13] = [
    "demo --out job --steps 12",
    "stats --spread -f json job",
    "analyze job",
    "efficiency -f json job",
    "stragglers -f json job",
    "convert -o out.prv job",
    "convert -o out.otf2 job",
    "convert -o out.pftrace job",
    "convert -o out.parquet job",
    "stats -f json out.prv",
    "stats -f json out.otf2",
    "stats -f json out.parquet",
    "convert -o recorded.prv run.wakeline",
];

pub fn run(options: &Options) -> Result<bool> {
    let native = workspace::wakeline(options.wakeline.as_deref())?;
    let toolchain = Toolchain::install("aarch64")?;
    let mut build = cargo(&rust(&toolchain)?);
    build.current_dir(workspace::root()).args(["build", "--package=wakeline", "--bins"]);
    build.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
    watch(toolchain.prepare(&mut build)?)?;

    let (room, built) = (Room::with_old_glibc(&toolchain)?, toolchain.built("debug")?);
    let qemu = peers::unpack_from_debian("qemu", "qemu-user-static")?;
    room.emulate(&qemu.join("usr/bin/qemu-aarch64-static"))?;
    let prefix = room.path("prefix");
    copy_into(&prefix.join("bin"), programs(&built)?)?;
    let trial = || {
        let system = trial::run_release(&toolchain, &room, &prefix)?;
        ensure!(
            system.contains(" 64 KiB"),
            "this needs a QEMU that can change the page size, such as 7.2"
        );
        Ok(system)
    };
    Ok(report("demo, record, view", trial)
        && report("the same bytes", || compare(&room, &prefix, &native)))
}

fn cargo(rust: &Path) -> Command {
    let mut cargo = Command::new(rust.join("bin/cargo"));
    cargo.env("RUSTC", rust.join("bin/rustc"));
    cargo
}

/// conda-forge's Rust, with a standard library for the target. It is compiled here, as that needs
/// neither rustup nor a prebuilt one of just this version.
fn rust(toolchain: &Toolchain) -> Result<PathBuf> {
    let (version, target) = (env!("CARGO_PKG_RUST_VERSION"), toolchain.target());
    let rust = workspace::target_folder("peers")?.join(format!("rust-{version}-for-aarch64"));
    let library = rust.join("lib/rustlib").join(&target).join("lib");
    if library.exists() {
        return Ok(rust);
    }
    peers::create_from_conda(&rust, &["rust", "rust-src"].map(|name| format!("{name}={version}")))?;
    let work = tempfile::tempdir()?;
    text(cargo(&rust).args(["init", "--lib", "--vcs=none", "--name=empty"]).arg(work.path()))?;
    let mut build = cargo(&rust);
    build.current_dir(&work).args(["build", "--release", "-Zbuild-std=std", "--target-dir=."]);
    // The probes are optimised across crates, which needs the bitcode.
    build.env("RUSTC_BOOTSTRAP", "1").env("RUSTFLAGS", "-Cembed-bitcode=yes");
    watch(build.args(["--target", &target]))?;
    let built = fs::read_dir(work.path().join(&target).join("release/deps"))?;
    copy_into(&library, built.flatten().map(|entry| entry.path()))?;
    Ok(rust)
}

fn compare(room: &Room, prefix: &Path, native: &Path) -> Result<String> {
    let (emulated, folder) = (Installed::new(room, prefix), room.path("native"));
    fs::create_dir(&folder)?;
    copy_into(&folder, [room.path("run.wakeline")])?;
    for line in COMMANDS {
        let own = text(Command::new(native).current_dir(&folder).args(line.split_whitespace()))?;
        ensure!(emulated.output(line)? == own, "`{line}` prints something else");
    }
    let names: Vec<_> = fs::read_dir(&folder)?.flatten().map(|entry| entry.file_name()).collect();
    for name in &names {
        let mut diff = Command::new("diff");
        text(diff.arg("-rq").arg(folder.join(name)).arg(room.path(".").join(name)))
            .context("the files differ")?;
    }
    Ok(format!("{} commands, {} outputs", COMMANDS.len(), names.len() - 1))
}
