//! Places MPI calls, and draws a line from each send to its receive.

use rustc_hash::FxHashMap;
use wakeline_matching::messages::{ANY, Call, Half, Mailbox, Poster};
use wakeline_model::detail::{Link, words};
use wakeline_model::{Census, Event, Kind, Loss, NameId, Record, Result};

use super::placer::Placer;
use super::sweep::Sweep;
use super::{Stream, Streams};
use crate::mpi_calls::MpiCalls;
use crate::sorting::{Key, Shards, SortedRun, Spool, merge};

/// Destinations are dealt to this many streams.
const SHARDS: usize = 16;

fn by_posting(record: Record<'_>) -> Key {
    (record.event.start, record.detail::<Half>().sequence)
}

pub fn sweep<C: Census>(sweep: Sweep, placer: &mut Placer<C>) -> Result<Streams> {
    let (plan, process, axis) = (placer.plan, placer.plan.run.process(sweep.process), sweep.axis);
    let rank = plan.rank_of.get(&process.id).map(|&index| plan.run.job.ranks[index].number);
    // Reports of several jobs are numbered by file, and then a peer's number means nothing.
    let claimed = plan.run.job.sources[process.source()].mpi_ranks.get(&process.key.pid);
    let rank = rank.filter(|rank| claimed.is_none_or(|claimed| claimed == rank)).filter(|_| {
        claimed.is_none() || plan.run.job.rank_order != wakeline_model::RankOrder::Files
    });

    let mut poster = Poster::new(&plan.communicators, rank.unwrap_or(0), axis.offset);
    let mut calls = MpiCalls::new(&plan.run.catalog.names);
    let mut aside = Shards::new(sweep.spool, by_posting, SHARDS, process.id.0);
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
            let event =
                Event::new(Kind::Link, half.track, NameId::EMPTY, (half.posted, half.posted), 0);
            half.posted =
                half.posted.max(if half.is_shown == 1 { axis.cut.start } else { i64::MIN });
            aside.push(half.destination, event, words(&half))
        })
    };
    let mut shown_on = None;
    sweep.each(placer, |placer, event, detail| {
        let (operation, continues) = calls.classify(&event);
        if !continues {
            shown_on = placer.place(event, detail)?;
        }
        poster.add(&Call {
            operation,
            start: event.start,
            end: event.end,
            track: shown_on.unwrap_or(event.track),
            arguments: bytemuck::cast_slice(detail)[0],
            continues,
            is_shown: shown_on.is_some(),
        });
        hand_over(&mut poster)
    })?;
    poster.finish();
    hand_over(&mut poster)?;
    if plan.shows(process.id) {
        placer.placed.tally.merge(&poster.tally);
    }
    Ok(aside.finish()?.into_iter().map(|(shard, run)| (Stream::Messages(shard), run)).collect())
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
