//! A trace of ours stands in for the exports that it was made of.

use serde_json::json;

use super::of_ranks;
use crate::support::*;

const REPORTS: &str = "cuda_api_gpu_sum cuda_gpu_kern_gb_sum cuda_gpu_mem_size_sum cuda_gpu_trace \
    cuda_kern_exec_trace mpi_event_sum mpi_event_trace mpi_msg_size_sum mpi_bandwidth_sum nvtx_sum \
    nvtx_gpu_proj_sum nvtx_kern_sum nvtx_startend_sum openacc_sum osrt_sum nccl_op_sum \
    nccl_bandwidth_sum gpu_metric_kern_sum";

/// Ranks of two hosts have the same pids, so the trace numbers its processes anew.
const IDS: [&str; 4] = ["PID", "Pid", "TID", "Tid"];

#[test]
fn the_demo_s_tables_are_the_same() {
    let sandbox = Sandbox::new();
    sandbox.job(8, 3).convert("job");
    for report in REPORTS.split_whitespace() {
        let [expected, found] =
            ["job", "out.prv"].map(|input| sandbox.stats(&format!("{input} -r {report}")));
        assert!(!expected.rows.is_empty() && found.header == expected.header, "{report}");
        let columns: Vec<_> =
            expected.header.iter().filter(|name| !IDS.contains(&name.as_str())).cloned().collect();
        let columns = columns.join(",");
        assert_eq!(found.pick_sorted(&columns), expected.pick_sorted(&columns), "{report}");
    }
    let [expected, found] = ["job", "out.prv"].map(|input| sandbox.info(input));
    for field in ["hosts", "origin_utc_ns", "end_ns"] {
        assert_eq!(found[field], expected[field], "{field}");
    }
    assert_eq!(of_ranks(&found, "devices"), json!([[0], [1], [2], [3], [0], [1], [2], [3]]));
    assert_eq!(of_ranks(&found, "host"), of_ranks(&expected, "host"));
}

#[test]
fn converting_it_again_changes_no_record_whatever_the_threads_and_the_memory() {
    let sandbox = Sandbox::new();
    sandbox
        .job(4, 40)
        .convert("job --types gpu,cuda_api,nvtx,mpi,osrt,pthread,sched,sync,gpu_metrics");
    let records = |stem| {
        let [prv, pcf, row] =
            sandbox.trace_files(stem).map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(prv.len() > 1 << 20);
        prv.lines().chain(pcf.lines()).chain(row.lines()).map(String::from).collect::<Vec<_>>()
    };
    for options in ["--jobs 1", "--jobs 3 --memory 32M"] {
        sandbox.run(&format!("convert --force -o again.prv out.prv {options}")).exits(0);
        let (again, first) = (records("again"), records("out"));
        assert_eq!(again.iter().zip(&first).find(|(a, b)| a != b), None);
        assert_eq!(again.len(), first.len());
    }
}

#[test]
fn mpi_calls_that_are_written_twice_count_once() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |export| {
        export.domain(1, "MPI").range(10..30, "MPI_Barrier").with("domainId", 1);
    });
    for types in ["all", "mpi", "nvtx"] {
        sandbox.convert(&format!("a.sqlite --types {types}"));
        assert_eq!(sandbox.info("out.prv")["events"]["mpi"], 1, "{types}");
        let sums = sandbox.stats("out.prv -r mpi_event_sum").pick("Instances,Total Time");
        assert_eq!(sums, ["1,20"], "{types}");
        let again = sandbox.checked("b.prv", sandbox.run("convert --force -o b.prv out.prv"));
        assert_eq!(again.timeline(MPI_COLLECTIVE), [("MPI_Barrier", 10..30)], "{types}");
    }
}

#[test]
fn helpers_stay_helpers_and_extra_rows_fold_back() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |export| {
        export.on_thread(50, 51).process_name("mpirun").os_call(0..5, "poll");
        export.on_thread(70, 70).environment(&[("RANK", "5")]).kernel(10..30, "a", 1).kernel(
            20..40,
            "b",
            2,
        );
    });
    let rows = sandbox.convert("a.sqlite").row_labels(1).to_vec();
    assert_eq!(rows, ["CUDA-D0.S7", "CUDA-D0.S7 (overlap 1)", "mpirun pid 50 (1.1.3)"]);
    let info = sandbox.info("out.prv");
    assert_eq!((of_ranks(&info, "rank"), of_ranks(&info, "pid")), (json!([5]), json!([70])));
    assert_eq!(sandbox.stats("out.prv -r cuda_gpu_trace").pick("Name,Strm"), ["a,7", "b,7"]);
    let again = sandbox.checked("b.prv", sandbox.run("convert -o b.prv out.prv"));
    assert_eq!(again.row_labels(1), rows);
}

#[test]
fn a_span_that_never_ended_still_has_no_end() {
    let sandbox = Sandbox::new();
    sandbox
        .export("a.sqlite", |export| _ = export.unclosed_range(5, "stuck").range(10..30, "done"));
    sandbox.convert("a.sqlite");
    let outcome = sandbox.run("stats -r nvtx_sum out.prv").exits(0);
    assert_eq!(outcome.noted(Loss::UnfinishedLeftOut), 1);
    assert!(outcome.stdout.contains("done") && !outcome.stdout.contains("stuck"));
}

#[test]
fn odd_names_and_domains_come_back() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |export| {
        export.domain(1, "a:b").range(0..9, " c:d ").with("domainId", 1).range(10..19, "");
        export.start_end_range(20..29, "VALUES").with("domainId", 1);
    });
    sandbox.convert("a.sqlite");
    assert_eq!(sandbox.stats("out.prv -r nvtx_sum"), sandbox.stats("a.sqlite -r nvtx_sum"));
}

#[test]
fn openmp_regions_keep_their_names() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| _ = e.openmp(70..80, "SYNC_REGION", 30, "OpenMP Barrier"));
    sandbox.convert("a.sqlite");
    sandbox.run("stats -r openmp_sum out.prv").exits(0).prints(&["OpenMP Barrier"]);
}
