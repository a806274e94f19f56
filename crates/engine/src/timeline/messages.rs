//! Places MPI calls, and draws a line from each send to its receive.

use rustc_hash::{FxHashMap, FxHashSet};
use wakeline_matching::messages::{ANY, Call, Half, Mailbox, Poster};
use wakeline_model::detail::{Link, Mpi, words};
use wakeline_model::{Census, Event, Kind, Loss, NameId, Record, Result, TrackId};

use super::communicators::world_rank;
use super::placer::Placer;
use super::sweep::Sweep;
use super::{Stream, Streams};
use crate::mpi_calls::MpiCalls;
use crate::sorting::{Key, Shards, SortedRun, Spool, merge};

/// Destinations are dealt to this many streams, or to one for each process of a larger team.
const SHARDS: usize = 16;

/// Of one call, as many as a detail can hold.
const MAX_ROWS: usize = u16::MAX as usize / (size_of::<Mpi>() / 8);

/// The event that a half is set aside under.
pub fn posting(half: &Half, time: i64) -> Event {
    Event::new(Kind::Link, half.track, NameId::EMPTY, (time, time), 0)
}

pub fn by_posting(record: Record<'_>) -> Key {
    (record.event.start, record.detail::<Half>().sequence)
}

pub fn sweep<C: Census>(sweep: Sweep, placer: &mut Placer<C>) -> Result<Streams> {
    let (plan, process, axis) = (placer.plan, placer.plan.run.process(sweep.process), sweep.axis);
    let job = &plan.run.job;
    let rank = plan.rank_of.get(&process.id).and_then(|&index| world_rank(job, &job.ranks[index]));
    let draws_lines = !job.sources[process.source()].has_lines();

    let mut poster = Poster::new(&plan.communicators, rank.unwrap_or(0), axis.offset);
    let mut calls = MpiCalls::new(&plan.run.catalog.names);
    let mut aside =
        Shards::new(sweep.spool, by_posting, SHARDS.max(plan.team.size()), process.id.0);
    let mut hand_over = |poster: &mut Poster| {
        poster.halves.drain(..).try_for_each(|mut half| {
            if rank.is_none() {
                let loss =
                    if half.is_send == 1 { Loss::UnmatchedSends } else { Loss::UnmatchedReceives };
                poster.tally.add(loss, 1);
                return Ok(());
            }
            let is_inside = match half.is_send {
                1 => axis.cut.contains(&half.posted),
                _ => {
                    axis.cut.start < half.completed
                        && half.completed <= axis.cut.end
                        && half.posted < axis.cut.end
                }
            };
            half.is_shown &= u16::from(is_inside);
            let event = posting(&half, half.posted);
            half.posted =
                half.posted.max(if half.is_shown == 1 { axis.cut.start } else { i64::MIN });
            aside.push(half.destination, event, words(&half))
        })
    };
    let mut shown = Vec::new();
    let mut place = |placer: &mut Placer<C>, (event, operation, rows): &(Event, _, Vec<Mpi>)| {
        let numbered = |row: &Mpi| {
            let number = |(rank, handle)| {
                let id = plan.communicators.id(rank, handle, event.start - axis.offset)?;
                plan.groups.number(id, rank).map(i64::from)
            };
            Mpi { communicator: rank.zip(row.communicator.get()).and_then(number).into(), ..*row }
        };
        shown.clear();
        shown.extend(rows.iter().take(MAX_ROWS).map(numbered));
        placer.placed.tally.add(Loss::Unwritable, (rows.len() - shown.len()) as u64);
        let shown_on = placer.place(*event, bytemuck::cast_slice(&shown))?;
        for (index, &arguments) in rows.iter().enumerate().filter(|_| draws_lines) {
            poster.add(&Call {
                operation: *operation,
                start: event.start,
                end: event.end,
                track: shown_on.unwrap_or(event.track),
                arguments,
                continues: index > 0,
                is_shown: shown_on.is_some(),
            });
        }
        hand_over(&mut poster)
    };
    // The calls that may get further rows. They all have the same times.
    let mut latest = Vec::<(Event, _, Vec<Mpi>)>::new();
    sweep.each(placer, |placer, event, detail| {
        let ((operation, continues), row) =
            (calls.classify(&event), bytemuck::cast_slice(detail)[0]);
        if latest
            .last()
            .is_some_and(|(call, ..)| (call.start, call.end) != (event.start, event.end))
        {
            latest.drain(..).try_for_each(|call| place(placer, &call))?;
        }
        match latest.iter_mut().rfind(|(call, ..)| !continues || call.track == event.track) {
            Some((.., rows)) if continues => rows.push(row),
            _ => latest.push((event, operation, vec![row])),
        }
        Ok(())
    })?;
    latest.iter().try_for_each(|call| place(placer, call))?;
    poster.finish();
    hand_over(&mut poster)?;
    if plan.shows(process.id) {
        placer.placed.tally.merge(&poster.tally);
    }
    Ok(aside.finish()?.into_iter().map(|(shard, run)| (Stream::Messages(shard), run)).collect())
}

/// Draws the lines that the source has itself.
pub fn copy<C: Census>(sweep: Sweep, placer: &mut Placer<C>) -> Result<()> {
    let (plan, axis, mut tracks) = (placer.plan, sweep.axis, FxHashSet::default());
    let is_shown = |track: TrackId| plan.shown_ranks[plan.owners[track.0 as usize]];
    sweep.each(placer, |placer, event, detail| {
        let mut link = bytemuck::cast_slice::<_, Link>(detail)[0];
        link.requested += axis.offset;
        let is_sent = is_shown(event.track) && axis.cut.contains(&event.start);
        let arrives = (axis.cut.start..=axis.cut.end).contains(&event.end);
        let is_received = is_shown(link.receiver) && arrives && link.requested <= axis.cut.end;
        if !is_sent || !is_received {
            placer.placed.tally.add(Loss::LinksCut, u64::from(is_sent || is_received));
            return Ok(());
        }
        link.requested = link.requested.max(axis.cut.start);
        tracks.extend([event.track, link.receiver]);
        placer.link(event.track, (event.start, event.end), event.tag, link)
    })?;
    placer.placed.tracks.extend(tracks);
    Ok(())
}

pub fn pair<C: Census>(runs: Vec<SortedRun>, spool: &Spool, placer: &mut Placer<C>) -> Result<()> {
    let mut mailboxes = FxHashMap::<u32, Mailbox>::default();
    merge(runs, by_posting, spool, |record| {
        let half = *record.detail::<Half>();
        let Some((send, receive)) = mailboxes.entry(half.destination).or_default().add(half) else {
            return Ok(());
        };
        if send.is_shown & receive.is_shown == 0 {
            placer.placed.tally.add(Loss::LinksCut, (send.is_shown | receive.is_shown).into());
            return Ok(());
        }
        placer
            .placed
            .tally
            .add(Loss::Wildcards, (receive.source == ANY || receive.tag == ANY).into());
        let link = Link {
            requested: receive.posted,
            bytes: send.bytes,
            receiver: receive.track,
            launch: 0,
        };
        placer.link(send.track, (send.posted, receive.completed), send.tag.max(0) as u32, link)
    })?;
    for (sends, receives) in mailboxes.values().map(Mailbox::unmatched) {
        placer.placed.tally.add(Loss::UnmatchedSends, sends);
        placer.placed.tally.add(Loss::UnmatchedReceives, receives);
    }
    Ok(())
}
