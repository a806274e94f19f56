//! What counts as compute, as communication, and as the run's time.

use super::*;

fn one(build: impl FnOnce(&mut Export)) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", build);
    sandbox
}

#[test]
fn nccl_and_rccl_kernels_are_communication_in_any_case() {
    let sandbox = one(|e| {
        e.kernel(ms(0..60), "gemm", 1).kernel(
            ms(60..70),
            "ncclKernel_AllReduce_RING_LL_Sum_float",
            2,
        );
        e.kernel(ms(70..80), "ncclDevKernel_Generic", 3).kernel(ms(80..90), "nccldevkernel_x", 4);
        e.kernel(ms(90..100), "rcclKernel", 5);
    });
    has_metrics(
        &sandbox.efficiency("a.sqlite"),
        &[("device_communication_efficiency", 0.6), ("overlap", 0.0)],
    );
}

#[test]
fn a_pattern_names_other_communication_kernels_by_their_short_or_full_name() {
    let sandbox = one(|e| {
        e.kernel(ms(0..50), "gemm", 1).kernel(ms(50..75), "nvshmemi_put", 2);
        e.kernel(ms(75..100), "dispatch", 3)
            .with("demangledName", Cell::Name("deep_ep::dispatch()"));
    });
    for (options, compute) in [
        ("", 1.0),
        ("--comm-kernels NVSHMEM", 0.75),
        ("--comm-kernels nvshmem* --comm-kernels deep_ep", 0.5),
    ] {
        has_metrics(
            &sandbox.efficiency(&format!("{options} a.sqlite")),
            &[("device_parallel_efficiency", compute)],
        );
    }
    sandbox
        .run("efficiency --comm-kernels typo a.sqlite")
        .exits(0)
        .says(&["no kernel's name fits", "typo"]);
    sandbox
        .run("efficiency --comm-kernels ( a.sqlite")
        .exits(2)
        .says(&["not a regular expression"]);
}

#[test]
fn without_gpu_events_overlap_is_unknown_and_the_reason_is_given() {
    let sandbox = one(|e| _ = e.range(ms(0..10), "nccl:all_reduce"));
    let run = sandbox.efficiency("a.sqlite");
    assert!(run["metrics"].as_object().unwrap().values().all(Value::is_null));
    assert_eq!(run["unknown"]["overlap"], "no GPU work was recorded");
    sandbox.run("efficiency a.sqlite").exits(0).prints(&["n/a: no GPU work was recorded"]);
}

#[test]
fn counter_samples_after_the_last_kernel_add_no_idle_time() {
    let sandbox = one(|e| {
        e.gpu(0).gpu_metric_name(0, 1, "SM Active").kernel(ms(0..100), "gemm", 1);
        (0..21).for_each(|at| _ = e.gpu_metric(at * 100 * MS, 0, 1, 50));
    });
    sandbox.convert("a.sqlite");
    for input in ["a.sqlite", "out.prv"] {
        has_metrics(&sandbox.efficiency(input), &[("device_orchestration_efficiency", 1.0)]);
    }
}

#[test]
fn processes_that_share_a_gpu_are_flattened_together() {
    let sandbox = one(|e| {
        e.gpu(0).on_thread(1, 1).kernel(ms(0..60), "a", 1).on_thread(2, 2).kernel(
            ms(40..80),
            "a",
            1,
        );
        e.memcpy(ms(90..100), 1, 8, 2);
    });
    let run = sandbox.efficiency("a.sqlite");
    assert_eq!(run["devices"], 1);
    has_metrics(
        &run,
        &[("device_parallel_efficiency", 0.8), ("device_orchestration_efficiency", 0.9)],
    );
}

#[test]
fn a_graph_that_is_traced_whole_is_compute() {
    let sandbox =
        one(|e| _ = e.cuda_call(ms(0..1), "cudaGraphLaunch", 1).graph(ms(25..100), 1, 1, 1));
    has_metrics(
        &sandbox.efficiency("a.sqlite"),
        &[("device_parallel_efficiency", 0.75), ("offload_efficiency", 0.99)],
    );
}

#[test]
fn a_thread_that_only_polls_does_not_count() {
    let sandbox = one(|e| {
        e.cuda_call(ms(0..80), "cudaMemcpy", 1).memcpy(ms(10..100), 1, 8, 1);
        e.on_thread(100, 101).cuda_call(ms(5..6), "cudaEventQuery", 2);
    });
    let run = sandbox.efficiency("a.sqlite");
    assert_eq!(run["threads"], 1);
    has_metrics(&run, &[("parallel_efficiency", 0.2)]);
}

#[test]
fn a_long_empty_start_is_left_out_and_said() {
    let sandbox = one(|e| _ = e.kernel(ms(900..1000), "gemm", 1));
    sandbox.run("efficiency a.sqlite").exits(0).says(&["first 900.000 ms", "--filter-time 0/"]);
    has_metrics(&sandbox.efficiency("a.sqlite"), &[("device_parallel_efficiency", 1.0)]);
    has_metrics(
        &sandbox.efficiency("--filter-time 0/ a.sqlite"),
        &[("device_parallel_efficiency", 0.1)],
    );
}

#[test]
fn a_trace_without_activity_is_refused() {
    one(|e| _ = e.mark(5, "x")).run("efficiency a.sqlite").exits(1).says(&[
        "a.sqlite",
        "no GPU work",
        "help:",
    ]);
}

#[test]
fn an_event_from_before_the_capture_does_not_lengthen_the_run() {
    let sandbox = one(|e| _ = e.os_call(ms(-50..10), "poll").kernel(ms(20..100), "gemm", 1));
    sandbox.convert("a.sqlite");
    for input in ["a.sqlite", "out.prv"] {
        assert_eq!(sandbox.efficiency(input)["runtime_ns"], 100 * MS, "{input}");
    }
}
