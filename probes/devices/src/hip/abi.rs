//! The few fields and numbers of rocprofiler-sdk that we use, from its version 0.4 to 1.

use std::ffi::c_char;

layouts! {
    const CALLS: u32 = 5, "HIP_RUNTIME_API";
    const MARKERS: u32 = 7, "MARKER_CORE_API";
    const MARKER_NAMES: u32 = 9, "MARKER_NAME_API";
    const CODE: u32 = 10, "CODE_OBJECT";
    const KERNELS: u32 = 12, "KERNEL_DISPATCH";
    const COPIES: u32 = 13, "MEMORY_COPY";

    const ENTER: u32 = 1, "PHASE_ENTER";
    const EXIT: u32 = 2, "PHASE_EXIT";
    const KERNEL_SYMBOL: u32 = 2, "KERNEL_SYMBOL_REGISTER";
    const ENQUEUE: u32 = 1, "DISPATCH_ENQUEUE";
    const COMPLETE: u32 = 2, "DISPATCH_COMPLETE";
    const TO_DEVICE: u32 = 2, "HOST_TO_DEVICE";
    const TO_HOST: u32 = 3, "DEVICE_TO_HOST";
    const ON_DEVICE: u32 = 4, "DEVICE_TO_DEVICE";
    const GPU: u32 = 2, "AGENT_GPU";

    struct Agent = "struct agent" {
        id: u64 = 8, "id";
        kind: u32 = 16, "type";
        location: u32 = 108, "location_id";
        domain: u32 = 112, "domain";
        name: *const c_char = 264, "product_name";
    }
    struct Symbol = "struct symbol" {
        id: u64 = 8, "kernel_id";
        name: *const c_char = 24, "kernel_name";
        registers: u32 = 60, "arch_vgpr_count";
    }
    struct Dispatch = "struct dispatch" {
        start: u64 = 8, "start";
        end: u64 = 16, "end";
        agent: u64 = 32, "info.agent_id";
        queue: u64 = 40, "info.queue_id";
        kernel: u64 = 48, "info.kernel_id";
        shared_bytes: u32 = 68, "info.group_segment_size";
        workgroup: [u32; 3] = 72, "info.workgroup_size";
        grid: [u32; 3] = 84, "info.grid_size";
    }
    struct Transfer = "struct copy" {
        size: u64 = 0, "size";
        start: u64 = 8, "start";
        end: u64 = 16, "end";
        destination: u64 = 24, "dst_agent_id";
        source: u64 = 32, "src_agent_id";
        bytes: u64 = 40, "bytes";
    }
    struct Marker = "struct marker" {
        message: *const c_char = 8, "args.message";
        range: u64 = 8, "args.id";
        new_range: u64 = 24, "retval";
    }
}
