//! `--types` and `--ranks`.

use std::collections::BTreeSet;

use crate::support::*;

/// Each key of `--types`, and a type that it alone writes in `everything`.
const KINDS: [(&str, u32); 24] = [
    ("kernel", KERNEL),
    ("memcpy", COPY),
    ("memset", COPY),
    ("graph", GRAPH),
    ("cuda_api", CUDA_CALL),
    ("sync", SYNC),
    ("cuda_event", CUDA_EVENT),
    ("graph_creation", GRAPH_CREATION),
    ("memory_usage", MEMORY_IN_USE),
    ("nvtx_pushpop", RANGE),
    ("nvtx_startend", START_END),
    ("nvtx_mark", MARK),
    ("mpi", MPI_COLLECTIVE),
    ("openacc", OPENACC_OTHER),
    ("openmp", OPENMP_PARALLEL),
    ("cublas", CUBLAS),
    ("cudnn", CUDNN),
    ("osrt", OS_CALL),
    ("pthread", PTHREAD),
    ("sched", RUNNING),
    ("overhead", OVERHEAD),
    ("gpu_metrics", GPU_METRIC),
    ("nic_metrics", NIC_METRIC + 9),
    ("cpu_counters", CPU_COUNTER),
];

fn everything() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        launch(e.gpu(0), 0, "gemm", 1);
        e.memcpy(50..60, 1, 8, 2).memset(60..70, 8, 3).graph(70..80, 1, 2, 4);
        e.cuda_call(20..30, "cudaStreamSynchronize_v3020", 5).sync(21..29, 3, 5);
        e.cuda_call(30..40, "cudaEventRecord_v3020", 6).cuda_event(1, 6);
        e.graph_creation(5, 1).allocation(5, 0xA000, 8);
        e.range(0..90, "step").start_end_range(0..90, "job").mark(5, "here");
        e.mpi_collective(40..50, "MPI_Barrier", 0).openacc(0..9, "OTHER", 9, "Compute");
        e.openmp(0..9, "PARALLEL", 28, "Parallel").cublas(0..9, "gemm").cudnn(0..9, "conv");
        e.os_call(0..9, "read").os_call(10..19, "pthread_join").running(0..90, 0);
        e.overhead(0..9, "Flush").gpu_metric_name(0, 0, "SMs Active").gpu_metric(5, 0, 0, 1);
        e.nic(0, "mlx5_0").nic_metric_name(9, "Sent", "B").nic_metric(0..9, 0, 9, 1);
        e.counted_cpu(0).cpu_counter_name(0, "Cycles").cpu_counter(0..9, 0, 0, 1);
    });
    sandbox
}

fn written(trace: &Converted) -> BTreeSet<u32> {
    let types = KINDS.into_iter().map(|(_, event_type)| event_type);
    types.filter(|&event_type| trace.events_of(event_type).next().is_some()).collect()
}

#[test]
fn by_default_every_kind_is_written() {
    let all = KINDS.into_iter().map(|(_, event_type)| event_type).collect();
    assert_eq!(written(&everything().convert("a.sqlite")), all);
}

#[test]
fn each_key_selects_its_kind_alone() {
    let sandbox = everything();
    for (key, event_type) in KINDS {
        let trace = sandbox.convert(&format!("a.sqlite --types {key}"));
        assert_eq!(written(&trace), [event_type].into(), "{key}");
    }
    assert_eq!(sandbox.convert("a.sqlite --types memset").labels(COPY), ["CUDA memset"]);
}

#[test]
fn nvtx_and_the_names_of_nsys2prv_are_taken() {
    let sandbox = everything();
    let trace = sandbox.convert("a.sqlite --types nvtx,kernel");
    assert_eq!(written(&trace), [RANGE, START_END, MARK, KERNEL].into());
    for (name, event_type) in [
        ("cuda_api_trace", CUDA_CALL),
        ("nvtx_pushpop_trace", RANGE),
        ("nvtx_startend_trace", START_END),
        ("mpi_event_trace", MPI_COLLECTIVE),
        ("graphs", GRAPH),
        ("kernels", KERNEL),
        ("cuda_events", CUDA_EVENT),
        ("cpu_raw_counters", CPU_COUNTER),
    ] {
        let types = written(&sandbox.convert(&format!("a.sqlite --types {name}")));
        assert!(types.contains(&event_type) && !types.contains(&OS_CALL), "{name}: {types:?}");
    }
}

#[test]
fn a_launch_line_needs_both_of_its_ends() {
    let sandbox = everything();
    assert_eq!(sandbox.convert("a.sqlite --types kernel").messages, []);
    assert_eq!(sandbox.convert("a.sqlite --types cuda_api").messages, []);
    assert_eq!(sandbox.convert("a.sqlite --types kernel,cuda_api").messages.len(), 1);
}

#[test]
fn a_wait_finds_its_thread_even_when_calls_are_left_out() {
    assert_eq!(everything().convert("a.sqlite --types sync").rows_of(SYNC), ["THREAD 1.1.1"]);
}

#[test]
fn a_misspelt_type_gets_a_suggestion() {
    everything().refuses("a.sqlite --types kernel,memcopy", 2, &["memcopy", "memcpy"]);
}

/// Rank `n` starts `1000 n` ns late, and sends to the next.
fn ring() -> Sandbox {
    let sandbox = Sandbox::new();
    for rank in 0..4 {
        sandbox.export(&format!("job/{}.sqlite", 9 - rank), |e| {
            e.host("node").session_start(DEFAULT_EPOCH_NS + 1000 * rank).mpi_rank(rank, 4);
            e.kernel(0..10, &rank.to_string(), 1);
            e.mpi_p2p(10..20, "MPI_Send", message((rank + 1) % 4, rank, 8));
            e.mpi_p2p(20..9000, "MPI_Recv", message((rank + 3) % 4, (rank + 3) % 4, 8));
        });
    }
    sandbox
}

#[test]
fn ranks_are_selected_with_the_lines_between_them() {
    let trace = ring().convert("job --ranks 0,2-3");
    assert_eq!(trace.kernels(), [(1, "0"), (2, "2"), (3, "3")]);
    let lines: Vec<_> = trace.messages.iter().map(|m| (m.from.0, m.to.0, m.tag)).collect();
    assert_eq!(lines, [(2, 3, 2), (3, 1, 3)]);
}

#[test]
fn selecting_ranks_keeps_the_time_axis() {
    assert_eq!(ring().convert("job --ranks 2").timeline(KERNEL), [("2", 2000..2010)]);
}

#[test]
fn one_process_of_a_report_can_be_selected() {
    let trace = convert_with("--ranks 1", |e| {
        tagged(e, "first");
        tagged(e.on_thread(200, 200), "second");
    });
    assert_eq!((trace.tasks.len(), trace.kernels()), (1, vec![(1, "second")]));
}

#[test]
fn a_rank_that_is_absent_or_malformed_is_an_error() {
    let sandbox = ring();
    sandbox.refuses("job --ranks 17", 1, &["rank"]);
    for list in ["3-1", "a", "1,,2", "1-2-3"] {
        sandbox.refuses(&format!("job --ranks {list}"), 2, &["--ranks"]);
    }
}
