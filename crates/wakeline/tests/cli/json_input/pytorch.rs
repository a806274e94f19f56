use super::*;

#[test]
fn kernels_belong_to_their_process_and_to_the_operators_that_launched_them() {
    let mut events = Vec::from(launched("void at::native::f<4, g>(int)", (5, 20), (30, 70)));
    events.extend([
        span("cpu_op", "aten::mm", (15, 25), json!({"Input Dims": [[2, 3], []]})),
        span("user_annotation", "ProfilerStep#1", (10, 90), json!({})),
        span("gpu_user_annotation", "ProfilerStep#1", (10, 90), json!({"device": 0, "stream": 7})),
        span("Trace", "PyTorch Profiler (0)", (1, 100), json!({})),
    ]);
    let sandbox = with_trace(trace(events));
    let info = sandbox.info("a.json");
    assert_eq!((&info["ranks"][0]["pid"], &info["ranks"][1]), (&json!(PID), &Value::Null));
    assert_eq!((&info["start_ns"], &info["end_ns"]), (&json!(0), &json!(80_000)));
    assert_eq!(info["unread_tables"], json!([{"name": "gpu_user_annotation", "rows": 1}]));
    let kernels = sandbox.stats("-r cuda_gpu_kern_sum:nvtx-name:base a.json");
    assert_eq!(kernels.pick("Total Time (ns),Name"), ["40000,aten::mm/f"]);
    let projected = sandbox.stats("-r nvtx_gpu_proj_sum a.json");
    assert_eq!(projected.pick_sorted("Range"), [":ProfilerStep#1", "cpu_op:aten::mm"]);
    sandbox.convert("a.json");
    assert!(String::from_utf8(sandbox.read("out.pcf")).unwrap().contains("[[2,3],[]]"));
}

#[test]
fn quoted_times_since_1970_are_exact() {
    let kernel = |ts| {
        json!({"ph": "X", "cat": "kernel", "name": "k", "pid": 0, "tid": 7, "ts": ts,
            "dur": "1.001", "args": {"stream": 7}})
    };
    let sandbox = with_trace(trace(["1715000000000000.123", "1715000000000001.124"].map(kernel)));
    assert_eq!(sandbox.info("a.json")["origin_utc_ns"], 1_715_000_000_000_000_123i64);
    let kernels = sandbox.stats("-r cuda_gpu_trace a.json");
    assert_eq!(kernels.pick("Start (ns),Duration (ns)"), ["0,1001", "1001,1001"]);
    assert_eq!(sandbox.convert("a.json").noted(Loss::Overlapping), 0);
}

#[test]
fn times_of_zero_among_late_ones_are_untimed() {
    const LATE: i64 = 1_000_000_000_000;
    let spans = [(0, 0), (LATE, LATE + 10), (0, 0), (LATE + 20, LATE + 30), (0, LATE)];
    let sandbox = with_trace(trace(spans.map(|at| launched("k", (1, 0), at)[1].clone())));
    let info = sandbox.info("a.json");
    assert_eq!((&info["notes"]["untimed"], &info["end_ns"]), (&json!(3), &json!(30_000)));
    let kernels = sandbox.stats("-r cuda_gpu_kern_sum a.json");
    assert_eq!(kernels.pick("Instances,Avg (ns)"), ["2,10000.0"]);
}

#[test]
fn with_rocm_the_call_gives_the_shape_and_the_size() {
    let work = |id: i64| json!({"correlation": id, "device": 2, "stream": 0});
    let shape = json!({"correlation": 1, "grid": [8, 1, 1], "block": [64, 1, 1]});
    let sandbox = with_trace(trace([
        span("kernel", "k", (20, 30), work(1)),
        span("gpu_memcpy", "Memcpy HtoD (Pageable -> Device)", (30, 40), work(2)),
        span("gpu_memcpy", "Memcpy DtoH (Device -> Host)", (40, 50), work(3)),
        span("cuda_runtime", "hipLaunchKernel", (10, 11), shape),
        span("cuda_runtime", "hipMemcpy", (11, 41), json!({"correlation": 2, "size": "2000000"})),
        span("cuda_runtime", "hipDeviceSynchronize", (41, 50), json!({"correlation": 4})),
    ]));
    let rows = sandbox.stats("-r cuda_gpu_trace a.json").pick("GrdX,BlkX,Bytes (MB),SrcMemKd");
    assert_eq!(rows[..2], ["8,64,,", ",,2.000,Pageable"]);
    assert_eq!(sandbox.info("a.json")["notes"]["no_size"], 1);
    assert_eq!(
        sandbox.analyze("-r cuda_api_sync a.json").pick("API Name"),
        ["hipDeviceSynchronize"]
    );
    let skipped = sandbox.run("stats -r osrt_sum a.json").exits(0);
    assert!(skipped.stdout.contains("SKIPPED") && !skipped.stdout.contains("nsys"));
}

#[test]
fn one_profiler_step_outweighs_the_layers_in_it() {
    let layer = |at: i64| {
        let range = span("python_function", "nn.Module: Layer_1", (at, at + 100), json!({}));
        launched("k", (at, at + 1), (at + 5, at + 95)).into_iter().chain([range])
    };
    let step = span("user_annotation", "ProfilerStep#6", (100, 900), json!({}));
    let sandbox = with_trace(trace((1..9).flat_map(|at| layer(at * 100)).chain([step])));
    sandbox.run("stragglers a.json").exits(0).prints(&["`ProfilerStep#`", "1 whole step"]);
}

#[test]
fn each_gpu_of_a_merged_trace_goes_to_the_process_whose_calls_came_before() {
    let rank = |rank: i64| {
        let [mut call, mut kernel] = launched("k", (1, 10), (20, 30 + rank));
        (call["pid"], kernel["pid"]) = (json!(PID + rank), json!(1 - rank));
        kernel["args"]["device"] = json!(1 - rank);
        [call, kernel]
    };
    let info = with_trace(trace((0..2).flat_map(rank))).info("a.json");
    assert_eq!([0, 1].map(|at| &info["ranks"][at]["devices"][0]), [1, 0]);
    assert!(info["warnings"][0].as_str().unwrap().contains("inferred"));
}
