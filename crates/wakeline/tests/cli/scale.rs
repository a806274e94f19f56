//! Many events, ranks and rows, under limits.

use crate::support::*;

#[track_caller]
fn assert_same_for_any_resources(sandbox: &Sandbox, inputs: &str) -> Converted {
    let trace = sandbox.convert(&format!("{inputs} --jobs 1"));
    let expected = sandbox.trace_files("out");
    for options in ["--jobs 2 --memory 64M", "--jobs 7", "--jobs 3 --memory 1M"] {
        sandbox.run(&format!("convert --force -o again.prv {inputs} {options}")).exits(0);
        assert!(sandbox.trace_files("again") == expected, "{options}");
    }
    assert_eq!(sandbox.files("../tmp"), [""; 0]);
    trace
}

#[test]
fn a_job_gives_the_same_bytes_for_any_jobs_and_memory() {
    assert_eq!(assert_same_for_any_resources(Sandbox::new().job(6, 10), "job").tasks.len(), 6);
}

#[test]
fn a_large_shuffled_report_gives_the_same_bytes_for_any_jobs_and_memory() {
    const STEPS: i64 = 10_007;
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        for step in (0..STEPS).map(|n| n * 7919 % STEPS) {
            // Pairs of steps share their times, so that the order of ties matters.
            let start = step / 2 * 100;
            launch(e.on_stream(0, 7 + step % 3), start, &format!("k{}", step % 11), step + 1);
            let payload = format!(r#"{{"field {}": {step}}}"#, step / 1000);
            e.range(start..start + 90, "step").with("jsonText", payload.as_str());
        }
    });
    let trace = assert_same_for_any_resources(&sandbox, "a.sqlite");
    let total = |event_type| trace.spans_of(event_type).map(|s| s.duration() as i64).sum::<i64>();
    assert_eq!([CUDA_CALL, KERNEL, RANGE].map(total), [10, 30, 90].map(|ns| ns * STEPS));
    assert_eq!(trace.messages.len() as i64, STEPS);
}

#[test]
fn a_compressed_trace_has_the_same_bytes_for_any_jobs() {
    let sandbox = Sandbox::new();
    sandbox.job(4, 30);
    let packed = [1, 5].map(|jobs| {
        sandbox.run(&format!("convert -o {jobs}.prv.gz job --jobs {jobs}")).exits(0);
        sandbox.read(&format!("{jobs}.prv.gz"))
    });
    assert!(packed[0] == packed[1]);
}

#[test]
fn there_may_be_many_more_ranks_than_open_files() {
    let sandbox = Sandbox::new();
    let names: Vec<_> = (0..200).map(|rank| format!("r{rank}")).collect();
    for (rank, name) in names.iter().enumerate() {
        let path = format!("job/{name}.sqlite");
        sandbox.export(&path, |e| tagged(e, name));
        if rank % 2 == 1 {
            sandbox.write(&format!("{path}.gz"), pack::gzip(&sandbox.take(&path)));
        }
    }
    let outcome = sandbox.run_after("ulimit -n 48", "convert -o out.prv job --jobs 4 --memory 1M");
    let trace = sandbox.checked("out.prv", outcome);
    assert_eq!(trace.labels(KERNEL), names);
    assert_eq!(trace.messages.len(), 200);
}

#[test]
fn over_65535_threads_are_numbered_right_with_a_warning() {
    const THREADS: u32 = 65_600;
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        e.os_call(0..1, "read").sql(&format!(
            "WITH RECURSIVE more(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM more LIMIT {THREADS} - 1)
             INSERT INTO OSRT_API SELECT n, n + 1, 0, globalTid + n, nameId, 0, 0, 0, 0
             FROM more, OSRT_API"
        ));
    });
    sandbox.run("convert -o out.prv a.sqlite").exits(0).says(&["65", "extended"]);
    let (trace, breaches) = wakeline_prv_check::read(&sandbox.path("out.prv"));
    assert!(breaches.iter().all(|breach| breach.rule == 8), "{breaches:#?}");
    assert!(trace.spans.iter().map(|span| span.thread).eq(1..=THREADS));
}
