//! What one pass over its events tells about a process.

use serde::{Deserialize, Serialize};
use wakeline_model::{Extent, ProcessId, ProcessKey};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Process {
    /// Each process of a team has its own.
    #[serde(skip)]
    pub id: ProcessId,
    pub key: ProcessKey,
    pub extent: Extent,
    /// Ranges that stand for MPI calls, as in old exports.
    pub mpi_ranges: u64,
    /// On its source's clock.
    pub mpi_init_end: Option<i64>,
    /// The [`wakeline_model::Gpu::id`]s that it has tracks on.
    pub gpus: Vec<u32>,
}

impl Process {
    pub fn source(&self) -> usize {
        self.key.source as usize
    }
}
