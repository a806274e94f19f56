//! The files of an installation, laid out as under `/usr/local`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::room::Room;
use super::toolchain::Toolchain;
use super::{copy_into, notices, text, trial, watch};
use crate::workspace;

const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const DOCUMENTS: &str = "share/doc/wakeline";
const MAN_PAGES: &str = "share/man/man1";
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/wakeline"),
    ("zsh", "share/zsh/site-functions/_wakeline"),
    ("fish", "share/fish/vendor_completions.d/wakeline.fish"),
];

/// Builds the programs, and gives a new folder in `parent` that holds everything.
pub fn stage(toolchain: &Toolchain, parent: &Path) -> Result<PathBuf> {
    // With the module selected too, the wheel's build finds all other crates compiled.
    let mut build = workspace::cargo();
    build.args(["build", "--release", "--package=wakeline", "--package=wakeline-python", "--bins"]);
    watch(toolchain.prepare(&mut build)?)?;

    let prefix = parent.join(format!("wakeline-{VERSION}-{}-linux", toolchain.arch));
    let write = |name: &str, text: &str| {
        let path = prefix.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&prefix)).and_then(|()| fs::write(path, text))
    };
    let built = toolchain.built("release")?;
    copy_into(&prefix.join("bin"), programs(&built)?)?;
    let wakeline = || Command::new(prefix.join("bin/wakeline"));
    text(wakeline().arg("manpages").arg(prefix.join(MAN_PAGES)))?;
    for (shell, name) in COMPLETIONS {
        write(name, &text(wakeline().args(["completions", shell]))?)?;
    }
    let source = |name: &str| workspace::root().join(name);
    let module = fs::read_to_string(source("contrib/modulefiles/wakeline"))?;
    write(&format!("share/modulefiles/wakeline/{VERSION}"), &module)?;
    let documents = ["README.md", "LICENSE-APACHE", "LICENSE-MIT", "docs", "contrib"];
    copy_into(&prefix.join(DOCUMENTS), documents.map(source))?;
    notices::write(&toolchain.target(), &prefix.join(DOCUMENTS))?;
    Ok(prefix)
}

/// Ours, among the other files of cargo's folder or of an environment's `bin`.
pub fn programs(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_ours = |name: &str| name.starts_with("wakeline") && !name.contains('.');
    let entries = fs::read_dir(folder)?
        .flatten()
        .filter(|entry| entry.file_name().to_str().is_some_and(is_ours));
    Ok(entries.map(|entry| entry.path()).collect())
}

pub fn pack(prefix: &Path, out: &Path) -> Result<PathBuf> {
    let (parent, name) =
        prefix.parent().zip(prefix.file_name()).context("the stage has no name")?;
    let tarball = out.join(name).with_added_extension("tar.gz");
    let mut tar = Command::new("tar");
    tar.current_dir(parent).args(["--sort=name", "--owner=0", "--group=0", "--numeric-owner"]);
    text(tar.args(["--mode=u+w,go-w,a+rX", "-czf"]).arg(&tarball).arg(name))?;
    Ok(tarball)
}

pub fn check(toolchain: &Toolchain, tarball: &Path) -> Result<String> {
    let room = Room::with_old_glibc(toolchain)?;
    let prefix = room.path("prefix");
    fs::create_dir(&prefix)?;
    text(
        Command::new("tar")
            .arg("-xf")
            .arg(tarball)
            .args(["--strip-components=1", "-C"])
            .arg(&prefix),
    )?;
    check_files(&prefix)?;
    let note = trial::run_release(toolchain, &room, &prefix)?;
    trial::over_mpi(&room, &prefix)?;
    Ok(note)
}

/// What both the tarball and the wheel install beside the programs.
pub fn check_files(prefix: &Path) -> Result<()> {
    let others = [
        format!("{MAN_PAGES}/wakeline.1"),
        format!("{MAN_PAGES}/wakeline-record.1"),
        format!("{MAN_PAGES}/wakeline-mpi.1"),
        format!("{DOCUMENTS}/LICENSE-MIT"),
        format!("{DOCUMENTS}/{}", notices::FILE),
    ];
    for name in COMPLETIONS.map(|(_, name)| name.into()).into_iter().chain(others) {
        let len = fs::metadata(prefix.join(&name)).map_or(0, |about| about.len());
        ensure!(len > 0, "{name} is not installed");
    }
    Ok(())
}
