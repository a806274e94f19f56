//! cuda_api_trace and cuda_gpu_trace.

use super::support::*;

#[test]
fn cuda_api_trace_lists_calls_by_start_with_their_threads() {
    let table = stats("cuda_api_trace", |e| {
        e.thread_name("main").cuda_call(50..80, "cudaMalloc_v3020", 2).with("returnValue", 2);
        e.on_thread(100, 101).thread_name("worker").cuda_call(-5..20, "cuInit", 1);
    });
    table
        .has_header("Start (ns),Duration (ns),Name,Result,CorrID,Pid,Tid,T-Pri,Thread Name")
        .has_rows(&["-5,25,cuInit,0,1,100,101,20,worker", "50,30,cudaMalloc,2,2,100,100,20,main"]);
}

#[test]
fn a_call_on_a_thread_without_a_name_is_listed() {
    let table = stats("cuda_api_trace", |e| _ = e.cuda_call(5..20, "cuInit", 1));
    assert_eq!(table.pick("Name,Thread Name"), ["cuInit,"]);
}

#[test]
fn cuda_gpu_trace_leaves_empty_what_does_not_apply() {
    let table = stats("cuda_gpu_trace", |e| {
        e.gpu(0).memset(900_000..901_000, 4000, 3).graph(0..50, 1, 1, 4);
        e.on_stream(0, 13).kernel(700_000..700_050, "gemm", 2);
        e.with("gridX", 2).with("gridY", 3).with("gridZ", 4).with("blockY", 5).with("blockZ", 6);
        e.with("staticSharedMemory", 1024).with("dynamicSharedMemory", 49_152);
        e.with("contextId", 2).with("greenContextId", 9);
        e.on_stream(0, 7).memcpy(100..661_498, 1, 4_194_304, 1);
        e.with("srcKind", 0).with("dstKind", 2);
    });
    table.has_header(
        "Start (ns),Duration (ns),CorrId,GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Reg/Trd,StcSMem (MB),\
         DymSMem (MB),Bytes (MB),Throughput (MB/s),SrcMemKd,DstMemKd,Device,Ctx,GreenCtx,Strm,Name",
    );
    table.has_rows(&[
        "100,661398,1,,,,,,,,,,4.194,6337.593,Pageable,Device,Synthetic GPU (0),1,,7,\
         [CUDA memcpy Host-to-Device]",
        "700000,50,2,2,3,4,32,5,6,16,0.001,0.049,,,,,Synthetic GPU (0),2,9,13,gemm",
        "900000,1000,3,,,,,,,,,,0.004,4000.000,Device,,Synthetic GPU (0),1,,7,[CUDA memset]",
    ]);
}

#[test]
fn a_copy_of_no_length_has_no_throughput() {
    let table = stats("cuda_gpu_trace", |e| _ = e.memcpy(5..5, 1, 1000, 1));
    assert_eq!(table.pick("Duration,Bytes,Throughput"), ["0,0.001,"]);
}

#[test]
fn device_is_the_exports_gpu_and_devid_the_processs_ordinal() {
    let build = |e: &mut Export| tagged(e.gpu(0).gpu(1).cuda_device(0, 1), "gemm");
    assert_eq!(stats("cuda_gpu_trace", build).pick("Device"), ["Synthetic GPU (1)"]);
    assert_eq!(stats("cuda_kern_exec_trace", build).pick("DevId"), ["0"]);
}

#[test]
fn one_report_keeps_its_own_times() {
    let table = stats("cuda_gpu_trace", |e| _ = e.kernel(10..20, "b", 2).kernel(-30..-5, "a", 1));
    assert_eq!(table.pick("Start,Name"), ["-30,a", "10,b"]);
}
