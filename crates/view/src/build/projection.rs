//! Puts each range on the GPUs: from the first to the last of the work that was launched in it.

use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;
use wakeline_engine::sorting::{Key, Shards, SortedRun, Spool, merge};
use wakeline_model::detail::words;
use wakeline_model::{Event, Flags, Kind, Record, Result, TrackId};

use super::Plan;
use super::rows::Rows;
use crate::index::RowKind;
use crate::index::items::Spot;

type Order = fn(Record<'_>) -> Key;

/// The detail of a projected range.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Projected {
    pub range: Spot,
    pub operations: u64,
    /// Ranges are numbered as they open, so that of two with one projection the outer is on top.
    serial: u64,
}

/// The detail of a launch.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Work {
    start: i64,
    end: i64,
    track: u64,
}

/// A launch comes after the ranges that open then.
fn by_launch(Record { event, .. }: Record<'_>) -> Key {
    (event.start, if event.kind() == Kind::CudaApi { i64::MAX } else { !event.end })
}

struct Open {
    range: Event,
    detail: Projected,
    parts: Vec<Part>,
}

/// For one device: one of its tracks, the projection and the number of operations.
type Part = (Option<u32>, TrackId, (i64, i64), u64);

pub struct Projection<'a> {
    spool: &'a Spool<'a>,
    /// Ranges and launches apart, as each comes nearly sorted.
    aside: Shards<'a, Order>,
}

fn runs(shards: Shards<'_, Order>) -> Result<Vec<SortedRun>> {
    Ok(shards.finish()?.into_iter().map(|(_, run)| run).collect())
}

impl<'a> Projection<'a> {
    pub fn new(spool: &'a Spool) -> Self {
        Self { spool, aside: Shards::new(spool, by_launch as Order, 2, 0) }
    }

    pub fn add_range(&mut self, range: &Event, spot: Spot) -> Result<()> {
        self.aside.push(0, *range, words(&spot))
    }

    pub fn add_work(&mut self, call: &Event, work: &Event) -> Result<()> {
        let work = Work { start: work.start, end: work.end, track: work.track.0.into() };
        self.aside.push(1, *call, words(&work))
    }

    pub fn finish(self, plan: &Plan, rows: &mut Rows) -> Result<()> {
        let by_time = wakeline_engine::sorting::by_time as Order;
        let mut projected = Shards::new(self.spool, by_time, 1, 0);
        let mut close = |Open { range, detail, parts }: Open| {
            parts.into_iter().try_for_each(|(_, track, span, operations)| {
                let event = Event::new(range.kind(), track, range.name, span, range.tag);
                let event = event.flagged(Flags::UNFINISHED, range.has(Flags::UNFINISHED));
                projected.push(0, event, words(&Projected { operations, ..detail }))
            })
        };
        let (mut threads, mut serial) = (FxHashMap::<TrackId, Vec<Open>>::default(), 0);
        merge(runs(self.aside)?, by_launch, self.spool, |record| {
            let (event, open) = (record.event, threads.entry(record.event.track).or_default());
            open.extract_if(.., |one| one.range.end < event.start).try_for_each(&mut close)?;
            if event.kind() != Kind::CudaApi {
                serial += 1;
                let detail = Projected { range: *record.detail(), operations: 0, serial };
                open.push(Open { range: *event, detail, parts: Vec::new() });
                return Ok(());
            }
            let Work { start, end, track } = *record.detail();
            let (track, device) = (TrackId(track as u32), plan.device(TrackId(track as u32)));
            for Open { parts, .. } in open.iter_mut().filter(|one| event.end <= one.range.end) {
                match parts.iter_mut().find(|part| part.0 == device) {
                    Some((.., span, count)) => {
                        (*span, *count) = ((span.0.min(start), span.1.max(end)), *count + 1);
                    }
                    None => parts.push((device, track, (start, end), 1)),
                }
            }
            Ok(())
        })?;
        threads.into_values().flatten().try_for_each(close)?;

        // All of a device's projections share a row, whichever stream they begin on.
        let (mut tracks, mut alike) = (FxHashMap::default(), Vec::<(Event, Projected)>::new());
        let mut place = |alike: &mut Vec<(Event, Projected)>| {
            alike.sort_by_key(|(event, detail)| (detail.serial, plan.device(event.track)));
            alike.drain(..).try_for_each(|(event, detail)| {
                let track = *tracks.entry(plan.device(event.track)).or_insert(event.track);
                rows.place((track, RowKind::Projected, event.tag), &event, words(&detail)).map(drop)
            })
        };
        merge(runs(projected)?, by_time, self.spool, |record| {
            let times = |event: &Event| (event.start, event.end);
            if alike.last().is_some_and(|(other, _)| times(other) != times(record.event)) {
                place(&mut alike)?;
            }
            alike.push((*record.event, *record.detail()));
            Ok(())
        })?;
        place(&mut alike)
    }
}
