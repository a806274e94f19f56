//! Hosts whose clocks are off.

use super::*;

/// What the second host's clock shows: 25 ms ahead, and gaining 80 ppm.
fn shown(time: i64) -> i64 {
    time + 25 * MS + time * 80 / 1_000_000
}

fn skewed(write: impl Fn(&mut Export, Range<i64>)) -> (Sandbox, i64) {
    // Rank 3 is always late, which aligning by starts would hide.
    let lengths = |rank, step| {
        (MS, 100 * MS + jitter(rank, step, 3 * MS) + if rank == 3 { 20 * MS } else { 0 })
    };
    let (sandbox, own) = (Sandbox::new(), |rank| turns(rank, &[0, 1, 2, 3], 40, lengths));
    sandbox.ranks("job", (4, 2), |e, rank| {
        let clock = |time| if rank >= 2 { shown(time) } else { time };
        own(rank).iter().for_each(|turn| write(e, clock(turn.compute.1)..clock(turn.end)));
    });
    (sandbox, (0..4).flat_map(own).map(|turn| turn.end - MS - turn.compute.1).sum())
}

#[test]
fn offset_and_drift_are_found_from_either_kind_of_collective() {
    let writers: [fn(&mut Export, Range<i64>); 2] = [
        |e, span| _ = e.kernel(span, ALL_REDUCE, 0),
        |e, span| _ = e.mpi_collective(span, "MPI_Allreduce", 8),
    ];
    for write in writers {
        let (sandbox, waiting) = skewed(write);
        let run = sandbox.efficiency("job");
        let (clock, sums) = (&run["clocks"][1], &run["communication"]["collectives"]);
        let middle = run["runtime_ns"].as_i64().unwrap() / 2;
        assert!(
            (clock["offset_ns"].as_i64().unwrap() + shown(middle) - middle).abs() < 20 * US,
            "{clock}"
        );
        assert!((clock["drift_ppm"].as_f64().unwrap() + 80.0).abs() < 0.5, "{clock}");
        assert!(clock["error_ns"].as_i64() <= clock["bound_ns"].as_i64() && clock["error_ns"] != 0);
        assert!((sums["wait_ns"].as_i64().unwrap() - waiting).abs() < waiting / 1000, "{sums}");
        assert_eq!([&sums["matched"], &sums["backwards"]], [40, 0]);
        sandbox.run("efficiency job").exits(0).prints(&["Clocks, against node0", "-80.0 ppm"]);
    }
}

fn ping_pong(per_host: i64) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ranks("job", (2, per_host), |e, rank| {
        for round in 0..20 {
            let (start, is_sender) = (10 * MS * round + 5 * MS * rank, round % 2 == rank);
            let (name, len) = if is_sender { ("MPI_Send", US) } else { ("MPI_Recv", 100 * US) };
            e.mpi_p2p(start..start + len, name, message(1 - rank, 0, 8));
        }
    });
    sandbox
}

#[test]
fn messages_bound_a_clock_from_both_sides() {
    let run = ping_pong(1).efficiency("job");
    let clock = &run["clocks"][1];
    assert_eq!(clock["method"], "bounds");
    assert_eq!([&clock["offset_ns"], &clock["error_ns"]], [-5 * MS, 100 * US]);
    assert_eq!(run["communication"]["messages"]["backwards"], 0);
}

#[test]
fn messages_that_still_arrive_before_they_are_sent_are_counted() {
    for (per_host, options) in [(2, ""), (1, "--align none")] {
        let sandbox = ping_pong(per_host);
        assert_eq!(
            sandbox.efficiency(&format!("{options} job"))["communication"]["messages"]["backwards"],
            10
        );
        sandbox
            .run(&format!("efficiency {options} job"))
            .exits(0)
            .says(&["10 messages", "before being sent"]);
    }
}

#[test]
fn a_clock_that_nothing_ties_is_unknown() {
    let sandbox = Sandbox::new();
    sandbox.ranks("job", (2, 1), |e, _| launch(e, 0, "gemm", 1));
    let clock = sandbox.efficiency("job")["clocks"][1].take();
    assert!(
        clock["method"] == "unknown" && clock["offset_ns"].is_null() && clock["error_ns"].is_null()
    );
}
