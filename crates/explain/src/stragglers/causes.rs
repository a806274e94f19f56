//! Where an outlier's time goes, from its events beside those of a typical peer.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wakeline_model::text::without_version;
use wakeline_model::{NameId, Result};

use super::outliers::Outlier;
use super::workers::{Table, Worker};
use super::{Cause, Counter, Place, Straggler};
use crate::patterns::{family, family_key};
use crate::robust::{median, share};
use crate::{Capture, Cover, Events, Occupation, Shelf, Study};

const MAX_PLACES: usize = 3;
const LOADING: [&str; 8] =
    ["loader", "loading", "load_", "data", "fetch", "batch", "input", "read"];
const HEALTH: [&str; 6] = ["clock", "frequency", "power", "throttl", "temperature", "thermal"];

/// One worker in the steps in question.
#[derive(Default)]
struct Account {
    /// By name: time, and threads launched.
    kernels: FxHashMap<NameId, (i64, f64)>,
    /// By kind and family: a name, the time lost in it, and its length.
    phases: FxHashMap<(&'static str, u64), (NameId, i64, i64)>,
    /// The time that the phases are to explain: idle, or outside MPI if there is no GPU.
    gaps: i64,
    instructions: Option<u64>,
}

impl Account {
    fn of(capture: &Capture, worker: &Worker, steps: &[usize]) -> Result<Self> {
        let (events, during) =
            (capture.load(worker.rank, Shelf::ALL)?, worker.spans(steps.iter().copied()));
        let occupation = Occupation::of(&events, worker.device, capture.extent);
        let gaps = match worker.device {
            Some(_) => occupation.idle(&during),
            None => during.without(&occupation.communication),
        };
        let mut account = Self { gaps: gaps.ns(), ..Self::default() };
        let own = events.work.iter().filter(|work| Some(work.device) == worker.device);
        for work in own.filter(|work| {
            work.class != crate::Class::Communication && during.contains(work.span.start)
        }) {
            let threads = |shape: crate::Shape| {
                shape.grid.iter().chain(&shape.block).map(|&n| f64::from(n.max(1))).product()
            };
            let size = if work.class == crate::Class::Copy {
                work.detail.max(1) as f64
            } else {
                events.shape(work).map_or(1.0, threads)
            };
            let sum = account.kernels.entry(work.name).or_default();
            *sum = (sum.0 + work.span.ns(), sum.1 + size);
        }
        account.add_phases(capture, &events, &gaps, &during);
        let readings = events.readings.iter().filter(|&&(time, ..)| gaps.contains(time - 1));
        account.instructions = readings
            .filter_map(|(.., read)| read.instructions.unsigned())
            .reduce(u64::saturating_add);
        Ok(account)
    }

    fn add_phases(&mut self, capture: &Capture, events: &Events, gaps: &Cover, during: &Cover) {
        let ranges = events.ranges.iter().map(|range| ("range", range.name, range.span));
        let calls = events.calls.iter().map(|call| ("call", call.name, call.span));
        let mut spans = FxHashMap::<_, (NameId, Vec<_>)>::default();
        for (kind, name, span) in ranges.chain(calls).filter(|&(.., span)| during.within(span) > 0)
        {
            spans
                .entry((kind, family_key(capture.text(name))))
                .or_insert((name, Vec::new()))
                .1
                .push(span);
        }
        for (key, (name, spans)) in spans {
            let cover: Cover = spans.into_iter().collect();
            self.phases.insert(key, (name, cover.shared_ns(gaps), cover.shared_ns(during)));
        }
    }

    fn kernel_ns(&self) -> i64 {
        self.kernels.values().map(|&(ns, _)| ns).sum()
    }
}

pub fn explain(study: &Study, table: &Table, outliers: Vec<Outlier>) -> Result<Vec<Straggler>> {
    let capture = &study.capture;
    capture.context.map(outliers, |outlier| {
        let (worker, other) = (&table.workers[outlier.worker], &table.workers[outlier.peer]);
        let shared: Vec<_> =
            outlier.steps.iter().copied().filter(|&step| other.steps[step].is_some()).collect();
        let (own, peer) =
            (Account::of(capture, worker, &shared)?, Account::of(capture, other, &shared)?);
        let (cause, places, slowdown) = match worker.device {
            Some(_) if outlier.is_busy => in_kernels(capture, &own, &peer),
            _ => on_host(capture, worker, &own, &peer),
        };
        let spans = worker.spans(outlier.steps.iter().copied());
        let when = spans.spans().iter().copied().reduce(crate::Span::hull).unwrap_or_default();
        let when = study.matches.clocks.span(worker.rank, when);
        let recurs = outlier.is_persistent || (!outlier.moves && outlier.steps.len() >= 3);
        let is_of_its_node = recurs
            && match cause {
                Cause::SlowGpu => true,
                Cause::SlowCpu => own.instructions.is_some(),
                // The first rank often has duties of its own, such as logging.
                Cause::LateHost => capture.number(worker.rank) != 0,
                _ => false,
            };
        Ok(Straggler {
            slowdown,
            is_persistent: outlier.is_persistent,
            moves: outlier.moves,
            steps: if table.has_steps { outlier.steps } else { Vec::new() },
            from_ns: when.start,
            to_ns: when.end,
            places,
            is_of_its_node,
            ..Straggler::new(study, (worker.rank, worker.device), cause, outlier.lost_ns)
        })
    })
}

type Finding = (Cause, Vec<Place>, Option<f64>);

fn in_kernels(capture: &Capture, own: &Account, peer: &Account) -> Finding {
    let (mut places, mut for_more_work) = (Vec::new(), 0i64);
    for (name, &(own_ns, size)) in &own.kernels {
        let (peer_ns, peer_size) = peer.kernels.get(name).copied().unwrap_or_default();
        let expected = if peer_size > 0.0 {
            (peer_ns as f64 * (size / peer_size - 1.0)) as i64
        } else {
            own_ns
        };
        for_more_work += expected.min(own_ns - peer_ns).max(0);
        places.push(Place { kind: "kernel", name: capture.text(*name).into(), own_ns, peer_ns });
    }
    places.retain(|place| place.own_ns > place.peer_ns);
    places.sort_by(|a, b| (b.own_ns - b.peer_ns, &a.name).cmp(&(a.own_ns - a.peer_ns, &b.name)));
    places.truncate(MAX_PLACES);
    let has_more = for_more_work * 2 > own.kernel_ns() - peer.kernel_ns();
    (
        if has_more { Cause::MoreWork } else { Cause::SlowGpu },
        places,
        share(own.kernel_ns(), peer.kernel_ns()),
    )
}

/// The innermost range that holds most of the excess, and the CUDA call if one does.
fn on_host(capture: &Capture, worker: &Worker, own: &Account, peer: &Account) -> Finding {
    let mut innermost = BTreeMap::<_, (i64, Place)>::new();
    for (key @ &(kind, _), &(name, own_ns, length)) in &own.phases {
        let (text, peer_ns) =
            (capture.text(name), peer.phases.get(key).map_or(0, |&(_, ns, _)| ns));
        let name = if kind == "call" { without_version(text).into() } else { family(text) };
        let is_inner = |(known, place): &(i64, Place)| (length, &name) < (*known, &place.name);
        if (own_ns - peer_ns) * 3 > (own.gaps - peer.gaps).max(0) * 2
            && innermost.get(kind).is_none_or(is_inner)
        {
            innermost.insert(kind, (length, Place { kind, name, own_ns, peer_ns }));
        }
    }
    let places: Vec<_> = innermost.into_values().rev().map(|(_, place)| place).collect();
    let loads = |place: &Place| {
        let name = place.name.to_ascii_lowercase().replace("thread", "");
        let is_step =
            ["step", "train", "micro", "parallel", "norm"].iter().any(|word| name.contains(word));
        place.kind == "range"
            && (name.contains("loader")
                || (!is_step && LOADING.iter().any(|word| name.contains(word))))
    };
    let slowdown = share(own.gaps, peer.gaps);
    let more = own.instructions.zip(peer.instructions).and_then(|(own, peer)| share(own, peer));
    let cause = match worker.device {
        _ if places.iter().any(loads) => Cause::DataLoader,
        Some(_) => Cause::LateHost,
        None if more
            .zip(slowdown)
            .is_some_and(|(more, slower)| (more - 1.0) * 2.0 > slower - 1.0) =>
        {
            Cause::MoreWork
        }
        None => Cause::SlowCpu,
    };
    (cause, places, slowdown)
}

/// The metrics that tell of a GPU's health.
pub fn counters(capture: &Capture, device: u32) -> Vec<Counter> {
    let gauges = &capture.devices[device as usize].gauges;
    let tells = |name: &str| HEALTH.iter().any(|word| name.to_ascii_lowercase().contains(word));
    let counter = |(name, &mean): (&String, &f64)| {
        let others = (0..).zip(&capture.devices).filter(|&(index, _)| index != device);
        let thousandths =
            others.filter_map(|(_, other)| Some((other.gauges.get(name)? * 1000.0) as i64));
        Counter { name: name.clone(), mean, others: median(thousandths).map(|n| n as f64 / 1000.0) }
    };
    gauges.iter().filter(|(name, _)| tells(name)).map(counter).collect()
}
