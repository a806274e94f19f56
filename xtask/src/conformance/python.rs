//! Builds the wheel as pip does, installs it, and runs `python/tests` on it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::corpus::{self, Corpus};
use crate::{peers, process, workspace};

/// Returns whether every test passed. Without a `wheel`, one is built.
pub fn run(corpus: &Corpus, wheel: Option<&Path>) -> Result<bool> {
    let interpreter = environment()?;
    let python = |words: &[&str]| {
        let mut command = Command::new(&interpreter);
        workspace::forget_package(command.current_dir(workspace::root()).arg("-m").args(words));
        command
    };
    let built = TempDir::new_in(workspace::target_folder("conformance")?)?;
    let wheel = match wheel {
        Some(path) => path.canonicalize().with_context(|| format!("cannot find {path:?}"))?,
        None => {
            let mut build = python(&["pip", "wheel", ".", "--no-deps", "--no-build-isolation"]);
            process::run(build.arg("--wheel-dir").arg(built.path()))?;
            corpus::list(built.path())?.pop().context("pip built no wheel")?
        }
    };
    process::run(python(&["pip", "install", "--no-deps", "--force-reinstall"]).arg(wheel))?;
    let mut test = python(&["pytest", "-q", "-p", "no:cacheprovider"]);
    Ok(test.env("WAKELINE_CORPUS", corpus.path("")).status()?.success())
}

/// The interpreter of an environment that has what the tests need.
fn environment() -> Result<PathBuf> {
    let wanted = fs::read_to_string(workspace::root().join("python/tests/requirements.txt"))?;
    let folder = workspace::target_folder("peers")?.join("python");
    let installed = folder.join("requirements.txt");
    if fs::read_to_string(&installed).ok().as_ref() != Some(&wanted) {
        // Compiling all their modules would take longer than the tests.
        let words: Vec<_> = wanted.lines().chain(["--no-compile"]).map(String::from).collect();
        peers::create_environment(&folder, &words)?;
        fs::write(installed, wanted)?;
    }
    Ok(folder.join("bin/python"))
}
