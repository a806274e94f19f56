//! The durations of the names that take the most time.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use wakeline_engine::Context;
use wakeline_model::{Flags, NameId, Result};

use super::scope::{Filter, Scope, kind_key, listed};
use crate::app::App;
use crate::index::items::Entry;
use crate::index::{EventRef, RowKind};
use crate::naming::Naming;

const MAX_NAMES: usize = 24;
const BINS: i32 = 64;

#[derive(Deserialize)]
pub struct Request {
    #[serde(flatten)]
    scope: Scope,
    #[serde(flatten)]
    filter: Filter,
}

#[derive(Clone, Copy, Serialize)]
struct Totals {
    count: u64,
    total_ns: i128,
    min_ns: i64,
    max_ns: i64,
    kind: &'static str,
}

impl Totals {
    #[inline]
    fn merge(&mut self, other: Self) {
        (self.count, self.total_ns) = (self.count + other.count, self.total_ns + other.total_ns);
        (self.min_ns, self.max_ns) = (self.min_ns.min(other.min_ns), self.max_ns.max(other.max_ns));
    }
}

#[derive(Serialize)]
struct Histogram<'a> {
    name: &'a str,
    #[serde(flatten)]
    totals: Totals,
    bins: Vec<u64>,
}

#[derive(Serialize)]
pub struct Histograms<'a> {
    edges: Vec<i64>,
    names: Vec<Histogram<'a>>,
    left_out: usize,
}

/// `None` for an event whose duration is not known, which the tables leave out too.
#[inline]
fn subject(naming: Naming, at: EventRef, entry: &Entry) -> Option<(NameId, u8, bool)> {
    let is_projected = naming.index.row_of(at.lane) == Some(RowKind::Projected);
    let kind = if is_projected { 0 } else { entry.kind };
    (!entry.flags.has(Flags::UNFINISHED)).then_some((naming.id(entry), kind, is_projected))
}

/// Whole numbers, so that a bin's events can be asked for by its edges.
fn edges(least: i64, most: i64) -> Vec<i64> {
    let (from, to) = (least.max(1) as f64, most as f64 + 1.0);
    let inner =
        (1..BINS).map(|at| (from * (to / from).powf(f64::from(at) / f64::from(BINS))) as i64);
    let mut edges: Vec<_> = [least]
        .into_iter()
        .chain(inner.map(|edge| edge.clamp(least, most)))
        .chain([most + 1])
        .collect();
    edges.dedup();
    edges
}

pub fn answer<'a>(
    app: &'a App,
    context: &Context,
    Request { scope, filter }: Request,
) -> Result<Histograms<'a>> {
    let index = &app.run(scope.interval.run)?.index;
    let (sieve, lanes, time) = (
        filter.sieve(app.run(scope.interval.run)?),
        index.lanes_below(&scope.nodes),
        scope.interval.range(),
    );
    let add = |all: &mut FxHashMap<_, Totals>, key, more| {
        _ = all.entry(key).and_modify(|it| it.merge(more)).or_insert(more)
    };
    let parts = sieve.scan(context, (&lanes, &time), FxHashMap::default, |all, at, entry| {
        let (ns, kind) = (entry.ns(), kind_key(index, at.lane, entry));
        let one = Totals { count: 1, total_ns: ns.into(), min_ns: ns, max_ns: ns, kind };
        subject(sieve.naming, at, entry).into_iter().for_each(|key| add(all, key, one));
    })?;
    let mut all = FxHashMap::default();
    parts.into_iter().flatten().for_each(|(key, totals)| add(&mut all, key, totals));
    let mut top: Vec<_> = all.into_iter().filter(|(_, totals)| totals.total_ns > 0).collect();
    top.sort_unstable_by_key(|(key, totals)| {
        (Reverse(totals.total_ns), sieve.naming.text(key.0), totals.kind)
    });
    let left_out = top.drain(MAX_NAMES.min(top.len())..).count();

    let least = top.iter().map(|(_, totals)| totals.min_ns).min().unwrap_or(0);
    let edges = edges(least, top.iter().map(|(_, totals)| totals.max_ns).max().unwrap_or(0));
    let places: FxHashMap<_, usize> = top.iter().map(|(key, _)| *key).zip(0..).collect();
    let start = || vec![vec![0; edges.len() - 1]; top.len()];
    let parts = sieve.scan(context, (&lanes, &time), start, |bins, at, entry| {
        if let Some(&place) = subject(sieve.naming, at, entry).and_then(|key| places.get(&key)) {
            bins[place][edges.partition_point(|&edge| edge <= entry.ns()) - 1] += 1;
        }
    })?;
    let names = top.iter().enumerate().map(|(place, &(key, totals))| {
        let bins = (1..edges.len()).map(|bin| parts.iter().map(|part| part[place][bin - 1]).sum());
        Histogram { name: listed(sieve.naming.text(key.0)), totals, bins: bins.collect() }
    });
    Ok(Histograms { names: names.collect(), edges, left_out })
}
