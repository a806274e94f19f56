//! How long the costliest kernels take, each time that they run.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use wakeline_model::{NameId, Result};

use super::Lane;
use crate::tasks::{self, Task};
use crate::{Class, Events, Shelf, Span, Study};

const MAX_SHOWN: usize = 12;
const BINS: usize = 48;

#[derive(Clone, Debug)]
pub struct Histogram {
    pub name: String,
    pub total_ns: i128,
    pub count: u64,
    pub min_ns: i64,
    pub max_ns: i64,
    /// From the shortest to the longest, evenly in the logarithm.
    pub counts: [u64; BINS],
    /// The marked rank's part of them.
    pub marked: [u64; BINS],
}

pub struct Durations {
    /// Without kernels, they are of MPI calls and of the threads' useful states.
    pub are_kernels: bool,
    /// The costliest first.
    pub shown: Vec<Histogram>,
    /// Of all names, shown or not.
    pub names: usize,
    pub total_ns: i128,
    pub marked: Option<Lane>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Sum {
    total_ns: i128,
    count: u64,
    min_ns: i64,
    max_ns: i64,
}

impl Sum {
    fn add_to(self, all: &mut FxHashMap<NameId, Sum>, name: NameId) {
        let merge = |sum: &mut Sum| {
            (sum.total_ns, sum.count) = (sum.total_ns + self.total_ns, sum.count + self.count);
            (sum.min_ns, sum.max_ns) = (sum.min_ns.min(self.min_ns), sum.max_ns.max(self.max_ns));
        };
        all.entry(name).and_modify(merge).or_insert(self);
    }

    fn bin(&self, ns: i64) -> usize {
        let log = |ns: i64| (ns.max(1) as f64).ln();
        match log(self.max_ns) - log(self.min_ns) {
            0.0 => BINS / 2,
            width => (((log(ns) - log(self.min_ns)) / width * BINS as f64) as usize).min(BINS - 1),
        }
    }
}

/// The name, length and device of each that starts in the window and was seen to end.
fn samples(events: &Events, window: Span) -> impl Iterator<Item = (NameId, i64, Option<u32>)> {
    let kernels =
        events.work.iter().filter(|work| work.class != Class::Copy && !work.is_unfinished);
    let calls = events.mpi.chunk_by(|a, b| (a.span(), a.event.track) == (b.span(), b.event.track));
    let calls = calls.map(|rows| rows[0]).filter(|row| !row.is_unfinished);
    let states = events.states.iter().filter(|state| state.is_useful);
    (kernels.map(|work| (work.name, work.span, Some(work.device))))
        .chain(calls.map(|row| (row.event.name, row.span(), None)))
        .chain(states.map(|state| (state.name, state.span, None)))
        .filter(move |(_, span, _)| (window.start..window.end).contains(&span.start))
        .map(|(name, span, device)| (name, span.ns(), device))
}

fn shelves(are_kernels: bool) -> Vec<Shelf> {
    if are_kernels { vec![Shelf::Work] } else { vec![Shelf::Mpi, Shelf::States] }
}

#[derive(Serialize, Deserialize)]
pub struct SumDurations {
    are_kernels: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Sums(FxHashMap<NameId, Sum>);

impl tasks::Sum for Sums {
    fn add(&mut self, other: Self) {
        other.0.into_iter().for_each(|(name, sum)| sum.add_to(&mut self.0, name));
    }
}

impl Task for SumDurations {
    type Output = Sums;

    fn shelves(&self) -> Vec<Shelf> {
        shelves(self.are_kernels)
    }

    fn run(&self, study: &Study, rank: usize, events: &Events) -> Sums {
        let mut sums = FxHashMap::default();
        for (name, ns, _) in samples(events, study.window.of_rank(&study.matches, rank)) {
            Sum { total_ns: ns.into(), count: 1, min_ns: ns, max_ns: ns }.add_to(&mut sums, name);
        }
        Sums(sums)
    }
}

#[derive(Serialize, Deserialize)]
pub struct BinDurations {
    are_kernels: bool,
    top: Vec<(NameId, Sum)>,
    marked: Option<Lane>,
}

/// By name and then by bin: how many there are, and how many of them the marked lane has.
#[derive(Default, Serialize, Deserialize)]
pub struct Bins(Vec<[u64; 2]>);

impl tasks::Sum for Bins {
    fn add(&mut self, other: Self) {
        self.0.resize(self.0.len().max(other.0.len()), [0; 2]);
        self.0
            .iter_mut()
            .flatten()
            .zip(other.0.iter().flatten())
            .for_each(|(sum, more)| *sum += more);
    }
}

impl Task for BinDurations {
    type Output = Bins;

    fn shelves(&self) -> Vec<Shelf> {
        shelves(self.are_kernels)
    }

    fn run(
        &self,
        Study { capture, matches, window }: &Study,
        rank: usize,
        events: &Events,
    ) -> Bins {
        let mut bins = vec![[0; 2]; self.top.len() * BINS];
        for (name, ns, device) in samples(events, window.of_rank(matches, rank)) {
            let Some(at) = self.top.iter().position(|&(known, _)| known == name) else { continue };
            let gpu = device.map(|index| capture.devices[index as usize].number);
            let own = Lane { rank: capture.number(rank), gpu };
            let [all, marked] = &mut bins[at * BINS + self.top[at].1.bin(ns)];
            *all += 1;
            *marked += u64::from(self.marked.is_some_and(|lane| lane.meets(own)));
        }
        Bins(bins)
    }
}

impl Durations {
    /// `None` if there is nothing to time.
    pub(super) fn of(study: &Study, marked: Option<Lane>) -> Result<Option<Self>> {
        let kernels = Self::from(study, marked, true)?;
        if kernels.is_some() { Ok(kernels) } else { Self::from(study, marked, false) }
    }

    /// The first pass finds each name's range, so that the second can bin a narrow one finely.
    fn from(study: &Study, marked: Option<Lane>, are_kernels: bool) -> Result<Option<Self>> {
        let (capture, Sums(sums)) =
            (&study.capture, study.sum_ranks(&SumDurations { are_kernels })?);
        if sums.is_empty() {
            return Ok(None);
        }
        let mut top: Vec<_> = sums.iter().map(|(&name, &sum)| (name, sum)).collect();
        top.sort_by_key(|&(name, sum)| (-sum.total_ns, capture.text(name)));
        top.truncate(MAX_SHOWN);

        let Bins(bins) =
            study.sum_ranks(&BinDurations { are_kernels, top: top.clone(), marked })?;
        let histogram = |(at, &(name, sum)): (usize, &(NameId, Sum))| {
            let Sum { total_ns, count, min_ns, max_ns } = sum;
            Histogram {
                name: capture.text(name).into(),
                total_ns,
                count,
                min_ns,
                max_ns,
                counts: std::array::from_fn(|bin| bins[at * BINS + bin][0]),
                marked: std::array::from_fn(|bin| bins[at * BINS + bin][1]),
            }
        };
        Ok(Some(Self {
            are_kernels,
            shown: top.iter().enumerate().map(histogram).collect(),
            names: sums.len(),
            total_ns: sums.values().map(|sum| sum.total_ns).sum(),
            marked,
        }))
    }
}
