//! Iterations from the kernels and MPI calls that come again after the same amount of others.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use wakeline_model::NameId;

use super::{Anchor, Steps, regular_share};
use crate::{Capture, Events, Span};

const LEAST_STEPS: usize = 3;
/// How many of the rarest names are tried.
const MAX_NAMES: usize = 64;
/// How often a name may occur in one iteration.
const MAX_EVERY: usize = 64;

#[derive(Serialize, Deserialize)]
pub struct Candidate {
    name: NameId,
    every: usize,
    steps: usize,
}

/// Each name with its end, in order. Of several GPUs, one stands for all.
fn tokens(events: &Events) -> Vec<(i64, NameId)> {
    let device = events.devices().first().copied();
    let work = events.work.iter().filter(|work| Some(work.device) == device && !work.is_unfinished);
    let mut all: Vec<_> = work.map(|work| (work.span.end, work.name)).collect();
    let mut calls: Vec<_> = events
        .mpi
        .iter()
        .filter(|row| !row.is_unfinished)
        .map(|row| (row.event.end, row.event.name))
        .collect();
    calls.dedup();
    all.extend(calls);
    all.sort_by_key(|&(end, _)| end);
    all
}

/// The rarest first.
pub fn candidates(capture: &Capture, events: &Events) -> Vec<Candidate> {
    let (tokens, mut places) = (tokens(events), FxHashMap::<_, Vec<_>>::default());
    tokens.iter().enumerate().for_each(|(at, &(_, name))| places.entry(name).or_default().push(at));
    let mut names: Vec<_> =
        places.into_iter().filter(|(_, places)| places.len() > LEAST_STEPS).collect();
    names.retain(|(_, places)| (places[places.len() - 1] - places[0]) * 2 >= tokens.len());
    let whole_ns = tokens.last().zip(tokens.first()).map_or(0, |(last, first)| last.0 - first.0);
    names.sort_by_key(|(name, places)| (places.len(), capture.text(*name)));
    let candidate = |(name, places): &(NameId, Vec<usize>)| {
        let repeats = |&every: &usize| {
            let marks: Vec<_> = places.iter().step_by(every).collect();
            let gaps = |of: &dyn Fn(usize) -> i64| {
                marks.windows(2).map(|at| of(*at[1]) - of(*at[0])).collect::<Vec<_>>()
            };
            let times = gaps(&|at| tokens[at].0);
            regular_share(&gaps(&|at| at as i64), 0.1, |count| count) >= 0.8
                && regular_share(&times, 0.9, |_| 1) >= 0.5
                // A burst of calls between long stretches of work is no loop over that work.
                && regular_share(&times, 0.9, |ns| ns) * times.iter().sum::<i64>() as f64 >= whole_ns as f64 * 0.1
        };
        let every = (1..=MAX_EVERY.min((places.len() - 1) / LEAST_STEPS)).find(repeats)?;
        Some(Candidate { name: *name, every, steps: (places.len() - 1) / every })
    };
    names.iter().take(MAX_NAMES).filter_map(candidate).collect()
}

/// Of those that most ranks agree on, the longest period.
pub fn choose(ranks: &[Vec<Candidate>]) -> Option<Anchor> {
    let support = |one: &Candidate| {
        let is_alike = |other: &Candidate| (other.name, other.every) == (one.name, one.every);
        ranks.iter().filter(|own| own.iter().any(is_alike)).count()
    };
    let best =
        ranks.iter().flatten().min_by_key(|one| (std::cmp::Reverse(support(one)), one.steps))?;
    Some(Anchor::Repeat { name: best.name, every: best.every })
}

pub fn cut(events: &Events, name: NameId, every: usize) -> Steps {
    let tokens = tokens(events);
    let marks: Vec<_> = tokens.iter().filter(|token| token.1 == name).step_by(every).collect();
    let whole = marks.windows(2).map(|pair| Span::new(pair[0].0, pair[1].0)).collect();
    let rest = [marks.first().copied() != tokens.first(), marks.last().copied() != tokens.last()];
    Steps {
        whole,
        partial: rest.into_iter().filter(|&is_left| is_left && !marks.is_empty()).count(),
    }
}
