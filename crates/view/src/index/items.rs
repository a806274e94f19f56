//! The three things that a lane can hold, and their sums.

use bytemuck::{Pod, Zeroable};
use wakeline_model::{Flags, Kind, NameId};

use super::pyramid::{Head, Item, Sum};
use super::store::Keyed;

/// An event. Those of one lane do not overlap.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Entry {
    pub start: i64,
    pub end: i64,
    pub name: NameId,
    pub tag: u32,
    /// Where its detail begins among its process's, and how many words it has.
    pub detail: u32,
    pub detail_words: u16,
    pub kind: u8,
    pub flags: Flags,
}

impl Entry {
    pub fn kind(&self) -> Kind {
        Kind::ALL[usize::from(self.kind)]
    }

    #[inline]
    pub fn ns(&self) -> i64 {
        self.end - self.start
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Crowd {
    pub head: Head,
    pub last: Entry,
    pub total_ns: i64,
    pub longest_ns: i64,
    /// The longest time between one of them and the event before it.
    pub gap_ns: i64,
    /// The index of the first of the longest.
    pub longest: u32,
    /// The one with the most time.
    pub name: NameId,
}

impl Item for Entry {
    type Sum = Crowd;

    #[inline]
    fn weight(&self) -> Option<(u32, i64)> {
        Some((self.name.0, self.ns().max(1)))
    }
}

impl Sum<Entry> for Crowd {
    #[inline]
    fn of(entry: &Entry, head: Head, before: Option<&Entry>) -> Self {
        let (ns, gap_ns) = (entry.ns(), before.map_or(0, |before| entry.start - before.end));
        let (longest, name) = (head.first, entry.name);
        Self { head, last: *entry, total_ns: ns, longest_ns: ns, gap_ns, longest, name }
    }

    #[inline]
    fn head(&self) -> Head {
        self.head
    }

    #[inline]
    fn last(&self) -> &Entry {
        &self.last
    }

    #[inline]
    fn append(&mut self, later: &Self) {
        if later.longest_ns > self.longest_ns {
            (self.longest_ns, self.longest) = (later.longest_ns, later.longest);
        }
        self.head.count += later.head.count;
        self.total_ns += later.total_ns;
        (self.last, self.gap_ns) = (later.last, self.gap_ns.max(later.gap_ns));
    }

    fn set_name(&mut self, name: u32) {
        self.name = NameId(name);
    }
}

/// What a rank or a GPU is doing. Each hides the later ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Compute,
    Copy,
    Communication,
}

pub const ACTIVITIES: usize = 3;

/// A stretch of one activity. Those of one lane do not overlap.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Stretch {
    pub start: i64,
    end_and_activity: i64,
}

impl Stretch {
    #[inline]
    pub fn new(start: i64, end: i64, activity: usize) -> Self {
        Self { start, end_and_activity: end << 2 | activity as i64 }
    }

    #[inline]
    pub fn end(&self) -> i64 {
        self.end_and_activity >> 2
    }

    #[inline]
    pub fn activity(&self) -> usize {
        (self.end_and_activity & 3) as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Heat {
    pub head: Head,
    pub last: Stretch,
    pub totals_ns: [i64; ACTIVITIES],
    pub longest_ns: i64,
    pub gap_ns: i64,
}

impl Item for Stretch {
    type Sum = Heat;
}

impl Sum<Stretch> for Heat {
    #[inline]
    fn of(stretch: &Stretch, head: Head, before: Option<&Stretch>) -> Self {
        let longest_ns = stretch.end() - stretch.start;
        let totals_ns =
            std::array::from_fn(|at| if at == stretch.activity() { longest_ns } else { 0 });
        let gap_ns = before.map_or(0, |before| stretch.start - before.end());
        Self { head, last: *stretch, totals_ns, longest_ns, gap_ns }
    }

    #[inline]
    fn head(&self) -> Head {
        self.head
    }

    #[inline]
    fn last(&self) -> &Stretch {
        &self.last
    }

    #[inline]
    fn append(&mut self, later: &Self) {
        self.head.count += later.head.count;
        self.totals_ns = std::array::from_fn(|at| self.totals_ns[at] + later.totals_ns[at]);
        self.longest_ns = self.longest_ns.max(later.longest_ns);
        (self.last, self.gap_ns) = (later.last, self.gap_ns.max(later.gap_ns));
    }
}

/// A counter's value, which holds until the next.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Sample {
    pub time: i64,
    pub value: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Spread {
    pub head: Head,
    pub last: Sample,
    pub min: f64,
    pub max: f64,
}

impl Item for Sample {
    type Sum = Spread;
}

impl Sum<Sample> for Spread {
    #[inline]
    fn of(sample: &Sample, head: Head, _: Option<&Sample>) -> Self {
        Self { head, last: *sample, min: sample.value, max: sample.value }
    }

    #[inline]
    fn head(&self) -> Head {
        self.head
    }

    #[inline]
    fn last(&self) -> &Sample {
        &self.last
    }

    #[inline]
    fn append(&mut self, later: &Self) {
        self.head.count += later.head.count;
        (self.last, self.min, self.max) =
            (later.last, self.min.min(later.min), self.max.max(later.max));
    }
}

/// An event, by a lane of its own process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Spot {
    pub lane: u32,
    pub index: u32,
}

/// GPU work and the call that started it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Launch {
    pub correlation: i64,
    pub call: Spot,
    pub work: Spot,
}

macro_rules! keyed {
    ($($record:ty: $($field:ident).+,)*) => {$(
        impl Keyed for $record {
            #[inline]
            fn key(&self) -> i64 {
                self.$($field).+
            }
        }
    )*};
}

keyed! {
    Entry: start,
    Stretch: start,
    Sample: time,
    Crowd: head.start,
    Heat: head.start,
    Spread: head.start,
    Launch: correlation,
}
