//! What each rank does in each slice of the run.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use wakeline_model::{Kind, Result};

use super::{Lanes, waits};
use crate::tasks::Task;
use crate::{Cover, Events, Occupation, Shelf, Span, Study};

const MAX_SLICES: i64 = 160;
/// Besides those that marked ranks add.
const MAX_ROWS: usize = 96;

/// A rank, or one GPU of a rank that has several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lane {
    pub rank: u32,
    pub gpu: Option<u32>,
}

impl Lane {
    /// A GPU that either leaves open stands for all of the rank's.
    pub(super) fn meets(self, other: Lane) -> bool {
        self.rank == other.rank && self.gpu.zip(other.gpu).is_none_or(|(a, b)| a == b)
    }
}

/// What counts as computing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Basis {
    Kernels,
    /// The mean over a rank's threads.
    States,
    OutsideMpi,
}

/// They add up to the window.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Spent {
    pub compute_ns: i64,
    pub copy_ns: i64,
    pub communication_ns: i64,
    pub idle_ns: i64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Profile {
    /// By slice, the share in which it computes; empty if that is unknown.
    computing: Vec<f32>,
    pub spent: Option<Spent>,
}

/// Neighbouring lanes. None is averaged away: each value is that of one of them.
pub struct Row {
    pub first: Lane,
    pub last: Lane,
    pub is_marked: bool,
    /// By slice, the share furthest from the row's median; empty if unknown.
    pub computing: Vec<f32>,
    /// By slice, the most ranks that on average wait for one of them.
    pub awaited: Vec<f32>,
    /// The largest sum of all waits for one of them.
    pub awaited_ns: i128,
    /// Of the one whose compute time is furthest from the row's median.
    pub spent: Option<Spent>,
}

pub struct HeatMap {
    pub window: Span,
    pub basis: Basis,
    pub slices: usize,
    /// The most lanes in a row.
    pub per_row: usize,
    pub rows: Vec<Row>,
}

fn basis(study: &Study) -> Basis {
    match study.capture.devices.is_empty() {
        false => Basis::Kernels,
        true if study.capture.run.extent().count(Kind::State) > 0 => Basis::States,
        true => Basis::OutsideMpi,
    }
}

/// Slices near a step's length would beat against the steps and show stripes that are not there.
/// So unless a step has several, each slice is as long as a whole number of steps.
pub(super) fn edges(window: Span, step_ns: Option<i64>) -> Vec<i64> {
    let steps =
        step_ns.filter(|&ns| ns > 0).map_or(0, |ns| window.ns().saturating_add(ns / 2) / ns);
    let slices = match steps > MAX_SLICES / 5 {
        true => steps / ((steps - 1) / MAX_SLICES + 1),
        false => window.ns().min(MAX_SLICES),
    };
    let edge = |at| (i128::from(window.ns()) * i128::from(at) / i128::from(slices)) as i64;
    (0..=slices).map(|at| window.start + edge(at)).collect()
}

/// The mean of the covers' shares of each slice.
fn shares(covers: &[Cover], edges: &[i64]) -> Vec<f32> {
    let share = |pair: &[i64]| {
        let slice = Span::new(pair[0], pair[1]);
        let covered: i128 = covers.iter().map(|cover| i128::from(cover.within(slice))).sum();
        (covered as f64 / covers.len() as f64 / slice.ns().max(1) as f64) as f32
    };
    edges.windows(2).map(share).collect()
}

/// Adds to each slice its part of a span that lies within the edges.
fn spread(span: Span, edges: &[i64], sums: &mut [i128]) {
    let first = edges.partition_point(|&edge| edge <= span.start) - 1;
    let slices = edges.windows(2).zip(sums).skip(first);
    for (pair, sum) in slices.take_while(|(pair, _)| pair[0] < span.end) {
        *sum += i128::from(span.end.min(pair[1]) - span.start.max(pair[0]));
    }
}

/// Cuts each lane at the edges.
#[derive(Serialize, Deserialize)]
pub struct Slice {
    basis: Basis,
    lanes: Vec<(usize, Option<u32>)>,
    edges: Vec<i64>,
}

impl Task for Slice {
    type Output = Vec<Profile>;

    fn shelves(&self) -> Vec<Shelf> {
        vec![Shelf::Mpi, if self.basis == Basis::States { Shelf::States } else { Shelf::Work }]
    }

    fn run(&self, study: &Study, rank: usize, events: &Events) -> Vec<Profile> {
        let own_time = |&time: &i64| study.matches.clocks.own_time(rank, time);
        let edges: Vec<_> = self.edges.iter().map(own_time).collect();
        let from = |rank| self.lanes.partition_point(|key| key.0 < rank);
        let own = self.lanes[from(rank)..from(rank + 1)].iter();
        own.map(|&(_, device)| profile(events, self.basis, device, &edges)).collect()
    }
}

/// One for each lane.
pub(super) fn profiles(study: &Study, lanes: &Lanes, edges: &[i64]) -> Result<Vec<Profile>> {
    let task = Slice { basis: basis(study), lanes: lanes.keys.clone(), edges: edges.into() };
    Ok(study.each_rank(&task)?.into_iter().flatten().collect())
}

fn profile(events: &Events, basis: Basis, device: Option<u32>, edges: &[i64]) -> Profile {
    let whole = Span::new(edges[0], edges[edges.len() - 1]);
    let Occupation { compute, copy, communication } = Occupation::of(events, device, whole);
    let (copy_ns, mut communication_ns) = (copy.within(whole), communication.within(whole));
    let working = match basis {
        Basis::Kernels if device.is_some() => vec![compute],
        Basis::OutsideMpi if !events.mpi.is_empty() => vec![compute],
        Basis::States if !events.states.is_empty() => {
            let mut threads = BTreeMap::<_, Vec<_>>::new();
            for state in &events.states {
                let spans = threads.entry(state.thread.0).or_default();
                spans.extend(state.is_useful.then_some(state.span));
            }
            // As a rule one thread calls MPI, and the others are then idle.
            communication_ns /= threads.len() as i64;
            threads.into_values().map(Cover::from_iter).collect()
        }
        _ => return Profile::default(),
    };
    let total: i128 = working.iter().map(|cover| i128::from(cover.within(whole))).sum();
    let compute_ns = (total / working.len() as i128) as i64;
    let communication_ns = communication_ns.min(whole.ns() - compute_ns);
    let idle_ns = whole.ns() - compute_ns - copy_ns - communication_ns;
    let spent = Some(Spent { compute_ns, copy_ns, communication_ns, idle_ns });
    Profile { computing: shares(&working, edges), spent }
}

/// Cuts `count` lanes into runs of `size`, and takes each marked one out of its run.
fn runs(count: usize, size: usize, is_marked: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let begins = |&at: &usize| at.is_multiple_of(size) || is_marked(at) || is_marked(at - 1);
    let starts: Vec<_> = (0..count).filter(begins).chain([count]).collect();
    starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// The one furthest from the median, which is always the least or the greatest.
fn oddest<T: Copy>(items: impl Iterator<Item = T>, value: impl Fn(T) -> f64) -> Option<T> {
    let mut sorted: Vec<_> = items.collect();
    sorted.sort_by(|&a, &b| value(a).total_cmp(&value(b)));
    let (&least, &most) = sorted.first().zip(sorted.last())?;
    let middle = value(sorted[sorted.len() / 2]);
    Some(if value(most) - middle > middle - value(least) { most } else { least })
}

impl HeatMap {
    /// `None` if no rank's work is known.
    pub(super) fn of(
        study: &Study,
        lanes: &Lanes,
        edges: &[i64],
        all: &[Profile],
        marked: &[Lane],
    ) -> Option<Self> {
        let slices = all.iter().map(|own| own.computing.len()).max().filter(|&len| len > 0)?;
        let mut awaited = vec![vec![0; slices]; all.len()];
        for (_, cause, span) in waits(study, lanes).filter(|(waiter, cause, _)| waiter != cause) {
            spread(span, edges, &mut awaited[cause]);
        }
        let is_marked = |at: usize| marked.iter().any(|one| one.meets(lanes.labels[at]));
        // Of two, neither is the odd one.
        let per_row = match all.len().div_ceil(MAX_ROWS) {
            1 => 1,
            more => more.next_power_of_two().max(4),
        };
        let row = |run: Range<usize>| {
            let own = &all[run.clone()];
            let computing = |slice: usize| {
                oddest(own.iter().filter_map(|one| one.computing.get(slice).copied()), f64::from)
            };
            let waits = || awaited[run.clone()].iter();
            let most = |slice: usize| {
                let ns = waits().map(|one| one[slice]).max().unwrap_or(0);
                (ns as f64 / (edges[slice + 1] - edges[slice]) as f64) as f32
            };
            Row {
                first: lanes.labels[run.start],
                last: lanes.labels[run.end - 1],
                is_marked: is_marked(run.start),
                computing: (0..slices).filter_map(computing).collect(),
                awaited: (0..slices).map(most).collect(),
                awaited_ns: waits().map(|one| one.iter().sum()).max().unwrap_or(0),
                spent: oddest(own.iter().filter_map(|one| one.spent), |one| one.compute_ns as f64),
            }
        };
        let rows = runs(all.len(), per_row, is_marked).into_iter().map(row).collect();
        Some(Self { window: study.window.span, basis: basis(study), slices, per_row, rows })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marked_lane_has_a_run_of_its_own() {
        assert_eq!(runs(10, 4, |at| at == 5), [0..4, 4..5, 5..6, 6..8, 8..10]);
        assert_eq!(runs(3, 4, |at| at != 1), [0..1, 1..2, 2..3]);
    }

    #[test]
    fn one_odd_value_among_many_stands_for_them() {
        for odd in [0.1, 0.9] {
            let values = (0..16).map(|at| if at == 11 { odd } else { 0.5 + f64::from(at) / 1e3 });
            assert_eq!(oddest(values, |value| value), Some(odd));
        }
    }

    #[test]
    fn a_slice_holds_whole_steps_unless_they_are_few() {
        let slice = |steps: i64| edges(Span::new(0, steps * 1600), Some(1600))[1];
        assert_eq!([10, 50, 160, 300, 1600].map(slice), [100, 1600, 1600, 3200, 16_000]);
    }

    #[test]
    fn slices_fill_the_window_and_none_is_empty() {
        for ns in [1, 159, 161, i64::MAX / 2] {
            let edges = edges(Span::new(-7, ns - 7), None);
            assert_eq!((edges[0], edges[edges.len() - 1]), (-7, ns - 7));
            assert!(edges.is_sorted_by(|a, b| a < b));
        }
    }
}
