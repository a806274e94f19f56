//! A recorder that runs beside its test, in a process group of its own.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::{Lab, Outcome, until};

pub struct Running(Option<Child>, pub Pid);

impl Running {
    pub fn spawn(command: &mut Command) -> Self {
        let child =
            command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let pid = Pid::from_child(&child);
        Self(Some(child), pid)
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(self.1, signal).unwrap();
    }

    pub fn signal_all(&self, signal: Signal) {
        kill_process_group(self.1, signal).unwrap();
    }

    /// Also waits for all that have its streams.
    pub fn wait(mut self) -> Outcome {
        Outcome::new(self.0.take().unwrap().wait_with_output().unwrap())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            _ = kill_process_group(self.1, Signal::KILL);
            _ = child.wait();
        }
    }
}

impl Lab {
    /// Starts recording to `run.wakeline`.
    pub fn start(&self, line: &str) -> Running {
        Running::spawn(&mut self.command(&format!("record -o run {line}")))
    }

    /// For the program's `await=`.
    pub fn touch(&self, name: &str) {
        std::fs::write(self.path(name), "").unwrap();
    }

    /// For the program's `touch=`.
    #[track_caller]
    pub fn expect(&self, name: &str) {
        until(name, || self.path(name).exists().then_some(()));
    }
}
