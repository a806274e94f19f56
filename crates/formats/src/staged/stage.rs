//! Takes a reader's events in any order. Its names and tracks have ids of its own.

use std::collections::BTreeMap;
use std::path::Path;

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;
use wakeline_model::detail::{COPY_KINDS, Kernel, Transfer, words};
use wakeline_model::text::{is_communication, short_kernel_name};
use wakeline_model::{
    Description, Error, Event, Flags, Kind, KindSet, Loss, NameId, Place, Result, Tally, TrackId,
};

use super::origin::Origin;
use super::store::{Shelf, Store};
use super::{Room, Staged};

const MAX_NAME_BYTES: usize = 1 << 20;
const MAX_TRACKS: usize = 1 << 20;
/// Past this much text, arguments that would add to it are left out.
const ROOM_FOR_ARGUMENTS: usize = 16 << 20;

/// What a call says about the work that it starts, where that work does not say it itself.
#[derive(Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Launch {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u64,
    pub bytes: u64,
}

pub struct Stage {
    pub description: Description,
    pub tally: Tally,
    /// Counts of what is not turned into events, by what it is called.
    pub unread: BTreeMap<String, u64>,
    /// By id: the pid and the place, which a reader may still correct.
    pub tracks: Vec<(u32, Place)>,
    pub thread_names: BTreeMap<(u32, u32), NameId>,
    pub(super) store: Store,
    /// By the first kind of each group.
    pub(super) shelves: Vec<Shelf>,
    pub(super) kinds: KindSet,
    pub(super) launches: Shelf,
    pub(super) edges: Shelf,
    pub(super) origin: Origin,
    /// Each name's length in four bytes, then its text.
    pub(super) names: Vec<u8>,
    name_ids: FxHashMap<Box<[u8]>, NameId>,
    /// By a kernel's full name: its short one, and whether it communicates.
    kernels: FxHashMap<NameId, (NameId, bool)>,
    track_ids: FxHashMap<(u32, Place), TrackId>,
    excess: Option<&'static str>,
}

/// The kinds that share a partition with this one.
pub(super) fn group(kind: Kind) -> KindSet {
    if KindSet::NVTX.contains(kind) { KindSet::NVTX } else { KindSet::of(&[kind]) }
}

impl Stage {
    /// `scratch` is a free path, which must outlast the source.
    pub fn new(path: &Path, profiler: &'static str, scratch: &Path) -> Result<Self> {
        let mut stage = Self {
            description: Description {
                path: path.into(),
                profiler: Some(profiler),
                ..Description::default()
            },
            tally: Tally::default(),
            unread: BTreeMap::new(),
            tracks: Vec::new(),
            thread_names: BTreeMap::new(),
            store: Store::create(scratch)?,
            shelves: Kind::ALL.iter().map(|_| Shelf::default()).collect(),
            kinds: KindSet::NONE,
            launches: Shelf::default(),
            edges: Shelf::default(),
            origin: Origin::default(),
            names: Vec::new(),
            name_ids: FxHashMap::default(),
            kernels: FxHashMap::default(),
            track_ids: FxHashMap::default(),
            excess: None,
        };
        stage.name(b"");
        Ok(stage)
    }

    /// A range's tag is the name of its domain.
    #[inline]
    pub fn name(&mut self, text: &[u8]) -> NameId {
        self.name_ids.get(text).copied().unwrap_or_else(|| self.add_name(text))
    }

    /// For an argument's text, of which a trace may have any amount.
    pub fn argument(&mut self, text: &[u8]) -> Option<NameId> {
        let has_room = self.names.len() < ROOM_FOR_ARGUMENTS && text.len() <= MAX_NAME_BYTES;
        let found = if has_room { Some(self.name(text)) } else { self.name_ids.get(text).copied() };
        self.tally.add(Loss::Arguments, u64::from(found.is_none()));
        found
    }

    #[cold]
    fn add_name(&mut self, text: &[u8]) -> NameId {
        if text.len() > MAX_NAME_BYTES {
            self.excess = Some("has a name that is longer than 1 MiB");
            return NameId::EMPTY;
        }
        self.tally.add(Loss::NotUtf8, u64::from(str::from_utf8(text).is_err()));
        self.names.extend((text.len() as u32).to_le_bytes().iter().chain(text));
        let id = NameId(self.name_ids.len() as u32);
        self.name_ids.insert(text.into(), id);
        id
    }

    #[inline]
    pub fn track(&mut self, pid: u32, place: Place) -> TrackId {
        *self.track_ids.entry((pid, place)).or_insert_with(|| {
            self.tracks.push((pid, place));
            TrackId(self.tracks.len() as u32 - 1)
        })
    }

    #[inline]
    pub fn lose(&mut self, loss: Loss) {
        self.tally.add(loss, 1);
    }

    pub fn leave_unread(&mut self, name: &str, count: u64) {
        match self.unread.get_mut(name) {
            Some(known) => *known += count,
            None if count > 0 => _ = self.unread.insert(name.into(), count),
            None => {}
        }
    }

    /// Counts what is wrong with it. Without an end, it is unfinished.
    #[inline]
    pub fn span(&mut self, start: Option<i64>, end: Option<i64>) -> Option<(i64, i64)> {
        self.tally.add(Loss::Untimed, u64::from(start.is_none()));
        let (start, end) = (start?, end.unwrap_or(Event::NO_END));
        self.tally.add(Loss::Backwards, u64::from(end < start));
        Some((start, end.max(start)))
    }

    #[inline]
    pub fn push(&mut self, event: Event, detail: &[u64]) {
        let kind = event.kind();
        let shelf = if KindSet::NVTX.contains(kind) { Kind::PushPop } else { kind };
        self.kinds = self.kinds.with(kind);
        self.origin.add(&event);
        self.shelves[shelf as usize].push(event, detail, &mut self.store);
    }

    /// A kernel's full name, its short name, and whether it communicates.
    pub fn kernel_names(&mut self, text: &[u8]) -> (NameId, NameId, bool) {
        let full = self.name(text);
        let (short, talks) = self.kernels.get(&full).copied().unwrap_or_else(|| {
            let short = short_kernel_name(text);
            let found = (self.name(short), is_communication(short));
            *self.kernels.entry(full).or_insert(found)
        });
        (full, short, talks)
    }

    /// `event` gets its name here.
    pub fn push_kernel(&mut self, mut event: Event, name: &[u8], mut kernel: Kernel) {
        let talks;
        (kernel.full_name, event.name, talks) = self.kernel_names(name);
        self.push(event.flagged(Flags::COMMUNICATION, talks), words(&kernel));
    }

    /// `event` gets the name here that it has in every other format.
    pub fn push_transfer(&mut self, mut event: Event, transfer: Transfer) {
        let direction = COPY_KINDS[usize::from(transfer.copy_kind)].as_bytes();
        event.name = match event.kind() {
            Kind::Memset => self.name(b"CUDA memset"),
            _ => self.name(&[b"CUDA memcpy ", direction].concat()),
        };
        self.push(event, words(&transfer));
    }

    pub fn push_launch(&mut self, call: Event, launch: &Launch) {
        self.launches.push(call, words(launch), &mut self.store);
    }

    /// To be called between stretches of work.
    pub fn check(&mut self) -> Result<()> {
        let many = (self.tracks.len() > MAX_TRACKS).then_some("has over 1,048,576 threads");
        match self.excess.or(many) {
            Some(cause) => Err(Error::input(&self.description.path, cause, "remove those events")),
            None => self.store.check(),
        }
    }

    /// `base_ns` is the time of day at the source's time 0, if that is known.
    pub fn finish(mut self, base_ns: i64, trusts_zero: bool, room: Room) -> Result<Staged> {
        super::edges::pair(&mut self, room)?;
        let origin = self.origin.find(trusts_zero);
        Staged::new(self, origin, base_ns)
    }
}
