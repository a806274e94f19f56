//! One rank's share of a profile.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use wakeline_model::NameId;
use wakeline_model::text::without_version;

use super::layers::{Layers, driving_threads, outer_calls};
use super::phases::Phases;
use super::scope::{Scope, Subject, instances, steady};
use super::{Sums, Worker};
use crate::diff::Kind;
use crate::diff::durations::Durations;
use crate::diff::ledger::{self, Key};
use crate::diff::noise::batches;
use crate::skeleton::Seat;
use crate::steps::{Anchor, Steps};
use crate::tasks::{Sum, Task};
use crate::{Call, Class, Cover, Events, Range, Shelf, Span, Study};

#[derive(Default, Serialize, Deserialize)]
pub struct RankProfile {
    pub workers: Vec<Worker>,
    pub(super) whole: Sums,
    pub(super) in_steps: Sums,
    pub durations: BTreeMap<Key, Durations>,
}

#[derive(Serialize, Deserialize)]
pub struct TakeProfile {
    pub subject: Subject,
    pub anchor: Option<Anchor>,
    /// In order.
    pub ranks: Vec<usize>,
}

impl Task for TakeProfile {
    type Output = RankProfile;

    fn shelves(&self) -> Vec<Shelf> {
        Shelf::ALL.into()
    }

    fn is_about(&self, rank: usize) -> bool {
        self.ranks.binary_search(&rank).is_ok()
    }

    fn run(&self, study: &Study, rank: usize, events: &Events) -> RankProfile {
        RankProfile::of(study, &self.subject, self.anchor.as_ref(), rank, events)
    }
}

impl Sum for RankProfile {
    fn add(&mut self, mut other: Self) {
        self.whole.add(&other.whole);
        self.in_steps.add(&other.in_steps);
        for (key, more) in other.durations {
            self.durations.entry(key).or_default().merge(&more);
        }
        // One copy of each name then serves all workers.
        let entries =
            other.workers.iter_mut().flat_map(|one| one.whole.iter_mut().chain(&mut one.per_step));
        for (key, _) in entries {
            if let Some((known, _)) = self.whole.parts.get_key_value(key) {
                *key = known.clone();
            }
        }
        self.workers.append(&mut other.workers);
    }
}

impl RankProfile {
    fn of(
        study: &Study,
        subject: &Subject,
        anchor: Option<&Anchor>,
        rank: usize,
        events: &Events,
    ) -> Self {
        let (capture, mut all) = (&study.capture, Self::default());
        let Some(activity) = capture.activity[rank] else { return all };
        let mut window = study.window.of_rank(&study.matches, rank);
        if subject.rank.is_some() && subject.range.is_none() {
            window = Span::new(window.start, window.end.min(activity.end));
        }
        let ranges = subject.range.as_ref().map(|name| instances(capture, events, name, window));
        let steps = anchor.map_or_else(Steps::default, |one| one.cut(capture, rank, events));
        let (steps, warm_up) = steady(steps, window);

        let threads = driving_threads(events);
        let calls = outer_calls(events, &threads);
        let is_driven = events.ranges.iter().any(|range| threads.contains(&range.thread));
        let counts = |range: &&Range| {
            (!is_driven || threads.contains(&range.thread))
                && ranges.as_ref().is_none_or(|outer| is_inside(range.span, outer))
        };
        let phases = Phases::of(capture, &events.ranges.iter().filter(counts).collect::<Vec<_>>());
        let paths = phases.paths(capture);

        let devices = events.devices();
        // Beside GPUs, a process that has none is a launcher or a loader unless it calls MPI.
        let works_alone = devices.is_empty()
            && (capture.devices.is_empty() || subject.rank.is_some() || !events.mpi.is_empty());
        for device in devices.into_iter().map(Some).chain(works_alone.then_some(None)) {
            let scope = match &ranges {
                Some(ranges) => Scope::of_range(events, device, ranges, window),
                None => Scope::of_window(window, &steps.whole[warm_up..]),
            };
            if scope.time.ns() == 0 {
                continue;
            }
            let layers = Layers::of(study, (rank, device), events, &calls, &scope);
            let spend = |sums: &mut Sums, time: &Cover, count: usize| {
                let spent = layers.spend(time, &phases);
                let named = |(id, ns): (_, i64)| (key(study, id), ns.into());
                let parts = ledger::sum(spent.parts.into_iter().map(named));
                let by_path = paths.iter().cloned().zip(spent.phases.into_iter().map(i128::from));
                sums.add(&Sums {
                    count: count as u64,
                    parts: parts.clone(),
                    phases: ledger::sum(by_path),
                });
                parts
            };
            let whole = spend(&mut all.whole, &scope.time, 1);
            let in_steps = spend(&mut all.in_steps, &scope.in_steps(), scope.steps.len());
            let (seat, device) = (device, device.map(|index| &capture.devices[index as usize]));
            all.workers.push(Worker {
                rank: capture.number(rank),
                seat: all.workers.len(),
                host: capture.run.job.hosts[capture.host(rank)].name.clone(),
                device: device.map(|device| device.number),
                gpu_uuid: device.and_then(|device| device.gpu.uuid.clone()),
                whole: whole.into_iter().collect(),
                per_step: ledger::divide(in_steps, scope.steps.len() as u64).into_iter().collect(),
                steps_ns: scope.steps.iter().map(|&step| scope.time.within(step)).collect(),
                warm_up,
                partial: steps.partial,
                waits_for: waits_for(study, (rank, seat), &scope.time),
                series: layers.by_step(&scope.time, &scope.steps).map(|values| batches(&values)),
            });
        }
        if !all.workers.is_empty() {
            let host = ranges.unwrap_or_else(|| vec![window]).into_iter().collect();
            let is_in = |work: &crate::Work| match subject.range {
                Some(_) => Cover::contains(&host, work.launched),
                None => Cover::contains(&host, work.span.start),
            };
            all.add_durations(study, events, &calls, &host, is_in);
        }
        all
    }

    /// Of all that begins in the scope and ends, whether or not something else hides it.
    fn add_durations(
        &mut self,
        study: &Study,
        events: &Events,
        calls: &[&Call],
        host: &Cover,
        is_in: impl Fn(&crate::Work) -> bool,
    ) {
        let mut by_id = FxHashMap::<_, Durations>::default();
        let mut add = |id, span: Span, shape| by_id.entry(id).or_default().add(span.ns(), shape);
        for work in events.work.iter().filter(|work| !work.is_unfinished && is_in(work)) {
            let kind = match work.class {
                Class::Compute => Kind::Kernel,
                Class::Copy => Kind::Copy,
                Class::Communication => Kind::Communication,
            };
            add((kind, work.name), work.span, events.shape(work));
        }
        for call in calls.iter().filter(|call| host.contains(call.span.start)) {
            add((Kind::Call, call.name), call.span, None);
        }
        // A call has a row for each of its requests.
        let rows = events.mpi.chunk_by(|a, b| (a.span(), a.event.name) == (b.span(), b.event.name));
        for row in rows.map(|same| same[0]).filter(|row| host.contains(row.event.start)) {
            if !row.is_unfinished {
                add((Kind::Communication, row.event.name), row.span(), None);
            }
        }
        for (id, more) in by_id {
            self.durations.entry(key(study, id)).or_default().merge(&more);
        }
    }
}

fn key(study: &Study, (kind, name): (Kind, NameId)) -> Key {
    let text = study.capture.text(name);
    (kind, Arc::from(if kind == Kind::Call { without_version(text) } else { text }))
}

/// The other rank that keeps a worker waiting the longest.
fn waits_for(study: &Study, (rank, device): (usize, Option<u32>), time: &Cover) -> Option<u32> {
    let (skeleton, mut waits) = (&study.matches.skeleton, BTreeMap::<_, i64>::new());
    let is_its = |seat| matches!(seat, Seat::Thread(_)) || Some(seat) == device.map(Seat::Device);
    let actors = skeleton.actors[skeleton.actors_of(rank)].iter().filter(|one| is_its(one.seat));
    for op in actors.flat_map(|actor| &actor.ops) {
        if let Some(cause) = op.cause().map(|id| skeleton.rank(id)).filter(|&other| other != rank) {
            let wait = Span::new(op.span.start, op.span.start + op.wait_ns);
            *waits.entry(cause).or_default() += time.within(wait);
        }
    }
    let longest = waits.into_iter().filter(|&(_, ns)| ns > 0).max_by_key(|&(_, ns)| ns);
    longest.map(|(cause, _)| study.capture.number(cause))
}

/// Whether it is a proper part of one of `outer`, which are in order.
fn is_inside(span: Span, outer: &[Span]) -> bool {
    let around = outer.get(outer.partition_point(|one| one.end < span.end));
    around.is_some_and(|&one| one.start <= span.start && one != span)
}
