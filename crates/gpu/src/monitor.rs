//! Finds the devices, and gathers their readings into samples.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::job::{self, Job};
use crate::processes::Host;
use crate::sample::{host_name, now_unix_ns};
use crate::worker::{Sensor, Worker};
use crate::{Sample, drm, nvidia};

#[derive(Clone, Debug)]
pub struct Options {
    /// Inside a Slurm job, also list the devices that are not the job's.
    pub all_devices: bool,
    /// The variables that name the job and its devices.
    pub environment: BTreeMap<String, String>,
    /// How long a process must have done no work to be marked.
    pub idle_after: Duration,
    pub nvml_library: PathBuf,
    /// Where `sys` and `proc` are.
    pub root: PathBuf,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            all_devices: false,
            environment: job::environment(),
            idle_after: Duration::from_secs(30),
            nvml_library: "libnvidia-ml.so.1".into(),
            root: "/".into(),
        }
    }
}

/// What a back end found.
#[derive(Default)]
pub(crate) struct Found {
    pub sensors: Vec<Box<dyn Sensor>>,
    /// Worth saying only if no back end finds a device.
    pub looked_for: Vec<String>,
    pub problems: Vec<String>,
}

/// Dropping it does not wait for a call that hangs.
pub struct Monitor {
    host: String,
    job: Option<Job>,
    /// The back ends that are still starting, by what they ask.
    searches: Vec<(&'static str, Receiver<Found>)>,
    has_sampled: bool,
    /// By [`crate::Device::index`].
    workers: Vec<Worker>,
    /// Of the workers: which are the job's. Empty if all are shown.
    shown: Vec<bool>,
    looked_for: Vec<String>,
    problems: Vec<String>,
}

impl Monitor {
    /// Returns at once; the devices are found in the background.
    pub fn start(options: Options) -> Self {
        // A file is kept open for each process. Once there are threads, Linux stalls them all for
        // some 10 ms whenever it doubles the table of descriptors, so the table is grown first.
        _ = rustix::io::fcntl_dupfd_cloexec(std::io::stderr(), 1000);
        let job = Job::of(&options.environment).filter(|_| !options.all_devices);
        let host = Arc::new(Host::new(options));
        let search = |find: fn(&Arc<Host>) -> Found| {
            let ((sender, receiver), host) = (mpsc::channel(), host.clone());
            // If there is no thread, the closed channel tells.
            _ = thread::Builder::new().spawn(move || _ = sender.send(find(&host)));
            receiver
        };
        Self {
            host: host_name(),
            job,
            searches: vec![("NVIDIA's driver", search(nvidia::find)), ("sysfs", search(drm::find))],
            has_sampled: false,
            workers: Vec::new(),
            shown: Vec::new(),
            looked_for: Vec::new(),
            problems: Vec::new(),
        }
    }

    /// Reads all devices, and returns as soon as they have answered or `patience` is over. It does
    /// not wait again for a call that outlasted an earlier sample.
    ///
    /// Rates, such as a process's CPU use, are measured between two samples, so the first has none.
    pub fn sample(&mut self, patience: Duration) -> Sample {
        let began = Instant::now();
        // Each search gets a share, so that one that hangs leaves time to read the other's devices.
        let shares = if self.has_sampled { [0, 0] } else { [4, 5] };
        self.adopt(shares.map(|share| began + patience / 6 * share));
        self.has_sampled = true;

        let time_unix_ns = now_unix_ns();
        let (now, shown) = (Instant::now(), &self.shown);
        let is_shown = |index: usize| shown.get(index).copied().unwrap_or(true);
        let asked: Vec<_> = (0..self.workers.len())
            .filter(|&index| is_shown(index) && self.workers[index].ask(now))
            .collect();
        // The last to be asked is likely the last to answer, which saves being woken for each.
        asked.iter().rev().for_each(|&index| self.workers[index].wait(began + patience));

        let mut sample = Sample { host: self.host.clone(), time_unix_ns, ..Sample::default() };
        self.select(&mut sample);
        for (index, worker) in self.workers.iter_mut().enumerate() {
            if self.shown.get(index) != Some(&false) {
                sample.devices.push(crate::Device { index: index as u32, ..worker.device() });
            }
        }
        sample.notes.extend(self.problems.iter().cloned());
        sample
            .notes
            .extend(self.searches.iter().map(|(what, _)| format!("{what} has not answered yet")));
        if sample.devices.is_empty() {
            sample.notes.extend(self.looked_for.iter().cloned());
        }
        sample
    }

    /// Whether more devices may yet be found.
    pub fn is_searching(&self) -> bool {
        !self.searches.is_empty()
    }

    /// Starts a worker for each device of the searches that end by their deadlines.
    fn adopt(&mut self, deadlines: [Instant; 2]) {
        for ((what, search), deadline) in
            std::mem::take(&mut self.searches).into_iter().zip(deadlines)
        {
            match search.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(found) => {
                    self.looked_for.extend(found.looked_for);
                    self.problems.extend(found.problems);
                    for sensor in found.sensors {
                        match Worker::start(sensor) {
                            Ok(worker) => self.workers.push(worker),
                            Err(error) => self
                                .problems
                                .push(format!("a GPU is left out, as it got no thread: {error}")),
                        }
                    }
                }
                Err(RecvTimeoutError::Timeout) => self.searches.push((what, search)),
                Err(RecvTimeoutError::Disconnected) => {
                    self.problems.push(format!("{what} could not be asked"))
                }
            }
        }
    }

    fn select(&mut self, sample: &mut Sample) {
        let Some(job) = &self.job else { return };
        let devices: Vec<_> = self.workers.iter().map(|worker| &worker.last).collect();
        self.shown = job.select(&devices);
        if self.shown.contains(&true) {
            sample.job = Some(job.id.clone());
        } else if !std::mem::take(&mut self.shown).is_empty() {
            sample.notes.push(format!(
                "none of these GPUs is known to be job {}'s, so all are shown",
                job.id
            ));
        }
    }
}
