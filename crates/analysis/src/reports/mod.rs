//! The tables of `stats`.

mod bandwidth;
mod call_tree;
mod cpu_samples;
pub mod cuda_traces;
mod gpu_metrics;
mod gpu_sums;
mod host_sums;
mod kernel_execution;
mod mpi;
mod naming;
mod projection;
mod push_pop_trace;
mod range_kernels;
mod region_counters;
mod unified_memory;

use wakeline_engine::inputs::Inputs;
use wakeline_model::{Kind, KindSet};

use crate::Definition;

pub const REPORTS: &[&Definition] = &[
    &gpu_sums::API_GPU_SUM,
    &host_sums::API_SUM,
    &cuda_traces::API_TRACE,
    &gpu_sums::KERNEL_SHAPE_SUM,
    &gpu_sums::KERNEL_SUM,
    &gpu_sums::MEMORY_SIZE_SUM,
    &gpu_sums::MEMORY_TIME_SUM,
    &gpu_sums::GPU_SUM,
    &cuda_traces::GPU_TRACE,
    &kernel_execution::SUM,
    &kernel_execution::TRACE,
    &mpi::EVENT_SUM,
    &mpi::EVENT_TRACE,
    &mpi::SIZE_SUM,
    &projection::SUM,
    &projection::TRACE,
    &range_kernels::SUM,
    &host_sums::PUSH_POP_SUM,
    &push_pop_trace::TRACE,
    &host_sums::START_END_SUM,
    &host_sums::NVTX_SUM,
    &host_sums::OPENACC_SUM,
    &host_sums::OPENMP_SUM,
    &host_sums::OS_SUM,
    &unified_memory::FAULT_SUM,
    &unified_memory::SUM,
    &unified_memory::TOTAL_SUM,
    &bandwidth::NCCL_SUM,
    &bandwidth::NCCL_SIZE_SUM,
    &bandwidth::MPI_SUM,
    &bandwidth::MPI_SIZE_SUM,
    &gpu_metrics::SUM,
    &gpu_metrics::KERNEL_SUM,
    &gpu_metrics::RANGE_SUM,
    &cpu_samples::SUM,
    &bandwidth::FILE_SUM,
    &region_counters::SUM,
    &call_tree::TREE,
    &call_tree::FLAT,
];

/// The reports that suit these inputs, for a user who names none.
pub fn default_reports(inputs: &Inputs) -> Vec<&'static str> {
    let only = |kind| KindSet::of(&[kind]);
    let has_metrics = inputs.may_hold(only(Kind::GpuMetric));
    let is_of_top = has_metrics
        && !inputs.may_hold(KindSet::ALL.without(only(Kind::GpuMetric)))
        && inputs.descriptions().all(|about| about.schema_version.is_none());
    // A recording without events may hold anything, but a profile never has GPU metrics.
    let is_profile = inputs.may_hold(only(Kind::CallPath)) && !has_metrics;
    match inputs.profiler() {
        _ if is_of_top => vec!["gpu_metric_sum"],
        Some("OTF2") => DEFAULTS_FOR_FUNCTIONS.into(),
        Some("wakeline") if is_profile => DEFAULTS_FOR_FUNCTIONS.into(),
        Some("wakeline") => [DEFAULTS_OF_NSYS, &["mpi_event_sum", "cpu_sample_sum"]].concat(),
        _ => DEFAULTS_OF_NSYS.into(),
    }
}

/// An OTF2 archive and a profile have functions and MPI calls above all.
const DEFAULTS_FOR_FUNCTIONS: &[&str] =
    &["flat_profile", "mpi_event_sum", "mpi_msg_size_sum", "cuda_gpu_kern_sum", "file_io_sum"];

const DEFAULTS_OF_NSYS: &[&str] = &[
    "nvtx_sum",
    "osrt_sum",
    "cuda_api_sum",
    "cuda_gpu_kern_sum",
    "cuda_gpu_mem_time_sum",
    "cuda_gpu_mem_size_sum",
    "openmp_sum",
    "um_sum",
    "um_total_sum",
    "um_cpu_page_faults_sum",
    "openacc_sum",
];

/// How the names of nsys's graphics, network and system-call reports begin.
pub const LACKING_REPORTS: &[&str] = &[
    "opengl", "vulkan", "dx11", "dx12", "wddm", "khrdebug", "pixsum", "nvvideo", "network",
    "syscall",
];
