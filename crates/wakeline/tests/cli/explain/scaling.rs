//! `efficiency --scaling`, and MPI with OpenMP, on traces with states and counters.

use super::*;

/// Each rank runs for `useful` ns with `instructions`, at 2 cycles a ns, and then is in a barrier.
fn write_run(sandbox: &Sandbox, ranks: i64, (useful, end): (i64, i64), instructions: i64) {
    let tasks = vec!["1:1"; ranks as usize].join(",");
    let mut text =
        format!("#Paraver (01/01/2026 at 10:00):{end}_ns:1({ranks}):1:{ranks}({tasks})\n");
    for task in 1..=ranks {
        text += &format!("1:0:1:{task}:1:0:{useful}:1\n1:0:1:{task}:1:{useful}:{end}:5\n");
        text += &format!(
            "2:0:1:{task}:1:{useful}:50000002:8:42000050:{instructions}:42000059:{}\n",
            useful * 2
        );
        text += &format!("2:0:1:{task}:1:{end}:50000002:0:42000050:999:42000059:999\n");
    }
    sandbox.write(&format!("{ranks}.prv"), text);
}

#[test]
fn strong_scaling_splits_into_instructions_ipc_and_frequency() {
    let sandbox = Sandbox::new();
    write_run(&sandbox, 1, (1000, 1000), 4000);
    write_run(&sandbox, 4, (400, 500), 1250);
    let all = sandbox.explained("efficiency", "--scaling 4.prv 1.prv");
    assert_eq!([&all["scaling"]["kind"], &all["runs"][0]["name"]], ["strong", "1.prv"]);
    has_metrics(&all["runs"][0], &[("computation_scalability", 1.0), ("global_efficiency", 1.0)]);
    has_metrics(
        &all["runs"][1],
        &[
            ("computation_scalability", 0.625),
            ("instruction_scalability", 0.8),
            ("ipc_scalability", 0.781_25),
            ("frequency_scalability", 1.0),
            ("global_efficiency", 0.5),
            ("speedup", 2.0),
        ],
    );
}

#[test]
fn weak_scaling_is_guessed_and_can_be_overruled() {
    let sandbox = Sandbox::new();
    write_run(&sandbox, 1, (1000, 1000), 4000);
    write_run(&sandbox, 2, (1250, 1250), 4000);
    sandbox
        .run("efficiency --scaling 1.prv 2.prv")
        .exits(0)
        .prints(&["Weak scaling (guessed from instructions)"]);
    for (options, expected) in [("", 0.8), ("--strong", 0.4), ("--work 3,2", 0.6)] {
        let all = sandbox.explained("efficiency", &format!("{options} --scaling 2.prv 1.prv"));
        has_metrics(&all["runs"][1], &[("computation_scalability", expected)]);
    }
    sandbox
        .run("efficiency --scaling --work 1 1.prv 2.prv")
        .exits(2)
        .says(&["1 amounts for 2 runs"]);
    sandbox.run("efficiency --weak 1.prv").exits(2).says(&["--scaling"]);
}

#[test]
fn gpu_runs_scale_by_their_kernel_time() {
    let sandbox = Sandbox::new();
    sandbox.ranks("one", (1, 4), |e, _| _ = e.kernel(ms(0..100), "gemm", 1));
    sandbox.ranks("four", (4, 4), |e, _| _ = e.kernel(ms(0..50), "gemm", 1));
    let all = sandbox.explained("efficiency", "--scaling one four");
    has_metrics(
        &all["runs"][1],
        &[("device_computation_scalability", 0.5), ("device_global_efficiency", 0.5)],
    );
    assert!(all["runs"][1]["metrics"]["ipc_scalability"].is_null());
}

#[test]
fn threads_split_the_tree_into_mpi_and_openmp() {
    let sandbox = Sandbox::new();
    let mut text = String::from("#Paraver (01/01/2026 at 10:00):100_ns:1(4):1:2(2:1,2:1)\n");
    for (task, outside, worker) in [(1, 80, 40), (2, 60, 20)] {
        text += &format!(
            "1:0:1:{task}:1:0:{outside}:1\n1:0:1:{task}:1:{outside}:100:13\n1:0:1:{task}:2:0:{worker}:1\n"
        );
        text += &format!("2:0:1:{task}:1:{outside}:50000002:10\n2:0:1:{task}:1:100:50000002:0\n");
    }
    has_metrics(
        &sandbox.write("h.prv", text).efficiency("h.prv"),
        &[
            ("parallel_efficiency", 0.5),
            ("load_balance", 0.625),
            ("communication_efficiency", 0.8),
            ("mpi_parallel_efficiency", 0.7),
            ("mpi_load_balance", 0.875),
            ("serialisation_efficiency", 1.0),
            ("transfer_efficiency", 0.8),
            ("openmp_parallel_efficiency", 0.5 / 0.7),
            ("openmp_load_balance", 0.625 / 0.875),
            ("openmp_communication_efficiency", 1.0),
        ],
    );
    sandbox.run("efficiency h.prv").exits(0).prints(&["OpenMP parallel efficiency"]);
}
