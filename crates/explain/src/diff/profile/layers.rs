//! Gives each instant of a worker to one name and one phase.

use rustc_hash::{FxHashMap, FxHashSet};
use wakeline_model::{NameId, TrackId};

use super::Aspect;
use super::phases::Phases;
use super::scope::Scope;
use super::share::share;
use crate::diff::Kind;
use crate::skeleton::{Matched, Op, Seat};
use crate::{Call, Class, Cover, Events, Span, Study};

struct Piece {
    span: Span,
    key: (Kind, NameId),
    /// GPU work belongs to the phase that launched it.
    launched: Option<i64>,
}

/// What a worker does. A layer hides those after it.
pub struct Layers {
    layers: Vec<(Vec<Piece>, Cover)>,
    /// Of the time that none covers.
    rest: Kind,
}

pub struct Spent {
    pub parts: FxHashMap<(Kind, NameId), i64>,
    /// By phase.
    pub phases: Vec<i64>,
}

/// The threads that launch work or call MPI. A watchdog that only polls explains no idle GPU.
pub fn driving_threads(events: &Events) -> FxHashSet<TrackId> {
    let launching = events.calls.iter().filter(|call| call.launches).map(|call| call.thread);
    launching.chain(events.mpi.iter().map(|row| row.event.track)).collect()
}

/// Without the driver calls within runtime calls.
pub fn outer_calls<'a>(events: &'a Events, threads: &FxHashSet<TrackId>) -> Vec<&'a Call> {
    let mut reached = FxHashMap::default();
    let is_outer = |call: &&Call| {
        let end = reached.entry(call.thread).or_insert(i64::MIN);
        let is_outer = call.span.end > *end;
        *end = call.span.end.max(*end);
        is_outer && (threads.is_empty() || threads.contains(&call.thread))
    };
    events.calls.iter().filter(is_outer).collect()
}

fn split(op: &Op, launched: Option<i64>) -> impl Iterator<Item = Piece> + use<> {
    let (Span { start, end }, name) = (op.span, op.name);
    let rest = if op.matched == Matched::No { Kind::Communication } else { Kind::Transfer };
    [
        (Kind::Waiting, Span::new(start, start + op.wait_ns)),
        (rest, Span::new(start + op.wait_ns, end)),
    ]
    .into_iter()
    .filter(|(_, span)| span.ns() > 0)
    .map(move |(kind, span)| Piece { span, key: (kind, name), launched })
}

impl Layers {
    pub fn of(
        study: &Study,
        (rank, device): (usize, Option<u32>),
        events: &Events,
        calls: &[&Call],
        scope: &Scope,
    ) -> Self {
        let own = |class| {
            let on_it = events.work.iter().filter(move |work| Some(work.device) == device);
            on_it.filter(move |work| work.class == class && scope.has(work))
        };
        let work = |class, kind| {
            let piece = |work: &crate::Work| Piece {
                span: work.span,
                key: (kind, work.name),
                launched: Some(work.launched),
            };
            own(class).map(piece).collect()
        };
        let launches: FxHashMap<_, _> =
            own(Class::Communication).map(|work| ((work.span, work.name), work.launched)).collect();
        let (skeleton, mut talking, mut mpi) = (&study.matches.skeleton, Vec::new(), Vec::new());
        for actor in &skeleton.actors[skeleton.actors_of(rank)] {
            for op in &actor.ops {
                match (actor.seat, launches.get(&(op.span, op.name))) {
                    (Seat::Thread(_), _) => mpi.extend(split(op, None)),
                    (Seat::Device(its), Some(&at)) if Some(its) == device => {
                        talking.extend(split(op, Some(at)));
                    }
                    _ => {}
                }
            }
        }
        let on_host = |span, key| Piece { span, key, launched: None };
        let calls = calls.iter().map(|call| on_host(call.span, (Kind::Call, call.name))).collect();
        let threads = events.states.iter().map(|state| state.thread).filter(|_| device.is_none());
        let main = threads.min_by_key(|&thread| study.capture.track_order(thread));
        let states =
            events.states.iter().filter(|state| Some(state.thread) == main && !state.is_useful);
        let states = states.map(|state| on_host(state.span, (Kind::State, state.name))).collect();

        let (kernels, copies) = (work(Class::Compute, Kind::Kernel), work(Class::Copy, Kind::Copy));
        let layers =
            [kernels, copies, talking, mpi, calls, states].map(|mut pieces: Vec<Piece>| {
                pieces.sort_by_key(|piece| piece.span.start);
                let cover = pieces.iter().map(|piece| piece.span).collect();
                (pieces, cover)
            });
        let layers = layers.into_iter().filter(|(pieces, _)| !pieces.is_empty()).collect();
        Self { layers, rest: if device.is_some() { Kind::Idle } else { Kind::Compute } }
    }

    /// The parts add up to `time`, and so do the phases.
    pub fn spend(&self, time: &Cover, phases: &Phases) -> Spent {
        let mut spent = Spent { parts: FxHashMap::default(), phases: vec![0; phases.count()] };
        let (mut free, mut on_host) = (time.clone(), None);
        for (pieces, cover) in &self.layers {
            if pieces[0].launched.is_none() {
                on_host.get_or_insert_with(|| free.clone());
            }
            let shares = share(pieces.iter().map(|piece| piece.span), &free);
            for (piece, ns) in pieces.iter().zip(shares).filter(|&(_, ns)| ns > 0) {
                *spent.parts.entry(piece.key).or_default() += ns;
                piece.launched.into_iter().for_each(|at| spent.phases[phases.at(at)] += ns);
            }
            free = free.without(cover);
        }
        spent.parts.insert((self.rest, NameId::EMPTY), free.ns());
        let on_host = on_host.unwrap_or(free);
        phases.stretches().for_each(|(span, phase)| spent.phases[phase] += on_host.within(span));
        spent.phases[0] = time.ns() - spent.phases[1..].iter().sum::<i64>();
        spent
    }

    /// The time in each of `steps`, by [`super::Aspect`]. It serves to judge noise only, so an
    /// instant of both waiting and transfer is not shared, and counts for each.
    pub fn by_step(&self, time: &Cover, steps: &[Span]) -> [Vec<i64>; 4] {
        let mut all: [_; 4] = std::array::from_fn(|_| vec![0; steps.len()]);
        let mut add = |aspect: Aspect, cover: &Cover| {
            let sums = all[aspect as usize].iter_mut().zip(steps);
            sums.for_each(|(sum, &step)| *sum += cover.within(step));
        };
        let mut free = time.clone();
        let layers =
            self.layers.iter().map(|(pieces, cover)| (pieces[0].key.0, &pieces[..], cover));
        for (kind, pieces, cover) in layers.chain([(self.rest, &[][..], time)]) {
            let next = free.without(cover);
            let taken = std::mem::replace(&mut free, next).without(&free);
            for aspect in [Aspect::Busy, Aspect::Own].into_iter().filter(|one| one.has(kind)) {
                add(aspect, &taken);
            }
            for aspect in
                [Aspect::Transfer, Aspect::Waiting].into_iter().filter(|_| kind.is_communication())
            {
                let own = pieces.iter().filter(|piece| aspect.has(piece.key.0));
                add(aspect, &taken.without(&taken.without(&own.map(|piece| piece.span).collect())));
            }
        }
        all
    }
}
