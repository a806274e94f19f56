//! Records a program that the page names. These routes exist only under `--allow-launch`.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process_group};
use serde::{Deserialize, Serialize};
use wakeline_model::{Error, Result};

use crate::routes::{Reply, parse};

const TAIL_BYTES: u64 = 16 << 10;

/// What the form offers.
#[derive(Clone, Serialize)]
pub struct Form {
    pub folder: String,
    pub traces: Vec<Choice>,
}

#[derive(Clone, Serialize)]
pub struct Choice {
    pub name: &'static str,
    pub about: &'static str,
    pub is_default: bool,
}

/// What the form was filled in with.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Order {
    /// For a shell.
    pub command: String,
    pub folder: String,
    /// Lines of `NAME=VALUE`.
    pub environment: String,
    pub traces: Vec<String>,
}

/// Gives the command that records, and the recording that it will write.
pub type Prepare = fn(&Order) -> Result<(Command, PathBuf)>;

/// It outlasts the servers that show one recording after another.
pub struct Launcher {
    pub form: Form,
    prepare: Prepare,
    launched: Mutex<Option<Launched>>,
    /// The recording that the page has asked to see.
    pub wanted: Mutex<Option<PathBuf>>,
}

struct Launched {
    order: Order,
    recorder: Child,
    recording: PathBuf,
    /// Beside the recording. It gets all that the program prints.
    log: File,
    was_told_to_stop: bool,
}

#[derive(Serialize)]
struct Progress<'a> {
    order: &'a Order,
    is_running: bool,
    /// How it ended, unless that was well.
    failure: Option<String>,
    recording: Option<String>,
    output: String,
}

impl Launcher {
    pub fn new(form: Form, prepare: Prepare) -> Self {
        Self { form, prepare, launched: Mutex::new(None), wanted: Mutex::new(None) }
    }

    /// Every route gives the state of the latest program, or `null`.
    pub(crate) fn answer(&self, route: &str, body: &[u8]) -> Result<Reply> {
        let mut launched = self.launched.lock();
        let is_running = launched.as_mut().is_some_and(Launched::is_running);
        match (route, launched.as_mut()) {
            ("launch" | "launch-open", _) if is_running => {
                return Err(Error::request(
                    "a program is still running",
                    "wait for it, or stop it",
                ));
            }
            ("launch", _) => *launched = Some(self.start(parse(body)?)?),
            ("launch-stop", Some(running)) => running.stop(),
            ("launch-open", Some(ended)) => *self.wanted.lock() = Some(ended.recording.clone()),
            _ => {}
        }
        Ok(Reply::json(&launched.as_mut().map(Launched::progress)))
    }

    fn start(&self, order: Order) -> Result<Launched> {
        let (mut command, recording) = (self.prepare)(&order)?;
        let path = recording.with_extension("wakeline.log");
        let failed = |path: &Path, error| {
            Error::request(
                format!("cannot record: {path:?}: {error}"),
                "choose a folder that you can write to",
            )
        };
        let opened = File::options().read(true).append(true).create(true).open(&path);
        let log = opened.map_err(|error| failed(&path, error))?;
        let spawned = log.try_clone().and_then(|out| {
            command
                .stdin(Stdio::null())
                .stderr(out.try_clone()?)
                .stdout(out)
                .process_group(0)
                .spawn()
        });
        let recorder = spawned.map_err(|error| failed(command.get_program().as_ref(), error))?;
        Ok(Launched { order, recorder, recording, log, was_told_to_stop: false })
    }
}

impl Launched {
    fn is_running(&mut self) -> bool {
        matches!(self.recorder.try_wait(), Ok(None))
    }

    /// Asks the first time, and kills the second.
    fn stop(&mut self) {
        if self.is_running() {
            let is_second = std::mem::replace(&mut self.was_told_to_stop, true);
            _ = kill_process_group(
                Pid::from_child(&self.recorder),
                if is_second { Signal::KILL } else { Signal::TERM },
            );
        }
    }

    fn progress(&mut self) -> Progress<'_> {
        let status = self.recorder.try_wait().ok().flatten();
        let len = self.log.metadata().map_or(0, |about| about.len());
        let mut tail = vec![0; len.min(TAIL_BYTES) as usize];
        _ = self.log.read_exact_at(&mut tail, len.saturating_sub(TAIL_BYTES));
        Progress {
            order: &self.order,
            is_running: status.is_none(),
            failure: status.filter(|status| !status.success()).map(|status| status.to_string()),
            recording: self.recording.exists().then(|| self.recording.to_string_lossy().into()),
            output: String::from_utf8_lossy(&tail).into(),
        }
    }
}

/// Nobody could see or stop the program once the server is gone.
impl Drop for Launched {
    fn drop(&mut self) {
        self.stop();
    }
}
