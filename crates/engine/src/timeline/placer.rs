//! The one way into the timeline: cuts an event, finds it a lane, counts it and files it.

use rustc_hash::FxHashMap;
use wakeline_matching::{Lanes, Sharing};
use wakeline_model::detail::{Link, words};
use wakeline_model::{
    Census, Event, Extent, Family, Kind, Loss, NameId, Record, Result, Tally, TrackId,
};

use super::plan::Plan;
use super::windows::{Buckets, Distributor};

/// What has been placed.
#[derive(Default)]
pub struct Placed<C> {
    pub census: C,
    pub tally: Tally,
    pub extent: Extent,
    /// With repeats.
    pub tracks: Vec<TrackId>,
}

impl<C: Census> Placed<C> {
    pub fn merge(mut self, other: Self) -> Self {
        self.census.merge(other.census);
        self.tally.merge(&other.tally);
        self.extent.merge(&other.extent);
        self.tracks.extend(other.tracks);
        self
    }
}

/// A track, and which of its spans must not cross each other.
type Group = (TrackId, Kind, u32);

struct GroupState {
    is_shown: bool,
    cut: std::ops::Range<i64>,
    lanes: Lanes,
    /// The track of each lane that has been used.
    tracks: Vec<TrackId>,
}

pub struct Placer<'a, C> {
    pub plan: &'a Plan<'a>,
    pub placed: Placed<C>,
    distributor: Distributor<'a>,
    groups: FxHashMap<Group, usize>,
    states: Vec<GroupState>,
    latest: Option<(Group, usize)>,
    detail: Vec<u64>,
}

impl<'a, C: Census> Placer<'a, C> {
    pub fn new(plan: &'a Plan, buckets: &'a Buckets) -> Self {
        let (placed, distributor) = (Placed::default(), Distributor::new(buckets));
        Self {
            plan,
            placed,
            distributor,
            groups: FxHashMap::default(),
            states: vec![],
            latest: None,
            detail: Vec::new(),
        }
    }

    #[inline]
    pub fn lose(&mut self, loss: Loss) {
        self.placed.tally.add(loss, 1);
    }

    #[inline]
    fn state_of(&mut self, event: &Event) -> usize {
        let group = match event.kind() {
            kind if kind.family() == Family::Gpu => (event.track, Kind::Kernel, 0),
            kind @ (Kind::PushPop | Kind::OpenAcc | Kind::OpenMp) => (event.track, kind, event.tag),
            kind => (event.track, kind, 0),
        };
        match self.latest {
            Some((latest, index)) if latest == group => index,
            _ => self.switch_to(group),
        }
    }

    fn switch_to(&mut self, group @ (track, ..): Group) -> usize {
        let index = *self.groups.entry(group).or_insert_with(|| {
            self.states.push(GroupState {
                is_shown: self.plan.shown_ranks[self.plan.owners[track.0 as usize]],
                cut: self.plan.axis_of_track(track).cut.clone(),
                lanes: Lanes::default(),
                tracks: Vec::new(),
            });
            self.states.len() - 1
        });
        self.latest = Some((group, index));
        index
    }

    /// Takes an event on the run's axis; those of one track and kind come by start. Gives the
    /// track that it is shown on, if it is shown.
    #[inline]
    pub fn place(&mut self, mut event: Event, detail: &[u64]) -> Result<Option<TrackId>> {
        let kind = event.kind();
        if !self.plan.selection.kinds.with(Kind::MemoryInUse).contains(kind) {
            return Ok(None);
        }
        let index = self.state_of(&event);
        let (state, tally) = (&mut self.states[index], &mut self.placed.tally);
        if !state.is_shown {
            return Ok(None);
        }
        if event.start < state.cut.start || event.end >= state.cut.end {
            let (start, end) = (event.start.max(state.cut.start), event.end.min(state.cut.end));
            if start >= end {
                tally.add(Loss::OutsideCut, u64::from(kind != Kind::MemoryInUse));
                return Ok(None);
            }
            tally.add(Loss::Clipped, u64::from((start, end) != (event.start, event.end)));
            (event.start, event.end) = (start, end);
        }

        let sharing = if matches!(kind.family(), Family::Gpu | Family::States) {
            Sharing::Exclusive
        } else {
            Sharing::Nested
        };
        let lane = state.lanes.place(event.start, event.end, sharing);
        tally.add(Loss::Overlapping, u64::from(lane > 0));
        if lane as usize == state.tracks.len() {
            let track =
                if lane == 0 { event.track } else { self.plan.extra_track(event.track, lane) };
            state.tracks.push(track);
            self.placed.tracks.push(track);
        }
        event.track = state.tracks[lane as usize];
        self.file(event, detail)?;
        Ok(Some(event.track))
    }

    /// Draws a line between two events that are shown.
    pub fn link(
        &mut self,
        sender: TrackId,
        (sent, arrived): (i64, i64),
        tag: u32,
        link: Link,
    ) -> Result<()> {
        self.placed.tally.add(Loss::LinksBackwards, u64::from(arrived < sent));
        let event = Event::new(Kind::Link, sender, NameId::EMPTY, (sent, arrived.max(sent)), tag);
        self.file(event, words(&link))
    }

    #[inline]
    fn file(&mut self, mut event: Event, words: &[u64]) -> Result<()> {
        let mut words = words;
        if let Some(ids) = self.plan.leaders_ids {
            words.clone_into(&mut self.detail);
            ids.apply(&mut event, &mut self.detail);
            words = &self.detail;
        }
        let Placed { census, tally, extent, .. } = &mut self.placed;
        census.note(Record { event: &event, words }, tally);
        extent.counts[event.kind() as usize] += 1;
        (extent.first, extent.last) = (extent.first.min(event.start), extent.last.max(event.end));
        self.distributor.add(event, words)
    }

    pub fn end_stream(&mut self) {
        self.groups.clear();
        self.states.clear();
        self.latest = None;
    }

    pub fn finish(mut self) -> Result<Placed<C>> {
        self.distributor.flush()?;
        Ok(self.placed)
    }
}
