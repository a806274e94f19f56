//! One thread for each device, because a call to a driver has no time-out.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};
use std::{io, thread};

use crate::{Device, Status};

/// A device that is late keeps readings that are younger than this.
const FRESH: Duration = Duration::from_secs(1);

/// One device of any vendor.
pub trait Sensor: Send + 'static {
    /// What is known without asking the driver.
    fn known(&self) -> Device;

    /// May hang.
    fn read(&mut self) -> Device;
}

pub struct Worker {
    requests: SyncSender<()>,
    answers: Receiver<(Instant, Device)>,
    /// When the request that has no answer yet was made.
    asked: Option<Instant>,
    answered: Option<Instant>,
    /// The last answer has not been in a sample yet.
    is_new: bool,
    pub last: Device,
}

impl Worker {
    pub fn start(mut sensor: Box<dyn Sensor>) -> io::Result<Self> {
        let ((requests, requested), (answer, answers)) =
            (mpsc::sync_channel(1), mpsc::sync_channel(1));
        let last = sensor.known();
        thread::Builder::new().name("gpu".into()).spawn(move || {
            for () in requested {
                let device = sensor.read();
                _ = answer.send((Instant::now(), device));
            }
        })?;
        Ok(Self { requests, answers, asked: None, answered: None, is_new: false, last })
    }

    /// Gives false if an earlier request is still unanswered.
    pub fn ask(&mut self, now: Instant) -> bool {
        self.wait(now);
        let is_free = self.asked.is_none() && self.requests.send(()).is_ok();
        self.asked.get_or_insert(now);
        is_free
    }

    pub fn wait(&mut self, deadline: Instant) {
        if self.asked.is_none() {
            return;
        }
        match self.answers.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok((time, device)) => {
                (self.last, self.answered, self.asked, self.is_new) =
                    (device, Some(time), None, true);
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                self.last = self.last.without_readings(Status::Failed, "its reader has stopped");
                self.is_new = true;
            }
        }
    }

    /// Old readings are never passed off as new ones.
    pub fn device(&mut self) -> Device {
        let is_fresh = self.answered.is_some_and(|time| time.elapsed() < FRESH);
        if std::mem::take(&mut self.is_new) || is_fresh {
            return self.last.clone();
        }
        let problem = match self.asked.map_or(0, |time| time.elapsed().as_secs()) {
            0 => "no answer from the driver yet".into(),
            seconds => format!("no answer from the driver for {seconds} s"),
        };
        self.last.without_readings(Status::Unresponsive, problem)
    }
}
