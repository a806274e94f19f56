//! cuda_kern_exec_trace, cuda_kern_exec_sum, and which call launched a kernel.

use super::support::*;

/// `gemm` is queued twice, and once starts as its call ends; `relu` ends before its call does.
fn queued(e: &mut Export) {
    launched(e, 100..130, 130..150, "gemm");
    launched(e, 200..300, 220..240, "relu");
    launched(e, 0..10, 40..100, "gemm");
    launched(e, 20..40, 150..160, "gemm");
    e.kernel(400..900, "never launched", 999);
}

#[test]
fn cuda_kern_exec_trace_shows_only_positive_queue_times() {
    let table = stats("cuda_kern_exec_trace", queued);
    table.has_header(
        "API Start (ns),API Dur (ns),Queue Start (ns),Queue Dur (ns),Kernel Start (ns),\
         Kernel Dur (ns),Total Dur (ns),PID,TID,DevId,API Function,GridXYZ,BlockXYZ,Kernel Name",
    );
    let place = "100,100,0,cudaLaunchKernel,   1    1    1,  32    1    1";
    table.has_rows(&[
        format!("0,10,10,30,40,60,100,{place},gemm"),
        format!("20,20,40,110,150,10,140,{place},gemm"),
        format!("100,30,,,130,20,50,{place},gemm"),
        format!("200,100,,,220,20,100,{place},relu"),
    ]);
}

#[test]
fn cuda_kern_exec_sum_has_total_call_queue_and_kernel_times() {
    let table = stats("cuda_kern_exec_sum", queued);
    let times = ["T", "A", "Q", "K"].map(|part| {
        ["Avg", "Med", "Min", "Max", "StdDev"].map(|name| format!("{part}{name} (ns)")).join(",")
    });
    table.has_header(&format!(
        "PID,TID,DevId,Count,QCount,{},API Name,Kernel Name",
        times.join(",")
    ));
    table.has_rows(&[
        "100,100,0,3,2,96.7,100.0,50,140,45.1,20.0,20.0,10,30,10.0,70.0,70.0,30,110,56.6,\
         30.0,20.0,10,60,26.5,cudaLaunchKernel,gemm",
        "100,100,0,1,0,100.0,100.0,100,100,0.0,100.0,100.0,100,100,0.0,,,,,,\
         20.0,20.0,20,20,0.0,cudaLaunchKernel,relu",
    ]);
}

#[test]
fn cuda_kern_exec_sum_splits_by_thread_device_and_call() {
    let table = stats("cuda_kern_exec_sum", |e| {
        launched(e, 0..10, 20..400, "gemm");
        e.cuda_call(20..30, "cuLaunchKernel", 99).kernel(40..320, "gemm", 99);
        launched(e.on_stream(1, 7), 40..50, 60..240, "gemm");
        launched(e.on_thread(100, 101), 60..70, 80..160, "gemm");
    });
    let expected = [
        "100,0,400,cudaLaunchKernel",
        "100,0,300,cuLaunchKernel",
        "100,1,200,cudaLaunchKernel",
        "101,1,100,cudaLaunchKernel",
    ];
    assert_eq!(table.pick("TID,DevId,TMax,API Name"), expected);
}

#[test]
fn correlation_ids_hold_within_a_process() {
    let table = stats("cuda_kern_exec_trace", |e| {
        launch(e.on_thread(200, 200), 10, "second", 7);
        launch(e.on_thread(100, 100), 0, "first", 7);
    });
    assert_eq!(table.pick("API Start,PID,Kernel Name"), ["0,100,first", "10,200,second"]);
}

#[test]
fn a_call_inside_another_with_its_id_is_not_the_launch() {
    let table = stats("cuda_kern_exec_trace", |e| {
        e.cuda_call(12..18, "cuLaunchKernel", 1);
        launch(e, 10, "gemm", 1);
    });
    assert_eq!(table.pick("API Start,API Function"), ["10,cudaLaunchKernel"]);
}

#[test]
fn of_calls_with_one_id_the_last_before_the_kernel_is_taken_or_else_the_first() {
    let table = stats("cuda_kern_exec_trace", |e| {
        [300, 100, 200].into_iter().for_each(|at| _ = e.cuda_call(at..at + 9, "cuLaunchKernel", 1));
        e.kernel(50..60, "early", 1).kernel(200..210, "at once", 1).kernel(400..410, "late", 1);
    });
    assert_eq!(table.pick("API Start,Kernel Name"), ["100,early", "200,at once", "300,late"]);
}
