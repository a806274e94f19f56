//! What a timeline needs beyond its rounds when its sources are spread over a team.
//!
//! Windows go from any process to any other, so their events have the leader's ids.

use wakeline_matching::messages::Half;
use wakeline_model::detail::words;
use wakeline_model::portable::TrackOrder;
use wakeline_model::{Catalog, Event, NameId, Names, Records, Result, Timeline, TrackId, renumber};

use super::messages::by_posting;
use super::placer::Placed;
use super::plan::Plan;
use super::{Stream, Streams};
use crate::sorting::{SortedRun, Spool, load};
use crate::{Context, Team};

/// How many runs of messages a process sends at a time. Each has about 256 KiB.
const RUNS_PER_ROUND: usize = 16;

/// A follower's way to the leader's ids.
pub struct LeadersIds {
    pub names: Names,
    /// By this process's id.
    of_name: Vec<NameId>,
    tracks: TrackOrder,
}

impl LeadersIds {
    /// Gives the leader all names, and gives `Some` to the others.
    pub fn share(team: Team<'_>, catalog: &mut Catalog) -> Result<Option<Self>> {
        for child in team.children() {
            team.receive::<Vec<String>>(child)?
                .iter()
                .for_each(|text| _ = catalog.names.intern(text));
        }
        let own = || catalog.names.iter().collect::<Vec<_>>();
        let Some(parent) = team.parent() else {
            return if team.is_alone() { Ok(None) } else { team.tell(&own()).map(|()| None) };
        };
        team.send(parent, &own())?;
        let mut names = Names::default();
        team.hear::<Vec<String>>()?.iter().for_each(|text| _ = names.intern(text));
        let of_name = catalog.names.iter().map(|text| names.intern(text)).collect();
        Ok(Some(Self { names, of_name, tracks: catalog.track_order }))
    }

    #[inline]
    pub fn apply(&self, event: &mut Event, detail: &mut [u64]) {
        let (name, track) =
            (|id: NameId| self.of_name[id.0 as usize], |id| self.tracks.to_common(id));
        (event.name, event.track) = (name(event.name), track(event.track));
        renumber(event.kind(), detail, name, track);
    }

    pub fn apply_to_rows(&self, timeline: &mut Timeline) {
        let own = |id| timeline.positions[self.tracks.to_own(TrackId(id)).0 as usize];
        timeline.positions = (0..timeline.positions.len() as u32).map(own).collect();
    }
}

/// Brings each stream of messages together in one process.
pub fn deal_messages(context: &Context, plan: &Plan, mut streams: Streams) -> Result<Streams> {
    let team = context.team().knowing(&plan.run.catalog);
    let away = |stream: &Stream| match *stream {
        Stream::Messages(shard) if shard % team.size() != team.me() => Some(shard),
        _ => None,
    };
    let leaving: Streams = streams.extract_if(.., |(stream, _)| away(stream).is_some()).collect();
    let count = team.agree(leaving.len(), |most, more| *most = more.max(*most))?;
    let (spool, mut records, mut leaving) =
        (Spool::new(context), Records::default(), leaving.into_iter());
    for _ in 0..count.div_ceil(RUNS_PER_ROUND) {
        let mut parcels = Vec::new();
        for (stream, run) in leaving.by_ref().take(RUNS_PER_ROUND) {
            let shard = away(&stream).expect("it is leaving");
            load(run.blocks, &mut records)?;
            let halves: Vec<_> = records.iter().map(|record| *record.detail::<Half>()).collect();
            let times: Vec<_> = records.iter().map(|record| record.event.start).collect();
            parcels.push((shard % team.size(), (shard, times, halves)));
        }
        for (shard, times, halves) in team.deal(parcels)? {
            records.clear();
            for (time, half) in times.into_iter().zip(&halves) {
                records.push(super::messages::posting(half, time), words(half));
            }
            streams
                .push((Stream::Messages(shard), SortedRun::new(&records, by_posting, 0, &spool)?));
        }
    }
    Ok(streams)
}

/// Adds what the others have placed, but for their census.
pub fn add_others<C>(team: Team<'_>, plan: &Plan, placed: &mut Placed<C>) -> Result<()> {
    let team = team.knowing(&plan.run.catalog);
    placed.tracks.sort_unstable_by_key(|track| track.0);
    placed.tracks.dedup();
    placed.tracks = team.pool(std::mem::take(&mut placed.tracks))?;
    let mut extra = plan.extra_tracks.lock();
    *extra = team.pool(extra.drain().collect())?.into_iter().collect();
    let own = (placed.tally.clone(), placed.extent.clone());
    (placed.tally, placed.extent) = team.agree(own, |all, more| {
        all.0.merge(&more.0);
        all.1.merge(&more.1);
    })?;
    Ok(())
}
