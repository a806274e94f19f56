//! Events, and the packed sequence in which they travel from reader to writer.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::{Kind, NameId, TrackId};

/// The part that all events share. What `tag` and the detail hold depends on the [`Kind`].
///
/// Times are nanoseconds on the source's own clock until the engine places the event on the
/// run's axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Event {
    pub start: i64,
    pub end: i64,
    pub name: NameId,
    pub track: TrackId,
    pub tag: u32,
    kind: u8,
    pub flags: Flags,
    detail_words: u16,
}

const HEAD_WORDS: usize = size_of::<Event>() / 8;

impl Event {
    /// The `end` that a reader gives a span that never finished.
    pub const NO_END: i64 = i64::MAX;

    #[inline]
    pub fn new(
        kind: Kind,
        track: TrackId,
        name: NameId,
        (start, end): (i64, i64),
        tag: u32,
    ) -> Self {
        Self { start, end, name, track, tag, kind: kind as u8, flags: Flags::NONE, detail_words: 0 }
    }

    /// Its bytes. Reading them back from memory would stall on the fields just written there.
    #[inline(always)]
    fn words(self) -> [u64; HEAD_WORDS] {
        const { assert!(cfg!(target_endian = "little")) };
        let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        let small = u32::from(self.kind)
            | u32::from(self.flags.0) << 8
            | u32::from(self.detail_words) << 16;
        [self.start as u64, self.end as u64, pair(self.name.0, self.track.0), pair(self.tag, small)]
    }

    #[inline]
    pub fn kind(&self) -> Kind {
        Kind::ALL[usize::from(self.kind)]
    }

    #[inline]
    pub fn flagged(mut self, flag: Flags, on: bool) -> Self {
        self.flags.0 |= if on { flag.0 } else { 0 };
        self
    }

    #[inline]
    pub fn without(mut self, flag: Flags) -> Self {
        self.flags.0 &= !flag.0;
        self
    }

    #[inline]
    pub fn tagged(self, tag: u32) -> Self {
        Self { tag, ..self }
    }

    #[inline]
    pub fn has(&self, flag: Flags) -> bool {
        self.flags.has(flag)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(transparent)]
pub struct Flags(u8);

impl Flags {
    pub const NONE: Self = Self(0);
    /// A kernel that moves data between devices, or a range that stands for an MPI call.
    pub const COMMUNICATION: Self = Self(1);
    /// An `Allocation` that frees.
    pub const RELEASE: Self = Self(1 << 1);
    /// A `Frame`, or a `CudaEvent` whose source gives no time.
    pub const UNTIMED: Self = Self(1 << 1);
    /// On the run's axis: a span that never ended, and was closed at the end of its source.
    pub const UNFINISHED: Self = Self(1 << 2);
    /// An `Mpi` row that is known to belong to the call before it. An export does not tell.
    pub const FURTHER_ROW: Self = Self(1 << 3);
    /// Needed to match other events, but not selected itself.
    pub const HIDDEN: Self = Self(1 << 4);
    /// In a time slice: the span begins in an earlier slice.
    pub const BEGAN_EARLIER: Self = Self(1 << 5);
    /// In a time slice: the span ends in a later slice.
    pub const ENDS_LATER: Self = Self(1 << 6);
    /// A range that ends on another thread than it starts on.
    pub const CHANGES_THREAD: Self = Self(1 << 7);

    #[inline]
    pub fn has(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record<'a> {
    pub event: &'a Event,
    pub words: &'a [u64],
}

impl<'a> Record<'a> {
    /// The detail that this record's kind documents.
    #[inline]
    pub fn detail<T: Pod>(&self) -> &'a T {
        &self.details()[0]
    }

    #[inline]
    pub fn details<T: Pod>(&self) -> &'a [T] {
        bytemuck::cast_slice(self.words)
    }

    /// A one-word detail that is left out when it is 0.
    #[inline]
    pub fn number(&self) -> u64 {
        self.words.first().copied().unwrap_or(0)
    }
}

/// Events, each followed by its detail. One flat buffer is cheap to spill and to read back.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Records(Vec<u64>);

impl Records {
    pub fn with_capacity(bytes: usize) -> Self {
        Self(Vec::with_capacity(bytes / 8))
    }

    /// `words` must have come from [`Records::words`].
    pub fn from_words(words: Vec<u64>) -> Self {
        Self(words)
    }

    pub fn words(&self) -> &[u64] {
        &self.0
    }

    pub fn into_words(self) -> Vec<u64> {
        self.0
    }

    #[inline(always)]
    pub fn push(&mut self, mut event: Event, detail: &[u64]) {
        event.detail_words = detail.len().try_into().expect("readers bound a detail's size");
        self.0.extend(event.words());
        // A call to `memcpy` costs more than the few words that most details have.
        match *detail {
            [] => {}
            [word] => self.0.push(word),
            _ => self.0.extend_from_slice(detail),
        }
    }

    /// `bytes` must be those of [`Records::words`].
    pub fn append_bytes(&mut self, bytes: &[u8]) {
        self.0.extend(bytes.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word)));
    }

    /// The record at a word offset, and the offset of the next.
    #[inline(always)]
    pub fn at(&self, offset: usize) -> (Record<'_>, usize) {
        let (head, rest) =
            self.0[offset..].split_first_chunk::<HEAD_WORDS>().expect("a whole record");
        let event: &Event = bytemuck::cast_ref(head);
        let words = &rest[..usize::from(event.detail_words)];
        (Record { event, words }, offset + HEAD_WORDS + words.len())
    }

    /// Each record with its word offset.
    #[inline]
    pub fn indexed(&self) -> impl Iterator<Item = (usize, Record<'_>)> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let offset = next;
            (offset < self.0.len()).then(|| {
                let record;
                (record, next) = self.at(offset);
                (offset, record)
            })
        })
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Record<'_>> {
        self.indexed().map(|(_, record)| record)
    }

    #[inline]
    pub fn byte_len(&self) -> usize {
        self.0.len() * 8
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
