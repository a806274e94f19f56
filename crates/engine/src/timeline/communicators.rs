//! Numbers the communicators that have members among the ranks that are shown.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wakeline_matching::messages::Communicators;
use wakeline_model::{Communicator, Group, Job, Rank, RankOrder};

#[derive(Default)]
pub struct Groups {
    /// From 1.
    numbers: FxHashMap<(u32, u32), u32>,
    pub all: Vec<Group>,
}

/// A rank's number in the world communicator. Reports of several jobs are numbered by file, and
/// then a peer's number means nothing.
pub fn world_rank(job: &Job, rank: &Rank) -> Option<u32> {
    let claimed = rank.pid.and_then(|pid| job.sources[rank.source].mpi_ranks.get(&pid));
    let is_sound = |&claimed| claimed == rank.number && job.rank_order != RankOrder::Files;
    claimed.is_none_or(is_sound).then_some(rank.number)
}

/// Every rank's `MPI_COMM_SELF` has one id, but they are many communicators.
fn key(id: u32, rank: u32) -> (u32, u32) {
    (id, if id == Communicators::SELF { rank } else { 0 })
}

impl Groups {
    pub fn new(job: &Job, shown_ranks: &[bool], known: &Communicators) -> Self {
        let shown = job.ranks.iter().zip(shown_ranks).filter(|&(_, &is_shown)| is_shown);
        let task = |((rank, _), task)| Some((world_rank(job, rank)?, task));
        let tasks: FxHashMap<u32, u32> = shown.zip(0..).filter_map(task).collect();
        let mut groups = BTreeMap::<_, Group>::new();
        for view in job.sources.iter().flat_map(|about| &about.communicators) {
            let Communicator { rank, handle, created, local_rank, size, .. } = *view;
            if let Some((id, &task)) = known.id(rank, handle, created).zip(tasks.get(&rank)) {
                let group = groups.entry(key(id, rank)).or_default();
                group.size = group.size.max(size);
                group.members.push((local_rank, task));
            }
        }
        for Group { members, .. } in groups.values_mut() {
            members.sort_unstable_by_key(|&(local, task)| (task, local.is_none(), local));
            members.dedup_by_key(|&mut (_, task)| task);
            members.sort_unstable();
        }
        Self {
            numbers: groups.keys().copied().zip(1..).collect(),
            all: groups.into_values().collect(),
        }
    }

    pub fn number(&self, id: u32, rank: u32) -> Option<u32> {
        self.numbers.get(&key(id, rank)).copied()
    }
}
