//! What can be wrong with a job.

use std::str::FromStr;

use serde::{Serialize, Serializer};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Fault {
    None,
    /// Every compute kernel of the rank takes `factor` times as long.
    SlowGpu {
        rank: usize,
        factor: f64,
    },
    /// The rank's host thread loses time in every step.
    LateRank {
        rank: usize,
        phase: HostPhase,
        delay_ns: f64,
    },
    /// Every transfer that the rank takes part in takes `factor` times as long.
    SlowLink {
        rank: usize,
        factor: f64,
    },
    /// All on one rank.
    DataLoader {
        stalls: Vec<Stall>,
    },
    /// Each on another rank.
    MovingStalls {
        stalls: Vec<Stall>,
    },
    /// The rank's host thread stops for good before an all-reduce. `call` counts the step's
    /// calls of `MPI_Allreduce`, or in a job without MPI those of `ncclAllReduce`, from 0.
    Hang {
        rank: usize,
        step: usize,
        call: usize,
    },
}

/// A batch that comes late.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Stall {
    pub rank: usize,
    pub step: usize,
    pub delay_ns: f64,
}

/// The parts of a step in which the host computes and launches nothing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum HostPhase {
    BeforeLoader,
    Loader,
    AfterLoader,
    /// After the step's last synchronisation.
    Logging,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FaultKind {
    None,
    SlowGpu,
    LateRank,
    SlowLink,
    DataLoader,
    MovingStalls,
    Hang,
}

impl FaultKind {
    /// All but `None`.
    pub const FAULTS: [Self; 6] = [
        Self::SlowGpu,
        Self::LateRank,
        Self::SlowLink,
        Self::DataLoader,
        Self::MovingStalls,
        Self::Hang,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::SlowGpu => "slow_gpu",
            Self::LateRank => "late_rank",
            Self::SlowLink => "slow_link",
            Self::DataLoader => "data_loader",
            Self::MovingStalls => "moving_stalls",
            Self::Hang => "hang",
        }
    }
}

impl FromStr for FaultKind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut all = Self::FAULTS.into_iter().chain([Self::None]);
        all.find(|kind| kind.name() == text.replace('-', "_"))
            .ok_or_else(|| format!("use {} or none", Self::FAULTS.map(Self::name).join(", ")))
    }
}

impl Serialize for FaultKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Fault {
    pub fn kind(&self) -> FaultKind {
        match self {
            Self::None => FaultKind::None,
            Self::SlowGpu { .. } => FaultKind::SlowGpu,
            Self::LateRank { .. } => FaultKind::LateRank,
            Self::SlowLink { .. } => FaultKind::SlowLink,
            Self::DataLoader { .. } => FaultKind::DataLoader,
            Self::MovingStalls { .. } => FaultKind::MovingStalls,
            Self::Hang { .. } => FaultKind::Hang,
        }
    }

    /// The guilty ranks, in ascending order.
    pub fn ranks(&self) -> Vec<usize> {
        let mut ranks = match *self {
            Self::SlowGpu { rank, .. }
            | Self::LateRank { rank, .. }
            | Self::SlowLink { rank, .. }
            | Self::Hang { rank, .. } => vec![rank],
            _ => self.stalls().iter().map(|stall| stall.rank).collect(),
        };
        ranks.sort_unstable();
        ranks.dedup();
        ranks
    }

    pub(super) fn stalls(&self) -> &[Stall] {
        match self {
            Self::DataLoader { stalls } | Self::MovingStalls { stalls } => stalls,
            _ => &[],
        }
    }

    pub(super) fn compute_factor(&self, of: usize) -> f64 {
        match *self {
            Self::SlowGpu { rank, factor } if rank == of => factor,
            _ => 1.0,
        }
    }

    pub(super) fn transfer_factor(&self, members: &[usize]) -> f64 {
        match self {
            Self::SlowLink { rank, factor } if members.contains(rank) => *factor,
            _ => 1.0,
        }
    }

    pub(super) fn host_delay_ns(&self, of: usize, step: usize, during: HostPhase) -> f64 {
        match *self {
            Self::LateRank { rank, phase, delay_ns } if (rank, phase) == (of, during) => delay_ns,
            _ if during == HostPhase::Loader => {
                let due = |stall: &&Stall| (stall.rank, stall.step) == (of, step);
                self.stalls().iter().filter(due).map(|stall| stall.delay_ns).sum()
            }
            _ => 0.0,
        }
    }
}
