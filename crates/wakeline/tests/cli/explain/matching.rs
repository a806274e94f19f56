//! Which collectives belong together, and what is said of those that do not.

use super::*;

fn noisy(rank: i64, step: i64) -> (i64, i64) {
    (MS, 10 * MS + jitter(rank, step, 3 * MS))
}

fn waiting(turns: &[Turn]) -> i64 {
    turns.iter().map(|turn| turn.end - MS - turn.compute.1).sum()
}

#[track_caller]
fn has_collectives(sandbox: &Sandbox, [matched, unmatched, wait_ns]: [i64; 3]) {
    let sums = sandbox.efficiency("job")["communication"]["collectives"].take();
    let waited = sums["wait_ns"].as_i64().unwrap() + sums["uncertain_ns"].as_i64().unwrap();
    assert_eq!(
        [sums["matched"].as_i64(), sums["unmatched"].as_i64(), Some(waited)],
        [matched, unmatched, wait_ns].map(Some)
    );
}

#[test]
fn kernels_are_matched_by_group_and_order_and_never_by_their_ids() {
    for per_host in [1, 4] {
        let sandbox = Sandbox::new();
        let own = |rank: i64| turns(rank, &[rank / 2 * 2, rank / 2 * 2 + 1], 20, noisy);
        sandbox.ranks("job", (4, per_host), |e, rank| {
            e.on_stream(rank % per_host, 7 + rank);
            for (id, turn) in (87 + 4 * rank..).zip(own(rank)) {
                e.kernel(turn.compute.1..turn.end, ALL_REDUCE, id);
            }
        });
        has_collectives(&sandbox, [40, 0, (0..4).map(|rank| waiting(&own(rank))).sum()]);
    }
}

#[test]
fn captures_that_start_at_different_steps_are_lined_up_and_reported() {
    for (per_host, is_mpi) in [(1, false), (2, false), (1, true), (2, true)] {
        let sandbox = Sandbox::new();
        let own = |rank: i64| turns(rank, &[0, 1], 30, noisy);
        sandbox.ranks("job", (2, per_host), |e, rank| {
            for turn in &own(rank)[[0..22, 8..30][rank as usize].clone()] {
                let span = turn.compute.1..turn.end;
                _ = if is_mpi {
                    e.mpi_collective(span, "MPI_Allreduce", 8)
                } else {
                    e.kernel(span, ALL_REDUCE, 0)
                };
            }
        });
        has_collectives(&sandbox, [14, 16, waiting(&own(0)[8..22]) + waiting(&own(1)[8..22])]);
        sandbox.run("efficiency job").exits(0).says(&[
            "different windows",
            "--filter-time",
            "16 collective calls",
        ]);
    }
}

#[test]
fn a_recorded_communicator_decides_where_the_times_cannot() {
    let sandbox = Sandbox::new();
    sandbox.ranks("job", (4, 4), |e, rank| {
        let payload =
            format!(r#"{{"NCCL communicator ID":{},"Message size [bytes]":64}}"#, 900 + rank % 2);
        e.domain(1, "NCCL")
            .range(ms(0..2), "ncclAllReduce")
            .with("domainId", 1)
            .with("jsonText", payload.as_str());
        e.cuda_call(ms(1..2), "cudaLaunchKernel", 1).kernel(ms(10 + rank..20), ALL_REDUCE, 1);
    });
    has_collectives(&sandbox, [2, 0, 4 * MS]);
    assert_eq!(sandbox.efficiency("job")["communication"]["collectives"]["inferred"], 0);
    sandbox.convert("job");
    assert_eq!(
        sandbox.efficiency("out.prv")["communication"],
        sandbox.efficiency("job")["communication"]
    );
}

#[test]
fn mpi_collectives_are_matched_within_their_communicator() {
    let sandbox = Sandbox::new();
    sandbox.ranks("job", (4, 4), |e, rank| {
        e.communicator(rank, 0x7000 + rank, &[rank % 2, rank % 2 + 2]);
        e.mpi_collective(ms(10 + rank..20), "MPI_Allreduce", 8).with("commHandle", 0x7000 + rank);
        e.mpi_collective(ms(30 + rank..40), "MPI_Barrier", 0);
    });
    has_collectives(&sandbox, [3, 0, (4 + 6) * MS]);
    sandbox.convert("job");
    assert_eq!(
        sandbox.efficiency("out.prv")["communication"],
        sandbox.efficiency("job")["communication"]
    );
}

#[test]
fn an_all_to_all_of_sends_is_one_collective_and_not_pairs() {
    let sandbox = Sandbox::new();
    let own = |rank: i64| turns(rank, &[0, 1, 2, 3], 20, noisy);
    sandbox.ranks("job", (4, 4), |e, rank| {
        own(rank)
            .iter()
            .for_each(|turn| _ = e.kernel(turn.compute.1..turn.end, "ncclDevKernel_SendRecv", 0));
    });
    has_collectives(&sandbox, [20, 0, (0..4).map(|rank| waiting(&own(rank))).sum()]);
}

#[test]
fn a_lost_record_leaves_one_collective_unmatched() {
    let sandbox = Sandbox::new();
    let own = |rank: i64| {
        let mut all = turns(rank, &[0, 1, 2, 3], 30, noisy);
        (all.remove(24), all)
    };
    sandbox.ranks("job", (4, 4), |e, rank| {
        let (lost, kept) = own(rank);
        for turn in kept.iter().chain((rank != 2).then_some(&lost)) {
            e.kernel(turn.compute.1..turn.end, ALL_REDUCE, 0);
        }
    });
    has_collectives(&sandbox, [29, 3, (0..4).map(|rank| waiting(&own(rank).1)).sum()]);
}

#[test]
fn a_missing_rank_is_reported_in_the_json_too() {
    let sandbox = training(true, healthy);
    sandbox.take("job/rank-5.sqlite");
    for command in ["efficiency", "stragglers", "verdict"] {
        assert!(
            sandbox.explained(command, "job")["warnings"].to_string().contains("missing: 5"),
            "{command}"
        );
    }
}

#[test]
fn a_message_is_split_into_waiting_and_transfer() {
    let sandbox = Sandbox::new();
    sandbox.ranks("job", (2, 2), |e, rank| match rank {
        0 => {
            _ = e.mpi_p2p(ms(30..31), "MPI_Send", message(1, 0, 8)).mpi_p2p(
                ms(40..41),
                "MPI_Send",
                message(1, 5, 8),
            )
        }
        _ => _ = e.mpi_p2p(ms(10..34), "MPI_Recv", message(0, 0, 8)),
    });
    let sums = sandbox.efficiency("job")["communication"]["messages"].take();
    assert_eq!(
        [&sums["wait_ns"], &sums["transfer_ns"], &sums["matched"], &sums["unmatched"]],
        [20 * MS, 5 * MS, 1, 1]
    );
}

#[test]
fn a_stream_that_carries_two_communicators_has_the_waiting_of_both() {
    // Pairs of ranks all-reduce five times a step, and then all eight do.
    let (mut spans, mut ready, mut waiting) = (vec![Vec::new(); 8], [MS; 8], 0);
    for number in 0..60 {
        let size = if number % 6 == 5 { 8 } else { 2 };
        let starts: Vec<_> =
            (0..8).map(|rank| ready[rank] + MS + jitter(rank as i64, number, MS)).collect();
        for rank in 0..8 {
            let last = *starts[rank / size * size..][..size].iter().max().unwrap();
            (ready[rank], waiting) = (last + MS, waiting + last - starts[rank]);
            spans[rank].push(starts[rank]..ready[rank]);
        }
    }
    let sandbox = Sandbox::new();
    sandbox.ranks("job", (8, 4), |e, rank| {
        spans[rank as usize].iter().for_each(|span| _ = e.kernel(span.clone(), ALL_REDUCE, 0))
    });
    has_collectives(&sandbox, [50 * 4 + 10, 0, waiting]);
}
