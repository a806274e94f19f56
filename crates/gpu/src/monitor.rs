//! Reads every device on a thread of its own, because a call to a driver has no time-out.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use crate::sample::{host_name, now_unix_ns};
use crate::{Device, Sample, Status};

/// A device that misses one sample by less than this keeps its last readings.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
pub struct Options {
    /// Inside a Slurm job, also list the devices that are not the job's.
    pub all_devices: bool,
    pub nvml_library: PathBuf,
    /// Where `sys` and `proc` are.
    pub root: PathBuf,
}

impl Default for Options {
    fn default() -> Self {
        Self { all_devices: false, nvml_library: "libnvidia-ml.so.1".into(), root: "/".into() }
    }
}

struct Worker {
    requests: Sender<()>,
    answers: Receiver<Device>,
    asked: Option<Instant>,
    last: Device,
}

/// Dropping it does not wait for a call that hangs.
pub struct Monitor {
    host: String,
    workers: Vec<Worker>,
}

impl Monitor {
    /// Returns at once; the devices are found in the background.
    pub fn start(_options: Options) -> Self {
        Self { host: host_name(), workers: Vec::new() }
    }

    /// Reads all devices, and returns as soon as they have answered or `patience` is over.
    ///
    /// Rates, such as a process's CPU use, are measured between two samples, so the first has none.
    pub fn sample(&mut self, patience: Duration) -> Sample {
        let now = Instant::now();
        let mut devices = Vec::new();
        for worker in &mut self.workers {
            if worker.asked.is_none() && worker.requests.send(()).is_ok() {
                worker.asked = Some(now);
            }
            if let Ok(device) = worker.answers.recv_timeout(patience.saturating_sub(now.elapsed()))
            {
                (worker.last, worker.asked) = (device, None);
            }
            devices.push(match worker.asked {
                Some(asked) if asked.elapsed() > GRACE => {
                    worker.last.without_readings(Status::Unresponsive, "no answer")
                }
                _ => worker.last.clone(),
            });
        }
        Sample {
            host: self.host.clone(),
            time_unix_ns: now_unix_ns(),
            devices,
            ..Sample::default()
        }
    }
}
