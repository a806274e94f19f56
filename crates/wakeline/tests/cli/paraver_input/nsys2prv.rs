//! Traces in the form that nsys2prv gives them: grouped by kind, each end after its beginning.

use super::trace;
use crate::support::Sandbox;

const PCF: &str = "\
EVENT_TYPE\n0 63000000 CUDA library call\nVALUES\n0 End\n\n1 cudaLaunchKernel_v7000\n
EVENT_TYPE\n0 63000006 CUDA kernel\n0 63000007 NCCL kernel\nVALUES\n0 End\n2 gemm\n3 RcclKernel_AllReduce\n
EVENT_TYPE\n0 9200 Correlation ID\n
EVENT_TYPE\n0 9600 NVTX Default domain default category\nVALUES\n0 End\n1 outer\n2 inner\n3 tick\n";

const ROW: &str = "LEVEL NODE SIZE 1\nnode1\n\nLEVEL THREAD SIZE 2\nTHREAD 1.1.1\nCUDA-D3.S15\n";

/// The header's end comes before the last kernel.
fn converted(tasks: &str, [first, second]: [&str; 2]) -> Sandbox {
    let prv = format!(
        "#Paraver (25/12/2026 at 04:38):100_ns:0:1:{tasks}\n\
         2:0:1:1:2:200:63000007:3{second}\n2:0:1:1:2:300:63000007:0\n\
         2:0:1:1:2:50:63000006:2{first}\n2:0:1:1:2:70:63000006:0\n\
         2:0:1:1:1:40:63000000:1{second}\n2:0:1:1:1:45:63000000:0\n\
         2:0:1:1:1:20:63000000:1{first}\n2:0:1:1:1:25:63000000:0\n\
         2:0:1:1:1:10:9600:1\n2:0:1:1:1:100:9600:0\n2:0:1:1:1:12:9600:3\n\
         2:0:1:1:1:15:9600:2\n2:0:1:1:1:30:9600:0\n\
         3:0:1:1:1:40:40:0:1:1:2:200:200:0:55001\n3:0:1:1:1:20:20:0:1:1:2:50:50:0:55001\n"
    );
    trace(&prv, PCF, ROW)
}

#[test]
fn version_0_6_gets_ids_from_its_lines_that_rise_with_the_calls() {
    let sandbox = converted("1(2:1)", ["", ""]);
    let work = sandbox.stats("a.prv -r cuda_gpu_trace").pick("Start,CorrId,Strm,Name");
    assert_eq!(work, ["50,1,15,gemm", "200,2,15,RcclKernel_AllReduce"]);
    let ranges = sandbox.stats("a.prv -r nvtx_gpu_proj_trace");
    assert_eq!(
        ranges.pick_sorted("Name,Projected Start,Projected Duration"),
        [":inner,50,20", ":outer,50,250"]
    );
}

#[test]
fn version_0_5_keeps_its_own_ids() {
    let sandbox = converted("1:(2:1)", [":9200:17", ":9200:31"]);
    assert_eq!(sandbox.stats("a.prv -r cuda_gpu_trace").pick("CorrId"), ["17", "31"]);
}

#[test]
fn a_range_that_never_ends_is_a_mark_and_the_result_converts_to_a_valid_trace() {
    let sandbox = converted("1(2:1)", ["", ""]);
    let info = sandbox.info("a.prv");
    assert_eq!(["nvtx_mark", "nvtx_pushpop", "link"].map(|kind| &info["events"][kind]), [1, 2, 0]);
    assert_eq!((&info["end_ns"], &info["ranks"][0]["devices"][0]), (&300.into(), &3.into()));
    let trace = sandbox.convert("a.prv");
    assert_eq!(trace.labels(crate::support::NCCL_KERNEL), ["RcclKernel_AllReduce"]);
    assert_eq!(trace.messages.len(), 2);
}
