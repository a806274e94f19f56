//! The time that each thread and each device spends on useful work.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use wakeline_model::{Result, TrackId};

use super::scope::{Own, Scope};
use crate::skeleton::Seat;
use crate::tasks::Task;
use crate::{Class, Cover, Events, Shelf, Span, Study};

#[derive(Serialize, Deserialize)]
pub struct RankTime {
    pub index: usize,
    /// What the scope is on its own clock.
    pub scope: Cover,
    pub outside_mpi: i64,
    /// In `MPI_Init` and `MPI_Finalize`.
    pub starting_mpi: i64,
    /// When it exits, which only states show.
    pub end: i64,
    /// By thread.
    pub useful: Vec<i64>,
    pub has_mpi: bool,
    pub has_openmp: bool,
    pub offloads: bool,
    /// In useful time.
    pub instructions: Option<i128>,
    pub cycles: Option<i128>,
}

#[derive(Serialize, Deserialize)]
pub struct DeviceTime {
    pub compute: i64,
    pub active: i64,
    pub communication: i64,
    pub scope: i64,
}

#[derive(Default)]
pub struct Measured {
    /// In order, without those that have no thread that counts.
    pub ranks: Vec<RankTime>,
    pub devices: Vec<DeviceTime>,
    /// The length of the scope, for the rank that has the most of it.
    pub host_ns: i64,
}

/// On the corrected clock if several ranks share the device.
#[derive(Default, Serialize, Deserialize)]
struct DeviceSpans {
    compute: Cover,
    communication: Cover,
    scope: Cover,
}

impl DeviceSpans {
    fn times(&self) -> DeviceTime {
        let (compute, communication) = (self.compute.ns(), self.communication.ns());
        let active = compute + communication - self.compute.shared_ns(&self.communication);
        DeviceTime { compute, active, communication, scope: self.scope.ns() }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Measure(Vec<Scope>);

/// One rank in one scope.
#[derive(Serialize, Deserialize)]
pub struct Times {
    host: RankTime,
    /// A device that several ranks share comes with the first of them.
    devices: Vec<DeviceTime>,
    /// Its work on those, until the spans of all have met.
    #[serde(skip)]
    shared: Vec<(u32, DeviceSpans)>,
}

impl Task for Measure {
    /// By scope.
    type Output = Vec<Times>;

    fn shelves(&self) -> Vec<Shelf> {
        let is_phase = self.0.iter().any(|scope| scope.label().is_some());
        Shelf::ALL.iter().copied().filter(|&shelf| is_phase || shelf != Shelf::Ranges).collect()
    }

    fn run(&self, study: &Study, rank: usize, events: &Events) -> Vec<Times> {
        let used = events.devices();
        let measure = |scope: &Scope| {
            let own = scope.of_rank(study, rank, events);
            let (mut devices, mut shared) = (Vec::new(), Vec::new());
            for &device in used.iter().filter(|_| own.host.ns() > 0) {
                let spans = device_spans(events, device, &own);
                match study.capture.devices[device as usize].ranks.len() {
                    1 => devices.push(spans.times()),
                    _ => shared.push((device, spans)),
                }
            }
            Times { host: threads(study, rank, events, own), devices, shared }
        };
        self.0.iter().map(measure).collect()
    }

    fn settle(&self, study: &Study, outputs: &mut [(usize, Vec<Times>)]) -> Result<()> {
        let capture = &study.capture;
        if capture.devices.iter().all(|device| device.ranks.len() == 1) {
            return Ok(());
        }
        let (first_rank, mut parcels) =
            (|device: u32| capture.devices[device as usize].ranks[0], Vec::new());
        for (scope, times) in outputs.iter_mut().flat_map(|(_, own)| own.iter_mut().enumerate()) {
            let addressed =
                |(device, spans)| (capture.home(first_rank(device)), (scope, device, spans));
            parcels.extend(times.shared.drain(..).map(addressed));
        }
        let mut shares = BTreeMap::<_, DeviceSpans>::new();
        for (scope, device, more) in capture.team().deal(parcels)? {
            let known = shares.entry((scope, device)).or_default();
            known.compute = known.compute.union(&more.compute);
            known.communication = known.communication.union(&more.communication);
            known.scope = known.scope.union(&more.scope);
        }
        for ((scope, device), spans) in shares {
            let at = outputs.partition_point(|&(rank, _)| rank < first_rank(device));
            outputs[at].1[scope].devices.push(spans.times());
        }
        Ok(())
    }
}

/// One for each scope.
pub fn all(study: &Study, scopes: &[Scope]) -> Result<Vec<Measured>> {
    let mut all: Vec<_> = scopes.iter().map(|_| Measured::default()).collect();
    for parts in study.each_rank(&Measure(scopes.into()))? {
        for (measured, Times { host, devices, .. }) in all.iter_mut().zip(parts) {
            measured.host_ns = measured.host_ns.max(host.scope.ns());
            measured.ranks.extend((!host.useful.is_empty() && host.scope.ns() > 0).then_some(host));
            measured.devices.extend(devices);
        }
    }
    Ok(all)
}

fn device_spans(events: &Events, device: u32, own: &Own) -> DeviceSpans {
    let spans = |is_compute: bool| {
        let on_it = events.work.iter().filter(|work| work.device == device);
        let chosen = on_it.filter(|work| (work.class == Class::Compute) == is_compute);
        chosen.filter_map(|work| own.share(work)).collect()
    };
    DeviceSpans {
        compute: spans(true),
        communication: spans(false),
        scope: own.on_device(events, device),
    }
}

fn by_thread(spans: impl Iterator<Item = (TrackId, Span)>) -> FxHashMap<TrackId, Cover> {
    let mut all = FxHashMap::<_, Vec<_>>::default();
    spans.for_each(|(thread, span)| all.entry(thread).or_default().push(span));
    all.into_iter().map(|(thread, spans)| (thread, spans.into_iter().collect())).collect()
}

fn threads(study: &Study, index: usize, events: &Events, own: Own) -> RankTime {
    let (skeleton, scope) = (&study.matches.skeleton, own.host);
    let mpi = by_thread(events.mpi.iter().map(|row| (row.event.track, row.span())));
    let main = skeleton.actors[skeleton.actors_of(index)].first().map(|actor| actor.seat);
    let none = Cover::default();
    let in_mpi = if let Some(Seat::Thread(thread)) = main { &mpi[&thread] } else { &none };
    let starts = |row: &&crate::MpiRow| {
        matches!(
            study.capture.text(row.event.name),
            "MPI_Init" | "MPI_Init_thread" | "MPI_Finalize" | "shmem_init" | "shmem_finalize"
        )
    };
    let starting: Cover = events.mpi.iter().filter(starts).map(|row| row.span()).collect();
    let mut time = RankTime {
        index,
        starting_mpi: scope.shared_ns(&starting),
        outside_mpi: scope.ns() - scope.shared_ns(in_mpi),
        end: study.capture.activity[index]
            .filter(|_| !events.states.is_empty())
            .map_or(i64::MAX, |own| own.end),
        useful: Vec::new(),
        has_mpi: !mpi.is_empty(),
        has_openmp: !events.constructs.is_empty(),
        offloads: !events.calls.is_empty(),
        instructions: None,
        cycles: None,
        scope,
    };
    let calls = by_thread(events.calls.iter().map(|call| (call.thread, call.span)));
    if events.states.is_empty() {
        // A watchdog that only polls would count as busy with useful work.
        let launching = events.calls.iter().filter(|call| call.launches).map(|call| call.thread);
        let working = super::openmp::working(&events.constructs, study.capture.extent);
        let counted: FxHashSet<_> =
            launching.chain(mpi.keys().chain(working.keys()).copied()).collect();
        for thread in counted {
            let [own_mpi, own_calls] = [&mpi, &calls].map(|all| all.get(&thread).unwrap_or(&none));
            let rest = match working.get(&thread) {
                Some(working) => time.scope.without(&time.scope.without(working)),
                None => time.scope.without(in_mpi),
            };
            let rest = rest.without(own_mpi);
            time.useful.push(rest.ns() - rest.shared_ns(own_calls));
        }
        return time;
    }
    let useful = |state: &crate::State| if state.is_useful { state.span } else { Span::default() };
    let running = by_thread(events.states.iter().map(|state| (state.thread, useful(state))));
    time.useful = running.values().map(|cover| cover.shared_ns(&time.scope)).collect();
    count(events, &mut time);
    time
}

/// A reading covers the time since the one before, so the first at the end of a useful state is
/// that state's.
fn count(events: &Events, time: &mut RankTime) {
    if events.readings.is_empty() {
        return;
    }
    let useful = events.states.iter().filter(|state| state.is_useful && state.span.ns() > 0);
    let mut bursts: FxHashMap<_, _> =
        useful.map(|state| ((state.span.end, state.thread), state.span)).collect();
    for &(at, thread, reading) in &events.readings {
        let Some(burst) = bursts.remove(&(at, thread)) else { continue };
        // A burst that the scope cuts counts in proportion.
        let part = |count: u64| {
            i128::from(count) * i128::from(time.scope.within(burst)) / i128::from(burst.ns())
        };
        let [instructions, cycles] =
            [reading.instructions, reading.cycles].map(|n| n.unsigned().map(part));
        for (sum, more) in [(&mut time.instructions, instructions), (&mut time.cycles, cycles)] {
            *sum = more.map_or(*sum, |more| Some(sum.unwrap_or(0) + more));
        }
    }
}
