//! One training step of a rank's main thread and GPU.

use super::plan::{BACKWARD, FORWARD, KERNEL_GAP_US, LAYERS, Step, UPLOAD_US, noise};
use super::rank::{COMPUTE_STREAM, HEAP, NCCL_DOMAIN, NCCL_STREAM, Rank};
use crate::{Cell, Message};

const BATCH_BYTES: i64 = 16 << 20;
const GRADIENT_BYTES: i64 = 96 << 20;
const ACTIVATIONS: i64 = HEAP + (4 << 30);
const MANAGED: i64 = HEAP + (8 << 30);

/// The thread queues work faster than the GPU runs it, so each has its own time.
struct Clocks {
    host: i64,
    gpu: i64,
}

impl Rank {
    pub fn train(&mut self, step: Step) {
        let whole = self.at(step.start)..self.at(step.end);
        self.export.registered_range(whole.clone(), "step").with("int64Value", step.index);
        self.export.running(whole, 8 * self.local);
        self.upload(step.start);
        let mut clocks = Clocks { host: step.start + 200, gpu: step.start + UPLOAD_US };
        self.pass(step, "forward", &FORWARD, &mut clocks);
        self.pass(step, "backward", &BACKWARD, &mut clocks);
        self.reduce_gradients(step, &clocks);
        self.optimise(step, clocks.host + 150);
        self.measure(step.reduced + 800);
        self.exchange(step);
    }

    fn upload(&mut self, start: i64) {
        self.export.mark(self.at(start + 5), "batch ready");
        self.export.range(self.span(start + 10, 170), "upload");
        self.call(start + 20, 40, "cudaMallocAsync_v11020");
        self.export.allocation(self.at(start + 55), ACTIVATIONS, 1 << 30);
        let copy = self.call(start + 70, 30, "cudaMemcpyAsync_v3020");
        self.export.memcpy(self.span(start + 105, 700), 1, BATCH_BYTES, copy);
        self.export.with("srcKind", 1).with("dstKind", 2);
        let clear = self.call(start + 120, 15, "cudaMemsetAsync_v3020");
        self.export.memset(self.span(start + 810, 80), GRADIENT_BYTES, clear);
    }

    fn pass(&mut self, step: Step, name: &str, kernels: &[(&str, &str, i64)], at: &mut Clocks) {
        let start = at.host;
        for layer in 0..LAYERS {
            for &(kernel, library_call, healthy_us) in kernels {
                let call = self.span(at.host + 5, 40);
                if library_call.starts_with("cudnn") {
                    self.export.cudnn(call, library_call);
                } else {
                    self.export.cublas(call, library_call);
                }
                let launch = self.call(at.host + 25, 12, "cudaLaunchKernel_v7000");
                let length = self.plan.kernel_us(healthy_us, self.rank, step.index);
                let full_name = format!("void {kernel}<__half, {}>(Tensor, Tensor)", 64 << layer);
                self.export.kernel(self.span(at.gpu, length), kernel, launch);
                self.export.with("demangledName", Cell::Name(&full_name));
                self.export.with("gridX", 512 >> layer).with("gridY", 8).with("blockX", 256);
                self.export.with("registersPerThread", 96).with("dynamicSharedMemory", 48 << 10);
                at.host += 60;
                at.gpu += length + KERNEL_GAP_US;
            }
        }
        self.export.registered_range(self.at(start)..self.at(at.host), name);
        self.export.cpu_sample(self.at(start + 20), 8 * self.local, &[name, "train_step", "main"]);
    }

    /// Each rank joins when its gradients are ready, and all leave together.
    fn reduce_gradients(&mut self, step: Step, at: &Clocks) {
        let record = self.call(at.host + 10, 5, "cudaEventRecord_v3020");
        self.export.cuda_event(1, record).on_stream(self.local, NCCL_STREAM);
        let wait = self.call(at.host + 20, 6, "cudaStreamWaitEvent_v3020");
        self.export.sync(self.span(at.host + 21, 4), 2, wait).with("eventId", 1);
        let payload = format!(
            r#"{{"NCCL communicator ID": 7311984265108843127, "Message size [bytes]": {}}}"#,
            GRADIENT_BYTES
        );
        self.export.registered_range(self.span(at.host + 40, 70), "ncclAllReduce");
        self.export.with("domainId", NCCL_DOMAIN).with("jsonText", payload.as_str());
        let launch = self.call(at.host + 80, 15, "cuLaunchKernelEx");
        let span = self.at(at.gpu)..self.at(step.reduced);
        self.export.kernel(span, "ncclDevKernel_AllReduce_Sum_f16_RING_LL", launch);
        self.export.with("gridX", 16).with("blockX", 544).on_stream(self.local, COMPUTE_STREAM);
    }

    fn optimise(&mut self, step: Step, start: i64) {
        let done = step.reduced + 700;
        self.export.registered_range(self.at(start)..self.at(done + 60), "optimiser");
        let launch = self.call(start + 10, 25, "cudaGraphLaunch_v10000");
        self.export.graph(self.span(step.reduced + 10, 640), 1, 2, launch);
        let copy = self.call(start + 50, 12, "cudaMemcpyAsync_v3020");
        self.export.memcpy(self.span(step.reduced + 660, 6), 2, 4, copy);
        let wait = self.call(start + 70, done - start - 70, "cudaStreamSynchronize_v3020");
        self.export.sync(self.at(start + 72)..self.at(done - 2), 3, wait);
        self.call(done + 10, 20, "cudaFreeAsync_v11020");
        self.export.release(self.at(done + 25), ACTIVATIONS, 1 << 30);
    }

    /// An OpenACC region whose kernel reads unified memory that the host has just written.
    fn measure(&mut self, start: i64) {
        let function = Cell::Name("accuracy");
        self.export.cpu_page_fault(self.at(start - 20), MANAGED, "write_labels");
        for (family, kind, name, offset, length) in [
            ("OTHER", 9, "Compute Construct", 0, 480),
            ("DATA", 5, "Enqueue Upload", 10, 30),
            ("LAUNCH", 4, "Enqueue Launch", 50, 30),
        ] {
            self.export.openacc(self.span(start + offset, length), family, kind, name);
            self.export.with("srcFile", Cell::Name("metrics.c")).with("funcName", function);
            if family == "DATA" {
                self.export.with("bytes", 4_096).with("varName", Cell::Name("thresholds"));
            }
        }
        let copy = self.call(start + 15, 15, "cuMemcpyHtoDAsync_v2");
        self.export.memcpy(self.span(start + 35, 5), 1, 4_096, copy);
        let launch = self.call(start + 55, 15, "cuLaunchKernel");
        self.export.kernel(self.span(start + 80, 380), "accuracy_42_gpu", launch);
        self.export.gpu_page_faults(self.span(start + 90, 160), MANAGED, 32);
        self.export.migration(self.span(start + 130, 110), 2 << 20).with("virtualAddress", MANAGED);
    }

    /// Passes statistics round a ring, then sums the loss.
    fn exchange(&mut self, step: Step) {
        let ranks = self.plan.ranks;
        let message = |peer: i64| Message { peer: peer % ranks, tag: 7, bytes: 64 << 10 };
        let start = step.exchanged - 380 + noise(self.rank, step.index, 120);
        self.export.mpi_p2p(self.span(start, 10), "MPI_Irecv", message(self.rank + ranks - 1));
        self.export.with("requestHandle", 1);
        self.export.mpi_p2p(self.span(start + 20, 25), "MPI_Isend", message(self.rank + 1));
        self.export.with("requestHandle", 2);
        let arrived = step.exchanged - noise(step.index, self.rank, 100);
        self.export.mpi_wait(self.at(start + 60)..self.at(arrived), "MPI_Waitall", &[1, 2]);
        let sum = self.at(arrived + 20)..self.at(step.exchanged + 300);
        self.export.mpi_collective(sum, "MPI_Allreduce", 8);
    }
}
