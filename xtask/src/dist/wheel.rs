//! The manylinux wheel: the Python module, and the tarball's programs and pages.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::room::Room;
use super::tarball::{self, DOCUMENTS, programs};
use super::toolchain::{GLIBC, Toolchain};
use super::{copy_into, elf, text, trial, watch};
use crate::{peers, workspace};

const OLDEST_PYTHON: &str = "python=3.10";

pub fn build(toolchain: &Toolchain, prefix: &Path, out: &Path) -> Result<PathBuf> {
    // `pyproject.toml` names this folder, and pip unpacks it into the environment's own.
    let data = workspace::root().join("target/wheel-data");
    _ = fs::remove_dir_all(&data);
    copy_into(&data.join("scripts"), programs(&prefix.join("bin"))?)?;
    let shared = ["man", "bash-completion", "zsh", "fish"];
    copy_into(&data.join("data/share"), shared.map(|name| prefix.join("share").join(name)))?;
    let documents = fs::read_dir(prefix.join(DOCUMENTS))?.flatten().map(|entry| entry.path());
    copy_into(&data.join("data").join(DOCUMENTS), documents.filter(|path| path.is_file()))?;

    let mut maturin = Command::new(peers::maturin()?);
    maturin.current_dir(workspace::root()).args(["build", "--release", "--out"]).arg(out);
    maturin.arg(format!("--compatibility=manylinux_{}", GLIBC.replace('.', "_")));
    let built = watch(toolchain.prepare(&mut maturin)?);
    fs::remove_dir_all(data)?;
    built?;
    let mut files = fs::read_dir(out)?.flatten().map(|entry| entry.path());
    files.find(|path| path.extension().is_some_and(|end| end == "whl")).context("there is no wheel")
}

/// pip itself runs on the old glibc, and so judges the wheel's tag.
pub fn check(toolchain: &Toolchain, wheel: &Path) -> Result<String> {
    let room = Room::with_old_glibc(toolchain)?;
    let prefix = room.path("python");
    peers::create_from_conda(&prefix, &[OLDEST_PYTHON.into(), "pip".into()])?;
    copy_into(&room.path("."), [wheel])?;
    let mut pip = room.command(&prefix.join("bin/python"))?;
    text(pip.args(["-m", "pip", "install", "--no-index"]).args(wheel.file_name()))?;
    tarball::check_files(&prefix)?;
    let note = trial::run_release(toolchain, &room, &prefix)?;
    trial::over_mpi(&room, &prefix)?;
    let (version, module) = trial::python(&room, &prefix)?;
    elf::check(toolchain, &module)?;
    Ok(format!("{note}, Python {version}"))
}
