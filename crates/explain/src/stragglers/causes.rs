//! Where an outlier's time goes, from its events beside those of a typical peer.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use wakeline_model::text::without_version;
use wakeline_model::{NameId, Result};

use super::outliers::Outlier;
use super::workers::{Table, Worker};
use super::{Cause, Counter, Place, Straggler};
use crate::patterns::{family, family_key};
use crate::robust::{median, share};
use crate::tasks::Task;
use crate::{Capture, Cover, Events, Occupation, Shelf, Study};

const MAX_PLACES: usize = 3;
const LOADING: [&str; 8] =
    ["loader", "loading", "load_", "data", "fetch", "batch", "input", "read"];
const HEALTH: [&str; 6] = ["clock", "frequency", "power", "throttl", "temperature", "thermal"];

/// One worker in the steps in question.
#[derive(Default, Serialize, Deserialize)]
pub struct Account {
    /// By name: time, and threads launched.
    kernels: FxHashMap<NameId, (i64, f64)>,
    /// By whether it is a call, and by family: a name, the time lost in it, and its length.
    phases: FxHashMap<(bool, u64), (NameId, i64, i64)>,
    /// The time that the phases are to explain: idle, or outside MPI if there is no GPU.
    gaps: i64,
    instructions: Option<u64>,
}

/// By rank, the accounts to make: each with its number, a device and its steps.
#[derive(Default, Serialize, Deserialize)]
pub struct Audit(BTreeMap<usize, Vec<(usize, Option<u32>, Cover)>>);

impl Task for Audit {
    type Output = Vec<(usize, Account)>;

    fn shelves(&self) -> Vec<Shelf> {
        Shelf::ALL.into()
    }

    fn is_about(&self, rank: usize) -> bool {
        self.0.contains_key(&rank)
    }

    fn run(&self, study: &Study, rank: usize, events: &Events) -> Self::Output {
        let account = |&(number, device, ref during): &(_, _, Cover)| {
            (number, Account::of(&study.capture, events, device, during))
        };
        self.0[&rank].iter().map(account).collect()
    }
}

impl Account {
    fn of(capture: &Capture, events: &Events, device: Option<u32>, during: &Cover) -> Self {
        let occupation = Occupation::of(events, device, capture.extent);
        let gaps = match device {
            Some(_) => occupation.idle(during),
            None => during.without(&occupation.communication),
        };
        let mut account = Self { gaps: gaps.ns(), ..Self::default() };
        let own = events.work.iter().filter(|work| Some(work.device) == device);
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
        account.add_phases(capture, events, &gaps, during);
        let readings = events.readings.iter().filter(|&&(time, ..)| gaps.contains(time - 1));
        account.instructions = readings
            .filter_map(|(.., read)| read.instructions.unsigned())
            .reduce(u64::saturating_add);
        account
    }

    fn add_phases(&mut self, capture: &Capture, events: &Events, gaps: &Cover, during: &Cover) {
        let ranges = events.ranges.iter().map(|range| (false, range.name, range.span));
        let calls = events.calls.iter().map(|call| (true, call.name, call.span));
        let mut spans = FxHashMap::<_, (NameId, Vec<_>)>::default();
        for (is_call, name, span) in
            ranges.chain(calls).filter(|&(.., span)| during.within(span) > 0)
        {
            spans
                .entry((is_call, family_key(capture.text(name))))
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
    let (capture, mut audit) = (&study.capture, Audit::default());
    for (number, outlier) in outliers.iter().enumerate() {
        let pair = [outlier.worker, outlier.peer].map(|index| &table.workers[index]);
        let shared = outlier.steps.iter().copied().filter(|&step| pair[1].steps[step].is_some());
        for (number, worker) in (2 * number..).zip(pair) {
            let wanted = (number, worker.device, worker.spans(shared.clone()));
            audit.0.entry(worker.rank).or_default().push(wanted);
        }
    }
    let accounts: BTreeMap<_, _> = study.each_rank(&audit)?.into_iter().flatten().collect();
    let straggler = |(number, outlier): (usize, Outlier)| {
        let worker = &table.workers[outlier.worker];
        let (own, peer) = (&accounts[&(2 * number)], &accounts[&(2 * number + 1)]);
        let (cause, places, slowdown) = match worker.device {
            Some(_) if outlier.is_busy => in_kernels(capture, own, peer),
            _ => on_host(capture, worker, own, peer),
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
        Straggler {
            slowdown,
            is_persistent: outlier.is_persistent,
            moves: outlier.moves,
            steps: if table.has_steps { outlier.steps } else { Vec::new() },
            from_ns: when.start,
            to_ns: when.end,
            places,
            is_of_its_node,
            ..Straggler::new(study, (worker.rank, worker.device), cause, outlier.lost_ns)
        }
    };
    Ok(outliers.into_iter().enumerate().map(straggler).collect())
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
    for (key @ &(is_call, _), &(name, own_ns, length)) in &own.phases {
        let kind = if is_call { "call" } else { "range" };
        let (text, peer_ns) =
            (capture.text(name), peer.phases.get(key).map_or(0, |&(_, ns, _)| ns));
        let name = if is_call { without_version(text).into() } else { family(text) };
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
