//! Where each rank runs, and with whom it communicates.

use serde::Serialize;

/// The job has `data × tensor × pipeline` ranks with one GPU each.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Layout {
    pub data: usize,
    /// Divides `gpus_per_host`. These groups have consecutive ranks.
    pub tensor: usize,
    pub pipeline: usize,
    pub gpus_per_host: usize,
    /// Ranks count through the stages before the replicas, not after them.
    pub stages_first: bool,
}

/// One of a rank's groups, as that rank sees it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Peers {
    Tensor,
    Data,
    PreviousStage,
    NextStage,
}

impl Peers {
    pub const ALL: [Self; 4] = [Self::Tensor, Self::Data, Self::PreviousStage, Self::NextStage];
}

impl Layout {
    pub fn ranks(&self) -> usize {
        self.data * self.tensor * self.pipeline
    }

    pub fn hosts(&self) -> usize {
        self.ranks().div_ceil(self.gpus_per_host)
    }

    pub fn host(&self, rank: usize) -> usize {
        rank / self.gpus_per_host
    }

    pub fn host_name(host: usize) -> String {
        format!("node{:02}", host + 1)
    }

    /// The rank's GPU among those of its host.
    pub fn gpu(&self, rank: usize) -> usize {
        rank % self.gpus_per_host
    }

    pub fn stage(&self, rank: usize) -> usize {
        rank / self.stage_stride() % self.pipeline
    }

    /// The rank that has the first stage of this rank's pipeline.
    pub(super) fn pipeline_head(&self, rank: usize) -> usize {
        rank - self.stage(rank) * self.stage_stride()
    }

    /// In ascending order. It is the rank alone if there is no such group.
    pub(super) fn members(&self, rank: usize, peers: Peers) -> Vec<usize> {
        let along = |stride: usize, size: usize| {
            let first = rank - rank / stride % size * stride;
            (0..size).map(|index| first + index * stride).collect()
        };
        let (stage, stride) = (self.stage(rank), self.stage_stride());
        match peers {
            Peers::Tensor => along(1, self.tensor),
            Peers::Data if self.stages_first => along(self.tensor * self.pipeline, self.data),
            Peers::Data => along(self.tensor, self.data),
            Peers::PreviousStage if stage > 0 => vec![rank - stride, rank],
            Peers::NextStage if stage + 1 < self.pipeline => vec![rank, rank + stride],
            Peers::PreviousStage | Peers::NextStage => vec![rank],
        }
    }

    pub(super) fn crosses_hosts(&self, members: &[usize]) -> bool {
        members.iter().any(|&member| self.host(member) != self.host(members[0]))
    }

    /// Whether traces can tell this rank's link from those of its peers. A slow group only says
    /// that one of its members is at fault, so it takes two kinds of groups, each beside a
    /// healthy one that uses the same kind of network.
    pub fn singles_out(&self, rank: usize) -> bool {
        let comparable = |peers: Peers| {
            let own = self.members(rank, peers);
            let is_sibling = |other: Vec<usize>| {
                other.len() == own.len()
                    && !other.contains(&rank)
                    && self.crosses_hosts(&other) == self.crosses_hosts(&own)
            };
            own.len() > 1 && (0..self.ranks()).any(|other| is_sibling(self.members(other, peers)))
        };
        let [tensor, data, previous, next] = Peers::ALL.map(comparable);
        u8::from(tensor) + u8::from(data) + u8::from(previous || next) >= 2
    }

    fn stage_stride(&self) -> usize {
        if self.stages_first { self.tensor } else { self.tensor * self.data }
    }
}
