//! CUDA calls, GPU work, waits, events and device memory.

use crate::support::*;

#[test]
fn runtime_and_driver_calls_lose_only_a_four_digit_suffix() {
    let trace = convert(|e| {
        e.cuda_call(10..20, "cudaMalloc_v3020", 1);
        e.cuda_call(30..40, "cudaStreamIsCapturing_v10000", 2);
        e.cuda_call(50..60, "cuMemcpyHtoDAsync_v2", 3);
    });
    assert_eq!(
        trace.timeline(CUDA_CALL),
        [
            ("cudaMalloc", 10..20),
            ("cudaStreamIsCapturing_v10000", 30..40),
            ("cuMemcpyHtoDAsync_v2", 50..60)
        ]
    );
    assert_eq!(trace.map(CUDA_CALL, |call| call.other(CORRELATION)), [1, 2, 3].map(Some));
}

#[test]
fn two_versions_of_a_call_share_a_value() {
    let trace = convert(|e| {
        e.cuda_call(10..20, "cudaFree_v3020", 1).cuda_call(30..40, "cudaFree_v7000", 2);
    });
    assert_eq!(trace.values(CUDA_CALL), [("cudaFree", 1), ("cudaFree", 1)]);
}

#[test]
fn a_kernel_has_its_launch_geometry_and_both_names() {
    let trace = convert(|e| {
        e.on_stream(0, 15).kernel(30..90, "gemm", 41);
        e.with("demangledName", Cell::Name("void gemm<float>(int)"));
        e.with("gridX", 2).with("gridY", 3).with("gridZ", 4);
        e.with("blockX", 5).with("blockY", 6).with("blockZ", 7);
        e.with("staticSharedMemory", 8).with("dynamicSharedMemory", 9);
        e.with("localMemoryPerThread", 99).with("localMemoryTotal", 10_000_000_000);
        e.with("registersPerThread", 11);
    });
    assert_eq!(trace.timeline(KERNEL), [("gemm", 30..90)]);
    assert_eq!(trace.rows_of(KERNEL), ["CUDA-D0.S15"]);
    let kernel = trace.only(KERNEL);
    let geometry: Vec<_> = (9101..=9110).map(|field| kernel.other(field)).collect();
    assert_eq!(geometry, [2, 3, 4, 5, 6, 7, 8, 9, 10_000_000_000, 11].map(Some));
    assert_eq!(kernel.other(CORRELATION), Some(41));
    assert_eq!(trace.other_label(kernel, KERNEL_FULL_NAME), Some("void gemm<float>(int)"));
    for (field, value) in &kernel.others {
        assert_eq!(trace.samples(*field), [(30, *value), (90, 0)], "type {field}");
    }
}

#[test]
fn template_instances_share_a_short_name_only() {
    let trace = convert(|e| {
        e.kernel(10..20, "axpy", 1).with("demangledName", Cell::Name("axpy<float>"));
        e.kernel(30..40, "axpy", 2).with("demangledName", Cell::Name("axpy<double>"));
    });
    assert_eq!(trace.sorted(KERNEL)[0].value, trace.sorted(KERNEL)[1].value);
    assert_eq!(trace.labels(KERNEL_FULL_NAME), ["axpy<float>", "axpy<double>"]);
}

#[test]
fn values_go_by_code_point_and_gpu_work_follows_the_calls() {
    let trace = convert(|e| {
        e.cuda_call(1..2, "cudaMalloc_v3020", 1).cuda_call(3..4, "cuInit", 2);
        e.kernel(10..20, "beta", 3).kernel(20..30, "Zeta", 4).kernel(30..40, "alpha", 5);
        e.memset(40..50, 8, 6).kernel(50..60, "ncclKernel_x", 7);
    });
    assert_eq!(trace.values(CUDA_CALL), [("cudaMalloc", 2), ("cuInit", 1)]);
    // A memory operation sorts as if its name began with `[`.
    assert_eq!(trace.values(KERNEL), [("beta", 6), ("Zeta", 3), ("alpha", 5)]);
    assert_eq!(trace.values(COPY), [("CUDA memset", 4)]);
    assert_eq!(trace.values(NCCL_KERNEL), [("ncclKernel_x", 7)]);
}

#[test]
fn the_types_have_the_labels_of_nsys2prv() {
    let trace = convert(|e| {
        launch(e, 0, "gemm", 1);
        e.kernel(60..70, "ncclDevKernel_Generic", 2).memcpy(70..80, 1, 8, 3).range(0..90, "step");
    });
    for (event_type, label) in [
        (CUDA_CALL, "CUDA library call"),
        (KERNEL, "CUDA kernel"),
        (NCCL_KERNEL, "NCCL kernel"),
        (COPY, "CUDA memcpy kernel"),
        (COPY_BYTES, "Memcopy size"),
        (CORRELATION, "Correlation ID"),
        (RANGE, "NVTX pushpop ranges default domain"),
    ] {
        assert_eq!(trace.type_label(event_type), Some(label));
    }
    assert_eq!(trace.value_label(KERNEL, 0), Some("End"));
}

#[test]
fn nccl_kernels_have_their_own_type() {
    let names = ["ncclKernel_AllReduce_RING_LL_Sum_float", "ncclDevKernel_Generic", "nccldev_x"];
    let trace = convert(|e| {
        for (start, name) in (0..).step_by(10).zip(names) {
            e.kernel(start..start + 5, name, start);
        }
        e.kernel(50..60, "gemm", 99);
    });
    assert_eq!(trace.labels(NCCL_KERNEL), names);
    assert_eq!(trace.labels(KERNEL), ["gemm"]);
}

#[test]
fn copies_and_memsets_have_a_kind_and_bytes() {
    let trace = convert(|e| {
        e.memcpy(10..20, 1, 100, 1).memcpy(20..30, 2, 200, 2).memcpy(30..40, 8, 300, 3);
        e.memcpy(40..50, 10, 5 << 32, 4).memset(50..60, 500, 5);
    });
    assert_eq!(
        trace.timeline(COPY),
        [
            ("CUDA memcpy Host-to-Device", 10..20),
            ("CUDA memcpy Device-to-Host", 20..30),
            ("CUDA memcpy Device-to-Device", 30..40),
            ("CUDA memcpy Peer-to-Peer", 40..50),
            ("CUDA memset", 50..60),
        ]
    );
    let bytes = trace.map(COPY, |copy| copy.other(COPY_BYTES));
    assert_eq!(bytes, [100, 200, 300, 5 << 32, 500].map(Some));
    assert_eq!(trace.map(COPY, |copy| copy.other(CORRELATION)), [1, 2, 3, 4, 5].map(Some));
}

#[test]
fn every_copy_kind_has_its_own_label_even_an_unknown_one() {
    let trace = convert(|e| {
        for kind in 1..=13 {
            e.memcpy(10 * kind..10 * kind + 5, kind, 8, kind);
        }
        e.memcpy(500..505, 77, 8, 77);
    });
    let labels: std::collections::BTreeSet<_> = trace.labels(COPY).into_iter().collect();
    assert_eq!(labels.len(), 14, "{labels:#?}");
}

#[test]
fn migrations_have_their_own_row_and_no_line() {
    let trace = convert(|e| {
        e.cuda_call(1..5, "cudaGetDevice_v3020", 0).kernel(10..90, "touch", 1);
        e.migration(20..30, 4096);
    });
    assert_eq!(trace.rows_of(COPY), ["CUDA-D0.S0 (unified memory)"]);
    assert_eq!(trace.only(COPY).other(COPY_BYTES), Some(4096));
    assert_eq!(trace.messages, []);
}

#[test]
fn a_graph_traced_whole_is_work_on_its_stream() {
    let trace = convert(|e| {
        e.cuda_call(10..20, "cudaGraphLaunch_v10000", 1).graph(30..90, 5, 2, 1);
    });
    assert_eq!(trace.timeline(GRAPH), [("Graph Exec 2", 30..90)]);
    assert_eq!(trace.rows_of(GRAPH), ["CUDA-D0.S7"]);
    let graph = trace.only(GRAPH);
    assert_eq!([GRAPH_ID, GRAPH_EXEC_ID].map(|field| graph.other(field)), [5, 2].map(Some));
    assert!(graph.value > trace.only(CUDA_CALL).value);
}

#[test]
fn work_in_a_graph_has_its_node() {
    let trace = convert(|e| {
        e.kernel(10..20, "gemm", 1).with("graphNodeId", (2 << 32) + 1);
        e.memcpy(20..30, 1, 8, 1).with("graphNodeId", 12);
        e.memset(30..40, 8, 1).with("graphNodeId", 13);
    });
    assert_eq!(trace.only(KERNEL).other(GRAPH_NODE), Some((2 << 32) + 1));
    assert_eq!(trace.map(COPY, |copy| copy.other(GRAPH_NODE)), [12, 13].map(Some));
}

#[test]
fn the_creation_of_graphs_and_nodes_is_marked() {
    let trace = convert(|e| {
        e.graph_creation(10, 1).graph_node_creation(20, 2);
    });
    let expected = [("Graph Creation", 10..10), ("Graph Node Creation", 20..20)];
    assert_eq!(trace.timeline(GRAPH_CREATION), expected);
}

#[test]
fn a_wait_is_on_the_thread_that_called() {
    let trace = convert(|e| {
        e.thread_name("main").cuda_call(1..2, "cudaMalloc_v3020", 1);
        e.on_thread(100, 101).thread_name("waiter");
        e.cuda_call(10..50, "cudaStreamSynchronize_v3020", 2).sync(12..48, 3, 2);
    });
    assert_eq!(trace.times(SYNC), [(12, 48)]);
    assert_eq!(trace.row_labels(1), ["main (1.1.1)", "waiter (1.1.2)"]);
    assert_eq!(trace.rows_of(SYNC), ["waiter (1.1.2)"]);
    assert_eq!(trace.messages, []);
}

#[test]
fn a_wait_without_its_call_is_on_a_row_of_its_own() {
    let trace = convert(|e| {
        tagged(e, "gemm");
        e.sync(200..300, 4, 9).with("streamId", 4_294_967_295);
    });
    assert_eq!(trace.row_labels(1), ["THREAD 1.1.1", "CUDA (thread unknown)", "CUDA-D0.S7"]);
    assert_eq!(trace.rows_of(SYNC), ["CUDA (thread unknown)"]);
    assert_eq!(trace.noted(Loss::NoCall), 1);
}

#[test]
fn a_cuda_event_is_marked_at_the_start_of_its_call() {
    let trace = convert(|e| {
        e.on_stream(2, 15).cuda_call(40..50, "cudaEventRecord_v3020", 1);
        e.cuda_event(33, 1).with("contextId", 4);
    });
    for (field, value) in (CUDA_EVENT..).zip([33, 2, 15, 4]) {
        assert_eq!(trace.samples(field), [(40, value), (40, 0)], "type {field}");
    }
    assert_eq!(trace.row_with(CUDA_EVENT), "THREAD 1.1.1");
}

#[test]
fn a_cuda_event_without_a_call_needs_a_time_of_its_own() {
    let trace = convert(|e| {
        tagged(e, "gemm");
        e.cuda_event(33, 8).cuda_event(34, 9).with("timestamp", 500);
    });
    assert_eq!(trace.samples(CUDA_EVENT), [(500, 34), (500, 0)]);
    assert_eq!(trace.row_with(CUDA_EVENT), "CUDA (thread unknown)");
    assert_eq!(trace.noted(Loss::UntimedCudaEvent), 1);
}

#[test]
fn memory_in_use_follows_allocations_in_time_order() {
    let trace = convert(|e| {
        e.release(30, 0xA000, 100).allocation(20, 0xB000, 50).allocation(10, 0xA000, 100);
        e.release(40, 0xB000, 50);
    });
    assert_eq!(trace.samples(MEMORY_IN_USE), [(10, 100), (20, 150), (30, 50), (40, 0)]);
    assert_eq!(trace.samples(ALLOCATION), [(10, 100), (10, 0), (20, 50), (20, 0)]);
    assert_eq!(trace.samples(RELEASE), [(30, 100), (30, 0), (40, 50), (40, 0)]);
    assert_eq!(trace.row_with(MEMORY_IN_USE), "Metrics GPU0");
}

#[test]
fn each_device_has_its_own_memory_in_use() {
    let trace = convert(|e| {
        e.allocation(10, 0xA000, 100).on_stream(1, 7).allocation(20, 0xB000, 50);
    });
    let samples = trace.events_of(MEMORY_IN_USE).map(|e| (trace.row(e.task, e.thread), e.value));
    assert_eq!(samples.collect::<Vec<_>>(), [("Metrics GPU0", 100), ("Metrics GPU1", 50)]);
}

#[test]
fn releasing_memory_from_before_the_capture_subtracts_nothing() {
    let trace = convert(|e| {
        e.allocation(10, 0xA000, 100).release(20, 0xF000, 5000).allocation(30, 0xB000, 1);
    });
    assert_eq!(trace.samples(MEMORY_IN_USE).last(), Some(&(30, 101)));
    assert_eq!(trace.noted(Loss::UnknownRelease), 1);
}

#[test]
fn cublas_and_cudnn_calls_arrive() {
    let trace = convert(|e| {
        e.cublas(10..20, "cublasSgemm_v2").cudnn(30..40, "cudnnConvolutionForward");
    });
    assert_eq!(trace.timeline(CUBLAS), [("cublasSgemm_v2", 10..20)]);
    assert_eq!(trace.timeline(CUDNN), [("cudnnConvolutionForward", 30..40)]);
}
