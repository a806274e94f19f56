//! `wakeline info`.

use serde_json::{Value, json};

use crate::support::*;

fn job() -> Sandbox {
    let sandbox = Sandbox::new();
    for rank in 0..2 {
        sandbox.export(&format!("job/r{rank}.sqlite"), |e| {
            e.host("node7").session_start(DEFAULT_EPOCH_NS + 1000 * rank);
            e.gpu(0).with("uuid", "aaaa").gpu(1).with("uuid", "bbbb");
            e.on_thread(4100 + rank, 4100 + rank).on_stream(rank, 7).mpi_rank(rank, 2);
            e.cuda_call(99..111, "cudaLaunchKernel", 1).with("eventClass", 67);
            tagged(e, "gemm");
            e.memcpy(200..210, 1, 8, 2).memcpy(210..220, 2, 8, 3).memset(220..230, 8, 4);
            e.domain(1, "io").range(0..500, "step").start_end_range(5..9, "x").mark(7, "here");
            e.mpi_wait(300..310, "MPI_Waitall", &[1, 2]).mpi_call(400..410, "MPI_Finalize");
            e.diagnostic(2, "Not all events might have been collected.");
            e.gpu_page_faults(10..20, 0xA000, 3);
        });
    }
    sandbox
}

#[test]
fn json_has_ranks_hosts_and_the_time_span() {
    let info = job().info("job");
    assert_eq!(info["ranks"].as_array().unwrap().len(), 2);
    let rank = &info["ranks"][1];
    assert_eq!([&rank["rank"], &rank["pid"], &rank["offset_ns"]], [1, 4101, 1000]);
    assert_eq!((&rank["host"], &rank["devices"]), (&json!("node7"), &json!([1])));
    assert!(rank["file"].as_str().unwrap().ends_with("r1.sqlite"));
    assert_eq!(info["hosts"].as_array().unwrap().len(), 1);
    let device = &info["hosts"][0]["devices"][1];
    assert_eq!((&device["number"], &device["name"]), (&json!(1), &json!("Synthetic GPU")));
    assert!(device["uuid"].as_str().unwrap().ends_with("bbbb"));
    assert_eq!([&info["start_ns"], &info["end_ns"]], [0, 1500]);
    assert!(info["rank_order"].to_string().to_lowercase().contains("mpi"), "{info}");
}

#[test]
fn json_counts_events_not_rows() {
    let info = job().info("job");
    let counts = ["kernel", "memcpy", "memset", "cuda_api", "nvtx", "mpi"];
    assert_eq!(counts.map(|key| &info["events"][key]), [2, 4, 2, 2, 6, 4]);
    assert_eq!(info["notes"]["backtrace_rows"], 2);
}

#[test]
fn json_lists_unread_tables_and_each_diagnostic_once() {
    let info = job().info("job");
    let tables = json!([{ "name": "CUDA_UM_GPU_PAGE_FAULT_EVENTS", "rows": 2 }]);
    assert_eq!(info["unread_tables"], tables);
    let [diagnostic] = &info["diagnostics"].as_array().unwrap()[..] else { panic!("{info}") };
    assert_eq!(diagnostic["text"], "Not all events might have been collected.");
    assert_eq!(
        (&diagnostic["severity"], &diagnostic["ranks"]),
        (&json!("warning"), &json!([0, 1]))
    );
}

#[test]
fn what_is_unknown_is_null_and_what_is_absent_is_zero() {
    let sandbox = Sandbox::new();
    let info = sandbox.export("a.sqlite", |e| _ = e.kernel(0..9, "gemm", 1)).info("a.sqlite");
    assert_eq!(info["ranks"][0].get("host"), Some(&Value::Null));
    assert_eq!(info["hosts"][0]["devices"][0].get("uuid"), Some(&Value::Null));
    for key in ["memcpy", "memset", "cuda_api", "nvtx", "mpi"] {
        assert_eq!(info["events"][key], 0, "{key}");
    }
}

#[test]
fn text_shows_the_same_and_writes_no_file() {
    let sandbox = job();
    let words = ["node7", "4101", "Synthetic GPU", "kernel", "Not all events", "PAGE_FAULT"];
    sandbox.run("info job").exits(0).prints(&words);
    assert_eq!(sandbox.files("."), ["job/r0.sqlite", "job/r1.sqlite"]);
}

#[test]
fn a_cupti_error_explains_why_there_is_no_gpu_work() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        e.gpu(0).os_call(0..9, "read").diagnostic(4, "Loaded a library.");
        e.diagnostic(3, "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES").with("globalPid", -1);
    });
    let trace = sandbox.convert("a.sqlite");
    trace.outcome.says(&["CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"]);
    let info = sandbox.run("info a.sqlite").exits(0);
    info.prints(&["CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"]);
    for text in [&trace.outcome.stderr, &info.stdout] {
        assert!(!text.contains("idle") && !text.contains("Loaded a library"), "{text}");
    }
}

#[test]
fn a_reader_that_has_gone_away_causes_no_panic() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let sandbox = job();
    let output = sandbox.command("info job").stdout(writer).output().unwrap();
    assert_eq!(Outcome::new(output).stderr, "");
}
