//! One table for many reports, `--by` and `--spread`.

use super::support::*;

/// Three ranks with equal pids and ids, which start 1000 ns apart. Only rank 1 runs `relu`.
fn job() -> Sandbox {
    let sandbox = Sandbox::new();
    for (rank, host, gpu, gemm_ns) in [(0, "a", 0, 10), (1, "a", 1, 60), (2, "b", 0, 20)] {
        sandbox.export(&format!("job/{rank}.sqlite"), |e| {
            e.host(host).gpu(0).gpu(1).session_start(DEFAULT_EPOCH_NS + 1000 * rank);
            if rank == 1 {
                e.on_stream(gpu, 7).kernel(300..310, "relu", 99);
            }
            launched(e.range(0..50, "step"), 10..20, 100..100 + gemm_ns, "gemm");
            e.cuda_call(60..65 + rank, "cuCtxSynchronize", 2).cuda_call(
                80..81,
                "cuCtxSynchronize",
                3,
            );
        });
    }
    sandbox
}

#[test]
fn a_summary_covers_the_job_with_an_exact_median() {
    job()
        .stats("job -r cuda_gpu_kern_sum")
        .has_header("H,Instances,S,Name")
        .has_rows(&[format!("{THREE},gemm"), format!("{ONE},relu")]);
}

#[test]
fn equal_pids_stay_apart_and_gain_a_rank() {
    let sandbox = job();
    for (line, columns, expected) in [
        (
            "stats -r cuda_kern_exec_trace",
            "API Start,Kernel Dur,Rank",
            "10,10,0 1010,60,1 2010,20,2",
        ),
        ("stats -r cuda_kern_exec_sum", "Count,KMax,Rank", "1,60,1 1,20,2 1,10,0"),
        ("stats -r nvtx_kern_sum", "Total Time,Rank", "10,0 60,1 20,2"),
        ("stats -r nvtx_pushpop_trace", "Start,Lvl,Rank", "0,0,0 1000,0,1 2000,0,2"),
        ("analyze -r cuda_api_sync:rows=2", "Duration,Start,Rank", "7,2060,2 6,1060,1"),
    ] {
        let table = sandbox.table(&format!("{line} job"));
        assert_eq!(table.pick(columns).join(" "), expected, "{line}");
        assert_eq!(table.header.last().unwrap(), "Rank");
    }
}

#[test]
fn by_splits_a_table_and_its_percentages() {
    let sandbox = job();
    for (by, front, expected) in [
        ("rank", "Rank", "0,100.0,10 1,85.7,60 1,14.3,10 2,100.0,20"),
        ("host", "Host", "a,87.5,70 a,12.5,10 b,100.0,20"),
        ("device", "Host,GPU", "a,0,100.0,10 a,1,85.7,60 a,1,14.3,10 b,0,100.0,20"),
    ] {
        let table = sandbox.stats(&format!("job -r cuda_gpu_kern_sum --by {by}"));
        table.has_header(&format!("{front},H,Instances,S,Name"));
        assert_eq!(table.pick(&format!("{front},Time (%),Total Time")).join(" "), expected);
    }
}

#[test]
fn a_host_event_counts_for_its_ranks_only_gpu() {
    let sandbox = job();
    sandbox.export("job/3.sqlite", |e| {
        e.host("b").gpu(0).gpu(1).range(0..9, "step");
        e.kernel(0..5, "gemm", 1).on_stream(1, 7).kernel(0..5, "gemm", 2);
    });
    let rows = sandbox.stats("job -r nvtx_sum --by device").pick_sorted("Host,GPU,Total Time");
    assert_eq!(rows, ["a,0,50", "a,1,50", "b,0,50", "b,n/a,9"]);
}

#[test]
fn a_rules_limit_holds_for_each_part() {
    let table = job().analyze("job -r cuda_api_sync:rows=1 --by host");
    assert_eq!(table.pick("Host,Duration,Rank"), ["a,6,1", "b,7,2"]);
}

const SPREAD: &str = "Rank Min,Rank Mean,Rank Max,Slowest Rank";

#[test]
fn spread_counts_a_missing_row_as_zero_and_names_the_first_slowest_rank() {
    let sandbox = job();
    let kernels = sandbox.stats("job -r cuda_gpu_kern_sum --spread");
    assert_eq!(kernels.pick(SPREAD), ["10,30.0,60,1", "0,3.3,10,1"]);
    assert_eq!(sandbox.stats("job -r nvtx_sum --spread").pick(SPREAD), ["50,50.0,50,0"]);
    let by_host = sandbox.stats("job -r cuda_gpu_kern_sum --spread --by host");
    assert_eq!(by_host.pick(SPREAD), ["10,35.0,60,1", "0,5.0,10,1", "20,20.0,20,2"]);
}

#[test]
fn a_helper_process_counts_for_its_reports_first_rank() {
    let table = stats("osrt_sum --spread", |e| {
        e.kernel(0..5, "gemm", 1).os_call(0..10, "read").on_thread(50, 50).os_call(0..30, "read");
        e.on_thread(200, 200).kernel(0..5, "gemm", 1).os_call(0..20, "read");
    });
    assert_eq!(table.pick(SPREAD), ["20,30.0,40,0"]);
}

#[test]
fn no_table_has_two_columns_of_one_name() {
    let sandbox = Sandbox::new();
    sandbox.job(2, 2);
    for options in ["--spread", "--by=rank", "--by=device"] {
        for (command, names) in [("stats", REPORTS), ("analyze", RULES)] {
            sandbox.run(&format!("{command} job -r {} {options} -o out", list(names))).exits(0);
            for name in names.split(' ') {
                let file = format!("out_{name}.csv");
                let mut header = sandbox.table_in(&file).header;
                header.sort();
                assert!(header.is_sorted_by(|a, b| a < b), "{name} {options}: {header:?}");
                sandbox.take(&file);
            }
        }
    }
}
