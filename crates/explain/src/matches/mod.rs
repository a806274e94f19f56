//! Which operations of different ranks belong together, and what that says about clocks and waiting.
//!
//! 1. `messages` pairs sends with receives, and `groups` lines up recorded communicators.
//! 2. `inferred` and `pipeline` find the partners of kernels that have none recorded.
//! 3. `clocks` corrects each host's clock by those matches.
//! 4. Matches that are impossible on the corrected clocks are undone, and `strays` and `leftovers` match by
//!    time what is still single. `shared` finds a second communicator on a stream.
//! 5. `waits` splits each operation into waiting and transfer.

mod clocks;
mod evidence;
mod groups;
mod inferred;
mod leftovers;
mod messages;
mod pair;
mod pipeline;
mod shared;
mod strays;
mod waits;

use serde::Serialize;
use wakeline_model::Result;

use crate::skeleton::{Actor, Identity, Matched, OpId, Role, Sequence, Skeleton};
use crate::{Capture, Span};
pub use clocks::{Clocks, HostClock};
pub(crate) use pair::shift_by_clock;

/// Sends of this size and more wait for their receive to be posted.
pub const RENDEZVOUS_BYTES: u64 = 32_768;

/// Ranks that run collectives together.
#[derive(Debug)]
pub struct Group {
    /// One of each member's actors, in order.
    pub actors: Vec<u32>,
    pub is_inferred: bool,
    /// In order of time. Each has one operation of each member.
    pub collectives: Vec<Box<[OpId]>>,
    /// After the last whole collective: the next operation of each member that has one.
    pub tail: Vec<OpId>,
}

#[derive(Clone, Copy, Debug)]
pub struct Message {
    pub send: OpId,
    pub posted: OpId,
    pub completed: OpId,
    pub bytes: u64,
}

/// Times are summed over ranks.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Totals {
    pub matched: u64,
    /// Of those, how many were matched without a recorded identity.
    pub inferred: u64,
    /// Calls and kernels without partners.
    pub unmatched: u64,
    /// Matches that still end before they begin on the corrected clocks.
    pub backwards: u64,
    pub wait_ns: i64,
    pub transfer_ns: i64,
    /// Waits shorter than the error of the clocks, which count as neither.
    pub uncertain_ns: i64,
    pub unmatched_ns: i64,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Communication {
    pub collectives: Totals,
    pub messages: Totals,
}

pub struct Matches {
    pub skeleton: Skeleton,
    pub groups: Vec<Group>,
    pub messages: Vec<Message>,
    pub clocks: Clocks,
    pub totals: Communication,
    /// Sends and receives whose peer was not recorded.
    pub without_peer: u64,
    /// Groups that fit as well a whole period off, and that the wall clock lined up.
    pub ambiguous: u64,
}

impl Matches {
    fn new(skeleton: Skeleton, clocks: Clocks) -> Self {
        let (groups, messages, totals) = Default::default();
        Self { skeleton, groups, messages, clocks, totals, without_peer: 0, ambiguous: 0 }
    }

    pub fn of(capture: &Capture) -> Result<Self> {
        let mut all = Self::new(Skeleton::of(capture)?, Clocks::unchanged(capture));
        capture.context.progress.begin("matching", 1);
        (all.messages, all.without_peer) =
            messages::pair(&mut all.skeleton, &mut all.totals.messages);
        // MPI's matches need no clock, and then give one to the kernels'.
        groups::add_recorded(&mut all, capture);
        all.clocks = Clocks::fit(capture, &all);
        let role = |sequence: &Sequence| all.skeleton.op(sequence.ops[0]).role;
        let streams = all
            .skeleton
            .sequences
            .iter()
            .enumerate()
            .filter(|(_, s)| s.identity == Identity::Stream);
        let (exchanges, others): (Vec<_>, Vec<_>) =
            streams.partition(|(_, s)| role(s) == Role::SendReceive);
        let [mut exchanges, others] =
            [exchanges, others].map(|all| all.iter().map(|&(at, _)| at).collect::<Vec<_>>());
        if inferred::add(&mut all, capture, &others)? {
            all.clocks = Clocks::fit(capture, &all);
        }
        let known = all.groups.len();
        // A first pairing finds the offsets between stages, and on those clocks a second sees more.
        if !exchanges.is_empty() && !all.clocks.are_all_tied() {
            pipeline::add(&mut all, capture, &mut exchanges.clone())?;
            all.clocks = Clocks::fit(capture, &all);
            all.groups.truncate(known);
        }
        let mut undone = pipeline::add(&mut all, capture, &mut exchanges)?;
        if inferred::add(&mut all, capture, &exchanges)? || all.groups.len() > known {
            all.clocks = Clocks::fit(capture, &all);
        }
        undone.extend(all.undo_impossible());
        strays::adopt(&mut all, &others);
        shared::widen(&mut all);
        leftovers::add(&mut all, undone);
        waits::split(&mut all);
        Ok(all)
    }

    /// Gives the followers the clocks, and each the actors of its own ranks.
    pub(crate) fn hand_back(&self, capture: &Capture) -> Result<()> {
        let team = capture.team();
        team.tell(&self.clocks)?;
        let mut piles = vec![Vec::new(); team.size()];
        self.skeleton.actors.iter().for_each(|actor| piles[capture.home(actor.rank)].push(actor));
        team.tell(&Vec::from_iter(
            self.skeleton.actors.iter().map(|actor| (actor.rank, actor.seat)),
        ))?;
        team.others().try_for_each(|other| team.send(other, &piles[other]))
    }

    /// The actors of other processes' ranks are there without their operations.
    pub(crate) fn handed_back(capture: &Capture) -> Result<Self> {
        let team = capture.team();
        let (clocks, seats) = (team.hear()?, team.hear::<Vec<_>>()?);
        let mut own = team.receive::<Vec<Actor>>(0)?.into_iter().peekable();
        let actor = |(rank, seat)| {
            let bare = Actor { rank, seat, ops: Vec::new(), pending: None, last_call: None };
            own.next_if(|actor| actor.rank == rank).unwrap_or(bare)
        };
        let actors = seats.into_iter().map(actor).collect();
        Ok(Self::new(Skeleton { actors, ..Skeleton::default() }, clocks))
    }

    /// On the corrected clock.
    #[inline]
    pub fn span(&self, id: OpId) -> Span {
        self.clocks.span(self.skeleton.rank(id), self.skeleton.op(id).span)
    }

    pub fn collectives(&self) -> impl Iterator<Item = &[OpId]> {
        self.groups.iter().flat_map(|group| &group.collectives).map(|members| &**members)
    }

    /// The last to enter, and the first to leave, each with its time.
    pub fn last_in_first_out(&self, members: &[OpId]) -> ((i64, OpId), (i64, OpId)) {
        let end = |id| self.skeleton.completer(id).map_or(i64::MAX, |last| self.span(last).end);
        let last_in = members.iter().map(|&id| (self.span(id).start, id)).max();
        last_in.zip(members.iter().map(|&id| (end(id), id)).min()).expect("it has members")
    }

    /// Gives the kernels of the collectives that it undid.
    fn undo_impossible(&mut self) -> Vec<OpId> {
        let (mut groups, mut undone) = (std::mem::take(&mut self.groups), Vec::new());
        for group in &mut groups {
            group.collectives.retain(|members| {
                let ((entered, last), (left, first)) = self.last_in_first_out(members);
                let ranks = [last, first].map(|id| self.skeleton.rank(id));
                let is_backwards = entered - left > self.clocks.error_between(ranks);
                let is_sound = match self.skeleton.op(last).role {
                    Role::AllToAll => !is_backwards,
                    _ => true,
                } && (!group.is_inferred || leftovers::end_together(self, members));
                if !is_sound {
                    self.totals.collectives.backwards += u64::from(!group.is_inferred);
                    undone.extend(members.iter().filter(|_| group.is_inferred));
                }
                is_sound
            });
            for &id in group.collectives.iter().flatten() {
                self.skeleton.op_mut(id).matched = Matched::Collective;
            }
        }
        self.groups = groups;
        undone
    }
}
