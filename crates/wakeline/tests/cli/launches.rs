//! Lines from a CUDA call to the GPU work that it starts.

use crate::support::*;

/// Tag, bytes, and the times of leaving and arriving.
fn lines(trace: &Converted) -> Vec<(u64, u64, u64, u64)> {
    let line = |line: &wakeline_prv_check::Message| {
        assert_eq!(line.logical_send, line.physical_send);
        assert_eq!(line.logical_receive, line.physical_receive);
        (line.tag, line.bytes, line.physical_send, line.physical_receive)
    };
    let mut lines: Vec<_> = trace.messages.iter().map(line).collect();
    lines.sort_by_key(|&(_, _, leaves, arrives)| (leaves, arrives));
    lines
}

#[test]
fn each_kind_of_work_has_a_line_from_start_to_start() {
    let trace = convert(|e| {
        e.cuda_call(10..15, "cudaLaunchKernel_v7000", 1).kernel(100..110, "gemm", 1);
        e.cuda_call(20..25, "cuLaunchKernelEx", 2).kernel(110..120, "ncclKernel_x", 2);
        e.cuda_call(30..35, "cudaGraphLaunch_v10000", 3).graph(120..130, 1, 2, 3);
        e.cuda_call(40..45, "cudaMemcpyAsync_v3020", 4).memcpy(130..140, 1, 4096, 4);
        e.cuda_call(50..55, "cudaMemsetAsync_v3020", 5).memset(140..150, 64, 5);
    });
    assert_eq!(
        lines(&trace),
        [
            (LAUNCH_TAG, 0, 10, 100),
            (LAUNCH_TAG, 0, 20, 110),
            (LAUNCH_TAG, 0, 30, 120),
            (COPY_TAG, 4096, 40, 130),
            (COPY_TAG, 64, 50, 140),
        ]
    );
}

#[test]
fn a_line_joins_the_calling_thread_and_the_stream() {
    let trace = convert(|e| {
        launch(e, 0, "first", 1);
        launch(e.on_thread(100, 105).on_stream(1, 20), 100, "second", 2);
    });
    let ends = trace.messages.iter().map(|m| (trace.row(1, m.from.1), trace.row(1, m.to.1)));
    let expected = [("THREAD 1.1.1", "CUDA-D0.S7"), ("THREAD 1.1.2", "CUDA-D1.S20")];
    assert_eq!(ends.collect::<Vec<_>>(), expected);
}

#[test]
fn one_graph_launch_starts_many_kernels() {
    let trace = convert(|e| {
        e.cuda_call(10..20, "cudaGraphLaunch_v10000", 1);
        for node in 1..=3 {
            e.kernel(100 * node..100 * node + 50, "node", 1).with("graphNodeId", node);
        }
    });
    assert_eq!(lines(&trace), [100, 200, 300].map(|start| (LAUNCH_TAG, 0, 10, start)));
}

#[test]
fn correlation_ids_are_per_process() {
    let trace = convert(|e| {
        launch(e.on_thread(100, 100), 0, "first", 7);
        launch(e.on_thread(200, 200), 5, "second", 7);
    });
    let tasks: Vec<_> = trace.messages.iter().map(|line| (line.from.0, line.to.0)).collect();
    assert_eq!(tasks, [(1, 1), (2, 2)]);
    assert_eq!(lines(&trace), [(LAUNCH_TAG, 0, 0, 20), (LAUNCH_TAG, 0, 5, 25)]);
}

#[test]
fn a_kernel_without_its_launch_is_kept_and_counted() {
    let trace = convert(|e| {
        launch(e, 100, "launched", 2);
        e.kernel(10..20, "orphan", 1);
    });
    assert_eq!(trace.labels(KERNEL), ["orphan", "launched"]);
    assert_eq!(lines(&trace), [(LAUNCH_TAG, 0, 100, 120)]);
    assert_eq!(trace.noted(Loss::NoLaunch), 1);
}

#[test]
fn null_correlation_ids_do_not_match_each_other() {
    let trace = convert(|e| {
        e.cuda_call(10..20, "cudaMalloc_v3020", 1).with("correlationId", Cell::Null);
        e.kernel(30..40, "gemm", 1).with("correlationId", Cell::Null);
    });
    assert_eq!(trace.timeline(KERNEL), [("gemm", 30..40)]);
    assert_eq!(trace.messages, []);
}

#[test]
fn a_backtrace_row_is_not_a_second_call() {
    let trace = convert(|e| {
        e.cuda_call(8..25, "cudaLaunchKernel", 1).with("eventClass", 67);
        e.cuda_call(10..20, "cudaLaunchKernel_v7000", 1).kernel(30..40, "gemm", 1);
    });
    assert_eq!(trace.timeline(CUDA_CALL), [("cudaLaunchKernel", 10..20)]);
    assert_eq!(lines(&trace), [(LAUNCH_TAG, 0, 10, 30)]);
    assert_eq!(trace.noted(Loss::Backtraces), 1);
}

#[test]
fn a_driver_and_a_runtime_call_with_one_id_give_one_line() {
    let trace = convert(|e| {
        e.cuda_call(12..18, "cuLaunchKernel", 1).cuda_call(10..20, "cudaLaunchKernel_v7000", 1);
        e.kernel(30..40, "gemm", 1);
    });
    let calls = [("cudaLaunchKernel", 10..20), ("cuLaunchKernel", 12..18)];
    assert_eq!(trace.timeline(CUDA_CALL), calls);
    assert_eq!(trace.messages.len(), 1);
}

#[test]
fn a_line_never_points_backwards() {
    let trace = convert(|e| {
        e.cuda_call(50..60, "cudaLaunchKernel_v7000", 1).kernel(40..90, "early", 1);
    });
    let [(_, _, leaves, arrives)] = lines(&trace)[..] else { panic!("{:?}", trace.messages) };
    assert_eq!(leaves, arrives);
    assert_eq!(trace.timeline(KERNEL), [("early", 40..90)]);
    assert_eq!(trace.noted(Loss::LinksBackwards), 1);
}

#[test]
fn a_line_follows_its_kernel_to_an_overlap_row() {
    let trace = convert(|e| {
        launch(e, 0, "first", 1);
        launch(e, 10, "second", 2);
    });
    let rows: Vec<_> = trace.messages.iter().map(|line| trace.row(1, line.to.1)).collect();
    assert_eq!(rows, ["CUDA-D0.S7", "CUDA-D0.S7 (overlap 1)"]);
}
