//! Turns a chunk's events into the model's.

mod gpu;
mod host;
mod symbols;
mod totals;

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};
use wakeline_model::{
    Collector, DomainKey, Event, Flags, Kind, KindSet, Loss, NameId, Place, TrackId,
};
use wakeline_wire::Kind as Stored;
use wakeline_wire::events::{self, CHANGES_THREAD, Payload, UNFINISHED};

use super::TIMES;
use super::definitions::Definitions;

type Raw<'a> = events::Event<'a, u32>;
/// A track, and the index of a batch.
type Target = (TrackId, usize);

/// The domain of instrumented functions, as for OTF2.
const FUNCTIONS: &[u8] = b"Function";

/// What a stored kind becomes.
pub fn kinds_of(kind: Stored) -> KindSet {
    KindSet::of(match kind {
        Stored::Range | Stored::FreeRange | Stored::Mark => {
            &[Kind::PushPop, Kind::StartEnd, Kind::Mark]
        }
        Stored::Function => &[Kind::PushPop, Kind::StartEnd, Kind::Mark],
        Stored::Wakeup => &[Kind::Link],
        Stored::CallPath => &[Kind::CallPath],
        Stored::OsCall => &[Kind::OsRuntime, Kind::Pthread],
        Stored::FileAccess => &[Kind::FileAccess],
        Stored::CudaCall => &[Kind::CudaApi],
        Stored::Kernel => &[Kind::Kernel],
        Stored::Copy => &[Kind::Memcpy],
        Stored::Memset => &[Kind::Memset],
        Stored::Graph => &[Kind::Graph],
        Stored::Sync => &[Kind::Sync],
        Stored::Allocation => &[Kind::Allocation],
        Stored::PageFault => &[Kind::CpuFault, Kind::GpuFault],
        Stored::Cublas => &[Kind::Cublas],
        Stored::Cudnn => &[Kind::Cudnn],
        Stored::Sample => &[Kind::Sample, Kind::Frame],
        Stored::SwitchIn | Stored::SwitchOut => &[Kind::Sched, Kind::SchedOut],
        Stored::Mpi => &[Kind::Mpi],
        Stored::OpenMp => &[Kind::OpenMp],
        Stored::OpenAcc => &[Kind::OpenAcc],
        Stored::Overhead => &[Kind::Overhead],
        Stored::Counter => &[Kind::CpuCounter],
        _ => &[],
    })
}

/// What lasts for a partition.
pub struct Reader<'a> {
    definitions: &'a Definitions,
    /// The place of the next event in its file, which serves as a sample's id.
    position: u32,
    batches: FxHashMap<(u32, Kind), usize>,
    /// Of the last event, as most come in long runs.
    last: Option<((u32, Place, Kind), Target)>,
    words: Vec<u64>,
}

/// What lasts for a chunk.
struct Chunk<'a, 'r, 'c> {
    reader: &'a mut Reader<'r>,
    out: &'a mut Collector<'c>,
    texts: &'a [&'a [u8]],
    /// By text.
    names: Vec<Option<NameId>>,
    symbols: FxHashMap<u32, symbols::Symbol>,
    /// By pid and text.
    domains: FxHashMap<(u32, Option<u32>), u32>,
}

impl<'r> Reader<'r> {
    pub fn new(definitions: &'r Definitions, position: u32) -> Self {
        Self { definitions, position, batches: FxHashMap::default(), last: None, words: Vec::new() }
    }

    /// The spans that the file's last chunk lists as open never ended.
    pub fn read(&mut self, plain: &[u8], records: u32, is_last: bool, out: &mut Collector<'_>) {
        let first = self.position;
        let is_whole = Payload::parse(plain).and_then(|payload| {
            let (texts, (symbols, domains)) = (&payload.texts[..], Default::default());
            let mut chunk = Chunk {
                reader: self,
                out,
                texts,
                names: vec![None; texts.len()],
                symbols,
                domains,
            };
            payload.each(is_last, |raw| chunk.add(raw))
        });
        let unread = records.saturating_sub(self.position.wrapping_sub(first));
        out.tally.add(Loss::UnreadableEvents, unread.max(is_whole.is_none().into()).into());
        self.position = first.wrapping_add(records);
    }
}

impl Chunk<'_, '_, '_> {
    #[inline]
    fn add(&mut self, raw: &Raw<'_>) {
        self.reader.position = self.reader.position.wrapping_add(1);
        let kind = Stored::of(raw.kind).filter(|kind| !kind.is_definition());
        let Some(kind) = kind
            .filter(|_| TIMES.contains(&raw.start) && (raw.start..TIMES.end).contains(&raw.end))
        else {
            return self.out.lose(Loss::UnreadableEvents);
        };
        if !kinds_of(kind).meets(self.out.wanted) {
            return;
        }
        let origin = self.reader.definitions.origin;
        let span = (
            raw.start - origin,
            if raw.flags & UNFINISHED == 0 { raw.end - origin } else { Event::NO_END },
        );
        match kind {
            Stored::CallPath => self.call_path(raw, span),
            Stored::Wakeup => self.wakeup(raw),
            Stored::Range | Stored::Function => self.range(raw, Kind::PushPop, span),
            Stored::FreeRange => self.range(raw, Kind::StartEnd, span),
            Stored::Mark => self.range(raw, Kind::Mark, span),
            Stored::Kernel | Stored::Copy | Stored::Memset | Stored::Graph => {
                self.work(raw, kind, span)
            }
            Stored::Sync | Stored::Allocation | Stored::PageFault => {
                self.beside_work(raw, kind, span)
            }
            Stored::Sample => self.sample(raw, span),
            _ => self.on_thread(raw, kind, span),
        }
    }

    #[inline]
    fn name(&mut self, text: u32) -> NameId {
        *self.names[text as usize].get_or_insert_with(|| self.out.name(self.texts[text as usize]))
    }

    /// A domain is stored as its name, and the model wants a number that all chunks agree on.
    /// Without a text, it is that of functions.
    fn domain_tag(&mut self, pid: u32, text: Option<u32>) -> u32 {
        if let Some(&tag) = self.domains.get(&(pid, text)) {
            return tag;
        }
        let mut hasher = FxHasher::default();
        let name = text.map_or(FUNCTIONS, |text| self.texts[text as usize]);
        name.hash(&mut hasher);
        let id = (hasher.finish() % u64::from(u32::MAX - 1)) as u32 + 1;
        let (key, name) = (DomainKey { process: self.out.process(pid), id }, self.out.name(name));
        self.out.catalog().name_domain(key, 0, name);
        *self.domains.entry((pid, text)).or_insert(self.out.domain_tag(pid, id))
    }

    #[inline]
    fn push(&mut self, raw: &Raw<'_>, place: Place, mut event: Event, detail: &[u64]) {
        let (track, batch) = self.place(raw.pid, place, event.kind());
        event.track = track;
        let event = event.flagged(Flags::CHANGES_THREAD, raw.flags & CHANGES_THREAD != 0);
        self.out.push_to(batch, event, detail);
    }

    #[inline]
    fn place(&mut self, pid: u32, place: Place, kind: Kind) -> Target {
        match self.reader.last {
            Some((key, found)) if key == (pid, place, kind) => found,
            _ => {
                let (track, process) = self.out.find_track(pid, place);
                let kinds = KindSet::sharing_a_batch_with(kind);
                let first = kinds.iter().next().unwrap_or(kind);
                let batch = *self
                    .reader
                    .batches
                    .entry((pid, first))
                    .or_insert_with(|| self.out.add_batch(process, pid, Some(kinds)));
                self.reader.last.insert(((pid, place, kind), (track, batch))).1
            }
        }
    }
}

/// An event whose track [`Chunk::push`] fills in.
#[inline]
fn event(kind: Kind, name: NameId, span: (i64, i64), tag: u32) -> Event {
    Event::new(kind, TrackId(0), name, span, tag)
}

#[inline]
fn word(raw: &Raw<'_>, index: usize) -> u32 {
    raw.integer(index).unwrap_or(0) as u32
}

#[inline]
fn amount(raw: &Raw<'_>, index: usize) -> u64 {
    raw.integer(index).unwrap_or(0).max(0) as u64
}
