//! The part of each rank's time that metrics are about: the run's window, or an NVTX phase.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use wakeline_model::text::nearest;
use wakeline_model::{Error, NameId, Result};

use crate::patterns::{family, is_like};
use crate::tasks::{Sum, Task};
use crate::{Cover, Events, Shelf, Span, Study, Work};

const MAX_PHASES: usize = 64;

#[derive(Clone, Serialize, Deserialize)]
pub enum Scope {
    Window,
    Phase { label: String, names: rustc_hash::FxHashSet<NameId> },
}

/// A scope as one rank has it.
pub struct Own {
    pub host: Cover,
    window: Span,
    is_phase: bool,
}

impl Scope {
    pub fn label(&self) -> Option<&str> {
        if let Scope::Phase { label, .. } = self { Some(label) } else { None }
    }

    pub fn of_rank(&self, study: &Study, rank: usize, events: &Events) -> Own {
        let window = study.window.of_rank(&study.matches, rank);
        let Scope::Phase { names, .. } = self else {
            return Own { host: [window].into_iter().collect(), window, is_phase: false };
        };
        let ranges = events.ranges.iter().filter(|range| names.contains(&range.name));
        Own { host: ranges.map(|range| clip(range.span, window)).collect(), window, is_phase: true }
    }
}

fn clip(span: Span, window: Span) -> Span {
    Span::new(span.start.max(window.start), span.end.min(window.end))
}

impl Own {
    /// The part of some GPU work that counts. A phase has what was launched in it.
    pub fn share(&self, work: &Work) -> Option<Span> {
        (!self.is_phase || self.host.contains(work.launched)).then(|| clip(work.span, self.window))
    }

    /// The time that a device has for the scope. Work that a phase launches may be queued behind
    /// that of others, and outlast it, so the device's phase moves with the work.
    pub fn on_device(&self, events: &Events, device: u32) -> Cover {
        if !self.is_phase {
            return self.host.clone();
        }
        let (ranges, mut foreign) = (self.host.spans(), Vec::new());
        let (mut spans, mut own) = (ranges.to_vec(), Vec::new());
        for work in events.work.iter().filter(|work| work.device == device) {
            let Some(span) = self.share(work) else {
                foreign.push(work.span);
                continue;
            };
            let instance = &mut spans[ranges.partition_point(|range| range.end <= work.launched)];
            *instance = if span.ns() > 0 { instance.hull(span) } else { *instance };
            own.push(span);
        }
        let taken = foreign.into_iter().collect::<Cover>().without(&own.into_iter().collect());
        spans.into_iter().collect::<Cover>().without(&taken)
    }
}

/// Finds when the first range of each name begins.
#[derive(Serialize, Deserialize)]
pub struct FirstStarts;

#[derive(Default, Serialize, Deserialize)]
pub struct Firsts(FxHashMap<NameId, i64>);

impl Sum for Firsts {
    fn add(&mut self, other: Self) {
        for (name, start) in other.0 {
            self.0.entry(name).and_modify(|known| *known = start.min(*known)).or_insert(start);
        }
    }
}

impl Task for FirstStarts {
    type Output = Firsts;

    fn shelves(&self) -> Vec<Shelf> {
        vec![Shelf::Ranges]
    }

    fn run(&self, _: &Study, _: usize, events: &Events) -> Firsts {
        let mut firsts = FxHashMap::default();
        events
            .ranges
            .iter()
            .rev()
            .for_each(|range| _ = firsts.insert(range.name, range.span.start));
        Firsts(firsts)
    }
}

/// A pattern is a range's whole text, in which `*` is any text; or the text of numbered ranges
/// without their number. Ranges that differ only in their numbers are one phase.
pub fn phases(study: &Study, patterns: &[String]) -> Result<Vec<Scope>> {
    let (capture, Firsts(firsts)) = (&study.capture, study.sum_ranks(&FirstStarts)?);
    let mut scopes = Vec::new();
    for pattern in patterns {
        let is_exact = firsts.keys().any(|&name| capture.text(name) == pattern);
        let mut found = BTreeMap::<String, Vec<NameId>>::new();
        for &name in firsts.keys() {
            let text = capture.text(name);
            if is_exact {
                found.entry(pattern.clone()).or_default().extend((text == pattern).then_some(name));
                continue;
            }
            if is_like(pattern, text) {
                found.entry(family(text)).or_default().push(name);
            }
        }
        if found.is_empty() {
            return Err(unknown(pattern, firsts.keys().map(|&name| capture.text(name))));
        }
        let mut found: Vec<_> = found.into_iter().collect();
        found.sort_by_key(|(_, names)| names.iter().map(|name| firsts[name]).min());
        scopes.extend(found.into_iter().map(|(label, names)| {
            let label = if let [only] = names[..] { capture.text(only).into() } else { label };
            Scope::Phase { label, names: names.into_iter().collect() }
        }));
    }
    if scopes.len() > MAX_PHASES {
        let cause =
            format!("--by-range names {} phases, and the limit is {MAX_PHASES}", scopes.len());
        return Err(Error::request(cause, "`wakeline stats -r nvtx_sum` shows which matter"));
    }
    Ok(scopes)
}

fn unknown<'a>(pattern: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let known: BTreeSet<_> = known.collect();
    if known.is_empty() {
        let cause = format!("cannot split by {pattern:?}: no NVTX ranges were recorded");
        return Error::request(cause, "use --filter-time, or profile with `--trace=cuda,nvtx`");
    }
    let advice = nearest(pattern, known.into_iter().filter(|name| name.len() <= 100).take(10_000));
    let remedy = advice.unwrap_or_else(|| "`wakeline stats -r nvtx_sum` lists them".into());
    Error::request(format!("no NVTX range is named {pattern:?}"), remedy)
}
