//! Writing the export of Nsight Systems, against `docs/reference/outputs.md`.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rusqlite::Connection;
use serde_json::json;

use crate::support::*;

fn export(sandbox: &Sandbox, input: &str) -> Outcome {
    sandbox.run(&format!("convert -f -o out.sqlite {input}")).exits(0)
}

/// The one text that a query of a user's script gives.
#[track_caller]
fn ask(sandbox: &Sandbox, name: &str, query: &str) -> String {
    Connection::open(sandbox.path(name)).unwrap().query_row(query, [], |row| row.get(0)).unwrap()
}

#[test]
fn a_job_gives_a_folder_of_exports_with_the_same_numbers() {
    let sandbox = Sandbox::new();
    export(sandbox.job(5, 2), "job").says(&["folder of 5 exports"]);
    assert_eq!(sandbox.files("out.sqlite")[3..], ["rank3.sqlite", "rank4.sqlite"]);
    assert_eq!(sandbox.numbers("out.sqlite")[..2], sandbox.numbers("job")[..2]);
    let [expected, found] = ["job", "out.sqlite"].map(|input| {
        let info = sandbox.info(input);
        let metrics = sandbox.json_of(&format!("efficiency {input}"))["runs"][0]["metrics"].take();
        json!([metrics, info["hosts"], info["events"], info["origin_utc_ns"], info["end_ns"]])
    });
    assert_eq!(found, expected);
}

#[test]
fn a_merged_trace_gives_an_export_for_each_rank_and_says_what_has_no_place() {
    let sandbox = Sandbox::new();
    sandbox.job(5, 2).convert("job");
    export(&sandbox, "out.prv").says(&["no place", "link", "folder of 5 exports"]);
    for report in
        ["cuda_gpu_trace", "nvtx_gpu_proj_sum", "mpi_event_sum", "gpu_metric_sum --by device"]
    {
        let table = |input| sandbox.stats(&format!("--align wall-clock -r {report} {input}"));
        assert_eq!(table("out.sqlite"), table("out.prv"), "{report}");
        assert!(!table("out.prv").rows.is_empty());
    }
}

#[test]
fn one_report_gives_one_file_that_a_script_can_join() {
    let sandbox = Sandbox::new();
    let big = 1_u32 << 30;
    let span = |cat, name, (pid, tid), args| json!({"ph": "X", "cat": cat, "name": name, "pid": pid, "tid": tid, "ts": 10, "dur": 2, "args": args});
    let events = [
        span("cuda_runtime", "cudaLaunchKernel", (70, big), json!({"correlation": 5})),
        span("cpu_op", "aten::mm", (70, big), json!({})),
        span(
            "kernel",
            "void gemm<int>()",
            (0, 7),
            json!({"correlation": 5, "device": 0, "stream": 7, "grid": [4, 1, 1]}),
        ),
    ];
    export(sandbox.write("a.json", json!({"traceEvents": events}).to_string()), "a.json")
        .says(&["ids above 24 bits (renumbered) 1"]);
    let query = "SELECT concat_ws(' ', s.value, k.end - k.start, gridX, streamId, r.globalTid >> 24 & 0xFFFFFF, n.text)
        FROM CUPTI_ACTIVITY_KIND_KERNEL k JOIN StringIds s ON s.id = shortName
        JOIN CUPTI_ACTIVITY_KIND_RUNTIME r ON r.correlationId = k.correlationId AND r.globalTid >> 24 = globalPid >> 24
        JOIN NVTX_EVENTS n ON n.globalTid = r.globalTid AND eventType = 59";
    assert_eq!(ask(&sandbox, "out.sqlite", query), "gemm 2000 4 7 70 aten::mm");
    assert_eq!(ask(&sandbox, "out.sqlite", "PRAGMA integrity_check"), "ok");
}

#[test]
fn it_appears_whole_and_never_replaces_an_input() {
    let sandbox = Sandbox::new();
    export(sandbox.job(2, 1), "job");
    let before = sandbox.files(".");
    for (line, code, words) in [
        ("-o out.sqlite job", 1, "already exists"),
        ("-f -o out.sqlite out.sqlite", 1, "is an input"),
        ("-f -o out.sqlite/rank0.sqlite out.sqlite/rank0.sqlite", 1, "is an input"),
        ("-o new.sqlite job --types gpu", 2, "no selection"),
    ] {
        sandbox.run(&format!("convert {line}")).exits(code).says(&[words]);
    }
    for input in ["job", "out.sqlite/rank0.sqlite"] {
        let full = sandbox.run_after("ulimit -f 16", &format!("convert -o new.sqlite {input}"));
        full.exits(1).says(&["cannot write", "new.sqlite", "free some space"]);
    }
    assert_eq!(sandbox.files("."), before);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 20, ..Config::with_cases(8) })]

    #[test]
    fn random_jobs_give_the_same_numbers_and_traces(ranks in everything::ranks()) {
        let sandbox = Sandbox::new();
        export(sandbox.everything(&ranks), "job");
        prop_assert_eq!(sandbox.numbers("out.sqlite"), sandbox.numbers("job"));
        let [expected, found] = ["job", "out.sqlite"].map(|input| {
            sandbox.convert(input);
            sandbox.trace_files("out").map(|bytes| String::from_utf8(bytes).unwrap())
        });
        prop_assert_eq!(found, expected);
    }
}
