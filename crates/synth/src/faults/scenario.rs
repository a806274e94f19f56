//! Everything that decides a job. Times are nanoseconds.

use serde::Serialize;

use super::{Fault, Layout};

/// The same scenario always gives the same bytes.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Scenario {
    /// Decides the noise, and ids such as the numbers of streams.
    pub seed: u64,
    pub layout: Layout,
    /// With the warm-up.
    pub steps: usize,
    /// For each warm-up step, about how long the host spends on allocations.
    pub warm_up_ns: Vec<f64>,
    pub model: Model,
    pub style: Style,
    pub noise: Noise,
    pub fault: Fault,
    /// One for each host, or none if all clocks are right.
    pub clocks: Vec<Clock>,
}

/// The work of one pipeline stage.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Model {
    pub layers: usize,
    pub micro_batches: usize,
    pub schedule: Schedule,
    /// The compute of one layer's forward pass. Its backward pass takes twice as long.
    pub layer_ns: f64,
    /// The forward pass of the output layer, which only the last stage has.
    pub head_ns: f64,
    /// The transfer of a tensor-parallel all-reduce.
    pub tensor_ns: f64,
    /// The transfer of one layer's gradients within a host.
    pub bucket_ns: f64,
    /// The transfer between two stages within a host.
    pub activation_ns: f64,
    /// How many times as long a transfer takes when it crosses hosts.
    pub network_factor: f64,
    pub loader_ns: f64,
    /// The framework's own time before each launch.
    pub dispatch_ns: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Schedule {
    /// Every forward pass, then every backward pass.
    Gpipe,
    OneForwardOneBackward,
}

/// How the job is programmed and recorded.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Style {
    pub step_ranges: StepRanges,
    pub nccl_ranges: NcclRanges,
    /// After the warm-up, the passes of a step are one CUDA graph that is traced by node.
    pub graphs: bool,
    /// Gradients go through the host and `MPI_Allreduce`, after the backward pass.
    pub mpi_gradients: bool,
    /// The host also waits for the gradients before it launches the optimizer.
    pub syncs_twice: bool,
    pub tensor_on_compute_stream: bool,
    pub stream_per_neighbour: bool,
    /// Compute goes on while an exchange that only sends is under way.
    pub overlaps_sends: bool,
    pub stream_numbers_differ: bool,
    pub gpu_metrics: bool,
    /// Recordings begin up to this long before the job.
    pub session_spread_ns: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StepRanges {
    /// Nor any range within a step.
    None,
    /// `step`
    Plain,
    /// `step 17`, and so on from this number.
    NumberedFrom(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NcclRanges {
    None,
    Bare,
    WithPayloads,
}

/// What healthy jobs have too. The first four are relative standard deviations.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Noise {
    pub kernel: f64,
    /// Drawn once for each GPU.
    pub gpu_speed: f64,
    pub transfer: f64,
    pub host: f64,
    /// How likely the operating system is to interrupt one phase of one host thread.
    pub hiccup_chance: f64,
    pub longest_hiccup_ns: f64,
}

/// How wrong a host's clock is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Clock {
    /// How far ahead it is when the job starts.
    pub offset_ns: f64,
    pub drift_ppm: f64,
}

impl Clock {
    /// How far ahead it is, this long after the job's start.
    pub fn error_ns(&self, time: f64) -> f64 {
        self.offset_ns + time * self.drift_ppm / 1e6
    }
}

impl Scenario {
    pub(super) fn clock(&self, host: usize) -> Clock {
        self.clocks.get(host).copied().unwrap_or_default()
    }
}
