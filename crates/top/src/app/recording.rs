//! F5 and F6.

use std::fmt;
use std::path::PathBuf;

use wakeline_model::{Result, words};

use super::App;
use crate::source::Report;

pub trait Recorder {
    /// Begins a new recording, and says where.
    fn start(&mut self) -> Result<PathBuf>;
    fn append(&mut self, reports: &[&Report]) -> Result<()>;
    /// Turns the full trace of a process on or off. Gives its recording and whether that was a
    /// change, or `None` if the process is not being recorded.
    fn trace(&mut self, _pid: u32, _is_on: bool) -> Option<(PathBuf, bool)> {
        None
    }
}

pub struct Recording {
    pub path: PathBuf,
    pub samples: usize,
}

impl fmt::Display for Recording {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let samples = words::counted(self.samples, "sample");
        write!(out, "recorded {samples} in {}", words::path(&self.path))
    }
}

impl App {
    /// Gives whether the selected process has taken the key.
    fn trace_selected(&mut self, is_on: bool) -> bool {
        let process = self.selected_process().filter(|process| process.identity.is_some());
        let traced = process
            .and_then(|process| Some((process.pid, self.recorder.trace(process.pid, is_on)?)));
        let Some((pid, (path, is_change))) = traced else { return false };
        let path = words::path(&path);
        match (is_on, is_change) {
            (true, true) => self.say(format!("tracing process {pid} to {path}; F6 stops")),
            (true, false) => self.warn(format!("process {pid} is traced already; F6 stops")),
            (false, true) => self.say(format!("stopped tracing process {pid} to {path}")),
            (false, false) => return false,
        }
        true
    }

    pub(super) fn start_recording(&mut self) {
        if self.trace_selected(true) {
            return;
        } else if self.is_recording {
            return self.warn("already recording; F6 stops it");
        } else if self.playback.is_some() {
            return self.warn("this is a recording already");
        }
        let path = match self.recorder.start() {
            Ok(path) => path,
            Err(error) => return self.fail("Nothing is recorded", &error),
        };
        self.say(format!("recording to {}; F6 stops", words::path(&path)));
        self.recordings.push(Recording { path, samples: 0 });
        self.is_recording = true;
        let past: Vec<_> = self.nodes.recent().collect();
        let appended = self.recorder.append(&past).map(|()| past.len());
        self.count(appended);
    }

    pub(super) fn record(&mut self, report: &Report) {
        if self.is_recording {
            let appended = self.recorder.append(&[report]).map(|()| 1);
            self.count(appended);
        }
    }

    fn count(&mut self, appended: Result<usize>) {
        match appended {
            Ok(more) => self.recordings.last_mut().into_iter().for_each(|r| r.samples += more),
            Err(error) => {
                self.is_recording = false;
                self.fail("The recording has stopped", &error);
            }
        }
    }

    pub(super) fn stop_recording(&mut self) {
        if self.trace_selected(false) {
            return;
        }
        match self.recordings.last().filter(|_| self.is_recording) {
            Some(recording) => self.say(recording.to_string()),
            None => self.warn("not recording; F5 starts, and F7 sorts"),
        }
        self.is_recording = false;
    }
}
