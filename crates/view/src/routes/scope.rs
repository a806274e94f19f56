//! What many routes take and give: intervals, filters and events.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use wakeline_engine::Context;
use wakeline_engine::timeline::TimeFilter;
use wakeline_model::detail::Kernel;
use wakeline_model::{Flags, Kind, KindSet, NameId, Result};

use crate::app::Shown;
use crate::index::items::Entry;
use crate::index::{EventRef, Index, MAX_TIME, RowKind};
use crate::naming::Naming;

/// Of a name in a list. The details of an event have more.
const MAX_NAME_CHARS: usize = 1000;
const PROJECTED: &str = "nvtx_projected";

/// A time from the page, whose numbers may have a fraction and any size.
#[derive(Clone, Copy, Deserialize)]
pub struct Time(f64);

impl Time {
    /// The first whole time that is not before it.
    pub fn ns(self) -> i64 {
        (self.0.ceil() as i64).clamp(-2 * MAX_TIME, 2 * MAX_TIME)
    }
}

#[derive(Clone, Copy, Deserialize)]
pub struct Interval {
    pub run: usize,
    pub from: Option<Time>,
    pub to: Option<Time>,
}

impl Interval {
    pub fn range(&self) -> Range<i64> {
        self.from.map_or(i64::MIN, Time::ns)..self.to.map_or(i64::MAX, Time::ns)
    }

    /// For a command on whose axis the timeline's time 0 is `origin`.
    pub fn filter(&self, origin: i64) -> TimeFilter {
        let moved = |time: Time| time.ns() + origin;
        TimeFilter { start: self.from.map(moved), end: self.to.map(moved), is_local: false }
    }

    /// The option that selects it there.
    pub fn option(&self, origin: i64) -> String {
        let TimeFilter { start, end, .. } = self.filter(origin);
        let [from, to] = [start, end].map(|bound| bound.map_or(String::new(), |ns| ns.to_string()));
        if start.or(end).is_some() { format!(" --filter-time {from}/{to}") } else { String::new() }
    }
}

#[derive(Deserialize)]
pub struct Scope {
    #[serde(flatten)]
    pub interval: Interval,
    #[serde(default)]
    pub nodes: Vec<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Filter {
    text: String,
    merge_numbers: bool,
    name: Option<String>,
    kinds: Vec<String>,
    min_ns: Option<Time>,
    max_ns: Option<Time>,
}

/// A filter, made ready for one run.
pub struct Sieve<'a> {
    pub naming: Naming<'a>,
    /// Whether each name has the text, and whether each of the naming's is the one. Empty if all pass.
    parts: Vec<bool>,
    wholes: Vec<bool>,
    kinds: KindSet,
    has_projected: bool,
    durations: Range<i64>,
}

impl Filter {
    pub fn of_text(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    pub fn sieve<'a>(&self, shown: &'a Shown) -> Sieve<'a> {
        let (naming, text) = (Naming::new(shown, self.merge_numbers), self.text.to_lowercase());
        let parts = shown.index.names().take_while(|_| !text.is_empty());
        let wholes = naming.texts().map_while(|name| Some(self.name.as_ref()? == listed(name)));
        let wants = |key: &str| self.kinds.is_empty() || self.kinds.iter().any(|kind| kind == key);
        let kinds: Vec<_> = Kind::ALL.iter().copied().filter(|kind| wants(kind.key())).collect();
        Sieve {
            parts: parts.map(|name| name.to_lowercase().contains(&text)).collect(),
            wholes: wholes.collect(),
            naming,
            kinds: KindSet::of(&kinds),
            has_projected: wants(PROJECTED),
            durations: self.min_ns.map_or(0, Time::ns)..self.max_ns.map_or(i64::MAX, Time::ns),
        }
    }
}

impl Sieve<'_> {
    pub fn is_shut(&self) -> bool {
        !self.parts.is_empty() && !self.parts.contains(&true)
    }

    /// Visits the events that pass and start within a time, on any thread. Gives each thread's state.
    pub fn scan<S: Send>(
        &self,
        context: &Context,
        (lanes, time): (&[u32], &Range<i64>),
        start: impl Fn() -> S + Sync,
        visit: impl Fn(&mut S, EventRef, &Entry) + Sync,
    ) -> Result<Vec<S>> {
        let index = self.naming.index;
        context.progress.begin("searching", lanes.len() as u64);
        context.for_each(context.jobs(), lanes.len(), start, |state, at| {
            context.progress.advance(1);
            let kinds = match index.row_of(lanes[at]) {
                Some(RowKind::Projected) if self.has_projected => KindSet::ALL,
                Some(RowKind::Projected) => return Ok(()),
                _ => self.kinds,
            };
            let (mut full_names, mut outcome) = (FxHashMap::default(), Ok(()));
            index
                .scan(lanes[at], time, |at, entry| {
                    let has_text = |name: NameId| self.parts.get(name.0 as usize) != Some(&false);
                    // With Kokkos or RAJA, only the template's arguments tell kernels apart.
                    let mut full_name = || {
                        *full_names.entry(entry.detail).or_insert_with(|| {
                            full_name(index, at.lane, entry)
                                .map_err(|error| outcome = Err(error))
                                .unwrap_or(entry.name)
                        })
                    };
                    if kinds.contains(entry.kind())
                        && self.durations.contains(&entry.ns())
                        && (has_text(entry.name)
                            || entry.kind() == Kind::Kernel && has_text(full_name()))
                        && self.wholes.get(self.naming.id(entry).0 as usize) != Some(&false)
                    {
                        visit(state, at, entry);
                    }
                })
                .and(outcome)
        })
    }
}

fn full_name(index: &Index, lane: u32, kernel: &Entry) -> Result<NameId> {
    Ok(match bytemuck::try_cast_slice(&index.detail(lane, kernel)?) {
        Ok([Kernel { full_name, .. }]) => *full_name,
        _ => kernel.name,
    })
}

/// The start of a name, so that one huge name cannot make a huge answer.
pub fn short(name: &str, chars: usize) -> &str {
    if name.len() <= chars {
        name
    } else {
        &name[..name.char_indices().nth(chars).map_or(name.len(), |(at, _)| at)]
    }
}

pub fn listed(name: &str) -> &str {
    short(name, MAX_NAME_CHARS)
}

pub fn kind_key(index: &Index, lane: u32, entry: &Entry) -> &'static str {
    if index.row_of(lane) == Some(RowKind::Projected) { PROJECTED } else { entry.kind().key() }
}

#[derive(Serialize)]
pub struct TraceEvent<'a> {
    #[serde(flatten)]
    at: EventRef,
    node: u32,
    kind: &'static str,
    name: &'a str,
    start: i64,
    end: i64,
    unfinished: bool,
}

impl<'a> TraceEvent<'a> {
    pub fn new(index: &'a Index, at: EventRef, entry: &Entry) -> Self {
        Self {
            at,
            node: index.lanes[at.lane as usize].node,
            kind: kind_key(index, at.lane, entry),
            name: listed(index.name(entry.name)),
            start: entry.start,
            end: entry.end,
            unfinished: entry.flags.has(Flags::UNFINISHED),
        }
    }

    pub fn at(index: &'a Index, at: EventRef) -> Result<Self> {
        index.entry(at).map(|entry| Self::new(index, at, &entry))
    }
}
