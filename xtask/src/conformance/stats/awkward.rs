//! An export with the cases that neither the corpus nor the synthetic job has.

use std::path::Path;

use wakeline_synth::{Cell, Export, Message, global_tid};

const US: i64 = 1_000;
const MS: i64 = 1_000_000;

pub fn write(path: &Path) -> rusqlite::Result<()> {
    let mut export = Export::create(path)?;
    export.host("awkward").gpu(0).gpu(1).cuda_device(0, 1).mpi_rank(3, 4);
    ranges(&mut export);
    memory(&mut export);
    messages(&mut export);
    starved_loop(&mut export);
    export.finish()
}

fn ranges(export: &mut Export) {
    export.start_end_range(0..1_000, "A").start_end_range(500..1_500, "B, \"quoted\"");
    export.start_end_range(400..2_000, "elsewhere").with("endGlobalTid", global_tid(100, 101));
    export.unclosed_range(10, "never popped").mark(20, "mark");
    export.cuda_call(700..750, "cudaLaunchKernel_v7000", 1).kernel(800..900, "=formula()", 1);
    export.with("mangledName", Cell::Name("_Z7formulav"));
    // This launch straddles the end of A, and its kernel starts before it returns.
    export.cuda_call(950..1_050, "cudaLaunchKernel_v7000", 2).kernel(1_000..1_020, "early", 2);
    export.cuda_call(960..1_040, "cuLaunchKernel", 2);
    export.kernel(1_100..1_100, "no launch", 99);

    export.range(3_000..20_000, "step").range(3_000..14_000, "graph").range(15_000..15_000, "");
    export.cuda_call(3_500..13_500, "cudaGraphLaunch_v10000", 3);
    for node in 0..100 {
        export.kernel(5_000 + 300 * node..5_100 + 300 * node, "node", 3).with("graphNodeId", node);
    }
    export.gpu_metric_name(1, 0, "SMs Active").gpu_metric_name(0, 0, "SMs Active");
    for (time, gpu, value) in [(800, 1, 10), (850, 0, 99), (900, 1, 20), (5_050, 1, 35)] {
        export.gpu_metric(time, gpu, 0, value);
    }
}

fn memory(export: &mut Export) {
    let copies = [
        ("cudaMemcpy_v3020", 1, 65_536, 0, 2),
        ("cudaMemcpy_v3020", 1, 65_537, 1, 2),
        ("cudaMemcpy_v3020", 2, 8, 2, 0),
        ("cudaMemcpy_v3020", 8, 1 << 20, 2, 2),
        ("cudaMemcpyPeer_v4000", 10, 1 << 20, 2, 2),
        ("cudaMemcpyAsync_v3020", 1, 2_500, 0, 2),
        ("cudaMemcpyAsync_v3020", 2, 2_500, 2, 1),
    ];
    for (n, (call, kind, bytes, from, to)) in (10..).zip(copies) {
        let start = 10 * n * US;
        export.cuda_call(start..start + 5 * US, call, n);
        export.memcpy(start + US..start + US + 100 * n, kind, bytes, n);
        export.with("srcKind", from).with("dstKind", to);
    }
    let sets = [("cudaMemset_v3020", 1), ("cudaMemset_v3020", 2), ("cuMemsetD8_v2", 4)];
    for (n, (call, kind)) in (20..).zip(sets.into_iter().chain([("cudaMemsetAsync_v3020", 1)])) {
        let start = 10 * n * US;
        export.cuda_call(start..start + 5 * US, call, n);
        export.memset(start + US..start + US + 100 * n, 4_096, n).with("memKind", kind);
    }
    for page in 0..12 {
        let (start, address) = ((300 + 10 * page) * US, 0x7F00_0000_0000 + (page << 21));
        export.migration(start..start + 3 * US, 4_096 * (page + 1)).with("virtualAddress", address);
        export.with("copyKind", 11 + page % 2);
        export.cpu_page_fault(start, address, if page < 4 { "fill" } else { "check" });
    }
}

fn messages(export: &mut Export) {
    let message = |peer, bytes| Message { peer, tag: 5, bytes };
    for (peer, bytes) in [(0, 1_024), (2, 0)] {
        export.mpi_p2p(500 * US..510 * US, "MPI_Sendrecv", message(peer, bytes));
    }
    for (n, bytes) in (52..).zip([0, 1, 1_023, 1_024, 2_047]) {
        export.mpi_p2p(10 * n * US..10 * n * US + 100 * n, "MPI_Send", message(1, bytes));
    }
    export.mpi_collective(600 * US..610 * US, "MPI_Gather", 8).with("recvSize", 32);
    export.with("rootRank", 3).domain(1, "NCCL");
    // Two calls share a kernel: first on one communicator, then on two.
    for (n, communicators) in (70..).zip([[1, 1], [1, 2]]) {
        let start = 10 * n * US;
        for (call, id) in (0..).zip(communicators) {
            let payload =
                format!(r#"{{"NCCL communicator ID": {id}, "Message size [bytes]": 600}}"#);
            export.range(start + call * US..start + call * US + 500, "ncclSend");
            export.with("domainId", 1).with("jsonText", payload.as_str());
        }
        export.cuda_call(start + 3 * US..start + 4 * US, "cuLaunchKernelEx", n);
        export.kernel(start + 5 * US..start + 9 * US, "ncclDevKernel_SendRecv", n);
    }
}

/// Each round allocates, launches tiny kernels slowly, and waits for a loader process.
fn starved_loop(export: &mut Export) {
    for round in 1..5 {
        let start = round * 700 * MS;
        export.on_thread(100, 100).cuda_call(start - 9 * US..start - US, "cudaMalloc_v3020", 0);
        for n in 0..25 {
            let (at, id) = (start + n * 10 * US, 1_000 * round + n);
            export.cuda_call(at..at + 4 * US, "cudaLaunchKernel_v7000", id);
            export.kernel(at + 5 * US..at + 7 * US, "tiny", id);
        }
        export.os_call(start + MS..start + 300 * MS, "pread64");
        export.overhead(start + 50 * round * MS..start + 60 * round * MS, "Flush");
        export.on_thread(200, 200).os_call(start + 200 * MS..start + 500 * MS, "read");
        export.on_thread(200, 201).os_call(start + MS..start + 800 * MS, "poll");
    }
}
