//! The few fields and numbers of CUPTI that we use. Its records grow from version to version, but
//! these stay in place from CUDA 11.8 to 13.

use std::ffi::c_char;

layouts! {
    const LIMIT_REACHED: u32 = 12, "CUPTI_ERROR_MAX_LIMIT_REACHED";
    const SECOND_SUBSCRIBER: u32 = 39, "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED";
    const FORCED: u32 = 1, "CUPTI_ACTIVITY_FLAG_FLUSH_FORCED";

    const DRIVER: u32 = 1, "CUPTI_CB_DOMAIN_DRIVER_API";
    const RUNTIME: u32 = 2, "CUPTI_CB_DOMAIN_RUNTIME_API";
    const RESOURCE: u32 = 3, "CUPTI_CB_DOMAIN_RESOURCE";
    const ENTER: u32 = 0, "CUPTI_API_ENTER";
    const CONTEXT_CREATED: u32 = 1, "CUPTI_CBID_RESOURCE_CONTEXT_CREATED";
    const INIT_FINISHED: u32 = 5, "CUPTI_CBID_RESOURCE_CU_INIT_FINISHED";
    const NODE_CREATED: u32 = 13, "CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED";
    const DRIVER_START: u32 = 308, "CUPTI_DRIVER_TRACE_CBID_cuProfilerStart";
    const DRIVER_STOP: u32 = 309, "CUPTI_DRIVER_TRACE_CBID_cuProfilerStop";
    const RUNTIME_START: u32 = 171, "CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStart_v4000";
    const RUNTIME_STOP: u32 = 172, "CUPTI_RUNTIME_TRACE_CBID_cudaProfilerStop_v4000";
    const RUNTIME_RESET: u32 = 164, "CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020";

    const COPY: u32 = 1, "CUPTI_ACTIVITY_KIND_MEMCPY";
    const MEMSET: u32 = 2, "CUPTI_ACTIVITY_KIND_MEMSET";
    const KERNEL: u32 = 10, "CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL";
    const PEER_COPY: u32 = 22, "CUPTI_ACTIVITY_KIND_MEMCPY2";
    const UNIFIED: u32 = 25, "CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER";
    const SYNC: u32 = 38, "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION";
    const MEMORY: u32 = 49, "CUPTI_ACTIVITY_KIND_MEMORY2";
    const GRAPH: u32 = 51, "CUPTI_ACTIVITY_KIND_GRAPH_TRACE";

    const PAGEABLE: u32 = 1, "CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE";
    const PINNED: u32 = 2, "CUPTI_ACTIVITY_MEMORY_KIND_PINNED";
    const MANAGED: u32 = 5, "CUPTI_ACTIVITY_MEMORY_KIND_MANAGED";
    const MANAGED_STATIC: u32 = 7, "CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC";
    const RELEASE: u32 = 2, "CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE";
    const ALL_DEVICES: u32 = 2, "CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES";
    const TO_DEVICE: u32 = 1, "CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD";
    const TO_HOST: u32 = 2, "CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH";
    const CPU_FAULT: u32 = 3, "CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT";
    const GPU_FAULT: u32 = 4, "CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT";
    const TO_PEER: u32 = 8, "CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD";

    struct Callback = "CUpti_CallbackData" {
        site: u32 = 0, "callbackSite";
        name: *const c_char = 8, "functionName";
        result: *const u32 = 24, "functionReturnValue";
        correlation: u32 = 64, "correlationId";
    }
    struct Record = "CUpti_Activity" {
        kind: u32 = 0, "kind";
    }
    struct Kernel = "Kernel" {
        registers: u16 = 6, "registersPerThread";
        start: u64 = 16, "start";
        end: u64 = 24, "end";
        device: u32 = 40, "deviceId";
        context: u32 = 44, "contextId";
        stream: u32 = 48, "streamId";
        grid_x: u32 = 52, "gridX";
        grid_y: u32 = 56, "gridY";
        grid_z: u32 = 60, "gridZ";
        block_x: u32 = 64, "blockX";
        block_y: u32 = 68, "blockY";
        block_z: u32 = 72, "blockZ";
        static_shared: u32 = 76, "staticSharedMemory";
        dynamic_shared: u32 = 80, "dynamicSharedMemory";
        correlation: u32 = 92, "correlationId";
        name: *const c_char = 104, "name";
        node: u64 = 144, "graphNodeId";
        local: u64 = 192, "localMemoryTotal_v2";
    }
    struct Memcpy = "Memcpy" {
        direction: u8 = 4, "copyKind";
        source: u8 = 5, "srcKind";
        destination: u8 = 6, "dstKind";
        bytes: u64 = 8, "bytes";
        start: u64 = 16, "start";
        end: u64 = 24, "end";
        device: u32 = 32, "deviceId";
        context: u32 = 36, "contextId";
        stream: u32 = 40, "streamId";
        correlation: u32 = 44, "correlationId";
        node: u64 = 64, "graphNodeId";
    }
    struct PeerCopy = "MemcpyPtoP" {
        direction: u8 = 4, "copyKind";
        source: u8 = 5, "srcKind";
        destination: u8 = 6, "dstKind";
        bytes: u64 = 8, "bytes";
        start: u64 = 16, "start";
        end: u64 = 24, "end";
        device: u32 = 32, "deviceId";
        context: u32 = 36, "contextId";
        stream: u32 = 40, "streamId";
        correlation: u32 = 60, "correlationId";
        node: u64 = 72, "graphNodeId";
    }
    struct Memset = "Memset" {
        bytes: u64 = 8, "bytes";
        start: u64 = 16, "start";
        end: u64 = 24, "end";
        device: u32 = 32, "deviceId";
        context: u32 = 36, "contextId";
        stream: u32 = 40, "streamId";
        correlation: u32 = 44, "correlationId";
        memory: u16 = 50, "memoryKind";
        node: u64 = 64, "graphNodeId";
    }
    struct Graph = "GraphTrace" {
        correlation: u32 = 4, "correlationId";
        start: u64 = 8, "start";
        end: u64 = 16, "end";
        device: u32 = 24, "deviceId";
        graph: u32 = 28, "graphId";
        context: u32 = 32, "contextId";
        stream: u32 = 36, "streamId";
    }
    struct Wait = "Synchronization" {
        start: u64 = 8, "start";
        end: u64 = 16, "end";
        correlation: u32 = 24, "correlationId";
    }
    struct Memory = "Memory" {
        operation: u32 = 4, "memoryOperationType";
        memory: u32 = 8, "memoryKind";
        correlation: u32 = 12, "correlationId";
        address: u64 = 16, "address";
        bytes: u64 = 24, "bytes";
        time: u64 = 32, "timestamp";
        device: u32 = 52, "deviceId";
    }
    struct Unified = "UnifiedMemoryCounter" {
        counter: u32 = 4, "counterKind";
        value: u64 = 8, "value";
        start: u64 = 16, "start";
        end: u64 = 24, "end";
        address: u64 = 32, "address";
        source: u32 = 40, "srcId";
        destination: u32 = 44, "dstId";
    }
}
