//! The workspace's folders and its release binary.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::process;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// A folder in cargo's target folder, created if need be.
pub fn target_folder(name: &str) -> Result<PathBuf> {
    let printed = process::run(cargo().args(["metadata", "--no-deps", "--format-version=1"]))?;
    let metadata: Value = serde_json::from_slice(&printed.stdout)?;
    let target = metadata["target_directory"].as_str().context("cargo names no target folder")?;
    let folder = Path::new(target).join(name);
    std::fs::create_dir_all(&folder).with_context(|| format!("cannot create {folder:?}"))?;
    Ok(folder)
}

/// The binary that the user named, or else a fresh release build.
pub fn wakeline(given: Option<&Path>) -> Result<PathBuf> {
    if let Some(path) = given {
        return path.canonicalize().with_context(|| format!("cannot find {path:?}"));
    }
    let mut build = cargo();
    // With the features that the wheel's module adds, so that its build reuses this one.
    build.args(["build", "--release", "--package=wakeline", "--package=wakeline-python"]);
    build.arg("--bin=wakeline");
    build.arg("--message-format=json-render-diagnostics").stderr(Stdio::inherit());
    let printed = process::run(&mut build)?;
    serde_json::Deserializer::from_slice(&printed.stdout)
        .into_iter::<Value>()
        .map_while(Result::ok)
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .context("cargo built no binary")
}

pub fn cargo() -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    forget_package(command.current_dir(root()));
    command
}

/// `cargo run` sets these variables for xtask. Build scripts that watch them would run again.
pub fn forget_package(command: &mut Command) {
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
}
