//! How reports get onto one time axis.

use crate::support::*;

/// A rank's host, how much later than the default its session starts, and when by its own
/// clock its `MPI_Init` ends.
type Rank = (&'static str, i64, Option<i64>);

/// Each rank has a kernel at 5000 by its own clock.
fn job(ranks: &[Rank]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (rank, &(host, delay, init_end)) in ranks.iter().enumerate() {
        sandbox.export(&format!("job/{rank}.sqlite"), |e| {
            e.host(host).session_start(DEFAULT_EPOCH_NS + delay).kernel(5000..5100, "gemm", 1);
            if let Some(end) = init_end {
                e.mpi_call(10..end, if rank == 0 { "MPI_Init" } else { "MPI_Init_thread" });
            }
        });
    }
    sandbox
}

#[track_caller]
fn starts(sandbox: &Sandbox, options: &str) -> Vec<i64> {
    sandbox.convert(&format!("job {options}")).map(KERNEL, |kernel| kernel.begin as i64)
}

/// How much later each rank's kernel is than the first's.
#[track_caller]
fn lags(sandbox: &Sandbox, options: &str) -> Vec<i64> {
    let starts = starts(sandbox, options);
    starts.iter().map(|start| start - starts[0]).collect()
}

#[test]
fn time_zero_is_the_earliest_session_start() {
    let sandbox = job(&[("a", 13_700_001, None), ("b", 0, None)]);
    assert_eq!(starts(&sandbox, ""), [13_705_001, 5000]);
    sandbox.convert("job").outcome.says(&["wall"]);
}

#[test]
fn one_host_has_one_clock_whatever_mpi_init_says() {
    assert_eq!(starts(&job(&[("a", 0, Some(1000)), ("a", 300, Some(2000))]), ""), [5000, 5300]);
}

#[test]
fn hosts_are_aligned_by_the_end_of_mpi_init() {
    let sandbox = job(&[("a", 0, Some(3000)), ("b", 7_000_000_000, Some(1000))]);
    assert_eq!(lags(&sandbox, ""), [0, 2000]);
    sandbox.convert("job").outcome.says(&["MPI_Init"]);
}

#[test]
fn ranks_of_one_host_move_together() {
    let ranks = [
        ("a", 0, Some(3000)),
        ("a", 100, Some(2900)),
        ("b", 9_000_000, Some(1000)),
        ("b", 9_000_400, Some(600)),
    ];
    assert_eq!(lags(&job(&ranks), ""), [0, 100, 2000, 2400]);
}

#[test]
fn clocks_that_agree_better_than_the_ends_of_mpi_init_are_kept() {
    let with_last = |end| job(&[("a", 0, Some(2000)), ("a", 0, Some(3000)), ("b", 0, Some(end))]);
    assert_eq!(lags(&with_last(3999), ""), [0, 0, 0]);
    assert_eq!(lags(&with_last(4001), ""), [0, 0, -1001]);
}

#[test]
fn a_host_without_mpi_init_leaves_all_to_the_wall_clock() {
    let sandbox = job(&[("a", 0, Some(3000)), ("b", 200, Some(1000)), ("c", 700, None)]);
    assert_eq!(starts(&sandbox, ""), [5000, 5200, 5700]);
    sandbox.refuses("job --align mpi-init", 1, &["MPI_Init"]);
}

#[test]
fn the_method_can_be_chosen() {
    let sandbox = job(&[("a", 0, Some(3000)), ("b", 700, Some(1000))]);
    assert_eq!(starts(&sandbox, "--align wall-clock"), [5000, 5700]);
    assert_eq!(starts(&sandbox, "--align none"), [5000, 5000]);
    assert_eq!(lags(&sandbox, "--align mpi-init"), [0, 2000]);
    assert_eq!(lags(&sandbox, "--align auto"), [0, 2000]);
}

#[test]
fn mpi_init_in_the_nvtx_domain_of_old_exports_aligns_too() {
    let sandbox = Sandbox::new();
    for (host, end) in [("a", 1000), ("b", 3000)] {
        sandbox.export(&format!("job/{host}.sqlite"), |e| {
            e.host(host).domain(1, "MPI").range(10..end, "MPI_Init").with("domainId", 1);
        });
    }
    let times = sandbox.convert("job").times(MPI_OTHER);
    assert_eq!(times[0].1, times[1].1);
    assert_eq!([times[0].1 - times[0].0, times[1].1 - times[1].0], [990, 2990]);
}

#[test]
fn a_normalised_export_is_not_shifted_twice() {
    let sandbox = job(&[("a", 0, None)]);
    let start = DEFAULT_EPOCH_NS + 701;
    sandbox.export("job/1.sqlite", |e| {
        e.host("a").session_start(start).export_setting("EXPORT_PARAM_TIME_NORMALIZE", "true");
        e.export_setting("EXPORT_CONFIG_TIME_SHIFT", &start.to_string());
        e.kernel(start + 5000..start + 5100, "gemm", 1);
    });
    assert_eq!(starts(&sandbox, ""), [5000, 5701]);
}

#[test]
fn a_report_without_a_start_time_is_not_placed_in_1970() {
    let sandbox = job(&[("a", 0, None)]);
    sandbox.export("job/1.sqlite", |e| {
        e.kernel(5000..5100, "gemm", 1).sql("DROP TABLE TARGET_INFO_SESSION_START_TIME");
    });
    assert_eq!(starts(&sandbox, ""), [5000, 5000]);
}

#[test]
fn a_negative_time_that_alignment_lifts_shifts_nothing() {
    let sandbox = job(&[("a", 0, None)]);
    sandbox.export("job/1.sqlite", |e| {
        e.host("a").session_start(DEFAULT_EPOCH_NS + 700).kernel(-200..-100, "gemm", 1);
    });
    assert_eq!(starts(&sandbox, ""), [5000, 500]);
}

#[test]
fn info_gives_the_offsets_that_convert_applies() {
    let sandbox = job(&[("a", 0, Some(1000)), ("b", 700, Some(3000))]);
    let info = sandbox.info("job");
    let offsets = [0, 1].map(|rank| info["ranks"][rank]["offset_ns"].as_i64().unwrap());
    assert_eq!(starts(&sandbox, ""), offsets.map(|offset| 5000 + offset));
    assert!(info["alignment"].to_string().to_lowercase().contains("mpi"), "{info}");
}
