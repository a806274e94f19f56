//! `wakeline demo`.

use rusqlite::Connection;

use crate::support::*;

fn ending_with(sandbox: &Sandbox, extension: &str) -> Vec<String> {
    sandbox.files(".").into_iter().filter(|name| name.ends_with(extension)).collect()
}

#[track_caller]
fn demo(sandbox: &Sandbox, options: &str) -> Converted {
    let outcome = sandbox.run(&format!("demo {options}")).exits(0);
    let [trace] = &ending_with(sandbox, ".prv")[..] else { panic!("{:?}", sandbox.files(".")) };
    sandbox.checked(trace, outcome)
}

#[test]
fn it_needs_no_options_and_says_that_the_job_is_synthetic() {
    let trace = demo(&Sandbox::new(), "");
    assert!(trace.tasks.len() > 1);
    let Outcome { stdout, stderr, .. } = &trace.outcome;
    assert!(format!("{stdout}{stderr}").to_lowercase().contains("synthetic"));
    assert!(trace.messages.iter().any(|line| line.from.0 != line.to.0));
    assert_eq!(trace.noted(Loss::LinksBackwards) + trace.noted(Loss::UnmatchedSends), 0);
}

#[test]
fn its_trace_is_that_of_an_ordinary_conversion() {
    let sandbox = Sandbox::new();
    let trace = demo(&sandbox, "--out here --ranks 3 --steps 2");
    assert!(sandbox.files(".").iter().all(|name| name.starts_with("here/")));
    assert_eq!(trace.tasks.len(), 3);
    assert_eq!(trace.labels(RANGE).iter().filter(|&&label| label == ":step").count(), 3 * 2);
    assert!(*sandbox.convert(&ending_with(&sandbox, ".sqlite").join(" ")) == *trace);
}

#[test]
fn its_counts_and_durations_equal_plain_sql() {
    let sandbox = Sandbox::new();
    let trace = demo(&sandbox, "--ranks 5 --steps 3");
    let exports = ending_with(&sandbox, ".sqlite");
    for (rows, types) in [
        ("CUPTI_ACTIVITY_KIND_RUNTIME", &[CUDA_CALL][..]),
        ("CUPTI_ACTIVITY_KIND_KERNEL", &[KERNEL, NCCL_KERNEL]),
        ("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", &[GRAPH]),
        ("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", &[SYNC]),
        ("NVTX_EVENTS WHERE eventType = 59", &[RANGE, NCCL_RANGE]),
        ("NVTX_EVENTS WHERE eventType = 60", &[START_END]),
        ("MPI_COLLECTIVES_EVENTS", &[MPI_COLLECTIVE]),
        ("OSRT_API", &[OS_CALL, PTHREAD]),
    ] {
        for (task, export) in (1..).zip(&exports) {
            let query = format!("SELECT count(*), sum(end - start) FROM {rows}");
            let database = Connection::open(sandbox.path(export)).unwrap();
            let expected: (i64, i64) = database.query_row(&query, [], |r| r.try_into()).unwrap();
            let spans = types.iter().flat_map(|&t| trace.spans_of(t)).filter(|s| s.task == task);
            let found = spans.fold((0, 0), |(n, ns), span| (n + 1, ns + span.duration() as i64));
            assert_eq!(found, expected, "{rows} of {export}");
        }
    }
    assert_eq!(exports.len(), 5);
}

#[test]
fn no_convert_writes_the_exports_and_no_trace() {
    let sandbox = Sandbox::new();
    sandbox.run("demo --out here --ranks 2 --steps 1 --no-convert").exits(0);
    let counts = [".sqlite", ".prv", ".pcf", ".row"].map(|end| ending_with(&sandbox, end).len());
    assert_eq!(counts, [2, 0, 0, 0]);
}

#[test]
fn a_second_run_does_not_mix_with_the_first() {
    let sandbox = Sandbox::new();
    demo(&sandbox, "--ranks 3 --steps 1");
    assert_eq!(demo(&sandbox, "--ranks 2 --steps 1").tasks.len(), 2);
}

#[test]
fn real_exports_in_its_folder_are_kept() {
    let sandbox = Sandbox::new();
    sandbox.run("demo --out here --ranks 1 --steps 1 --no-convert").exits(0);
    let name = ending_with(&sandbox, ".sqlite").remove(0);

    let sandbox = Sandbox::new();
    let before = sandbox.export(&name, |e| tagged(e, "real")).read(&name);
    sandbox.run("demo --out here --ranks 1 --steps 1");
    assert!(sandbox.read(&name) == before);
}

#[test]
fn a_job_without_ranks_is_bad_usage() {
    Sandbox::new().run("demo --ranks 0").exits(2).says(&["--ranks"]);
}
