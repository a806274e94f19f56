//! Finds the ranges that `--filter-nvtx` names.

use std::collections::BTreeMap;
use std::ops::Range;

use wakeline_model::{
    Batch, Catalog, Domain, Error, Event, Family, Kind, NameId, ProcessId, Result,
};

use crate::{Gather, Piece, Run, Team};

#[derive(Clone, Copy)]
struct RangeName<'a> {
    name: &'a str,
    /// `None` for any.
    domain: Option<&'a str>,
    index: usize,
}

/// Names may hold `/` and `@` themselves. These are the ways to read `name[@domain][/index]`,
/// the longest name first.
fn readings(text: &str) -> impl Iterator<Item = RangeName<'_>> {
    let indexed = text.rsplit_once('/').and_then(|(rest, index)| Some((rest, index.parse().ok()?)));
    [Some((text, 0)), indexed].into_iter().flatten().flat_map(|(name, index)| {
        let split = name.rsplit_once('@').map(|(name, domain)| (name, Some(domain)));
        let both = [Some((name, None)), split].into_iter().flatten();
        both.map(move |(name, domain)| RangeName { name, domain, index })
    })
}

/// Collects, in the first round, the ranges whose name may be the one that is asked for.
#[derive(Default)]
pub struct Watcher {
    names: Vec<NameId>,
    pub ranges: Vec<(ProcessId, Event)>,
}

impl Watcher {
    pub fn new(text: Option<&str>, catalog: &mut Catalog) -> Self {
        let names =
            text.into_iter().flat_map(readings).map(|reading| catalog.names.intern(reading.name));
        Self { names: names.collect(), ranges: Vec::new() }
    }
}

impl Gather for Watcher {
    fn add(&mut self, piece: Piece, batch: &Batch) -> Result<()> {
        if piece.partition.family == Family::Ranges && !self.names.is_empty() {
            let events = batch.records.iter().map(|record| *record.event);
            let watched = events
                .filter(|event| event.kind() != Kind::Mark && self.names.contains(&event.name));
            self.ranges.extend(watched.map(|event| (batch.process, event)));
        }
        Ok(())
    }
}

/// The instance that is asked for, on each process that has it and on that process's own clock.
/// One that never ended ends at [`Event::NO_END`].
pub fn resolve(
    (run, team): (&Run, Team<'_>),
    text: &str,
    ranges: &[(ProcessId, Event)],
) -> Result<Vec<(ProcessId, Range<i64>)>> {
    let domains: Vec<_> = run.catalog.domains().map(|(domain, _)| domain).collect();
    let mut most = 0;
    for wanted in readings(text) {
        let name = run.catalog.names.find(wanted.name);
        let is_in = |domain: &Domain| match (wanted.domain, domain.name()) {
            (None, _) | (Some("default"), "") => true,
            (Some(wanted), name) => name == wanted,
        };
        let mut by_process = BTreeMap::<_, Vec<_>>::new();
        for (process, event) in ranges {
            if Some(event.name) == name && is_in(&domains[event.tag as usize]) {
                by_process.entry(*process).or_default().push((event.start, !event.end));
            }
        }
        let instance = |(process, mut spans): (_, Vec<(i64, i64)>)| {
            most = most.max(spans.len());
            spans.sort_unstable();
            spans.get(wanted.index).map(|&(start, end)| (run.process(process).key, start..!end))
        };
        let instances = team.pool(by_process.into_iter().filter_map(instance).collect())?;
        if !instances.is_empty() {
            let known = |(key, span)| Some((run.catalog.process_id(key)?, span));
            return Ok(instances.into_iter().filter_map(known).collect());
        }
    }
    let most = team.agree(most, |all, more| *all = more.max(*all))?;
    let extent = run.extent();
    Err(if most > 0 {
        let cause = format!("no rank has the NVTX range {text:?}: it occurs at most {most} times");
        Error::request(cause, "the index counts from 0")
    } else if extent.count(Kind::PushPop) + extent.count(Kind::StartEnd) == 0 {
        let cause = format!("cannot filter by {text:?}: no NVTX ranges were recorded");
        Error::request(cause, "use --filter-time, or profile with `nsys profile --trace=cuda,nvtx`")
    } else {
        let remedy = "give its exact text, as name[@domain][/index]; `wakeline stats -r nvtx_sum` lists the ranges";
        Error::request(format!("no NVTX range is named {text:?}"), remedy)
    })
}
