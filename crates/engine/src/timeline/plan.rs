//! What is settled between the first round and the sweeps.

use std::collections::BTreeSet;
use std::ops::Range;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use wakeline_matching::messages::Communicators;
use wakeline_model::{
    Domain, Error, Event, Family, Flags, NameId, ProcessId, Rank, Result, TrackId,
};

use super::communicators::Groups;
use super::spread::LeadersIds;
use super::{Selection, Stream};
use crate::{Run, Team, range_filter};

pub struct Plan<'a> {
    pub run: &'a Run,
    pub team: Team<'a>,
    pub leaders_ids: Option<&'a LeadersIds>,
    pub selection: &'a Selection,
    /// By source.
    pub axes: Vec<Axis>,
    /// By index into the job's ranks.
    pub shown_ranks: Vec<bool>,
    /// For each of the catalog's tracks, an index into the job's ranks.
    pub owners: Vec<usize>,
    /// For each process that is a rank itself, its index.
    pub rank_of: FxHashMap<ProcessId, usize>,
    shown_processes: BTreeSet<ProcessId>,
    pub domains: Vec<Domain>,
    /// For each reader's tag, an index into `domains`.
    pub domain_of_tag: Vec<u32>,
    pub communicators: Communicators,
    pub groups: Groups,
    pub wait_names: [NameId; 5],
    /// Tracks beyond the catalog's, by the track and the lane that they extend.
    pub extra_tracks: Mutex<FxHashMap<(TrackId, u32), TrackId>>,
}

/// One process on the run's axis.
#[derive(Clone, Debug)]
pub struct Axis {
    pub offset: i64,
    /// The last time that its source recorded, unless it is known to have ended earlier.
    pub last: i64,
    pub cut: Range<i64>,
}

impl Axis {
    #[inline]
    pub fn place(&self, mut event: Event) -> Event {
        event = event.flagged(Flags::UNFINISHED, event.end == Event::NO_END);
        event.start += self.offset;
        event.end = if event.end == Event::NO_END { self.last } else { event.end + self.offset };
        event
    }
}

impl<'a> Plan<'a> {
    pub fn new(
        (run, team, leaders_ids): (&'a Run, Team<'a>, Option<&'a LeadersIds>),
        selection: &'a Selection,
        ranges: &[(ProcessId, Event)],
        wait_names: [NameId; 5],
    ) -> Result<Self> {
        // As in nsys2prv, a domain whose name was not recorded is shown with the default one.
        let shown_as =
            |domain: Domain| if domain.name().is_empty() { Domain::Default } else { domain };
        let tagged: Vec<_> = run.catalog.domains().map(|(domain, _)| shown_as(domain)).collect();
        let domains: Vec<_> = tagged.iter().collect::<BTreeSet<_>>().into_iter().cloned().collect();
        let index = |domain| domains.partition_point(|other| other < domain) as u32;
        let (shown_ranks, owners) = (shown_ranks(run, selection)?, super::owners(run));
        let tracks = run.catalog.tracks().iter().zip(&owners);
        let shown = tracks.filter(|&(_, &rank)| shown_ranks[rank]).map(|(track, _)| track.process);
        let ranks = run.job.ranks.iter().enumerate();
        let views = run.job.sources.iter().flat_map(|about| &about.communicators);
        let communicators = Communicators::new(views);
        let groups = Groups::new(&run.job, &shown_ranks, &communicators);
        let mut plan = Self {
            run,
            team,
            leaders_ids,
            selection,
            axes: axes(run, selection),
            rank_of: ranks.filter_map(|(index, rank)| Some((rank.process?, index))).collect(),
            shown_processes: shown.collect(),
            shown_ranks,
            owners,
            domain_of_tag: tagged.iter().map(index).collect(),
            domains,
            communicators,
            groups,
            wait_names,
            extra_tracks: Mutex::default(),
        };
        if let Some(text) = &selection.range {
            let shown: Vec<_> = ranges.iter().copied().filter(|&(id, _)| plan.shows(id)).collect();
            let instances =
                range_filter::resolve((run, team), text, &shown)?.into_iter().map(|(id, own)| {
                    let offset = plan.axis(id).offset;
                    own.start + offset..own.end.saturating_add(offset)
                });
            let range =
                instances.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..0);
            for Axis { cut, .. } in &mut plan.axes {
                *cut = cut.start.max(range.start)..cut.end.min(range.end);
            }
        }
        Ok(plan)
    }

    pub fn axis(&self, process: ProcessId) -> &Axis {
        &self.axes[process.0 as usize]
    }

    /// Of one of the catalog's tracks.
    pub fn axis_of_track(&self, track: TrackId) -> &Axis {
        self.axis(self.run.catalog.tracks()[track.0 as usize].process)
    }

    pub fn shows(&self, process: ProcessId) -> bool {
        self.shown_processes.contains(&process)
    }

    /// The messages of a hidden rank still decide which send a wildcard receives.
    pub fn needs(&self, stream: Stream) -> bool {
        !matches!(stream, Stream::Events(id, family) if !matches!(family, Family::Mpi | Family::Links) && !self.shows(id))
    }

    pub fn extra_track(&self, track: TrackId, lane: u32) -> TrackId {
        let mut extra = self.extra_tracks.lock();
        // The processes of a team take turns, so these ids are the same in all.
        let turn = extra.len() * self.team.size() + self.team.me();
        let next = TrackId((self.owners.len() + turn) as u32);
        *extra.entry((track, lane)).or_insert(next)
    }
}

/// By process id.
pub fn axes(run: &Run, selection: &Selection) -> Vec<Axis> {
    let time = selection.time;
    let axis = |offset: i64| {
        let origin = if time.is_local { offset } else { 0 };
        let bound = |bound: Option<i64>, open| bound.map_or(open, |at| at.saturating_add(origin));
        Axis { offset, last: 0, cut: bound(time.start, i64::MIN)..bound(time.end, i64::MAX) }
    };
    let mut axes: Vec<_> = run.job.clocks.iter().map(|clock| axis(clock.offset_ns)).collect();
    for process in run.processes.iter().filter(|process| !process.extent.is_empty()) {
        let axis = &mut axes[process.source()];
        axis.last = axis.last.max(process.extent.last + axis.offset);
    }
    let of_process = |process: &wakeline_matching::Process| {
        let axis = axes[process.source()].clone();
        let is_known = run.job.sources[process.source()].open_until.contains_key(&process.key.pid);
        let last = if is_known && !process.extent.is_empty() {
            process.extent.last + axis.offset
        } else {
            axis.last
        };
        Axis { last, ..axis }
    };
    run.processes.iter().map(of_process).collect()
}

fn shown_ranks(run: &Run, selection: &Selection) -> Result<Vec<bool>> {
    let ranks = &run.job.ranks;
    let is_absent =
        |wanted: &&std::ops::RangeInclusive<u32>| !ranks.iter().any(|r| wanted.contains(&r.number));
    if let Some(absent) = selection.ranks.iter().find(is_absent) {
        let (first, last) = (ranks[0].number, ranks[ranks.len() - 1].number);
        let cause = format!(
            "the inputs have no rank {}; theirs are from {first} to {last}",
            absent.start()
        );
        return Err(Error::request(cause, "`wakeline info` lists them"));
    }
    let is_shown = |rank: &Rank| {
        selection.ranks.is_empty()
            || selection.ranks.iter().any(|wanted| wanted.contains(&rank.number))
    };
    Ok(ranks.iter().map(is_shown).collect())
}
