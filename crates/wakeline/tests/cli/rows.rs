//! The header, and the order and labels of a task's rows.

use crate::support::*;

#[test]
fn the_header_has_one_application_and_the_date_of_the_capture() {
    let trace = convert(|e| tagged(e.host("node1"), "gemm"));
    assert_eq!((trace.date.as_str(), trace.applications), ("02/01/2026 at 10:30", 1));
    assert_eq!(trace.labels_at("NODE"), ["node1"]);
    assert_eq!(trace.states, []);
}

#[test]
fn rows_come_in_the_documented_order() {
    let trace = convert(|e| {
        e.on_thread(50, 50).process_name("mpirun").os_call(0..500, "poll");
        e.counted_cpu(3).cpu_counter_name(0, "Cycles").cpu_counter(10..20, 3, 0, 1);
        e.nic(0, "mlx5_0").nic_metric_name(0, "Sent", "B").nic_metric(10..20, 0, 0, 1);
        e.gpu(0).gpu(1).gpu_metric_name(0, 0, "SMs Active").gpu_metric(10, 0, 0, 1);
        // Thread ids wrap around, so the main thread need not have the lowest.
        e.on_thread(100, 90).os_call(0..5, "read");
        e.on_thread(100, 100).thread_name("python").os_call(10..15, "read");
        e.migration(10..20, 8).sync(10..20, 3, 9);
        for (device, stream) in [(1, 7), (0, 15), (0, 7)] {
            e.on_stream(device, stream).kernel(10..20, "gemm", 1);
        }
    });
    assert_eq!(
        trace.row_labels(1),
        [
            "python (1.1.1)",
            "THREAD 1.1.2",
            "CUDA (thread unknown)",
            "CUDA-D0.S7",
            "CUDA-D0.S15",
            "CUDA-D1.S7",
            "CUDA-D0.S0 (unified memory)",
            "Metrics GPU0",
            "Counters CPU 3",
            "NIC mlx5_0 port 1",
            "mpirun pid 50 (1.1.11)",
        ]
    );
}

#[test]
fn any_overlap_on_a_stream_moves_to_a_row_below() {
    let trace = convert(|e| {
        e.kernel(0..100, "long", 1).kernel(10..50, "inside", 2).memcpy(20..120, 1, 8, 3);
        e.kernel(130..140, "alone", 4).on_stream(0, 8).kernel(0..200, "elsewhere", 5);
    });
    assert_eq!(
        trace.map(KERNEL, |span| (span.label.as_str(), trace.row(1, span.thread))),
        [
            ("elsewhere", "CUDA-D0.S8"),
            ("long", "CUDA-D0.S7"),
            ("inside", "CUDA-D0.S7 (overlap 1)"),
            ("alone", "CUDA-D0.S7"),
        ]
    );
    assert_eq!(trace.rows_of(COPY), ["CUDA-D0.S7 (overlap 2)"]);
    assert_eq!(trace.row_labels(1).last().unwrap(), "CUDA-D0.S8");
    assert_eq!(trace.noted(Loss::Overlapping), 2);
}

#[test]
fn touching_and_empty_kernels_need_no_extra_row() {
    let trace = convert(|e| {
        e.kernel(10..20, "second", 1).kernel(10..10, "empty", 2).kernel(0..10, "first", 3);
    });
    assert_eq!(trace.timeline(KERNEL), [("first", 0..10), ("second", 10..20), ("empty", 10..10)]);
    assert_eq!(trace.rows_of(KERNEL), ["CUDA-D0.S7"; 3]);
}

#[test]
fn one_stream_id_in_two_contexts_is_two_rows() {
    let trace = convert(|e| {
        e.kernel(0..50, "first", 1).kernel(10..60, "second", 2).with("contextId", 2);
    });
    assert_ne!(trace.sorted(KERNEL)[0].thread, trace.sorted(KERNEL)[1].thread);
    assert_eq!(trace.noted(Loss::Overlapping), 0);
}

#[test]
fn bystanders_in_the_name_tables_get_no_row() {
    let trace = convert(|e| {
        tagged(e, "gemm");
        e.on_thread(100, 101).thread_name("idle");
        e.on_thread(1, 1).process_name("systemd").thread_name("systemd");
    });
    assert_eq!(trace.labels_at("THREAD"), ["THREAD 1.1.1", "CUDA-D0.S7"]);
}
