//! CUDA calls, GPU work and device memory.

use super::{Cell, Export, Span};

const DEVICE_MEMORY: i64 = 2;

impl Export {
    /// A runtime call, or a driver call if `name` does not start with `cuda`.
    pub fn cuda_call(&mut self, span: Span, name: &str, correlation: i64) -> &mut Self {
        self.call_row("CUPTI_ACTIVITY_KIND_RUNTIME", span, name);
        self.with("eventClass", i64::from(!name.starts_with("cuda")));
        self.with("correlationId", correlation)
    }

    /// One block of 32 threads, with `name` as both its short and its full name.
    pub fn kernel(&mut self, span: Span, name: &str, correlation: i64) -> &mut Self {
        self.span_row("CUPTI_ACTIVITY_KIND_KERNEL", span).with_stream(correlation);
        self.with("shortName", Cell::Name(name)).with("demangledName", Cell::Name(name));
        self.with("gridX", 1).with("gridY", 1).with("gridZ", 1);
        self.with("blockX", 32).with("blockY", 1).with("blockZ", 1);
        self.with("registersPerThread", 16)
    }

    /// `kind` is 1 for host to device, 2 for the reverse, 8 within a device, 10 between two.
    pub fn memcpy(&mut self, span: Span, kind: i64, bytes: i64, correlation: i64) -> &mut Self {
        self.span_row("CUPTI_ACTIVITY_KIND_MEMCPY", span).with_stream(correlation);
        self.with("copyKind", kind).with("bytes", bytes)
    }

    /// A move of unified memory to the device, which has no call and no stream.
    pub fn migration(&mut self, span: Span, bytes: i64) -> &mut Self {
        self.memcpy(span, 11, bytes, 0).with("streamId", 0).with("contextId", 0);
        self.with("migrationCause", 2)
    }

    pub fn memset(&mut self, span: Span, bytes: i64, correlation: i64) -> &mut Self {
        self.span_row("CUPTI_ACTIVITY_KIND_MEMSET", span).with_stream(correlation);
        self.with("bytes", bytes).with("memKind", DEVICE_MEMORY)
    }

    /// One run of a graph that is traced whole.
    pub fn graph(&mut self, span: Span, id: i64, exec_id: i64, correlation: i64) -> &mut Self {
        self.span_row("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", span).with_stream(correlation);
        self.with("graphId", id).with("graphExecId", exec_id)
    }

    pub fn graph_creation(&mut self, time: i64, id: i64) -> &mut Self {
        self.call_row("CUDA_GRAPH_EVENTS", time..time, "Graph Creation").with("graphId", id)
    }

    pub fn graph_node_creation(&mut self, time: i64, node: i64) -> &mut Self {
        self.call_row("CUDA_GRAPH_NODE_EVENTS", time..time, "Graph Node Creation");
        self.with("graphNodeId", node)
    }

    pub fn sync(&mut self, span: Span, sync_type: i64, correlation: i64) -> &mut Self {
        self.span_row("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", span).with_stream(correlation);
        self.with("syncType", sync_type).with("eventId", i64::from(u32::MAX))
    }

    /// It has no time of its own, only that of the call with this correlation id.
    pub fn cuda_event(&mut self, id: i64, correlation: i64) -> &mut Self {
        self.row("CUPTI_ACTIVITY_KIND_CUDA_EVENT", &[("eventId", id.into())]);
        self.with("timestamp", 0).with_stream(correlation)
    }

    pub fn allocation(&mut self, time: i64, address: i64, bytes: i64) -> &mut Self {
        self.row("CUDA_GPU_MEMORY_USAGE_EVENTS", &[("start", time.into())]).with_device();
        self.with("contextId", 1).with("memKind", DEVICE_MEMORY);
        self.with("address", address).with("bytes", bytes)
    }

    pub fn release(&mut self, time: i64, address: i64, bytes: i64) -> &mut Self {
        self.allocation(time, address, bytes).with("memoryOperationType", 1)
    }

    pub fn cublas(&mut self, span: Span, name: &str) -> &mut Self {
        self.call_row("CUBLAS_EVENTS", span, name)
    }

    pub fn cudnn(&mut self, span: Span, name: &str) -> &mut Self {
        self.call_row("CUDNN_EVENTS", span, name)
    }

    pub fn cpu_page_fault(&mut self, time: i64, address: i64, function: &str) -> &mut Self {
        self.row("CUDA_UM_CPU_PAGE_FAULT_EVENTS", &[("start", time.into())]).with_process();
        self.with("address", address);
        self.with("CpuInstruction", Cell::Name(function)).with("module", Cell::Name("train"))
    }

    pub fn gpu_page_faults(&mut self, span: Span, address: i64, count: i64) -> &mut Self {
        self.span_row("CUDA_UM_GPU_PAGE_FAULT_EVENTS", span).with_device();
        self.with("address", address).with("numberOfPageFaults", count).with("faultAccessType", 1)
    }

    fn with_stream(&mut self, correlation: i64) -> &mut Self {
        self.with("streamId", self.stream).with("contextId", 1).with_device();
        self.with("correlationId", correlation)
    }
}
