//! Inputs on which similar tools have been reported to go wrong.

use super::support::*;

#[test]
fn one_graph_launch_starts_a_hundred_kernels() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        e.range(0..20 * US, "step").cuda_call(US..11 * US, "cudaGraphLaunch_v10000", 1);
        // The first few run, with idle time between, before the call has returned.
        for node in 0..100 {
            let start = 2 * US + node * 3 * US;
            e.kernel(start..start + US, "node", 1).with("graphNodeId", node + 1);
        }
    });
    let rows = |report, columns| sandbox.stats(&format!("a.sqlite -r {report}")).pick(columns);
    let projected = rows("nvtx_gpu_proj_sum", "Range,Total GPU Ops,Total Proj Time");
    assert_eq!(projected, [":step,100,298000"]);
    assert_eq!(rows("nvtx_kern_sum", "NVTX Range,NVTX Inst,Kern Inst"), [":step,1,100"]);
    assert_eq!(rows("cuda_api_sum", "Total Time,Num Calls"), ["10000,1"]);
    assert_eq!(rows("cuda_api_gpu_sum", "Total Time,Instances"), ["100000,100", "10000,1"]);
    sandbox.analyze("a.sqlite -r launch_bound").finds_nothing();
}

#[test]
fn graphs_traced_whole_keep_the_gpu_busy_and_the_kernel_summary_says_what_it_lacks() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        e.kernel(0..MS, "first", 1).kernel(900 * MS..901 * MS, "last", 3).range(0..50, "step");
        e.cuda_call(10..20, "cudaGraphLaunch_v10000", 2).graph(MS..900 * MS, 1, 1, 2);
    });
    sandbox.analyze("a.sqlite -r gpu_gaps").finds_nothing();
    sandbox.analyze("a.sqlite -r gpu_time_util").finds_nothing();
    let projected = sandbox.stats("a.sqlite -r nvtx_gpu_proj_sum");
    assert_eq!(projected.pick("Range,Total Proj Time"), [":step,899000000"]);
    assert_eq!(sandbox.stats("a.sqlite -r cuda_gpu_kern_sum").pick("Name"), ["first", "last"]);
    sandbox.run("stats a.sqlite -r cuda_gpu_kern_sum").exits(0).says(&["--cuda-graph-trace=node"]);
}

#[test]
fn a_report_with_only_whole_graphs_names_the_option_that_records_their_kernels() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| _ = e.graph(0..100, 1, 1, 1));
    let outcome = sandbox.run("stats a.sqlite -r cuda_gpu_kern_sum").exits(0);
    assert!((outcome.stdout + &outcome.stderr).contains("--cuda-graph-trace=node"));
}

#[test]
fn crossing_start_end_ranges_share_a_launch_and_one_that_changes_threads_owns_none() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        e.start_end_range(0..10, "A").start_end_range(5..15, "B");
        e.with("endGlobalTid", global_tid(100, 100));
        e.start_end_range(0..20, "C").with("endGlobalTid", global_tid(100, 101));
        launched(e, 7..8, 30..70, "gemm");
    });
    let rows = |report, columns| sandbox.stats(&format!("a.sqlite -r {report}")).pick(columns);
    assert_eq!(rows("nvtx_kern_sum", "NVTX Range,Kern Inst"), [":A,1", ":B,1"]);
    assert_eq!(rows("nvtx_sum", "Range"), [":C", ":A", ":B"]);
    assert_eq!(
        rows("nvtx_gpu_proj_sum", "Range,Style,Total Proj Time,Avg Range Lvl,Avg Num Child"),
        [":A,StartEnd,40,0.0,0.0", ":B,StartEnd,40,0.0,0.0"]
    );
    sandbox.run("stats a.sqlite -r nvtx_gpu_proj_sum").exits(0).says(&["1 ", "another thread"]);
}

#[test]
fn an_idle_stream_is_no_gap_while_another_is_busy() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        e.kernel(0..MS, "first", 1).kernel(50 * MS..51 * MS, "last", 3);
        e.on_stream(0, 8).kernel(MS..50 * MS, "busy", 2);
    });
    sandbox.analyze("a.sqlite -r gpu_gaps:gap=0.001").finds_nothing();
    sandbox.analyze("a.sqlite -r findings").finds_nothing();
}
