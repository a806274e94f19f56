//! OpenACC, OpenMP, OS calls, scheduling and the profiler's overhead.

use crate::support::*;

#[test]
fn openacc_has_its_kind_source_function_and_bytes() {
    let trace = convert(|e| {
        e.openacc(10..90, "OTHER", 9, "Compute Construct");
        e.openacc(20..30, "DATA", 5, "Enqueue Upload").with("bytes", 4096);
        e.openacc(40..50, "LAUNCH", 0, "Enqueue Launch");
    });
    for (family, expected) in (0..).zip([(10, 10, 90), (6, 20, 30), (1, 40, 50)]) {
        let span = trace.only(OPENACC_OTHER + family);
        assert_eq!((span.value, span.begin, span.end), expected);
        let source = trace.other_label(span, OPENACC_SOURCE + family).unwrap();
        assert!(source.contains("solver.c") && source.contains("42"), "{source}");
        assert!(trace.other_label(span, OPENACC_FUNCTION + family).unwrap().contains("relax"));
    }
    assert_eq!(trace.only(OPENACC_OTHER + 1).other(OPENACC_BYTES), Some(4096));
}

#[test]
fn openmp_regions_tasks_and_barriers_have_fixed_types() {
    let trace = convert(|e| {
        e.openmp(10..90, "PARALLEL", 28, "OpenMP Parallel");
        e.openmp(20..80, "TASK", 31, "OpenMP Implicit Task").with("kind", 2);
        e.openmp(70..80, "SYNC_REGION", 30, "OpenMP Barrier").with("kind", 3);
    });
    assert_eq!(trace.times(OPENMP_PARALLEL), [(10, 90)]);
    assert_eq!(trace.samples(OPENMP_TASK), [(20, 2), (80, 0)]);
    assert_eq!(trace.samples(OPENMP_SYNC), [(70, 3), (80, 0)]);
}

#[test]
fn an_openmp_kind_of_zero_still_begins_a_span() {
    let trace = convert(|e| {
        e.openmp(20..80, "TASK", 0, "OpenMP Task").with("kind", 0);
    });
    assert_eq!(trace.times(OPENMP_TASK), [(20, 80)]);
}

#[test]
fn each_other_openmp_construct_has_its_own_type() {
    let constructs = "CANCEL CRITICAL_SECTION DISPATCH FLUSH LOCK_DESTROY LOCK_INIT MASTER \
        MUTEX_RELEASED MUTEX_WAIT REDUCTION SYNC_REGION_WAIT TASK_CREATE TASK_SCHEDULE THREAD \
        WORKSHARE";
    let trace = convert(|e| {
        for (start, construct) in (0..).zip(constructs.split(' ')) {
            e.openmp(start..start + 100, construct, 1, construct);
        }
    });
    let labels: Vec<_> = trace.spans.iter().map(|span| span.label.as_str()).collect();
    assert_eq!(labels.join(" "), constructs);
    for span in &trace.spans {
        assert!((OPENMP_OTHERS..OPENMP_OTHERS + 100).contains(&span.event_type), "{span:?}");
        assert_eq!(trace.only(span.event_type).duration(), 100);
    }
}

#[test]
fn pthread_calls_are_apart_from_other_os_calls() {
    let trace = convert(|e| {
        e.os_call(10..20, "write").os_call(20..30, "poll");
        e.os_call(30..40, "pthread_create").os_call(40..50, "pthread_cond_wait");
        e.os_call(50..60, "pthread_spin_lock").os_call(60..70, "pthread_cond_timedwait");
    });
    assert_eq!(trace.values(OS_CALL), [("write", 2), ("poll", 1)]);
    assert_eq!(
        trace.values(PTHREAD),
        [
            ("pthread_create", 2),
            ("pthread_cond_wait", 12),
            ("pthread_spin_lock", 15),
            ("pthread_cond_timedwait", 14)
        ]
    );
}

#[test]
fn nested_os_calls_are_kept() {
    let trace = convert(|e| {
        e.os_call(20..30, "read").with("nestingLevel", 1).os_call(10..40, "fread");
    });
    assert_eq!(trace.timeline(OS_CALL), [("fread", 10..40), ("read", 20..30)]);
}

#[test]
fn switches_pair_up_per_thread_in_time_order() {
    let trace = convert(|e| {
        e.range(0..100, "main").switch(60, 3, false).switch(30, 0, false);
        e.on_thread(100, 101).range(0..100, "worker").running(20..50, 5);
        e.on_thread(100, 100).switch(40, 3, true).switch(10, 0, true);
    });
    let records: Vec<_> = trace.events_of(RUNNING).map(|e| (e.thread, e.time, e.value)).collect();
    assert_eq!(records, [(1, 10, 1), (2, 20, 6), (1, 30, 0), (1, 40, 4), (2, 50, 0), (1, 60, 0)]);
}

#[test]
fn a_thread_may_change_cpu_in_no_time() {
    let trace = convert(|e| {
        e.range(0..100, "main").running(20..30, 1).running(10..20, 0);
    });
    assert_eq!(trace.samples(RUNNING), [(10, 1), (20, 0), (20, 2), (30, 0)]);
}

#[test]
fn switches_without_a_partner_are_counted() {
    let trace = convert(|e| {
        e.range(0..100, "main").switch(10, 2, false).switch(50, 2, true);
    });
    assert_eq!(trace.samples(RUNNING), [(50, 3), (100, 0)]);
    assert_eq!((trace.noted(Loss::SchedOut), trace.noted(Loss::StillRunning)), (1, 1));
}

#[test]
fn both_tables_of_overhead_arrive() {
    let trace = convert(|e| {
        e.range(0..100, "main").overhead(10..20, "Chunk Allocation");
        e.row("CUPTI_ACTIVITY_KIND_OVERHEAD", &[("start", 30.into()), ("end", 40.into())]);
        e.with("globalTid", global_tid(100, 100)).with("nameId", Cell::Name("Buffer Flush"));
    });
    assert_eq!(trace.timeline(OVERHEAD), [("Chunk Allocation", 10..20), ("Buffer Flush", 30..40)]);
}
