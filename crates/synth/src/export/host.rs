//! What host threads do besides CUDA, NVTX and MPI.

use super::{Cell, Export, Span};

impl Export {
    /// An OS runtime call, `pthread_*` included.
    pub fn os_call(&mut self, span: Span, name: &str) -> &mut Self {
        self.call_row("OSRT_API", span, name).with("nestingLevel", 0)
    }

    /// The thread gets a CPU, or with `is_in` false, loses it.
    pub fn switch(&mut self, time: i64, cpu: i64, is_in: bool) -> &mut Self {
        self.row("SCHED_EVENTS", &[("start", time.into()), ("cpu", cpu.into())]);
        self.with("isSchedIn", i64::from(is_in)).with_thread()
    }

    /// The two switches around a time on a CPU.
    pub fn running(&mut self, span: Span, cpu: i64) -> &mut Self {
        self.switch(span.start, cpu, true).switch(span.end, cpu, false)
    }

    /// `stack` has the leaf first.
    pub fn cpu_sample(&mut self, time: i64, cpu: i64, stack: &[&str]) -> &mut Self {
        self.samples += 1;
        let id = ("id", self.samples.into());
        for (depth, &symbol) in (0_i64..).zip(stack) {
            self.row("SAMPLING_CALLCHAINS", &[id, ("stackDepth", depth.into())]);
            self.with("symbol", Cell::Name(symbol)).with("module", Cell::Name("train"));
        }
        self.row("COMPOSITE_EVENTS", &[id, ("start", time.into()), ("cpu", cpu.into())]);
        self.with("threadState", 1).with("cpuCycles", 1).with_thread()
    }

    /// A file that the current process has open during `span`.
    pub fn file(&mut self, span: Span, id: i64, path: &str) -> &mut Self {
        let cells = [("fileAccessId", id.into()), ("processId", self.pid.into())];
        self.row("OSRT_FILE_ACCESS_DESCRIPTORS", &cells).with("filePath", path);
        self.with("openedAt", span.start).with("closedAt", span.end)
    }

    /// `kind` is 1 for open, 2 for close, 3 for read and 4 for write.
    pub fn file_access(&mut self, span: Span, file: i64, kind: i64, bytes: i64) -> &mut Self {
        let cells = [("fileAccessId", file.into()), ("threadId", self.tid.into())];
        self.row("OSRT_FILE_ACCESS_EVENTS", &cells);
        self.with("startedAt", span.start).with("endedAt", span.end);
        self.with("eventType", kind).with("bytesProcessed", bytes)
    }

    pub fn overhead(&mut self, span: Span, name: &str) -> &mut Self {
        self.call_row("PROFILER_OVERHEAD", span, name)
    }

    /// `family` is `DATA`, `LAUNCH` or `OTHER`. The source is line 42 of `solver.c`, in `relax`.
    pub fn openacc(&mut self, span: Span, family: &str, event_kind: i64, name: &str) -> &mut Self {
        self.call_row(&format!("CUPTI_ACTIVITY_KIND_OPENACC_{family}"), span, name);
        self.with("cuDeviceId", self.device).with("cuContextId", 1);
        self.with("cuStreamId", self.stream).with("eventKind", event_kind);
        self.with("srcFile", Cell::Name("solver.c")).with("lineNo", 42);
        self.with("funcName", Cell::Name("relax"))
    }

    /// `construct` is the end of a table's name, such as `PARALLEL` or `SYNC_REGION`.
    pub fn openmp(&mut self, span: Span, construct: &str, kind: i64, name: &str) -> &mut Self {
        self.call_row(&format!("OPENMP_EVENT_KIND_{construct}"), span, name).with("eventKind", kind)
    }
}
