//! Adds what the host knows to the processes that a driver lists.

mod details;
mod host;
mod stat;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use crate::counter::Counter;
use crate::{Identity, Process};
use details::{Details, Fetcher};
pub use host::Host;
pub use stat::Stat;
use stat::StatFile;

/// Linux gives out no larger pid.
const MAX_PID: u32 = 1 << 22;

pub fn is_pid(number: u32) -> bool {
    (1..=MAX_PID).contains(&number)
}

/// Where a pid comes from.
#[derive(Clone, Copy)]
pub enum Origin {
    /// Our own `/proc`.
    Proc,
    /// A driver, which may count as the host does. Its clients have open a file whose path begins so.
    Driver(&'static str),
}

/// The processes of one device. A refresh costs one read for each.
pub struct Table {
    host: Arc<Host>,
    entries: BTreeMap<u32, Entry>,
    fetcher: Fetcher,
}

struct Entry {
    is_listed: bool,
    last_worked: Instant,
    /// `None` if the pid is not known to mean a process in our `/proc`.
    live: Option<Live>,
}

struct Live {
    file: StatFile,
    stat: Stat,
    is_proven: bool,
    cpu_ticks: Counter,
    details: Details,
}

impl Table {
    pub fn new(host: Arc<Host>) -> Self {
        Self { fetcher: Fetcher::new(host.clone()), host, entries: BTreeMap::new() }
    }

    pub fn describe(&mut self, processes: &mut [Process], origin: impl Fn(u32) -> Origin) {
        let now = Instant::now();
        for process in processes.iter() {
            self.refresh(process.pid, origin(process.pid), now);
        }
        self.entries.retain(|_, entry| std::mem::take(&mut entry.is_listed));
        for (identity, details) in self.fetcher.collect() {
            let live = self.entries.get_mut(&identity.pid).and_then(|entry| entry.live.as_mut());
            if let Some(live) = live.filter(|live| live.stat.start_ticks == identity.start_ticks) {
                live.details = details;
            }
        }
        for process in processes {
            if let Some(entry) = self.entries.get_mut(&process.pid) {
                entry.fill(process, &self.host, now);
            }
        }
    }

    fn refresh(&mut self, pid: u32, origin: Origin, now: Instant) {
        let is_new = !self.entries.contains_key(&pid);
        let entry = self.entries.entry(pid).or_insert(Entry {
            is_listed: false,
            last_worked: now,
            live: None,
        });
        if std::mem::replace(&mut entry.is_listed, true) {
            return;
        }
        if let Some(mut live) = entry.live.take()
            && let Some(stat) =
                live.file.read().filter(|stat| stat.start_ticks == live.stat.start_ticks)
        {
            // After an `exec`, or a new title.
            if stat.name != live.stat.name {
                self.fetcher.request(Identity { pid, start_ticks: stat.start_ticks });
            }
            live.cpu_ticks.update(now, Some(stat.cpu_ticks));
            entry.live = Some(Live { stat, ..live });
            return;
        }
        // A driver can go on listing a process that has ended, whose pid another may get.
        let (is_proven, needed) = match origin {
            Origin::Proc => (true, None),
            Origin::Driver(device) => {
                let is_proven = self.host.has_host_pids;
                (is_proven, Some(device).filter(|_| !(is_proven && is_new)))
            }
        };
        if let Some(file) = StatFile::open(&self.host, pid)
            && needed.is_none_or(|device| self.host.has_open(pid, device))
            && let Some(stat) = file.read()
        {
            self.fetcher.request(Identity { pid, start_ticks: stat.start_ticks });
            let mut cpu_ticks = Counter::default();
            cpu_ticks.update(now, Some(stat.cpu_ticks));
            entry.live =
                Some(Live { file, stat, is_proven, cpu_ticks, details: Details::default() });
            entry.last_worked = now;
        }
    }
}

impl Entry {
    fn fill(&mut self, process: &mut Process, host: &Host, now: Instant) {
        let video = process.encoder_percent.max(process.decoder_percent);
        let is_resting = process.utilization_percent == Some(0) && video.unwrap_or(0) == 0;
        if !is_resting {
            self.last_worked = now;
        }
        if process.utilization_percent.is_some() {
            let holds_memory = process.memory_used_bytes.is_some_and(|bytes| bytes > 0);
            process.idle = Some(
                is_resting && holds_memory && now - self.last_worked >= host.options.idle_after,
            );
        }
        let Some(Live { stat, details, cpu_ticks, is_proven, .. }) = &self.live else { return };
        process.user = details.user.clone();
        process.command = details.command.clone().or_else(|| Some(format!("[{}]", stat.name())));
        process.job = details.job.clone();
        process.container = details.container.clone();
        let cores = cpu_ticks.per_second().map(|ticks| ticks / host.ticks_per_second);
        process.cpu_percent = cores.map(|cores| (cores * 100.0).round() as u32);
        process.host_memory_bytes = stat.resident_pages.checked_mul(host.page_bytes);
        process.identity =
            is_proven.then_some(Identity { pid: process.pid, start_ticks: stat.start_ticks });
    }
}

/// `None` if the memory of any is unknown.
pub fn memory_sum(processes: &[Process]) -> Option<u64> {
    processes.iter().try_fold(0u64, |sum, process| sum.checked_add(process.memory_used_bytes?))
}
