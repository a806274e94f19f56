//! Installs the last commit by its URL, with the commands of `docs/install.md`.

use std::process::Command;

use anyhow::Result;

use super::room::Room;
use super::toolchain::{Toolchain, building};
use super::{text, trial, watch};
use crate::workspace;

fn url() -> String {
    format!("file://{}", workspace::root().display())
}

/// Each clone is compiled anew, and only its packaging is in question. So it is left unoptimised,
/// apart from the probes.
fn install(room: &Room, command: &mut Command) -> Result<()> {
    let settings = [("RELEASE_OPT_LEVEL", "0"), ("RELEASE_LTO", "false"), ("PROBE_OPT_LEVEL", "3")];
    let settings = settings.map(|(key, value)| (format!("CARGO_PROFILE_{key}"), value));
    watch(building(command)?.envs(settings).current_dir(room.path(".")))
}

pub fn cargo(toolchain: &Toolchain) -> Result<String> {
    let (room, mut cargo) = (Room::without_sources()?, workspace::cargo());
    let prefix = room.path("cargo");
    cargo.args(["install", "--locked", "--git", &url(), "wakeline"]);
    install(&room, cargo.env("CARGO_INSTALL_ROOT", &prefix))?;
    let note = trial::run(toolchain, &room, &prefix)?;
    trial::over_mpi(&room, &prefix)?;
    Ok(note)
}

pub fn pip(toolchain: &Toolchain) -> Result<String> {
    let room = Room::without_sources()?;
    let prefix = room.path("venv");
    text(Command::new("python3").args(["-m", "venv"]).arg(&prefix))?;
    let mut pip = Command::new(prefix.join("bin/pip"));
    install(&room, pip.args(["install", &format!("git+{}", url())]))?;
    let note = trial::run(toolchain, &room, &prefix)?;
    trial::over_mpi(&room, &prefix)?;
    Ok(format!("{note}, Python {}", trial::python(&room, &prefix)?.0))
}
