//! The names, processes, tracks and NVTX domains that readers come across.

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::portable::TrackOrder;
use crate::{NameId, Names};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProcessId(pub u32);

/// Pids collide between hosts, so a process is known by its source too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ProcessKey {
    pub source: u32,
    pub pid: u32,
}

impl ProcessKey {
    /// The pid of what belongs to no process, such as GPU metrics.
    pub const NO_PID: u32 = u32::MAX;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct TrackId(pub u32);

/// Where events happen. An `ordinal` is a process's own number for a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Place {
    Thread {
        tid: u32,
    },
    /// Waits and CUDA events, until their call shows the thread.
    UnknownThread,
    Stream {
        ordinal: u32,
        context: u32,
        stream: u32,
    },
    Migrations {
        ordinal: u32,
    },
    DeviceMemory {
        ordinal: u32,
    },
    /// `gpu` is a [`crate::Gpu::id`].
    GpuMetrics {
        gpu: u32,
    },
    Counters {
        label: NameId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TrackKey {
    pub process: ProcessKey,
    pub place: Place,
}

#[derive(Clone, Copy, Debug)]
pub struct Track {
    pub key: TrackKey,
    pub process: ProcessId,
}

/// Domain ids are per process, and the row that names one can be anywhere or missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DomainKey {
    pub process: ProcessKey,
    pub id: u32,
}

/// An NVTX domain as the whole job knows it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Domain {
    Default,
    Named(String),
    Unnamed(u32),
}

impl Domain {
    /// Empty for a domain that has no name.
    pub fn name(&self) -> &str {
        match self {
            Domain::Named(name) => name,
            _ => "",
        }
    }
}

/// A name and what ranks it: when something is named twice the greater wins, whichever
/// reader came first.
type Naming = (i64, NameId);

#[derive(Debug, Default)]
pub struct Catalog {
    pub names: Names,
    processes: Vec<ProcessKey>,
    process_ids: FxHashMap<ProcessKey, ProcessId>,
    tracks: Vec<Track>,
    track_ids: FxHashMap<TrackKey, TrackId>,
    domains: Vec<DomainKey>,
    domain_tags: FxHashMap<DomainKey, u32>,
    domain_names: FxHashMap<u32, Naming>,
    category_names: FxHashMap<(u32, u32), Naming>,
    thread_names: FxHashMap<(ProcessKey, u32), Naming>,
    pub track_order: TrackOrder,
}

/// What the processes that read other sources need of a catalog.
#[derive(Serialize, Deserialize)]
pub struct CatalogPart {
    tracks: Vec<TrackKey>,
    domains: Vec<(DomainKey, Option<Naming>)>,
    threads: Vec<((ProcessKey, u32), Naming)>,
}

impl Catalog {
    /// The tag of ranges in the default domain of any process.
    pub const DEFAULT_DOMAIN: u32 = 0;

    pub fn track(&mut self, key: TrackKey) -> TrackId {
        *self.track_ids.entry(key).or_insert_with(|| {
            let process = *self.process_ids.entry(key.process).or_insert_with(|| {
                self.processes.push(key.process);
                ProcessId(self.processes.len() as u32 - 1)
            });
            self.tracks.push(Track { key, process });
            TrackId(self.tracks.len() as u32 - 1)
        })
    }

    pub fn part(&self) -> CatalogPart {
        let domain = |(tag, &key)| (key, self.domain_names.get(&tag).copied());
        CatalogPart {
            tracks: self.tracks.iter().map(|track| track.key).collect(),
            domains: (1..).zip(&self.domains).map(domain).collect(),
            threads: self.thread_names.iter().map(|(&thread, &naming)| (thread, naming)).collect(),
        }
    }

    /// Adds the parts of all processes, of which `own` is this one's. Its ids stay as they are.
    pub fn complete(&mut self, parts: Vec<CatalogPart>, own: usize) {
        let before = parts[..own].iter().map(|part| part.tracks.len() as u32).sum();
        self.track_order = TrackOrder { before, own: self.tracks.len() as u32 };
        for CatalogPart { tracks, domains, threads } in parts {
            tracks.into_iter().for_each(|key| _ = self.track(key));
            for (key, naming) in domains {
                let tag = self.domain_tag(key);
                self.domain_names.extend(naming.map(|naming| (tag, naming)));
            }
            self.thread_names.extend(threads);
        }
    }

    pub fn process_id(&self, key: ProcessKey) -> Option<ProcessId> {
        self.process_ids.get(&key).copied()
    }

    /// Indexed by [`TrackId`].
    pub fn tracks(&self) -> &[Track] {
        &self.tracks
    }

    /// Indexed by [`ProcessId`].
    pub fn processes(&self) -> &[ProcessKey] {
        &self.processes
    }

    /// The tag that a reader gives to ranges of this domain.
    pub fn domain_tag(&mut self, key: DomainKey) -> u32 {
        if key.id == 0 {
            return Self::DEFAULT_DOMAIN;
        }
        *self.domain_tags.entry(key).or_insert_with(|| {
            self.domains.push(key);
            self.domains.len() as u32
        })
    }

    /// Each reader's tag in order, with its process unless it is the default domain.
    pub fn domains(&self) -> impl Iterator<Item = (Domain, Option<ProcessKey>)> {
        let others = (1..).zip(&self.domains).map(|(tag, key)| {
            let name = self.domain_names.get(&tag).map(|&(_, name)| self.names.text(name));
            let named = name.filter(|name| !name.is_empty()).map(|name| Domain::Named(name.into()));
            (named.unwrap_or(Domain::Unnamed(key.id)), Some(key.process))
        });
        std::iter::once((Domain::Default, None)).chain(others)
    }

    pub fn name_domain(&mut self, key: DomainKey, time: i64, name: NameId) {
        let tag = self.domain_tag(key);
        rename(&self.names, self.domain_names.entry(tag).or_insert((time, name)), (time, name));
    }

    pub fn name_category(&mut self, key: DomainKey, category: u32, time: i64, name: NameId) {
        let slot = (self.category_scope(key), category);
        rename(&self.names, self.category_names.entry(slot).or_insert((time, name)), (time, name));
    }

    /// Makes sure that a category in use has a name: its number, until a better one comes.
    pub fn use_category(&mut self, key: DomainKey, category: u32) {
        let number = self.names.intern(&category.to_string());
        self.name_category(key, category, i64::MIN, number);
    }

    /// Categories are per process also in the default domain, which has no tag of its own.
    fn category_scope(&mut self, key: DomainKey) -> u32 {
        let key = if key.id == 0 { DomainKey { id: u32::MAX, ..key } } else { key };
        self.domain_tag(key)
    }

    /// The name of a category in a range with this reader's tag.
    pub fn category_name(&self, process: ProcessKey, tag: u32, category: u32) -> NameId {
        let default = || self.domain_tags.get(&DomainKey { process, id: u32::MAX }).copied();
        let scope = if tag == Self::DEFAULT_DOMAIN { default() } else { Some(tag) };
        let found = scope.and_then(|scope| self.category_names.get(&(scope, category)));
        found.map_or(NameId::EMPTY, |&(_, name)| name)
    }

    /// A name that comes with the thread's priority is the profiler's own choice, and wins.
    pub fn name_thread(
        &mut self,
        process: ProcessKey,
        tid: u32,
        priority: Option<i64>,
        name: NameId,
    ) {
        let naming = (priority.unwrap_or(i64::MIN), name);
        rename(&self.names, self.thread_names.entry((process, tid)).or_insert(naming), naming);
    }

    /// A thread's name and its priority.
    pub fn thread(&self, process: ProcessKey, tid: u32) -> (Option<&str>, Option<i64>) {
        let (priority, name) =
            *self.thread_names.get(&(process, tid)).unwrap_or(&(i64::MIN, NameId::EMPTY));
        (
            (name != NameId::EMPTY).then(|| self.names.text(name)),
            (priority != i64::MIN).then_some(priority),
        )
    }
}

fn rename(names: &Names, current: &mut Naming, new: Naming) {
    if (new.0, names.text(new.1)) > (current.0, names.text(current.1)) {
        *current = new;
    }
}
