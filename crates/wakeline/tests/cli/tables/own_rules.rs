//! launch_bound, alloc_in_loop, copy_no_overlap and io_starved.

use super::support::*;

/// Kernels from 100 µs on, each launched just before it runs.
fn series(e: &mut Export, count: i64, kernel_ns: i64, idle_ns: i64) {
    for start in (0..count).map(|n| 100 * US + n * (kernel_ns + idle_ns)) {
        launched(e, start - 2 * US..start - US, start..start + kernel_ns, "tiny");
    }
}

#[test]
fn launch_bound_finds_a_stretch_of_tiny_kernels() {
    analyze("launch_bound", |e| series(e, 20, 5 * US, 10 * US))
        .has_header("Idle (ns),Duration (ns),Start (ns),Kernels,Busy (ns),PID,Device ID")
        .has_rows(&["190000,290000,100000,20,100000,100,0"]);
    assert_eq!(analyze("launch_bound", |e| series(e, 20, 20 * US, 200 * US)).rows.len(), 1);
}

#[test]
fn each_near_miss_of_launch_bound_fires_with_its_argument() {
    for (count, kernel_ns, idle_ns, argument) in [
        (19, 5 * US, 10 * US, "count=19"),
        (20, 20 * US + 1, 50 * US, "kernel=21"),
        (20, 5 * US, 200 * US + 1, "gap=201"),
    ] {
        let build = |e: &mut Export| series(e, count, kernel_ns, idle_ns);
        analyze("launch_bound", build).finds_nothing();
        let table = analyze(&format!("launch_bound:{argument}"), build);
        assert_eq!(table.pick("Idle"), [((count - 1) * idle_ns).to_string()]);
    }
}

#[test]
fn launch_bound_passes_a_gpu_that_is_mostly_busy_or_a_host_that_is_ahead() {
    analyze("launch_bound", |e| series(e, 20, 10 * US, 5 * US)).finds_nothing();
    let ahead = analyze("launch_bound", |e| {
        for (n, start) in (0..20).map(|n| (n, 100 * US + n * 15 * US)) {
            launched(e, n * US..n * US + 500, start..start + 5 * US, "queued");
        }
    });
    ahead.finds_nothing();
}

#[test]
fn another_operation_ends_a_stretch() {
    let table = analyze("launch_bound:count=10", |e| {
        series(e, 30, 5 * US, 30 * US);
        e.on_stream(0, 8).kernel(490 * US + 500..512 * US, "not tiny", 7);
    });
    assert_eq!(table.pick("Kernels,Start"), ["18,520000", "12,100000"]);
}

/// Kernels at 1000, 2000, 3000 and 4000, and calls of 10 ns.
fn in_loop(rule: &str, call: &str, starts: &[i64]) -> Table {
    analyze(rule, |e| {
        (1..=4).for_each(|n| _ = e.kernel(1000 * n..1000 * n + 50, "gemm", n));
        starts.iter().for_each(|&start| _ = e.cuda_call(start..start + 10, call, start + 5));
    })
}

#[test]
fn alloc_in_loop_counts_calls_between_the_first_and_the_last_kernel() {
    in_loop("alloc_in_loop", "cudaMalloc_v3020", &[500, 1000, 1200, 1100, 2100, 4000, 4001])
        .has_header("Total Time (ns),Start (ns),Num Calls,Rounds,PID,API Name")
        .has_rows(&["40,1100,4,3,100,cudaMalloc_v3020"]);
}

#[test]
fn alloc_in_loop_needs_three_rounds_unless_told() {
    let starts = [1100, 1200, 1300, 2100];
    in_loop("alloc_in_loop", "cudaFree_v3020", &starts).finds_nothing();
    let table = in_loop("alloc_in_loop:count=2", "cudaFree_v3020", &starts);
    assert_eq!(table.pick("Num Calls,Rounds"), ["4,2"]);
}

#[test]
fn alloc_in_loop_knows_which_calls_allocate() {
    let starts = [1100, 2100, 3100];
    for call in ["cudaFreeHost_v3020", "cudaHostRegister_v4000", "cuMemAlloc_v2", "cuMemHostAlloc"]
    {
        assert_eq!(in_loop("alloc_in_loop", call, &starts).pick("API Name"), [call]);
    }
    for call in ["cudaMallocAsync_v11020", "cudaMallocFromPoolAsync", "cudaMemGetInfo_v3020"] {
        in_loop("alloc_in_loop", call, &starts).finds_nothing();
    }
}

#[test]
fn copy_no_overlap_finds_copies_beside_no_compute() {
    let table = analyze("copy_no_overlap", |e| {
        e.kernel(100..200, "gemm", 1).kernel(300..400, "ncclDevKernel_AllReduce", 2);
        e.on_stream(1, 7).kernel(0..900, "another device", 3).on_stream(0, 9);
        e.memcpy(200..230, 2, 2000, 4).memcpy(310..390, 1, 1000, 5).memcpy(500..510, 10, 8, 6);
        e.on_thread(200, 200).kernel(0..900, "another process", 1);
    });
    table.has_header("Duration (ns),Start (ns),Bytes (MB),PID,Device ID,Stream ID,Operation");
    assert_eq!(table.pick("Duration,Start"), ["80,310", "30,200", "10,500"]);
    assert_eq!(table.rows[0].join(","), "80,310,0.001,100,0,9,[CUDA memcpy Host-to-Device]");
}

#[test]
fn copy_no_overlap_passes_what_overlaps_or_could_not() {
    let table = analyze("copy_no_overlap", |e| {
        e.kernel(100..200, "gemm", 1).graph(300..400, 1, 1, 2).on_stream(0, 9);
        e.memcpy(0..101, 1, 8, 3).memcpy(399..500, 2, 8, 4).memcpy(600..600, 1, 8, 5);
        e.memcpy(700..800, 8, 8, 6).memset(800..900, 8, 7).on_stream(1, 7).memcpy(0..50, 1, 8, 8);
    });
    table.finds_nothing();
}

/// The GPU is idle from 1 ms to 11 ms.
fn starved(rule: &str, calls: impl FnOnce(&mut Export) -> &mut Export) -> Table {
    analyze(rule, |e| _ = calls(e.kernel(0..MS, "a", 1).kernel(11 * MS..12 * MS, "b", 2)))
}

#[test]
fn io_starved_counts_the_time_that_io_covers_once() {
    let table = starved("io_starved", |e| {
        e.os_call(0..4 * MS, "pread64").on_thread(100, 101).os_call(3 * MS..5 * MS, "fopen64");
        e.on_thread(300, 300).os_call(8 * MS..9 * MS, "fwrite_unlocked")
    });
    table
        .has_header("I/O Time (ns),Duration (ns),Start (ns),Num Calls,PID,Device ID")
        .has_rows(&["5000000,10000000,1000000,3,100,0"]);
}

#[test]
fn io_starved_takes_a_threshold_and_a_gap() {
    fn under_half(e: &mut Export) -> &mut Export {
        e.os_call(2 * MS..7 * MS - 1, "read")
    }
    starved("io_starved", under_half).finds_nothing();
    assert_eq!(starved("io_starved:threshold=49", under_half).pick("I/O Time"), ["4999999"]);
    starved("io_starved:threshold=49:gap=10", under_half).finds_nothing();
}

#[test]
fn io_starved_passes_calls_that_did_not_hold_this_gpu_up() {
    let table = starved("io_starved", |e| {
        e.os_call(2 * MS..10 * MS, "poll").os_call(2 * MS..9 * MS, "read").with("nestingLevel", 1);
        e.on_thread(100, 101).os_call(0..50 * MS, "read");
        e.on_thread(200, 200).kernel(0..12 * MS, "c", 1).os_call(2 * MS..10 * MS, "read")
    });
    table.finds_nothing();
}
