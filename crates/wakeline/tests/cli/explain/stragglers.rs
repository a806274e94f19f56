//! Who is accused, and of what.

use serde_json::json;

use super::*;

fn slow_gpu(rank: i64, step: i64) -> (i64, i64) {
    (MS, healthy(rank, step).1 + if rank == 6 { MS } else { 0 })
}

#[track_caller]
fn only(found: &Value) -> &Value {
    let [one] = &found["stragglers"].as_array().unwrap()[..] else { panic!("{found:#}") };
    one
}

#[test]
fn a_healthy_job_has_no_straggler() {
    for with_ranges in [true, false] {
        let found = training(with_ranges, healthy).stragglers("job");
        assert_eq!([&found["stragglers"], &found["exclude"], &found["hangs"]], [&json!([]); 3]);
        assert_eq!(found["pattern"], "none");
    }
}

#[test]
fn a_slow_gpu_is_named_with_its_host_uuid_kernel_and_cost() {
    let sandbox = training(true, slow_gpu);
    sandbox.convert("job");
    for input in ["job", "out.prv"] {
        let found = sandbox.stragglers(input);
        let one = only(&found);
        assert_eq!(
            json!([one["rank"], one["cause"], one["host"], one["device"]]),
            json!([6, "slow_gpu", "node1", 2])
        );
        let uuid = one["gpu_uuid"].as_str().unwrap();
        assert!(uuid.starts_with("GPU-") && uuid.ends_with("02"), "{uuid}");
        assert!((one["lost_ns"].as_i64().unwrap() - 12 * MS).abs() < MS / 2, "{one}");
        assert_eq!(
            json!([one["places"][0]["name"], found["exclude"], found["pattern"]]),
            json!(["gemm", ["node1"], "fixed"])
        );
        let path = &found["critical_path"];
        assert_eq!(path["ranks"][0]["rank"], 6);
        assert_eq!(path["transfer_ns"], 12 * MS);
        assert_eq!(path["work_ns"].as_i64().unwrap() + 12 * MS, found["runtime_ns"]);
    }
    sandbox.run("stragglers job").exits(0).prints(&[
        "Rank 6 (node1, GPU 2)",
        "--exclude=node1",
        "median",
        "p99",
    ]);
}

#[test]
fn a_whole_slow_host_is_found_although_it_is_half_of_the_job() {
    let found =
        training(true, |rank, step| (MS, healthy(rank, step).1 + rank / 4 * MS)).stragglers("job");
    assert_eq!(
        (found["stragglers"].as_array().unwrap().len(), &found["exclude"]),
        (4, &json!(["node1"]))
    );
}

#[test]
fn larger_launches_are_more_work_and_no_reason_to_exclude_a_host() {
    let sandbox = Sandbox::new();
    sandbox.ranks("job", (8, 4), |e, rank| {
        write_turns(e, &turns(rank, &[0, 1, 2, 3, 4, 5, 6, 7], 12, slow_gpu), true);
        e.sql(&format!(
            "UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET gridX = {}",
            if rank == 6 { 110 } else { 100 }
        ));
    });
    let found = sandbox.stragglers("job");
    assert_eq!(json!([only(&found)["cause"], found["exclude"]]), json!(["more_work", []]));
}

#[test]
fn a_stalling_loader_is_named_with_its_steps() {
    let stalls =
        |rank, step| (if rank == 2 && step % 3 == 2 { 6 * MS } else { MS }, healthy(rank, step).1);
    let found = training(true, stalls).stragglers("job");
    let one = only(&found);
    assert_eq!(
        json!([one["rank"], one["cause"], one["steps"], one["moves"]]),
        json!([2, "data_loader", [2, 5, 8, 11], false])
    );
    assert_eq!(json!([one["places"][0]["name"], found["exclude"]]), json!(["data_loader", []]));
    assert_eq!(only(&training(false, stalls).stragglers("job"))["cause"], "late_host");
}

#[test]
fn stalls_that_move_blame_no_host() {
    let sandbox = training(true, |rank, step| {
        (if step == rank + 3 { 6 * MS } else { MS }, healthy(rank, step).1)
    });
    let found = sandbox.stragglers("job");
    assert_eq!(json!([found["pattern"], found["exclude"]]), json!(["moving", []]));
    assert!(found["stragglers"].as_array().unwrap().iter().all(|one| one["moves"] == true));
    sandbox.run("stragglers job").exits(0).prints(&["Stalls move between 8 ranks"]);
}

#[test]
fn a_rank_that_starts_late_is_named() {
    let found = training(true, |rank, step| {
        (if (rank, step) == (3, 0) { 90 * MS } else { MS }, healthy(rank, step).1)
    })
    .stragglers("job");
    assert_eq!(json!([only(&found)["rank"], only(&found)["cause"]]), json!([3, "late_start"]));
}

#[test]
fn a_job_without_gpus_is_judged_by_its_time_outside_mpi() {
    let sandbox = Sandbox::new();
    sandbox.ranks("job", (8, 4), |e, rank| {
        for turn in turns(rank, &[0, 1, 2, 3, 4, 5, 6, 7], 12, slow_gpu) {
            e.mpi_collective(turn.compute.1..turn.end, "MPI_Allreduce", 8);
        }
    });
    let found = sandbox.stragglers("job");
    assert_eq!(
        json!([only(&found)["rank"], only(&found)["cause"], only(&found)["device"]]),
        json!([6, "slow_cpu", null])
    );
}

#[test]
fn beside_an_idle_peer_the_verdict_gives_a_factor() {
    let sandbox = Sandbox::new();
    sandbox.ranks("job", (2, 2), |e, rank| {
        for at in (0..12).map(|step| step * 41 * MS) {
            let work = if rank == 0 { 40 * MS } else { MS / 10 };
            e.mpi_collective(at + work..at + 41 * MS, "MPI_Allreduce", 8);
        }
    });
    sandbox.run("job").exits(0).prints(&["400 times as long as"]);
}

#[test]
fn one_process_with_several_gpus_has_the_slow_one_named() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        for device in 4..8 {
            for turn in turns(device, &[4, 5, 6, 7], 12, slow_gpu) {
                e.on_stream(device, 7).kernel(turn.compute.0..turn.compute.1, "gemm", 0);
                e.kernel(turn.compute.1..turn.end, ALL_REDUCE, 0);
            }
        }
    });
    let found = sandbox.stragglers("a.sqlite");
    assert_eq!(json!([only(&found)["rank"], only(&found)["device"]]), json!([0, 6]));
}

#[test]
fn clock_and_power_counters_are_shown_beside_the_others() {
    let sandbox = Sandbox::new();
    sandbox.ranks("job", (8, 4), |e, rank| {
        write_turns(e, &turns(rank, &[0, 1, 2, 3, 4, 5, 6, 7], 12, slow_gpu), true);
        e.gpu_metric_name(rank % 4, 1, "GPC Clock Frequency [MHz]").gpu_metric_name(
            rank % 4,
            2,
            "SM Active",
        );
        e.gpu_metric(MS, rank % 4, 1, if rank == 6 { 1500 } else { 1980 }).gpu_metric(
            MS,
            rank % 4,
            2,
            90,
        );
    });
    let expected = json!([{"name": "GPC Clock Frequency [MHz]", "mean": 1500.0, "others": 1980.0}]);
    assert_eq!(only(&sandbox.stragglers("job"))["counters"], expected);
}

#[test]
fn the_bubble_of_a_two_stage_pipeline_is_the_time_that_each_stands() {
    let sandbox = Sandbox::new();
    sandbox.ranks("job", (2, 2), |e, rank| {
        for at in (0..8).map(|step| step * 42) {
            e.range(ms(at..at + 42), "step");
            let (compute, exchanges) =
                [(0..10, [10..11, 11..42]), (11..41, [0..11, 41..42])][rank as usize].clone();
            e.kernel(ms(at + compute.start..at + compute.end), "layer", 0);
            exchanges.into_iter().for_each(|span| {
                _ = e.kernel(ms(at + span.start..at + span.end), "ncclDevKernel_SendRecv", 0)
            });
        }
    });
    let found = sandbox.stragglers("job");
    assert_eq!(
        [&found["bubbles"][0]["bubble_ns"], &found["bubbles"][1]["bubble_ns"]],
        [32 * MS, 12 * MS]
    );
    assert_eq!(found["stragglers"], json!([]));
}

#[test]
fn slow_messages_name_the_rank_that_they_have_in_common() {
    let sandbox = Sandbox::new();
    sandbox.ranks("job", (8, 8), |e, rank| {
        let (next, before) = ((rank + 1) % 8, (rank + 7) % 8);
        let transfer = if rank == 4 || before == 4 { 3 } else { 1 };
        for at in (0..10).map(|step| step * 20) {
            e.mpi_p2p(ms(at + 9..at + 9), "MPI_Irecv", message(before, 0, 4096))
                .with("requestHandle", 5);
            e.mpi_p2p(ms(at + 10..at + 10), "MPI_Send", message(next, 0, 4096));
            e.mpi_wait(ms(at + 10..at + 10 + transfer), "MPI_Wait", &[5]);
            e.mpi_collective(ms(at + 10 + transfer..at + 14), "MPI_Barrier", 0);
        }
    });
    let found = sandbox.stragglers("job");
    assert_eq!(json!([only(&found)["rank"], only(&found)["cause"]]), json!([4, "slow_link"]));
}

#[test]
fn one_slow_direction_between_two_ranks_is_no_slow_link() {
    let sandbox = Sandbox::new();
    sandbox.ranks("job", (2, 2), |e, rank| {
        let transfer = 1 + 2 * rank;
        for at in (0..10).map(|step| step * 20) {
            e.mpi_p2p(ms(at + 9..at + 9), "MPI_Irecv", message(1 - rank, 0, 4096))
                .with("requestHandle", 5);
            e.mpi_p2p(ms(at + 10..at + 10), "MPI_Send", message(1 - rank, 0, 4096));
            e.mpi_wait(ms(at + 10..at + 10 + transfer), "MPI_Wait", &[5]);
            e.mpi_collective(ms(at + 10 + transfer..at + 14), "MPI_Barrier", 0);
        }
    });
    assert_eq!(sandbox.stragglers("job")["stragglers"], json!([]));
}
