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
    pub(super) fn start_recording(&mut self) {
        if self.is_recording {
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
        match self.recordings.last().filter(|_| self.is_recording) {
            Some(recording) => self.say(recording.to_string()),
            None => self.warn("not recording; F5 starts, and F7 sorts"),
        }
        self.is_recording = false;
    }
}
