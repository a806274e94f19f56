//! A temporary folder to record in, with only a few of the user's variables.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use super::{Outcome, Recorded};

/// Command lines are split at spaces.
pub struct Lab(TempDir);

impl Lab {
    pub const PROGRAM: &str = env!("CARGO_BIN_EXE_wakeline");

    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Any program.
    pub fn command_of(&self, program: &str, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(line.split_whitespace()).current_dir(self.0.path()).stdin(Stdio::null());
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.0.path());
        // The probes are unpacked once, where loading code is sure to be allowed.
        command.env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("record/cache"));
        command
    }

    pub fn command(&self, line: &str) -> Command {
        self.command_of(Self::PROGRAM, line)
    }

    pub fn run(&self, line: &str) -> Outcome {
        Outcome::new(self.command(line).output().unwrap())
    }

    /// Records to `run.wakeline`, which must succeed.
    #[track_caller]
    pub fn record(&self, line: &str) -> Recorded {
        self.finish(self.command(&format!("record -f -o run {line}")), Some(0))
    }

    /// Runs a command that records to `run.wakeline`. No code stands for an end by a signal.
    #[track_caller]
    pub fn finish(&self, mut command: Command, code: Option<i32>) -> Recorded {
        let outcome = Outcome::new(command.output().unwrap());
        assert_eq!(outcome.code, code, "stderr:\n{}", outcome.stderr);
        Recorded { outcome: Some(outcome), ..self.read() }
    }

    /// `run.wakeline`, as it is now.
    pub fn read(&self) -> Recorded {
        Recorded::read(&self.path("run.wakeline"))
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(line).exits(0).stdout).unwrap()
    }

    #[track_caller]
    pub fn info(&self) -> Value {
        self.json("info --format json run.wakeline")
    }

    /// The rows of a report of `wakeline stats` on `run.wakeline`. Options may follow its name.
    #[track_caller]
    pub fn table(&self, report: &str) -> Vec<Value> {
        self.json(&format!("stats -q -f json -r {report} run.wakeline")).as_array().unwrap().clone()
    }
}

/// Waits for something that must come.
#[track_caller]
pub fn until<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
