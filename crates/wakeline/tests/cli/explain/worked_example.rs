//! Two ranks with a GPU each, over 100 ms: the example of `docs/efficiency.md`.

use super::*;

fn example(per_host: i64) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ranks("job", (2, per_host), |e, rank| {
        let (calls, mpi) =
            [([10..40, 55..65], [40..45, 65..100]), ([10..20, 55..95], [20..45, 95..100])]
                [rank as usize]
                .clone();
        for (id, span) in (1..).zip(calls) {
            e.cuda_call(ms(span), "cudaLaunchKernel", id);
        }
        mpi.into_iter().for_each(|span| _ = e.mpi_collective(ms(span), "MPI_Allreduce", 8));
        if rank == 0 {
            e.kernel(ms(10..30), "a", 1).kernel(ms(55..63), "a", 2);
            e.on_stream(0, 8).kernel(ms(25..38), "b", 1).memcpy(ms(36..40), 1, 100, 1);
            e.on_stream(0, 9).kernel(ms(60..90), ALL_REDUCE, 2);
        } else {
            e.kernel(ms(10..20), "a", 1).kernel(ms(55..85), "a", 2);
            e.on_stream(1 % per_host, 20).kernel(ms(80..90), ALL_REDUCE, 2);
        }
    });
    sandbox
}

#[test]
fn every_metric_is_as_worked_out_from_exports_and_from_their_trace() {
    for per_host in [1, 2] {
        let sandbox = example(per_host);
        sandbox.convert("job");
        for input in ["job", "out.prv"] {
            let run = sandbox.efficiency(input);
            has_metrics(
                &run,
                &[
                    ("load_balance", 65.0 / 70.0),
                    ("communication_efficiency", 0.7),
                    ("mpi_parallel_efficiency", 0.65),
                    ("serialisation_efficiency", 70.0 / 90.0),
                    ("transfer_efficiency", 0.9),
                    ("offload_efficiency", 40.0 / 130.0),
                    ("parallel_efficiency", 0.2),
                    ("device_parallel_efficiency", 0.38),
                    ("device_load_balance", 0.95),
                    ("device_communication_efficiency", 40.0 / 65.0),
                    ("device_orchestration_efficiency", 0.65),
                    ("overlap", 10.0 / 44.0),
                ],
            );
            assert!(run["metrics"]["computation_scalability"].is_null());
            // MPI waits 20 and 30 ms and transfers for 5 four times; NCCL waits 20, and 10 twice.
            let sums = &run["communication"]["collectives"];
            assert_eq!([&sums["wait_ns"], &sums["transfer_ns"]], [70 * MS, 40 * MS], "{input}");
            assert_eq!([&sums["matched"], &sums["inferred"], &sums["unmatched"]], [3, 1, 0]);
        }
    }
}

#[test]
fn the_text_shows_the_tree() {
    let outcome = example(2).run("efficiency job").exits(0);
    let lines: Vec<_> = outcome
        .stdout
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    for line in [
        "Parallel efficiency 20.0%",
        "Serialisation 77.8%",
        "Device offload 30.8%",
        "Orchestration 65.0%",
    ] {
        assert!(lines.iter().any(|found| found == line), "{line} is not in {lines:#?}");
    }
}

#[test]
fn a_filter_clips_everything_to_its_window() {
    let sandbox = example(2);
    let run = sandbox.efficiency("--filter-time /50ms job");
    assert_eq!(run["runtime_ns"], 50 * MS);
    has_metrics(
        &run,
        &[
            ("load_balance", 35.0 / 45.0),
            ("serialisation_efficiency", 1.0),
            ("device_parallel_efficiency", 0.38),
        ],
    );
    sandbox
        .run("efficiency --filter-time 1s/ job")
        .exits(1)
        .says(&["no time to judge", "100.000 ms"]);
}
