//! Hands a piece's events to the collector, each in the batch of its kind.

use std::cell::RefCell;

use wakeline_model::{Collector, Event, Kind, KindSet};

use super::session::Track;

/// Spans keep the order in which they began, which decides between equal ones and spares later
/// stages a sort. So each has a slot here from its beginning, which its end fills.
#[derive(Default)]
struct Draft {
    slots: Vec<Slot>,
    words: Vec<u64>,
}

/// An event and where its detail lies in the words.
type Slot = Option<(Event, u32, u32)>;

thread_local!(static SPARE: RefCell<Draft> = RefCell::default());

pub struct Output<'a, 'c> {
    pub out: &'a mut Collector<'c>,
    /// That of the location.
    pub track: Track,
    has_mpi_ranges: bool,
    wanted: KindSet,
    draft: Draft,
    /// By kind: an index from 1, or 0.
    batches: [u32; Kind::COUNT],
}

impl<'a, 'c> Output<'a, 'c> {
    pub fn new(out: &'a mut Collector<'c>, track: Track, has_mpi_ranges: bool) -> Self {
        let needs_ranges = has_mpi_ranges && out.wanted.contains(Kind::Mpi);
        let wanted = if needs_ranges { out.wanted.with(Kind::PushPop) } else { out.wanted };
        Self { out, track, has_mpi_ranges, wanted, draft: SPARE.take(), batches: [0; Kind::COUNT] }
    }

    #[inline(always)]
    pub fn reserve(&mut self) -> u32 {
        self.draft.slots.push(None);
        self.draft.slots.len() as u32 - 1
    }

    #[inline(always)]
    pub fn fill(&mut self, slot: u32, event: Event, detail: &[u64]) {
        let Draft { slots, words } = &mut self.draft;
        if self.wanted.contains(event.kind()) {
            slots[slot as usize] = Some((event, words.len() as u32, detail.len() as u32));
            if !detail.is_empty() {
                words.extend_from_slice(detail);
            }
        }
    }

    /// Adds an event of the location's process after all that have begun.
    pub fn append(&mut self, event: Event, detail: &[u64]) {
        let slot = self.reserve();
        self.fill(slot, event, detail);
    }

    /// Adds an event at once. All of one kind must be of one process.
    #[inline(always)]
    pub fn push(&mut self, track: Track, event: Event, detail: &[u64]) {
        let known = self.batches[event.kind() as usize];
        let batch = if known == 0 { self.add_batch(track, event.kind()) } else { known - 1 };
        self.out.push_to(batch as usize, event, detail);
    }

    #[cold]
    fn add_batch(&mut self, track: Track, kind: Kind) -> u32 {
        let kinds = KindSet::sharing_a_batch_with(kind);
        let held = if self.has_mpi_ranges && kinds == KindSet::NVTX {
            kinds.with(Kind::Mpi)
        } else {
            kinds
        };
        let batch = self.out.add_batch(track.process, track.pid, Some(held)) as u32;
        kinds.iter().for_each(|kind| self.batches[kind as usize] = batch + 1);
        batch
    }

    pub fn finish(mut self) {
        let mut draft = std::mem::take(&mut self.draft);
        for &(event, from, len) in draft.slots.iter().flatten() {
            self.push(self.track, event, &draft.words[from as usize..][..len as usize]);
        }
        self.out.sort_batches();
        draft.slots.clear();
        draft.words.clear();
        SPARE.set(draft);
    }
}
