//! The parts and the phases of a change.

use super::*;

#[test]
fn each_instant_goes_to_one_part() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |export| {
        export.cuda_call(0..100, "cudaMalloc_v3020", 1).cuda_call(20..60, "cuMemAlloc", 1);
        export.cuda_call(150..170, "cudaLaunchKernel_v7000", 2).kernel(200..600, "gemm", 2);
        export.on_stream(0, 8).memcpy(500..700, 1, 64, 3);
    });
    sandbox.export("b.sqlite", |export| {
        export.cuda_call(0..130, "cudaMalloc", 1);
        export.cuda_call(150..170, "cudaLaunchKernel_v7000", 2).kernel(200..1000, "gemm", 2);
        // These share 200 ns, and hide the copy.
        export.on_stream(0, 8).kernel(800..1150, "relu", 0).memcpy(500..700, 1, 64, 3);
    });
    let wall = &sandbox.diff("a.sqlite b.sqlite")["wall"];
    assert_eq!(times(wall), (700, 1150));
    assert_rows(
        &wall["parts"],
        &[
            ("kernel gemm", 400, 700),
            ("kernel relu", 0, 250),
            ("copy CUDA memcpy Host-to-Device", 100, 0),
            ("call cudaMalloc", 100, 130),
            ("idle", 80, 50),
            ("call cudaLaunchKernel", 20, 20),
        ],
    );
    assert_eq!(rows(&wall["kinds"])[0], ("kernel kernels".into(), 400, 950));
    assert_rows(&wall["phases"], &[]);
    sandbox.tells("a.sqlite b.sqlite", &["B takes 64.3% more time", "is kernel gemm (+300 ns)"]);
}

#[test]
fn a_thread_that_only_polls_explains_no_idle_time() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |export| {
        export.cuda_call(0..10, "cudaLaunchKernel", 1).kernel(90..100, "gemm", 1);
        export.on_thread(100, 101).cuda_call(5..80, "cudaEventQuery", 2);
    });
    let parts = &sandbox.diff("a.sqlite a.sqlite")["wall"]["parts"];
    assert_rows(
        parts,
        &[("idle", 80, 80), ("kernel gemm", 10, 10), ("call cudaLaunchKernel", 10, 10)],
    );
}

#[test]
fn gpu_work_counts_for_the_phase_that_launched_it() {
    let sandbox = Sandbox::new();
    for (name, forward) in [("a.sqlite", 400), ("b.sqlite", 700)] {
        sandbox.export(name, |export| {
            export.range(0..forward + 400, "main").range(0..50, "load 7");
            export.range(50..60, "forward").range(51..59, "layer").range(60..70, "backward");
            export.cuda_call(52..54, "cudaLaunchKernel", 1).kernel(100..100 + forward, "gemm", 1);
            // PyTorch launches the backward pass from another thread.
            export.on_thread(100, 101).cuda_call(62..64, "cudaLaunchKernel", 2);
            export.kernel(100 + forward..400 + forward, "gemm", 2);
        });
    }
    assert_rows(
        &sandbox.diff("a.sqlite b.sqlite")["wall"]["phases"],
        &[
            ("main/forward", 410, 710),
            ("main/backward", 310, 310),
            ("main/load #", 50, 50),
            ("main", 30, 30),
        ],
    );
}

/// All compute until their times, then leave a barrier at `end`.
fn barrier(sandbox: &Sandbox, folder: &str, arrivals: &[i64], end: i64) {
    for (rank, &arrival) in (0..).zip(arrivals) {
        sandbox.export(&format!("{folder}/{rank}.sqlite"), |export| {
            as_rank(export, rank, arrivals.len() as i64).mpi_call(0..10, "MPI_Init");
            export.mpi_collective(arrival..end, "MPI_Barrier", 0);
        });
    }
}

#[test]
fn ranks_without_gpus_compute_wait_and_transfer() {
    let sandbox = Sandbox::new();
    barrier(&sandbox, "a", &[110, 110], 130);
    barrier(&sandbox, "b", &[110, 310], 340);
    let diff = sandbox.diff("a b");
    assert_rows(
        &diff["wall"]["parts"],
        &[
            ("compute", 100, 200),
            ("waiting MPI_Barrier", 0, 100),
            ("transfer MPI_Barrier", 20, 30),
            ("communication MPI_Init", 10, 10),
        ],
    );
    assert_eq!(times(&diff["own"]), (100, 200));
    let [late, waiter] = list(&diff["workers"]) else { panic!() };
    assert_eq!((&late["rank"], &late["stands_out"]), (&1.into(), &"busy".into()));
    assert_eq!(times(&waiter["waiting"]), (0, 200));
    assert_eq!(waiter["waits_for"], serde_json::json!([null, 1]));
}

#[test]
fn runs_of_different_sizes_are_compared_by_their_average_rank() {
    let sandbox = Sandbox::new();
    barrier(&sandbox, "a", &[410, 410], 430);
    // A mean of 200 2/3 in computing and 1/3 in waiting.
    barrier(&sandbox, "b", &[210, 211, 211], 231);
    let diff = sandbox.diff("a b");
    assert_rows(
        &diff["wall"]["parts"],
        &[
            ("compute", 400, 201),
            ("transfer MPI_Barrier", 20, 20),
            ("communication MPI_Init", 10, 10),
        ],
    );
    assert_eq!(list(&diff["workers"]).len(), 0);
    sandbox.tells("a b", &["Ranks: 2 -> 3", "only the average one is compared"]);
}

#[test]
fn a_run_and_its_paraver_trace_do_not_differ() {
    let sandbox = Sandbox::new();
    sandbox.job(4, 6).convert("job");
    let diff = sandbox.diff("job out.prv --fail-above 0%");
    for view in [&diff["wall"], &diff["step"]] {
        let all = [rows(&view["parts"]), rows(&view["phases"])];
        assert!(
            all.iter().all(|rows| rows.len() > 3 && rows.iter().all(|(_, a, b)| a == b)),
            "{all:?}"
        );
    }
    for shift in list(&diff["shifts"]) {
        assert!(shift["verdict"] == "same" && shift["shape_changed"] != true, "{shift}");
    }
    assert!(list(&diff["facts"]).iter().all(|fact| fact["differs"] != true), "{}", diff["facts"]);
    sandbox.tells("job out.prv", &["the same time", "No part of it changed"]);
}

#[test]
fn the_states_of_a_paraver_trace_are_parts() {
    let sandbox = Sandbox::new();
    for (name, end) in [("a", 1000), ("b", 1500)] {
        let header = format!("#Paraver (01/01/2026 at 00:00):{end}_ns:1(1):1:1(1:1)\n");
        let states = format!("1:1:1:1:1:0:600:1\n1:1:1:1:1:600:{end}:12\n");
        sandbox.write(&format!("{name}.prv"), header + &states);
        sandbox.write(&format!("{name}.pcf"), "STATES\n1 Running\n12 I/O\n");
    }
    let parts = &sandbox.diff("a.prv b.prv")["wall"]["parts"];
    assert_rows(parts, &[("state I/O", 400, 900), ("compute", 600, 600)]);
}
