//! Numbers for pids and tids that are words, and the process that a GPU's events belong to.
//!
//! The PyTorch profiler writes each GPU as a process of its own, with its ordinal as the pid.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use wakeline_model::{Event, Gpu, Ordinal, Place};

use super::fields::Fields;
use crate::json::Value;
use crate::staged::Stage;

/// Above Linux's largest pid.
const FIRST_MADE_UP: u32 = 1 << 23;
/// How many recent calls are kept to find their GPU by.
const RECENT: usize = 1 << 14;

#[derive(Default)]
pub struct Processes {
    made_up: FxHashMap<Box<[u8]>, u32>,
    /// In our own traces: the thread that a tid is a lane of, and the host of each pid.
    pub lanes: FxHashMap<(u32, u32), u32>,
    host_names: BTreeMap<u32, String>,
    /// Those with operators or calls, and whether they have calls.
    hosts: BTreeMap<u32, bool>,
    /// By the low bits of a correlation id: all of it, and the pid.
    recent: Vec<(u32, u32)>,
    /// By the pid of a GPU and of a host: how much of the work followed a call of that host.
    votes: BTreeMap<(u32, u32), u64>,
}

impl Processes {
    /// Also gives whether it is made up.
    #[inline]
    fn number(&mut self, id: Value<'_>, least: i64) -> (u32, bool) {
        match id.integer() {
            Some(number) if (least..u32::MAX.into()).contains(&number) => (number as u32, false),
            _ if id.is_absent() => (0, false),
            _ => {
                let next = FIRST_MADE_UP + self.made_up.len() as u32;
                let known = self.made_up.get(id.bare()).copied();
                (
                    known.unwrap_or_else(|| *self.made_up.entry(id.bare().into()).or_insert(next)),
                    true,
                )
            }
        }
    }

    #[inline]
    pub fn pid(&mut self, id: Value<'_>, stage: &mut Stage) -> u32 {
        let (pid, is_made_up) = self.number(id, 0);
        if is_made_up {
            let names = &mut stage.description.process_names;
            names.entry(pid).or_insert_with(|| id.string().unwrap_or_default());
        }
        pid
    }

    /// The profiler writes the low half of a `pthread_t` with a sign.
    #[inline]
    pub fn thread(&mut self, event: &Fields<'_>, stage: &mut Stage) -> (u32, u32) {
        let pid = self.pid(event.pid, stage);
        let (tid, is_made_up) = self.number(event.tid, i32::MIN.into());
        if is_made_up && !stage.thread_names.contains_key(&(pid, tid)) {
            let name = stage.name(&event.tid.text());
            stage.thread_names.insert((pid, tid), name);
        }
        (pid, self.lanes.get(&(pid, tid)).copied().unwrap_or(tid))
    }

    pub fn note_rank(&mut self, pid: u32, host: String) {
        self.note_host(pid, true);
        self.host_names.insert(pid, host);
    }

    #[inline]
    pub fn note_host(&mut self, pid: u32, calls: bool) {
        *self.hosts.entry(pid).or_default() |= calls;
    }

    #[inline]
    pub fn note_call(&mut self, pid: u32, call: &Event) {
        self.note_host(pid, true);
        self.recent.resize(RECENT, (0, 0));
        self.recent[call.tag as usize % RECENT] = (call.tag, pid);
    }

    /// The pid that it is written with, for now.
    #[inline]
    pub fn of_work(&mut self, event: &Fields<'_>, stage: &mut Stage) -> u32 {
        let (pid, id) = (self.pid(event.pid, stage), event.common.correlation.unwrap_or(0));
        if let Some(&(known, host)) = self.recent.get(id as usize % RECENT)
            && known == id
            && id != 0
        {
            *self.votes.entry((pid, host)).or_default() += 1;
        }
        pid
    }

    /// Moves GPU work to its process. Gives whether the trace has any event of PyTorch's.
    pub fn finish(mut self, stage: &mut Stage, warnings: &mut Vec<String>) -> bool {
        let is_gpu = |place: Place| matches!(place, Place::Stream { .. } | Place::UnknownThread);
        let gpus = stage.tracks.iter().filter(|track| is_gpu(track.1)).map(|track| track.0);
        let gpus: BTreeSet<_> = gpus.collect();
        let known = self.hosts.clone();
        if self.hosts.values().any(|&calls| calls) {
            self.hosts.retain(|_, calls| *calls);
        }
        let Some(&first) = self.hosts.keys().chain(&gpus).next() else { return false };
        let host_of = |gpu: u32| {
            let votes = self.votes.range((gpu, 0)..=(gpu, u32::MAX));
            votes.max_by_key(|&(_, count)| count).map_or(first, |(&(_, host), _)| host)
        };
        // Python threads that began before the capture have pid 0.
        let is_moved = |pid: u32| !known.contains_key(&pid) && (pid == 0 || gpus.contains(&pid));
        if self.hosts.len() > 1 && gpus.iter().any(|&pid| is_moved(pid)) {
            let (path, count) = (&stage.description.path, self.hosts.len());
            warnings.push(format!(
                "{path:?} holds {count} processes, and which of them used each GPU was inferred; \
                if you can, give the file of each rank"
            ));
        }
        let moved = stage.tracks.iter_mut().filter(|(pid, _)| is_moved(*pid));
        moved.for_each(|(pid, _)| *pid = host_of(*pid));
        if self.host_names.is_empty() {
            name_devices(stage);
        } else {
            self.keep_hosts_apart(stage);
        }
        true
    }

    /// A source has one host, so the GPUs of several are numbered through.
    fn keep_hosts_apart(&self, stage: &mut Stage) {
        let hosts = BTreeSet::from_iter(self.host_names.values());
        if hosts.len() == 1 {
            stage.description.host = hosts.first().map(|&name| name.clone());
            return;
        }
        let gpu = |&(pid, place): &(u32, Place)| match place {
            Place::Stream { ordinal, .. } => Some(((self.host_names.get(&pid), ordinal), pid)),
            _ => None,
        };
        let used = Vec::from_iter(BTreeSet::from_iter(stage.tracks.iter().filter_map(gpu)));
        for (users, gpu) in used.chunk_by(|a, b| a.0 == b.0).zip(0..) {
            let entry = |&((_, ordinal), pid)| Ordinal { pid: Some(pid), ordinal, gpu };
            stage.description.ordinals.extend(users.iter().map(entry));
        }
    }
}

/// With ROCm, kernels name their GPU by its place among all agents, CPUs too, while the list of
/// devices and the allocations use HIP's ordinal.
fn name_devices(stage: &mut Stage) {
    let ordinal = |&(_, place): &(u32, Place)| match place {
        Place::Stream { ordinal, .. } => Some(ordinal),
        _ => None,
    };
    let used: BTreeSet<_> = stage.tracks.iter().filter_map(ordinal).collect();
    let memories = stage.tracks.iter_mut().filter_map(|(_, place)| match place {
        Place::DeviceMemory { ordinal } => Some(ordinal),
        _ => None,
    });
    if let ([memory], &[only]) = (&mut memories.collect::<Vec<_>>()[..], &Vec::from_iter(&used)[..])
    {
        **memory = *only;
    }
    let gpus = &mut stage.description.gpus;
    let name = gpus.first().and_then(|first| first.name.clone());
    let name = name.filter(|name| gpus.iter().all(|gpu| gpu.name.as_ref() == Some(name)));
    let listed: BTreeSet<_> = gpus.iter().map(|gpu| gpu.id).collect();
    gpus.extend(used.difference(&listed).map(|&id| Gpu {
        id,
        name: name.clone(),
        ..Gpu::default()
    }));
}
