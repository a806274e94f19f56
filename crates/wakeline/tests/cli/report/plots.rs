//! The cells of the plots, read back from the SVG.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 24, ..Config::default() })]

    // A slice is 7 ns long, so that no share lies on the edge between two levels. No name
    // repeats, as steps would set the length of a slice.
    #[test]
    fn the_heat_map_equals_counting_each_nanosecond(
        ranks in vec(vec((0..1100i64, 1..20i64), 1..60), 1..4),
    ) {
        // One full slice keeps the scale at 100%.
        let (sandbox, mut ranks) = (Sandbox::new(), ranks);
        ranks[0].push((0, 7));
        job(&sandbox, "job", ranks.len() as i64, |e, rank| {
            e.gpu(rank).on_stream(rank, 7).range(0..1120, "all");
            for (id, &(start, ns)) in (1..).zip(&ranks[rank as usize]) {
                e.kernel(start..start + ns, &format!("work{id}"), id);
            }
        });
        let row = |kernels: &Vec<(i64, i64)>| -> String {
            let is_busy = |time: &i64| kernels.iter().any(|&(start, ns)| (start..start + ns).contains(time));
            let level = |slice: i64| ((slice * 7..slice * 7 + 7).filter(is_busy).count() * 10 / 7).min(9);
            (0..160).map(|slice| level(slice).to_string()).collect()
        };
        let drawn = Html::of(&sandbox, "job").part("computing").grid();
        prop_assert_eq!(drawn, ranks.iter().map(row).collect::<Vec<_>>());
    }
}

/// Rank 1 computes for the first half of 160 ms, the others for a quarter; then all reduce.
fn late_rank(bytes: i64) -> Sandbox {
    let sandbox = Sandbox::new();
    job(&sandbox, "job", 3, |e, rank| {
        e.mpi_collective(ms(if rank == 1 { 80..160 } else { 40..160 }), "MPI_Allreduce", bytes);
    });
    sandbox
}

fn row(runs: &[(&str, usize)]) -> String {
    runs.iter().map(|&(shade, count)| shade.repeat(count)).collect()
}

#[test]
fn a_wait_is_charged_to_the_last_to_arrive() {
    let page = Html::of(&late_rank(4000), "job");
    let nobody = row(&[(".", 160)]);
    let awaited = row(&[(".", 40), ("9", 40), (".", 80)]);
    assert_eq!(
        page.part("awaited").says(&["2.0 waiting"]).grid(),
        [nobody.clone(), awaited, nobody]
    );
    assert_eq!(
        page.part("waiting").says(&["rank 2 waited for rank 1: 40.0 ms in 1 wait"]).grid(),
        [".9.", "...", ".9."]
    );
    assert_eq!(page.part("collectives").says(&["4.0 kB"]).grid(), [".99", "9.9", "99."]);
    page.part("communication").says(&[
        "last to arrive 80.0 ms",
        "Transfer 240 ms",
        "rank 1 80.0 ms",
    ]);
}

#[test]
fn plots_keep_to_the_window() {
    let page = Html::of(&late_rank(8), "job --filter-time 60ms/100ms");
    let late = row(&[("9", 80), ("0", 80)]);
    assert_eq!(page.part("computing").says(&["60 ms", "100 ms"]).grid()[1], late);
    page.part("waiting").says(&["rank 0 waited for rank 1: 20.0 ms"]);
    page.part("communication").says(&["Of the whole run"]);
}

#[test]
fn the_heat_map_is_on_the_corrected_clock() {
    let sandbox = Sandbox::new();
    for (rank, ahead) in [(0, 0), (1, 7 * MS)] {
        sandbox.export(&format!("job/{rank}.sqlite"), |e| {
            e.host(&format!("node{rank}"))
                .mpi_rank(rank, 2)
                .session_start(DEFAULT_EPOCH_NS + ahead);
            e.mpi_call(0..0, "MPI_Init");
            (1..9).for_each(|at| _ = e.mpi_collective(ms(at * 20 - 3..at * 20), "MPI_Barrier", 0));
        });
    }
    let page = Html::of(&sandbox, "job --align wall-clock");
    page.part("clocks").says(&["node1 -7.00 ms"]);
    let rows = page.part("computing").grid();
    assert!(rows[0] == rows[1] && rows[0].contains("9000"), "{rows:#?}");
}

#[test]
fn unknown_sizes_are_not_zero() {
    let sandbox = Sandbox::new();
    job(&sandbox, "job", 3, |e, rank| {
        let (next, previous) = ((rank + 1) % 3, (rank + 2) % 3);
        e.mpi_p2p(ms(1..2), "MPI_Send", message(next, 0, 1000 * rank));
        if rank == 0 {
            e.sql("UPDATE MPI_P2P_EVENTS SET size = NULL");
        }
        e.mpi_p2p(ms(2..3), "MPI_Recv", message(previous, 0, 9000));
    });
    let messages = Html::of(&sandbox, "job").part("messages");
    assert_eq!(messages.grid(), [".?.", "..7", "9.."]);
    messages.says(&[
        "rank 0 sent to rank 1: n/a in 1 message",
        "1 of 3 messages are empty or have no recorded size",
    ]);
}

#[test]
fn one_odd_rank_among_many_is_not_averaged_away() {
    let sandbox = Sandbox::new();
    job(&sandbox, "job", 130, |e, rank| {
        e.range(ms(0..160), "all")
            .mpi_call(ms(if rank == 77 { 10..20 } else { 0..0 }), "MPI_Comm_dup");
    });
    let rows = Html::of(&sandbox, "job").part("computing").says(&["up to 4 ranks"]).grid();
    let odd: Vec<_> = rows.iter().enumerate().filter(|(_, row)| row.contains('0')).collect();
    assert_eq!(odd, [(77 / 4, &row(&[("9", 10), ("0", 10), ("9", 140)]))]);
}

#[test]
fn a_histogram_counts_each_kernel_once_and_shows_a_rare_one() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        (0..500).for_each(|at| _ = e.kernel(at * 2000..at * 2000 + 1000, "usual", at + 1));
        e.kernel(ms(2..3), "usual", 600).kernel(ms(3..6), "long", 601);
    });
    let kernels = Html::of(&sandbox, "a.sqlite").part("kernels");
    kernels.says(&[
        "long 66.7% · 1 × 3.00 ms",
        "usual 33.3% · 501 × 2.99 µs 500 from 1.00 µs to 1.16 µs 1 from 866 µs to 1.00 ms",
    ]);
    assert!(kernels.0.contains("height=\"4.00%\"><title>1 from 866"));
}

#[test]
fn the_scale_of_a_mostly_idle_gpu_is_stretched() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| _ = e.range(ms(0..160), "all").kernel(0..MS / 27, "work", 1));
    let rows = Html::of(&sandbox, "a.sqlite").part("computing").says(&["0% 5% computing"]).grid();
    assert_eq!(rows, [row(&[("7", 1), ("0", 159)])]);
}
