//! What a source says about itself before its events are read.
//!
//! A store holds all of it under the names of these fields, so none may be renamed or hold a
//! secret, and a new one needs a default.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::stored::{self, Label};

/// Most trusted first: under `srun mpirun`, every rank has the same `SLURM_PROCID`.
pub const RANK_VARIABLES: [&str; 7] = [
    "OMPI_COMM_WORLD_RANK",
    "PMIX_RANK",
    "PMI_RANK",
    "MV2_COMM_WORLD_RANK",
    "PALS_RANKID",
    "RANK",
    "SLURM_PROCID",
];

/// With [`RANK_VARIABLES`], all that we keep of an environment. The others may be secrets.
pub const JOB_VARIABLES: [&str; 15] = [
    "SLURM_JOB_NAME",
    "SLURM_JOB_ID",
    "SLURM_JOB_NODELIST",
    "SLURM_JOB_PARTITION",
    "SLURM_JOB_QOS",
    "SLURM_JOB_GPUS",
    "SLURM_CPUS_ON_NODE",
    "SLURM_JOB_START_TIME",
    "SLURM_JOB_END_TIME",
    "SLURM_NNODES",
    "SLURM_NTASKS",
    "SLURM_NPROCS",
    "SLURM_CPUS_PER_TASK",
    "SLURM_NTASKS_PER_NODE",
    "SLURM_THREADS_PER_CORE",
];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Description {
    /// As the user named it.
    #[serde(skip)]
    pub path: PathBuf,
    pub host: Option<String>,
    /// The wall-clock time of the source's time 0, in nanoseconds since 1970.
    pub start_utc_ns: Option<i64>,
    /// When its capture began, if not at its time 0.
    pub capture_start_ns: i64,
    /// The length that the source states for itself, from its time 0.
    pub duration_ns: Option<i64>,
    /// What recorded it, unless Nsight Systems or Extrae did.
    #[serde(deserialize_with = "stored::label")]
    pub profiler: Option<Label>,
    pub exporter_version: Option<String>,
    pub schema_version: Option<String>,
    /// It says that structured NVTX payloads were left out.
    pub lacks_payloads: bool,
    pub gpus: Vec<Gpu>,
    /// No other source uses its GPUs, whatever numbers they have.
    pub owns_gpus: bool,
    pub ordinals: Vec<Ordinal>,
    pub process_names: BTreeMap<u32, String>,
    /// By pid, in nanoseconds since 1970. Pids wrap around, so they do not tell who was first.
    pub process_starts: BTreeMap<u32, i64>,
    /// By pid: when its unfinished spans were last known to be open.
    pub open_until: BTreeMap<u32, i64>,
    /// By pid.
    pub mpi_ranks: BTreeMap<u32, u32>,
    /// The launcher's variables that hold a rank, most trusted first.
    #[serde(deserialize_with = "stored::labelled_list")]
    pub rank_variables: Vec<(Label, u32)>,
    /// By pid: the ranks that a launcher inside the source gave to its processes, which their
    /// children inherit, and the variable that held them.
    #[serde(deserialize_with = "stored::labelled_values")]
    pub launched_ranks: BTreeMap<u32, (Label, u32)>,
    /// How many ranks it says that its job has.
    pub world_size: Option<u32>,
    /// The few variables that name the batch job.
    #[serde(deserialize_with = "stored::labelled_map")]
    pub job_variables: BTreeMap<Label, String>,
    /// Hardware and versions that may differ between runs, by label.
    #[serde(deserialize_with = "stored::labelled_map")]
    pub facts: BTreeMap<Label, String>,
    pub communicators: Vec<Communicator>,
    pub clock_readings: Vec<ClockReading>,
    /// Of a dump of PyTorch's flight recorder.
    pub groups: Vec<GroupProgress>,
    pub diagnostics: Vec<Diagnostic>,
    /// Of a source that holds a whole job. Its ranks are then exactly those of `mpi_ranks`,
    /// and its `ordinals` are sorted.
    pub placement: Option<Placement>,
    /// The labels of what [`crate::Kind::Foreign`] events hold, by type.
    #[serde(with = "stored::shared")]
    pub foreign_types: Arc<BTreeMap<u32, ForeignType>>,
}

/// Where the processes and GPUs of a merged trace are.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Placement {
    /// Its ranks are the tasks of a Paraver trace.
    pub is_paraver: bool,
    /// It has its messages as [`crate::Kind::Link`]s, so its MPI calls need no pairing.
    pub has_lines: bool,
    /// Their names.
    pub hosts: Vec<Option<String>>,
    /// By a rank's pid: an index into `hosts`.
    pub host_of_rank: BTreeMap<u32, usize>,
    /// By a helper's pid: that of the rank it is shown with, unless that is the first.
    pub rank_of_helper: BTreeMap<u32, u32>,
    /// By [`Gpu::id`]: an index into `hosts`, and its number there.
    pub gpus: BTreeMap<u32, (usize, u32)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ForeignType {
    pub colour: u8,
    pub label: String,
    #[serde(with = "stored::shared")]
    pub values: Arc<[(u64, String)]>,
}

impl Description {
    /// Whether it is a trace of several ranks, which could have come from a report each.
    pub fn is_merged(&self) -> bool {
        self.placement.is_some() && self.mpi_ranks.len() > 1
    }

    pub fn is_paraver(&self) -> bool {
        self.placement.as_ref().is_some_and(|placement| placement.is_paraver)
    }

    /// Whether its messages are paired already.
    pub fn has_lines(&self) -> bool {
        self.placement.as_ref().is_some_and(|placement| placement.has_lines)
    }

    /// The [`Gpu::id`] behind a process's CUDA ordinal.
    pub fn gpu_of(&self, pid: u32, ordinal: u32) -> u32 {
        if self.placement.is_some() {
            let key = |entry: &Ordinal| (entry.pid, entry.ordinal);
            let found = self.ordinals.binary_search_by_key(&(Some(pid), ordinal), key);
            return found.map_or(ordinal, |index| self.ordinals[index].gpu);
        }
        let find =
            |pid| self.ordinals.iter().find(|entry| entry.pid == pid && entry.ordinal == ordinal);
        find(Some(pid)).or_else(|| find(None)).map_or(ordinal, |entry| entry.gpu)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Gpu {
    /// Unique within its source only.
    pub id: u32,
    pub name: Option<String>,
    pub uuid: Option<String>,
    pub bus: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ordinal {
    /// `None` holds for every process without an entry of its own.
    pub pid: Option<u32>,
    pub ordinal: u32,
    pub gpu: u32,
}

/// One rank's view of an MPI communicator.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Communicator {
    /// In the world communicator.
    pub rank: u32,
    /// Handles are reused, so one means this communicator only from this time on.
    pub created: i64,
    pub handle: i64,
    pub local_rank: Option<u32>,
    pub size: Option<u32>,
    /// What all its members call it; `None` for the world.
    pub identity: Option<(i64, i64)>,
    /// World ranks in the communicator's order; empty unless recorded.
    pub members: Vec<u32>,
}

/// One side of an exchange in which a rank was asked for its time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClockReading {
    /// Both sides have the same: that rank, and the occasion.
    pub key: (u32, u32),
    pub is_answer: bool,
    /// From the question to its answer, or the moment of answering.
    pub start: i64,
    pub end: i64,
}

/// How far one rank has come in a process group, whose collectives are numbered from 1.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct GroupProgress {
    pub name: String,
    pub purpose: Option<String>,
    /// World ranks in the group's order; empty unless recorded.
    pub members: Vec<u32>,
    /// The number of the last collective that it asked for.
    pub entered: u64,
    /// Its unfinished collectives, in order, and its unfinished sends and receives.
    pub open: Vec<OpenCall>,
    pub messages: Vec<OpenCall>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpenCall {
    pub sequence: u64,
    pub name: String,
    /// Its type and sizes.
    pub input: String,
    /// A rank within the group.
    pub peer: Option<u32>,
    /// Since 1970.
    pub since_ns: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
}

/// A message of the profiler's own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub text: String,
    /// The process that it is about.
    pub pid: Option<u32>,
}
