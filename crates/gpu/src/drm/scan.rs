//! Finds the descriptors through which processes use any card. All cards share one search.

use std::io::ErrorKind;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::sysfs::Folder;
use crate::processes::Host;

const SHORTEST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub struct Descriptor {
    pub pid: u32,
    pub number: String,
    /// As in `renderD128`.
    pub node: String,
}

pub struct Scan {
    /// By pid.
    pub descriptors: Vec<Descriptor>,
    /// Some processes could not be looked into.
    pub is_partial: bool,
    good_until: Instant,
}

pub struct Scanner {
    host: Arc<Host>,
    latest: Mutex<Option<Arc<Scan>>>,
}

impl Scanner {
    pub fn new(host: Arc<Host>) -> Self {
        Self { host, latest: Mutex::default() }
    }

    pub fn scan(&self) -> Arc<Scan> {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        latest.take_if(|scan| scan.good_until < Instant::now());
        latest.get_or_insert_with(|| Arc::new(self.search())).clone()
    }

    fn search(&self) -> Scan {
        let began = Instant::now();
        let mut pids: Vec<u32> = Folder(self.host.path("proc"))
            .names()
            .iter()
            .filter_map(|name| name.parse().ok())
            .collect();
        pids.sort_unstable();
        // With `hidepid`, other users' processes are not even listed.
        let mut is_partial = !self.host.has_host_pids || pids.first() != Some(&1);
        let mut descriptors = Vec::new();
        for pid in pids {
            match self.host.open_files(pid) {
                Ok(files) => descriptors.extend(files.filter_map(|(number, path)| {
                    Some(Descriptor { pid, number, node: path.strip_prefix("/dev/dri/")?.into() })
                })),
                Err(error) => is_partial |= error.kind() == ErrorKind::PermissionDenied,
            }
        }
        // On a busy machine the search is long, and may take a hundredth of the time.
        let pause = (began.elapsed() * 100).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        Scan { descriptors, is_partial, good_until: Instant::now() + pause }
    }
}
