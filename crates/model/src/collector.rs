//! What a reader writes its events to. Each thread has one.

use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::name_cache::NameCache;
use crate::{
    Catalog, DomainKey, Event, Flags, Kind, KindSet, Loss, NameId, Place, ProcessId, ProcessKey,
    Records, Tally, TrackId, TrackKey,
};

/// How many events there are and where they lie on their source's clock.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent {
    #[serde(with = "crate::portable::array")]
    pub counts: [u64; Kind::COUNT],
    pub first: i64,
    /// The latest time that was recorded; an unfinished span adds only its start.
    pub last: i64,
}

impl Default for Extent {
    fn default() -> Self {
        Self { counts: [0; Kind::COUNT], first: i64::MAX, last: i64::MIN }
    }
}

impl Extent {
    pub fn count(&self, kind: Kind) -> u64 {
        self.counts[kind as usize]
    }

    /// Whether there is an event of any of these kinds.
    pub fn has(&self, kinds: KindSet) -> bool {
        kinds.iter().any(|kind| self.count(kind) > 0)
    }

    pub fn is_empty(&self) -> bool {
        self.first > self.last
    }

    pub fn merge(&mut self, other: &Extent) {
        self.counts.iter_mut().zip(&other.counts).for_each(|(count, more)| *count += more);
        self.first = self.first.min(other.first);
        self.last = self.last.max(other.last);
    }
}

/// The events that one partition holds for one process, in the source's order.
#[derive(Debug)]
pub struct Batch {
    pub process: ProcessId,
    pub key: ProcessKey,
    pub records: Records,
    pub extent: Extent,
    pub has_unfinished: bool,
    /// If its partition mixes families: the kinds that it may hold, the first of its own family.
    pub kinds: Option<KindSet>,
}

impl Batch {
    #[inline(always)]
    fn push(&mut self, event: Event, detail: &[u64]) {
        let Batch { records, extent, has_unfinished, .. } = self;
        *has_unfinished |= event.end == Event::NO_END;
        extent.counts[event.kind() as usize] += 1;
        extent.first = extent.first.min(event.start);
        extent.last =
            extent.last.max(if event.end == Event::NO_END { event.start } else { event.end });
        records.push(event, detail);
    }
}

pub struct Collector<'a> {
    catalog: &'a Mutex<Catalog>,
    source: u32,
    names: NameCache,
    domains: FxHashMap<DomainKey, u32>,
    tracks: FxHashMap<(u32, Place), (TrackId, usize)>,
    /// The last entry of `tracks` that was asked for. Rows come in long runs of one track.
    current: Option<((u32, Place), (TrackId, usize))>,
    found: FxHashMap<(u32, Place), (TrackId, ProcessId)>,
    batch_of: FxHashMap<ProcessId, usize>,
    batches: Vec<Batch>,
    spare: Vec<Records>,
    pub tally: Tally,
    /// Whether a kernel needs its whole detail, and not only its names.
    pub wants_shapes: bool,
    /// A reader may leave out other kinds.
    pub wanted: KindSet,
}

impl<'a> Collector<'a> {
    pub fn new(catalog: &'a Mutex<Catalog>) -> Self {
        Self {
            catalog,
            source: 0,
            names: NameCache::default(),
            domains: FxHashMap::default(),
            tracks: FxHashMap::default(),
            current: None,
            found: FxHashMap::default(),
            batch_of: FxHashMap::default(),
            batches: Vec::new(),
            spare: Vec::new(),
            tally: Tally::default(),
            wants_shapes: true,
            wanted: KindSet::ALL,
        }
    }

    /// Forgets the last partition's batches, and gets ready for a partition of `source`.
    pub fn begin(&mut self, source: u32) {
        self.source = source;
        self.tracks.clear();
        self.domains.clear();
        self.found.clear();
        self.batch_of.clear();
        self.current = None;
        self.tally = Tally::default();
        self.spare.extend(self.batches.drain(..).map(|batch| batch.records).take(4));
        self.spare.truncate(4);
    }

    pub fn batches(&self) -> &[Batch] {
        &self.batches
    }

    pub fn catalog(&self) -> MutexGuard<'a, Catalog> {
        self.catalog.lock()
    }

    pub fn process(&self, pid: u32) -> ProcessKey {
        ProcessKey { source: self.source, pid }
    }

    /// Invalid UTF-8 becomes replacement characters.
    #[inline]
    pub fn name(&mut self, text: &[u8]) -> NameId {
        self.names.get(text, || self.catalog.lock().names.intern(&String::from_utf8_lossy(text)))
    }

    #[inline]
    pub fn domain_tag(&mut self, pid: u32, id: u32) -> u32 {
        if id == 0 {
            return Catalog::DEFAULT_DOMAIN;
        }
        let key = DomainKey { process: self.process(pid), id };
        *self.domains.entry(key).or_insert_with(|| self.catalog.lock().domain_tag(key))
    }

    /// Finds a track, and makes it the one that [`Collector::push`] adds to.
    #[inline(always)]
    pub fn track(&mut self, pid: u32, place: Place) -> TrackId {
        match self.current {
            Some((key, (id, _))) if key == (pid, place) => id,
            _ => self.switch_track(pid, place),
        }
    }

    fn switch_track(&mut self, pid: u32, place: Place) -> TrackId {
        let found = self.tracks.get(&(pid, place)).copied().unwrap_or_else(|| {
            let (id, process) = self.find_track(pid, place);
            let known = self.batch_of.get(&process).copied();
            let batch = known.unwrap_or_else(|| self.add_batch(process, pid, None));
            self.batch_of.insert(process, batch);
            self.tracks.insert((pid, place), (id, batch));
            (id, batch)
        });
        self.current = Some(((pid, place), found));
        found.0
    }

    /// Finds a track and its process, for a reader that keeps track of its batches itself.
    pub fn find_track(&mut self, pid: u32, place: Place) -> (TrackId, ProcessId) {
        *self.found.entry((pid, place)).or_insert_with(|| {
            let mut catalog = self.catalog.lock();
            let id =
                catalog.track(TrackKey { process: ProcessKey { source: self.source, pid }, place });
            (id, catalog.tracks()[id.0 as usize].process)
        })
    }

    /// Adds an event to the track that was last asked for.
    #[inline(always)]
    pub fn push(&mut self, event: Event, detail: &[u64]) {
        let (_, (track, batch)) = self.current.expect("a track comes before its events");
        debug_assert_eq!(track, event.track);
        self.batches[batch].push(event, detail);
    }

    /// Starts a batch, for a reader that keeps track of its batches itself. Gives its index.
    pub fn add_batch(&mut self, process: ProcessId, pid: u32, kinds: Option<KindSet>) -> usize {
        let mut records = self.spare.pop().unwrap_or_default();
        records.clear();
        let (key, extent) = (self.process(pid), Extent::default());
        self.batches.push(Batch { process, key, records, extent, has_unfinished: false, kinds });
        self.batches.len() - 1
    }

    #[inline(always)]
    pub fn push_to(&mut self, batch: usize, event: Event, detail: &[u64]) {
        self.batches[batch].push(event, detail);
    }

    /// Orders the batches by their kinds, so that it does not matter which came up first. Their
    /// indexes are void afterwards.
    pub fn sort_batches(&mut self) {
        self.batches.sort_by_cached_key(|batch| batch.kinds.and_then(|kinds| kinds.iter().next()));
    }

    /// Adds an event that gets its time later, from another one.
    pub fn push_untimed(&mut self, event: Event, detail: &[u64]) {
        let (_, (_, batch)) = self.current.expect("a track comes before its events");
        self.push_untimed_to(batch, event, detail);
    }

    pub fn push_untimed_to(&mut self, batch: usize, event: Event, detail: &[u64]) {
        let Batch { records, extent, .. } = &mut self.batches[batch];
        extent.counts[event.kind() as usize] += 1;
        records.push(event.flagged(Flags::UNTIMED, true), detail);
    }

    #[inline]
    pub fn lose(&mut self, loss: Loss) {
        self.tally.add(loss, 1);
    }
}
