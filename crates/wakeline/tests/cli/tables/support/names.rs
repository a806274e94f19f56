//! Every report and rule, separated by spaces.

pub const REPORTS: &str = "cuda_api_gpu_sum cuda_api_sum cuda_api_trace cuda_gpu_kern_gb_sum \
    cuda_gpu_kern_sum cuda_gpu_mem_size_sum cuda_gpu_mem_time_sum cuda_gpu_sum cuda_gpu_trace \
    cuda_kern_exec_sum cuda_kern_exec_trace mpi_event_sum mpi_event_trace mpi_msg_size_sum \
    nvtx_sum nvtx_gpu_proj_sum nvtx_gpu_proj_trace nvtx_kern_sum nvtx_pushpop_sum \
    nvtx_pushpop_trace nvtx_startend_sum openacc_sum openmp_sum osrt_sum um_sum um_total_sum \
    um_cpu_page_faults_sum nccl_op_sum mpi_op_sum nccl_bandwidth_sum mpi_bandwidth_sum \
    gpu_metric_sum gpu_metric_kern_sum gpu_metric_nvtx_sum cpu_sample_sum file_io_sum \
    region_counter_sum call_tree flat_profile";

pub const RULES: &str = "cuda_memcpy_async cuda_memcpy_sync cuda_memset_sync cuda_api_sync \
    gpu_gaps gpu_time_util launch_bound alloc_in_loop copy_no_overlap io_starved findings";

/// As `-r` takes them.
pub fn list(names: &str) -> String {
    names.replace(' ', ",")
}
