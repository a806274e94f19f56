//! NVTX ranges, marks and domains.

use crate::support::*;

#[test]
fn nested_ranges_share_a_type_and_a_row() {
    let trace = convert(|e| {
        e.range(20..30, "inner").range(10..30, "same end").range(10..90, "outer");
        e.range(30..40, "next");
    });
    assert_eq!(
        trace.timeline(RANGE),
        [(":outer", 10..90), (":same end", 10..30), (":inner", 20..30), (":next", 30..40)]
    );
    assert_eq!(trace.row_labels(1), ["THREAD 1.1.1"]);
}

#[test]
fn a_registered_string_names_a_range_like_plain_text() {
    let trace = convert(|e| {
        e.registered_range(10..20, "step").range(30..40, "step");
    });
    assert_eq!(trace.values(RANGE), [(":step", 1), (":step", 1)]);
}

#[test]
fn domains_get_types_in_name_order_after_the_default() {
    let trace = convert(|e| {
        e.domain(1, "zeta").domain(2, "alpha").range(10..20, "plain");
        e.range(15..30, "z").with("domainId", 1).range(18..40, "a").with("domainId", 2);
    });
    assert_eq!(trace.timeline(RANGE), [(":plain", 10..20)]);
    assert_eq!(trace.timeline(RANGE + 100), [("alpha:a", 18..40)]);
    assert_eq!(trace.timeline(RANGE + 200), [("zeta:z", 15..30)]);
    assert_eq!(trace.row_labels(1).len(), 1, "ranges of different domains may cross");
}

#[test]
fn an_unused_default_domain_takes_no_type() {
    let trace = convert(|e| {
        e.domain(1, "solver").range(10..20, "sweep").with("domainId", 1);
    });
    assert_eq!(trace.timeline(RANGE), [("solver:sweep", 10..20)]);
}

#[test]
fn domain_ids_are_per_process() {
    let trace = convert(|e| {
        for (pid, first, second) in [(100, "io", "solver"), (200, "solver", "io")] {
            e.on_thread(pid, pid).domain(1, first).domain(2, second).kernel(0..5, "gemm", 1);
            e.range(10..20, "x").with("domainId", 1);
        }
    });
    assert_eq!((trace.only(RANGE).task, trace.labels(RANGE)), (1, vec!["io:x"]));
    assert_eq!((trace.only(RANGE + 100).task, trace.labels(RANGE + 100)), (2, vec!["solver:x"]));
}

#[test]
fn domains_without_a_name_join_the_default_one() {
    let trace = convert(|e| {
        e.range(10..30, "x").range(20..40, "x").with("domainId", 1);
        e.range(25..50, "x").with("domainId", 2);
    });
    assert_eq!(trace.times(RANGE), [(10, 30), (20, 40), (25, 50)]);
}

#[test]
fn nccl_and_nesmik_have_fixed_types() {
    let trace = convert(|e| {
        e.domain(1, "NCCL").domain(2, "neSmiK").domain(3, "solver");
        e.range(10..20, "ncclAllReduce").with("domainId", 1);
        e.range(30..40, "region").with("domainId", 2).range(50..60, "sweep").with("domainId", 3);
    });
    assert!(trace.only(NCCL_RANGE).label.ends_with("ncclAllReduce"));
    assert!(trace.only(NESMIK_RANGE).label.ends_with("region"));
    assert_eq!(trace.timeline(RANGE), [("solver:sweep", 50..60)]);
}

#[test]
fn a_mark_does_not_disturb_the_range_around_it() {
    let trace = convert(|e| {
        e.domain(1, "io").range(10..50, "step").mark(20, "here");
        e.mark(20, "there").with("domainId", 1);
    });
    assert_eq!(trace.timeline(MARK), [(":here", 20..20), ("io:there", 20..20)]);
    assert_eq!(trace.timeline(RANGE), [(":step", 10..50)]);
}

#[test]
fn start_end_ranges_that_cross_keep_their_own_ends() {
    let trace = convert(|e| {
        e.start_end_range(0..10, "A").start_end_range(5..15, "B");
    });
    assert_eq!(trace.timeline(START_END), [("A", 0..10), ("B", 5..15)]);
    assert_eq!(trace.rows_of(START_END)[0], "THREAD 1.1.1");
    assert!(trace.rows_of(START_END)[1].ends_with("(overlap 1)"));
    assert_eq!(trace.noted(Loss::Overlapping), 1);
}

#[test]
fn a_start_end_range_names_its_domain_unless_that_is_the_default() {
    let trace = convert(|e| {
        e.domain(1, "loader").start_end_range(0..10, "plain");
        e.start_end_range(20..30, "prefetch").with("domainId", 1);
    });
    let domains = trace.map(START_END, |range| trace.other_label(range, START_END_DOMAIN));
    assert_eq!(domains, [None, Some("loader")]);
}

#[test]
fn a_range_that_ends_on_another_thread_stays_where_it_began() {
    let trace = convert(|e| {
        e.thread_name("starter").start_end_range(10..50, "handed over");
        e.with("endGlobalTid", global_tid(100, 101));
        e.on_thread(100, 101).range(0..60, "other");
    });
    assert_eq!(trace.times(START_END), [(10, 50)]);
    assert_eq!(trace.rows_of(START_END), ["starter (1.1.1)"]);
}

#[test]
fn ranges_that_never_close_end_with_their_report() {
    let trace = convert(|e| {
        e.unclosed_range(10, "outer").unclosed_range(20, "inner").kernel(100..500, "gemm", 1);
    });
    assert_eq!(trace.times(RANGE), [(10, 500), (20, 500)]);
    assert_eq!(trace.noted(Loss::Unfinished), 2);
}

#[test]
fn rows_that_only_name_things_are_not_events() {
    let trace = convert(|e| {
        e.domain(1, "unused").category(3, "io").nvtx_thread_name("worker").range(10..20, "step");
    });
    assert_eq!(trace.spans.len(), 1, "{:#?}", trace.spans);
    assert_eq!(trace.row_labels(1), ["worker (1.1.1)"]);
}

#[test]
fn rows_of_an_unknown_event_type_are_counted() {
    let trace = convert(|e| {
        e.range(10..20, "step").range(30..40, "future").with("eventType", 999);
    });
    assert_eq!(trace.labels(RANGE), [":step"]);
    assert_eq!(trace.noted(Loss::OtherNvtx), 1);
}
