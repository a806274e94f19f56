//! Turns the form of `--allow-launch` into a `wakeline record`.

use std::path::{Path, PathBuf};
use std::process::Command;

use wakeline_model::{Error, Result};
use wakeline_record::runtimes::{self, RUNTIMES, Runtime};
use wakeline_view::launch::{Choice, Form, Launcher, Order};

use crate::commands::record::name;

pub fn launcher() -> Launcher {
    let choice = |&Runtime { name, about, is_default, .. }| Choice { name, about, is_default };
    let folder = std::env::current_dir().unwrap_or_default().to_string_lossy().into();
    Launcher::new(Form { folder, traces: RUNTIMES.iter().map(choice).collect() }, prepare)
}

fn prepare(Order { command, folder, environment, traces }: &Order) -> Result<(Command, PathBuf)> {
    if command.trim().is_empty() {
        return Err(Error::usage(
            "the command line is empty",
            "write one, such as `python train.py`",
        ));
    } else if let Some(unknown) = traces.iter().find(|name| runtimes::named(name).is_none()) {
        return Err(Error::usage(format!("{unknown:?} cannot be traced"), "reload the page"));
    }
    let found = Path::new(folder).canonicalize().ok().filter(|folder| folder.is_dir());
    let folder = found.ok_or_else(|| {
        Error::usage(format!("{folder:?} is no folder"), "name one on the server's machine")
    })?;
    let recording = name::first_free(&folder)?;

    let mut record = Command::new(std::env::current_exe().unwrap_or_else(|_| "wakeline".into()));
    let traces = if traces.is_empty() { "none".into() } else { traces.join(",") };
    record
        .current_dir(&folder)
        .args(["record", "--trace", &traces, "-o"])
        .args(recording.file_name());
    record.args(["--", "/bin/sh", "-c", command]).env_remove("WAKELINE_TOKEN");
    for line in environment.lines().filter(|line| !line.trim().is_empty()) {
        let pair = line.split_once('=').filter(|(name, _)| !name.trim().is_empty());
        let (name, value) = pair.ok_or_else(|| {
            Error::usage(format!("{line:?} sets no variable"), "write NAME=VALUE on each line")
        })?;
        record.env(name.trim(), value);
    }
    Ok((record, recording))
}
