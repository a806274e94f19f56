//! `--filter-time` and `--filter-nvtx`.

use crate::support::*;

#[test]
fn spans_that_cross_the_cut_are_clipped_on_the_same_axis() {
    let trace = convert_with("--filter-time 100/200", |e| {
        e.range(0..900, "around").kernel(10..20, "before", 1).kernel(90..110, "into", 2);
        e.kernel(120..130, "inside", 3).kernel(190..250, "out of", 4).kernel(300..310, "after", 5);
    });
    let kernels = [("into", 100..110), ("inside", 120..130), ("out of", 190..200)];
    assert_eq!(trace.timeline(KERNEL), kernels);
    assert_eq!(trace.timeline(RANGE), [(":around", 100..200)]);
    assert_eq!(trace.end_time, 200);
    assert_eq!((trace.noted(Loss::Clipped), trace.noted(Loss::OutsideCut)), (3, 2));
}

#[test]
fn the_cut_is_half_open() {
    let trace = convert_with("--filter-time 100/200", |e| {
        e.kernel(90..100, "ends at start", 1).kernel(200..210, "begins at end", 2);
        e.mark(100, "at start").mark(200, "at end");
    });
    assert_eq!(trace.timeline(KERNEL), []);
    assert_eq!(trace.labels(MARK), [":at start"]);
}

#[test]
fn bounds_take_units_and_may_be_left_out() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| _ = e.range(5..9_000_000_000, "all"));
    for (cut, expected) in [
        ("1.5s/2s", (1_500_000_000, 2_000_000_000)),
        ("250us/3ms", (250_000, 3_000_000)),
        ("7ns/1.000000001s", (7, 1_000_000_001)),
        ("/100", (5, 100)),
        ("8s/", (8_000_000_000, 9_000_000_000)),
    ] {
        let trace = sandbox.convert(&format!("a.sqlite --filter-time {cut}"));
        assert_eq!(trace.times(RANGE), [expected], "{cut}");
    }
}

#[test]
fn a_malformed_cut_is_bad_usage() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| tagged(e, "gemm"));
    for cut in ["200/100", "soon/later", "1parsec/", "1/2/3", "99999999999999999999s/"] {
        sandbox.refuses(&format!("a.sqlite --filter-time {cut}"), 2, &["--filter-time"]);
    }
}

#[test]
fn a_cut_that_leaves_nothing_is_an_error() {
    steps().refuses("a.sqlite --filter-time 1s/", 1, &["no events"]);
}

#[test]
fn the_cut_is_on_the_shared_axis() {
    let sandbox = Sandbox::new();
    for (name, delay) in [("a", 0), ("b", 1000)] {
        sandbox.export(&format!("job/{name}.sqlite"), |e| {
            e.session_start(DEFAULT_EPOCH_NS + delay).kernel(0..1100, name, 1);
        });
    }
    let trace = sandbox.convert("job --filter-time 900/1200");
    assert_eq!(trace.timeline(KERNEL), [("a", 900..1100), ("b", 1000..1200)]);
}

#[test]
fn state_from_before_the_cut_carries_into_it() {
    let trace = convert_with("--filter-time 100/200", |e| {
        e.allocation(10, 0xA000, 700).allocation(150, 0xB000, 50).running(20..300, 2);
        e.unclosed_range(30, "open").kernel(110..400, "gemm", 1);
    });
    assert_eq!(trace.samples(MEMORY_IN_USE), [(100, 700), (150, 750)]);
    assert_eq!(trace.samples(RUNNING), [(100, 3), (200, 0)]);
    assert_eq!(trace.times(RANGE), [(100, 200)]);
}

#[test]
fn no_line_reaches_outside_the_cut() {
    let trace = convert_with("--filter-time 100/200", |e| {
        e.cuda_call(10..20, "cudaLaunchKernel_v7000", 1).kernel(100..105, "from before", 1);
        launch(e, 110, "inside", 2);
        launch(e, 185, "to after", 3);
    });
    let lines: Vec<_> =
        trace.messages.iter().map(|m| (m.physical_send, m.physical_receive)).collect();
    assert_eq!(lines, [(110, 130)]);
    assert_eq!(trace.noted(Loss::NoLaunch), 0, "the launch was recorded");
}

#[test]
fn messages_are_matched_before_the_cut() {
    let trace = convert_with("--filter-time 100/200", |e| {
        e.mpi_rank(0, 2).mpi_p2p(10..15, "MPI_Send", message(1, 0, 111));
        e.mpi_p2p(110..115, "MPI_Send", message(1, 0, 222));
        e.on_thread(200, 200).mpi_rank(1, 2).mpi_p2p(120..125, "MPI_Recv", message(0, 0, 999));
        e.mpi_p2p(130..135, "MPI_Recv", message(0, 0, 999));
    });
    let lines: Vec<_> = trace.messages.iter().map(|m| (m.bytes, m.physical_receive)).collect();
    assert_eq!(lines, [(222, 135)]);
}

fn steps() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        e.kernel(0..1000, "all along", 1).range(300..400, "step").range(10..20, "step zero");
        e.registered_range(100..200, "step").start_end_range(700..800, "save");
        e.domain(1, "io").range(500..600, "step").with("domainId", 1);
    });
    sandbox
}

#[test]
fn a_range_is_chosen_by_name_domain_and_index() {
    let sandbox = steps();
    for (filter, expected) in [
        ("step", (100, 200)),
        ("step/0", (100, 200)),
        ("step/1", (300, 400)),
        ("step@io", (500, 600)),
        ("step@io/0", (500, 600)),
        ("save", (700, 800)),
    ] {
        let trace = sandbox.convert(&format!("a.sqlite --filter-nvtx {filter}"));
        assert_eq!(trace.times(KERNEL), [expected], "{filter}");
    }
}

#[test]
fn the_range_need_not_be_among_the_types_written() {
    let trace = steps().convert("a.sqlite --filter-nvtx step --types kernel");
    assert_eq!((trace.times(KERNEL), trace.times(RANGE)), (vec![(100, 200)], vec![]));
}

#[test]
fn a_range_on_one_rank_cuts_them_all() {
    let sandbox = steps();
    sandbox.export("b.sqlite", |e| _ = e.kernel(0..1000, "other", 1));
    let trace = sandbox.convert("a.sqlite b.sqlite --filter-nvtx step");
    assert_eq!(trace.times(KERNEL), [(100, 200), (100, 200)]);
}

#[test]
fn a_range_that_is_not_there_is_an_error() {
    let sandbox = steps();
    sandbox.refuses("a.sqlite --filter-nvtx stepp", 1, &["stepp"]);
    sandbox.refuses("a.sqlite --filter-nvtx step/9", 1, &["step"]);
    sandbox.refuses("a.sqlite --filter-nvtx step@nowhere", 1, &["nowhere"]);
}

#[test]
fn without_an_nvtx_table_only_the_filter_fails() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| tagged(e, "gemm"));
    sandbox.refuses("a.sqlite --filter-nvtx step", 1, &["no ", "ranges", "recorded"]);
    assert_eq!(sandbox.convert("a.sqlite").labels(KERNEL), ["gemm"]);
}
