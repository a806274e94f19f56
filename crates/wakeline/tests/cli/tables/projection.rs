//! NVTX ranges and the GPU work that they launch.

use super::support::*;

/// Two steps with work, one without, and a launch outside all ranges.
fn steps(e: &mut Export) {
    e.range(0..100, "step")
        .range(10..40, "forward")
        .range(200..250, "step")
        .range(300..390, "step");
    launched(e, 20..30, 1000..1060, "gemm");
    launched(e, 50..55, 1100..1110, "gemm");
    e.cuda_call(60..70, "cudaMemcpyAsync_v3020", 500).memcpy(1150..1200, 2, 8, 500);
    launched(e, 210..220, 2000..2020, "gemm");
    launched(e, 400..410, 3000..3007, "relu").kernel(4000..4100, "never launched", 999);
}

#[test]
fn nvtx_gpu_proj_sum_spans_a_ranges_work_with_its_gaps() {
    let table = stats("nvtx_gpu_proj_sum", steps);
    table.has_header(
        "Range,Style,Total Proj Time (ns),Total Range Time (ns),Range Instances,Proj Avg (ns),\
         Proj Med (ns),Proj Min (ns),Proj Max (ns),Proj StdDev (ns),Total GPU Ops,Avg GPU Ops,\
         Avg Range Lvl,Avg Num Child",
    );
    table.has_rows(&[
        ":step,PushPop,220,150,2,110.0,110.0,20,200,127.3,4,2.0,0.0,0.5",
        ":forward,PushPop,60,30,1,60.0,60.0,60,60,0.0,1,1.0,1.0,0.0",
    ]);
}

#[test]
fn nvtx_gpu_proj_trace_has_a_row_for_each_range_and_each_launch_outside_them() {
    let table = stats("nvtx_gpu_proj_trace", steps);
    table.has_header(
        "Name,Projected Start (ns),Projected Duration (ns),Orig Start (ns),Orig Duration (ns),\
         Style,PID,TID,NumGPUOps,Lvl,NumChild,RangeId,ParentId,RangeStack",
    );
    assert_eq!(table.pick("Projected Start"), ["1000", "1000", "2000", "3000"]);
    assert_eq!(table.pick("Name,Projected Duration,NumGPUOps")[3], ",7,1");
    let columns =
        "Name,Projected Duration,Orig Start,Orig Duration,Style,PID,TID,NumGPUOps,Lvl,NumChild";
    let expected = [
        ":forward,60,10,30,PushPop,100,100,1,1,0",
        ":step,20,200,50,PushPop,100,100,1,0,0",
        ":step,200,0,100,PushPop,100,100,3,0,1",
    ];
    assert_eq!(table.pick_sorted(columns)[1..], expected);

    let id = |start: &str| &table.rows.iter().find(|row| row[3] == start).unwrap()[11];
    let (step, forward) = (id("0"), id("10"));
    let links = table.pick("RangeId,ParentId,RangeStack");
    assert!(links.contains(&format!("{step},,:{step}")), "{links:?}");
    assert!(links.contains(&format!("{forward},{step},:{step}:{forward}")), "{links:?}");
}

#[test]
fn nvtx_kern_sum_counts_a_kernel_in_every_range_around_its_launch() {
    stats("nvtx_kern_sum", steps)
        .has_header("NVTX Range,Style,PID,TID,NVTX Inst,Kern Inst,Total Time (ns),S,Kernel Name")
        .has_rows(&[
            ",,100,100,0,1,7,7.0,7.0,7,7,0.0,relu",
            ":forward,PushPop,100,100,1,1,60,60.0,60.0,60,60,0.0,gemm",
            ":step,PushPop,100,100,2,3,90,30.0,20.0,10,60,26.5,gemm",
        ]);
}

#[test]
fn nvtx_kern_sum_takes_base_and_mangled() {
    let build = |e: &mut Export| {
        e.range(0..100, "step");
        for (at, full, mangled) in [(10, "add<int>()", "_Zi"), (20, "add<char>()", "_Zc")] {
            launched(e, at..at + 5, 200..200 + at, "add").with("demangledName", Cell::Name(full));
            e.with("mangledName", Cell::Name(mangled));
        }
    };
    let rows = |report| stats(report, build).pick("NVTX Inst,Kern Inst,Kernel Name");
    assert_eq!(rows("nvtx_kern_sum"), ["1,1,add<char>()", "1,1,add<int>()"]);
    assert_eq!(rows("nvtx_kern_sum:base"), ["1,2,add"]);
    assert_eq!(rows("nvtx_kern_sum:mangled"), ["1,1,_Zc", "1,1,_Zi"]);
}

#[test]
fn a_range_owns_the_launches_wholly_inside_it_on_its_thread() {
    let table = stats("nvtx_gpu_proj_sum", |e| {
        launched(e, 10..20, 100..150, "gemm");
        e.range(10..20, "exact").range(11..30, "late").range(0..19, "early");
        e.range(90..200, "while it runs").on_thread(100, 101).range(0..50, "another thread");
        e.on_thread(200, 100).range(0..50, "another process");
    });
    assert_eq!(table.pick("Range"), [":exact"]);
}

#[test]
fn a_projection_ends_with_the_latest_end_on_any_stream() {
    let table = stats("nvtx_gpu_proj_sum", |e| {
        launched(e.range(0..50, "step"), 10..15, 200..210, "short");
        launched(e.on_stream(0, 8), 20..25, 100..900, "long");
    });
    assert_eq!(table.pick("Total Proj Time"), ["800"]);
}

#[test]
fn an_earlier_instance_counts_when_it_holds_only_a_later_launch() {
    let table = stats("nvtx_kern_sum", |e| {
        e.range(12..28, "step").range(20..29, "step");
        launched(launched(e, 25..29, 100..110, "gemm"), 26..27, 110..120, "gemm");
    });
    assert_eq!(table.pick("NVTX Inst,Kern Inst"), ["2,3"]);
}
