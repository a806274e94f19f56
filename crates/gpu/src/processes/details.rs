//! The facts of a process that are read once, and whose reading can hang: its command line waits
//! for the process's memory lock, and its user's name for a directory server.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use super::Host;
use crate::Identity;

/// How long a device's readings wait for the details of its new processes.
const PATIENCE: Duration = Duration::from_millis(250);
const MAX_COMMAND_LEN: u64 = 4096;
const MAX_FILE_LEN: u64 = 1 << 20;

#[derive(Default)]
pub struct Details {
    pub user: Option<String>,
    pub command: Option<String>,
    pub job: Option<String>,
    pub container: Option<String>,
}

type Answer = (Identity, Details);

pub struct Fetcher {
    host: Arc<Host>,
    queue: Arc<Mutex<VecDeque<Identity>>>,
    answers: (Sender<Answer>, Receiver<Answer>),
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Fetcher {
    pub fn new(host: Arc<Host>) -> Self {
        Self { host, queue: Arc::default(), answers: mpsc::channel() }
    }

    pub fn request(&self, identity: Identity) {
        lock(&self.queue).push_back(identity);
    }

    /// If a thread is stuck on one process, the next call's thread goes on with the others.
    pub fn collect(&self) -> impl Iterator<Item = Answer> {
        if !lock(&self.queue).is_empty() {
            let (host, queue, answers) =
                (self.host.clone(), self.queue.clone(), self.answers.0.clone());
            let (working, ended) = mpsc::channel::<()>();
            _ = thread::Builder::new().spawn(move || {
                for identity in std::iter::from_fn(|| lock(&queue).pop_front()) {
                    _ = answers.send((identity, read(&host, identity.pid)));
                }
                drop(working);
            });
            _ = ended.recv_timeout(PATIENCE);
        }
        self.answers.1.try_iter()
    }
}

fn text(path: &Path, limit: u64) -> Option<String> {
    let mut bytes = Vec::with_capacity(1024);
    File::open(path).ok()?.take(limit).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

fn read(host: &Host, pid: u32) -> Details {
    let folder = host.process(pid);
    let command = text(&folder.join("cmdline"), MAX_COMMAND_LEN)
        .map(|words| words.trim_end_matches('\0').replace('\0', " "));
    let cgroups = text(&folder.join("cgroup"), MAX_FILE_LEN).unwrap_or_default();
    let from_environment = || {
        let variables = text(&folder.join("environ"), MAX_FILE_LEN)?;
        let id = variables.split('\0').find_map(|entry| entry.strip_prefix("SLURM_JOB_ID="))?;
        id.parse::<u64>().ok().map(|id| id.to_string())
    };
    let job = match slurm_folder(&cgroups) {
        Some(name) => name
            .strip_prefix("job_")
            .map(String::from)
            .or_else(from_environment)
            .or(Some(name.into())),
        None => host.has_slurm.then(from_environment).flatten(),
    };
    Details {
        user: folder.metadata().ok().map(|about| host.user(about.uid())),
        command: command.filter(|command| !command.is_empty()),
        job,
        container: container(&cgroups),
    }
}

/// `job_123`, or from Slurm 26.05 an opaque id.
fn slurm_folder(cgroups: &str) -> Option<&str> {
    cgroups.lines().find_map(|line| {
        let mut folders = line
            .split('/')
            .skip_while(|name| !name.starts_with("slurm") && !name.ends_with("slurmstepd.scope"));
        let is_opaque = |name: &str| {
            name.len() == 14
                && name.strip_prefix('s').is_some_and(|id| {
                    id.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'A'..=b'Z'))
                })
        };
        folders.find(|name| name.starts_with("job_") || is_opaque(name))
    })
}

/// Docker, Podman, containerd and CRI-O all put the id's 64 digits into the path.
fn container(cgroups: &str) -> Option<String> {
    let id = cgroups
        .rsplit(|c: char| !c.is_ascii_alphanumeric())
        .find(|word| word.len() == 64 && word.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
    Some(id[..12].into())
}
