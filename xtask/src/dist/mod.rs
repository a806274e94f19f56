//! Builds the release's tarball and wheel, and tries every way of installing.

pub mod arm;
mod elf;
mod notices;
mod room;
mod sources;
mod tarball;
mod toolchain;
mod trial;
mod wheel;

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::{process, workspace};
use toolchain::Toolchain;

#[derive(clap::Args)]
pub struct Options {
    /// Try only these ways of installing [default: all]
    #[arg(long, value_enum, value_delimiter = ',')]
    check: Vec<Way>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Way {
    Tarball,
    Wheel,
    CargoGit,
    PipGit,
}

/// Returns whether every check passed. Only then are there checksums.
pub fn run(options: &Options) -> Result<bool> {
    let (began, out) = (Instant::now(), workspace::target_folder("dist/out")?);
    fs::remove_dir_all(&out).and_then(|()| fs::create_dir(&out))?;
    let toolchain = Toolchain::install(std::env::consts::ARCH)?;
    let stage = tempfile::tempdir_in(workspace::target_folder("dist")?)?;
    let prefix = tarball::stage(&toolchain, stage.path())?;
    let (tarball, wheel) =
        (tarball::pack(&prefix, &out)?, wheel::build(&toolchain, &prefix, &out)?);

    type Check<'a> = &'a dyn Fn() -> Result<String>;
    let checks: [(Way, &str, Check<'_>); 4] = [
        (Way::Tarball, "tarball", &|| tarball::check(&toolchain, &tarball)),
        (Way::Wheel, "pip install WHEEL", &|| wheel::check(&toolchain, &wheel)),
        (Way::CargoGit, "cargo install --git", &|| sources::cargo(&toolchain)),
        (Way::PipGit, "pip install git+", &|| sources::pip(&toolchain)),
    ];
    let mut passed = true;
    for (way, name, check) in checks {
        if options.check.is_empty() || options.check.contains(&way) {
            passed &= report(name, check);
        }
    }
    if passed {
        let names = [&tarball, &wheel].into_iter().filter_map(|path| path.file_name());
        let sums = text(Command::new("sha256sum").current_dir(&out).args(names))?;
        fs::write(out.join("SHA256SUMS"), &sums)?;
        println!("\n{}, after {} s:\n{sums}", out.display(), began.elapsed().as_secs());
    }
    Ok(passed)
}

fn report(name: &str, check: impl Fn() -> Result<String>) -> bool {
    let (began, outcome) = (Instant::now(), check());
    match &outcome {
        Ok(note) => println!("ok     {name:24} {note}; {} s", began.elapsed().as_secs()),
        Err(error) => println!("FAILED {name:24} {error:#}"),
    }
    outcome.is_ok()
}

fn text(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8(process::run(command)?.stdout)?)
}

/// For a build, which is long enough to show its progress.
fn watch(command: &mut Command) -> Result<()> {
    let status = command.stdin(Stdio::null()).stdout(std::io::stderr()).status();
    ensure!(
        status.with_context(|| format!("cannot run {command:?}"))?.success(),
        "{command:?} failed"
    );
    Ok(())
}

/// Copies files and folders into a folder, which is made if need be. Links are followed.
fn copy_into(folder: &Path, paths: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<()> {
    fs::create_dir_all(folder)?;
    process::run(Command::new("cp").arg("-RL").args(paths).arg(folder)).map(drop)
}
