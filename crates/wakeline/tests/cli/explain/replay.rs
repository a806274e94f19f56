//! Each rule of the replay, on two ranks over 100 ms. Rank 1 first computes for 40 ms; rank 0
//! reaches its call at 10 and has 50 more to do, so it ends at 60 unless it has to wait.

use super::*;

const LARGE: i64 = 32_768;

#[track_caller]
fn ideal_ms(build: impl Fn(&mut Export, i64, Range<i64>)) -> Option<i64> {
    let sandbox = Sandbox::new();
    sandbox.ranks("job", (2, 2), |e, rank| {
        build(e, rank, [ms(10..50), ms(40..50)][rank as usize].clone());
        e.mpi_call([ms(100..100), ms(50..100)][rank as usize].clone(), "MPI_Finalize");
    });
    sandbox.convert("job");
    let [direct, read_back] = ["job", "out.prv"].map(|input| sandbox.efficiency(input));
    assert_eq!(direct["metrics"], read_back["metrics"]);
    direct["ideal_runtime_ns"].as_i64().map(|ns| ns / MS)
}

#[test]
fn a_receive_waits_for_its_send() {
    let ideal = ideal_ms(|e, rank, span| {
        _ = e.mpi_p2p(span, ["MPI_Recv", "MPI_Send"][rank as usize], message(1 - rank, 0, 8))
    });
    assert_eq!(ideal, Some(90));
}

#[test]
fn only_a_large_send_waits_for_its_receive() {
    for (bytes, expected) in [(LARGE - 1, 60), (LARGE, 90)] {
        let ideal = ideal_ms(|e, rank, span| {
            _ = e.mpi_p2p(
                span,
                ["MPI_Send", "MPI_Recv"][rank as usize],
                message(1 - rank, 0, bytes),
            )
        });
        assert_eq!(ideal, Some(expected));
    }
}

/// Rank 0 starts its request at 10, computes for 20 ms, and then waits.
fn overlapped(e: &mut Export, start: impl Fn(&mut Export, Range<i64>)) {
    start(e, ms(10..10));
    e.with("requestHandle", 77).mpi_wait(ms(30..50), "MPI_Wait", &[77]);
}

#[test]
fn a_call_that_does_not_block_waits_in_its_wait() {
    for (own, other) in [("MPI_Irecv", "MPI_Send"), ("MPI_Isend", "MPI_Recv")] {
        let ideal = ideal_ms(|e, rank, span| match rank {
            0 => overlapped(e, |e, span| _ = e.mpi_p2p(span, own, message(1, 0, LARGE))),
            _ => _ = e.mpi_p2p(span, other, message(0, 0, LARGE)),
        });
        assert_eq!(ideal, Some(90), "{own}");
    }
    let ideal = ideal_ms(|e, rank, span| match rank {
        0 => overlapped(e, |e, span| _ = e.mpi_collective(span, "MPI_Iallreduce", 8)),
        _ => _ = e.mpi_collective(span, "MPI_Iallreduce", 8),
    });
    assert_eq!(ideal, Some(90));
}

#[test]
fn all_wait_in_a_broadcast_but_only_the_root_in_a_reduction() {
    for (name, root, expected) in
        [("MPI_Bcast", 0, 90), ("MPI_Reduce", 0, 90), ("MPI_Reduce", 1, 60)]
    {
        let ideal =
            ideal_ms(|e, _, span| _ = e.mpi_collective(span, name, 8).with("rootRank", root));
        assert_eq!(ideal, Some(expected), "{name} to {root}");
    }
}

#[test]
fn calls_that_set_up_do_not_synchronise() {
    for name in ["MPI_Init", "MPI_Comm_split"] {
        assert_eq!(ideal_ms(|e, _, span| _ = e.mpi_call(span, name)), Some(60));
    }
}

#[test]
fn a_replay_that_stalls_is_unknown_and_names_the_calls() {
    let sandbox = Sandbox::new();
    sandbox.ranks("job", (2, 2), |e, rank| {
        e.mpi_p2p(ms(0..1), "MPI_Send", message(1 - rank, 0, LARGE));
        e.mpi_p2p(ms(2..3), "MPI_Recv", message(1 - rank, 0, LARGE));
    });
    let run = sandbox.efficiency("job");
    assert!(run["metrics"]["serialisation_efficiency"].is_null());
    assert!(run["unknown"]["transfer_efficiency"].as_str().unwrap().contains("MPI_Send of rank 1"));
}

#[test]
fn a_replay_that_is_slower_than_the_run_is_cut_and_said() {
    let sandbox = Sandbox::new();
    sandbox.ranks("job", (2, 2), |e, rank| {
        e.mpi_collective([ms(0..1), ms(90..91)][rank as usize].clone(), "MPI_Bcast", 8);
        e.mpi_call(ms(100..100), "MPI_Finalize");
    });
    let run = sandbox.efficiency("job");
    has_metrics(&run, &[("serialisation_efficiency", 0.99), ("transfer_efficiency", 1.0)]);
    assert!(run["notes"][0].as_str().unwrap().contains("cut to the run's"));
}

#[test]
fn messages_without_peers_are_not_replayed_as_free() {
    assert_eq!(ideal_ms(|e, _, span| _ = e.mpi_call(span, "MPI_Recv")), None);
}
