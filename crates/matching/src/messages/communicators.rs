//! Turns a process's communicator handles and peers into what all ranks agree on.

use rustc_hash::FxHashMap;
use wakeline_model::Communicator;

pub const WORLD: u32 = 0;
const SELF: u32 = 1;

#[derive(Default)]
pub struct Communicators {
    /// By world rank and handle: when each meaning began, in order, and its id.
    meanings: FxHashMap<(u32, i64), Vec<(i64, u32)>>,
    /// World ranks by id and local rank.
    members: FxHashMap<(u32, u32), u32>,
}

impl Communicators {
    /// The id of every rank's `MPI_COMM_SELF`.
    pub const SELF: u32 = SELF;

    pub fn new<'a>(views: impl Iterator<Item = &'a Communicator>) -> Self {
        let (mut all, mut ids) = (Self::default(), FxHashMap::default());
        for view in views {
            let next = ids.len() as u32 + 2;
            let id = match (view.identity, view.size) {
                (Some(identity), _) => *ids.entry(identity).or_insert(next),
                (None, Some(1)) => SELF,
                (None, _) => WORLD,
            };
            all.meanings.entry((view.rank, view.handle)).or_default().push((view.created, id));
            all.members.extend((0..).zip(&view.members).map(|(local, &rank)| ((id, local), rank)));
            all.members.extend(view.local_rank.map(|local| ((id, local), view.rank)));
        }
        all.meanings.values_mut().for_each(|meanings| meanings.sort_unstable());
        all
    }

    /// What a handle means to a rank at a time on that rank's own clock.
    pub fn id(&self, rank: u32, handle: i64, time: i64) -> Option<u32> {
        let meanings = self.meanings.get(&(rank, handle))?;
        Some(meanings[meanings.partition_point(|&(since, _)| since <= time).saturating_sub(1)].1)
    }

    /// The world rank of a peer of `rank`.
    pub fn peer(&self, id: u32, rank: u32, local: u32) -> Option<u32> {
        match id {
            WORLD => Some(local),
            SELF => Some(rank),
            _ => self.members.get(&(id, local)).copied(),
        }
    }
}
