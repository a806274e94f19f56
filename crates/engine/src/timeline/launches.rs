//! Joins CUDA calls with the work and the waits that share their correlation id.

use bytemuck::{Pod, Zeroable};
use wakeline_matching::launches::{Calls, by_correlation};
use wakeline_model::detail::{CudaEvent, Link, Transfer, Wait, words};
use wakeline_model::{
    Census, Event, Family, Flags, Kind, KindSet, Loss, Place, ProcessId, Record, Result, TrackId,
};

use super::placer::Placer;
use super::sweep::Sweep;
use super::{Stream, Streams};
use crate::sorting::{Shards, SortedRun, Spool, by_time, merge};

/// A large process is joined in pieces, so that several threads can work on it.
const CALLS_PER_SHARD: u64 = 1 << 16;
const MAX_SHARDS: u64 = 8;

/// The detail of a call that was set aside. Its event has the track that it is shown on.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
struct Call {
    thread: TrackId,
    result: u32,
}

/// Places calls and GPU work, and sets aside what the join needs.
pub fn sweep<C: Census>(sweep: Sweep, family: Family, placer: &mut Placer<C>) -> Result<Streams> {
    let (plan, process, cut) = (placer.plan, sweep.process, &sweep.axis.cut);
    let (selection, extent) = (plan.selection, &plan.run.process(process).extent);
    let has =
        |kinds: KindSet| kinds.iter().any(|k| selection.kinds.contains(k) && extent.count(k) > 0);
    let links = selection.has_launches() && has(KindSet::GPU_WORK);
    let joins = links || has(KindSet::of(&[Kind::Sync, Kind::CudaEvent]));
    let shards = (extent.count(Kind::CudaApi) / CALLS_PER_SHARD).clamp(1, MAX_SHARDS);
    let mut aside = Shards::new(sweep.spool, by_correlation, shards as usize, family as u32);
    // A line starts and ends at the starts of its events, so a clipped one has none.
    let mut set_aside = |mut event: Event, shown_on: Option<TrackId>, detail: &[u64]| {
        let shown_on = shown_on.filter(|_| event.start >= cut.start);
        event.track = shown_on.unwrap_or(event.track);
        aside.push(event.tag >> 8, event.flagged(Flags::HIDDEN, shown_on.is_none()), detail)
    };

    match family {
        Family::CudaApi => sweep.each(placer, |placer, event, detail| {
            let passes = selection
                .calls
                .passes(event.end - event.start, || plan.run.catalog.names.text(event.name));
            placer.placed.tally.add(Loss::Filtered, u64::from(!passes));
            let shown_on = if passes { placer.place(event, detail)? } else { None };
            let call =
                Call { thread: event.track, result: detail.first().map_or(0, |&code| code as u32) };
            if joins && event.tag != 0 { set_aside(event, shown_on, words(&call)) } else { Ok(()) }
        }),
        Family::Gpu => sweep.each(placer, |placer, event, detail| {
            let shown_on = placer.place(event, detail)?;
            let is_migration = || {
                let place = plan.run.catalog.tracks()[event.track.0 as usize].key.place;
                matches!(place, Place::Migrations { .. })
            };
            if !links
                || !selection.kinds.contains(event.kind())
                || (event.tag == 0 && is_migration())
            {
                return Ok(());
            }
            let bytes = match event.kind() {
                Kind::Memcpy | Kind::Memset => {
                    &[bytemuck::cast_slice::<_, Transfer>(detail)[0].size().unwrap_or(0)][..]
                }
                _ => &[],
            };
            set_aside(event, shown_on, bytes)
        }),
        _ => sweep.each(placer, |_, event, detail| set_aside(event, None, detail)),
    }?;
    let runs = aside.finish()?.into_iter();
    Ok(runs.map(|(shard, run)| (Stream::Launches(process, shard), run)).collect())
}

/// Draws launch lines, and gives the waits with their threads.
pub fn pair<C: Census>(
    process: ProcessId,
    shard: usize,
    runs: Vec<SortedRun>,
    spool: &Spool,
    placer: &mut Placer<C>,
) -> Result<Streams> {
    let mut waits = Shards::new(spool, by_time, 1, shard as u32);
    let mut calls = Calls::default();
    merge(runs, by_correlation, spool, |record| {
        let event = *record.event;
        if event.kind() == Kind::CudaApi {
            let Call { thread, result } = *record.detail();
            calls.add(event, thread, result);
            return Ok(());
        }
        let call = calls.find(&event);
        match event.kind().family() {
            Family::Gpu => draw(call.map(|(call, ..)| call), record, placer),
            _ => adopt(call, record, placer).map_or(Ok(()), |(event, detail)| {
                waits.push(0, event, detail.as_ref().map_or(&[], words))
            }),
        }
    })?;
    Ok(waits.finish()?.into_iter().map(|(_, run)| (Stream::Waits(process), run)).collect())
}

fn draw<C: Census>(call: Option<&Event>, work: Record<'_>, placer: &mut Placer<C>) -> Result<()> {
    let Record { event, words } = work;
    match (call, call.map(|call| call.has(Flags::HIDDEN)), event.has(Flags::HIDDEN)) {
        (Some(call), Some(false), false) => {
            let launch = if words.is_empty() { Link::KERNEL } else { Link::TRANSFER };
            let requested = event.start.max(call.start);
            let link = Link { requested, bytes: work.number(), receiver: event.track, launch };
            return placer.link(call.track, (call.start, event.start), 0, link);
        }
        (_, None, false) => placer.lose(Loss::NoLaunch),
        (_, Some(false), true) | (_, Some(true), false) => placer.lose(Loss::LinksCut),
        _ => {}
    }
    Ok(())
}

/// Moves a wait or a CUDA event to the thread of its call.
fn adopt<C: Census>(
    call: Option<&(Event, TrackId, u32)>,
    record: Record<'_>,
    placer: &mut Placer<C>,
) -> Option<(Event, Option<CudaEvent>)> {
    let mut event = *record.event;
    let mut detail = record.details::<CudaEvent>().first().copied();
    match (call, &mut detail) {
        (Some((call, thread, _)), None) => {
            let wait = Wait::of_call(placer.plan.run.catalog.names.text(call.name));
            (event.track, event.name) = (*thread, placer.plan.wait_names[wait as usize]);
        }
        (Some(&(call, thread, result)), Some(detail)) => {
            (event.track, event.start, event.end) = (thread, call.start, call.start);
            detail.result = Some(result.into()).into();
        }
        (None, _) if event.has(Flags::UNTIMED) => {
            placer.lose(Loss::UntimedCudaEvent);
            return None;
        }
        // A Paraver trace has it on its thread already.
        (None, _) => {
            let place = placer.plan.run.catalog.tracks()[event.track.0 as usize].key.place;
            placer.placed.tally.add(Loss::NoCall, u64::from(place == Place::UnknownThread));
        }
    }
    Some((event, detail))
}

pub fn place_waits<C: Census>(
    runs: Vec<SortedRun>,
    spool: &Spool,
    placer: &mut Placer<C>,
) -> Result<()> {
    merge(runs, by_time, spool, |record| placer.place(*record.event, record.words).map(drop))
}
