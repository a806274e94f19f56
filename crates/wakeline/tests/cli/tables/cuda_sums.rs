//! The summaries of CUDA calls, kernels, copies and memsets.

use super::support::*;

#[test]
fn cuda_api_sum_drops_version_suffixes() {
    let table = stats("cuda_api_sum", |e| {
        three_and_one(["cudaMalloc_v3020", "cuInit"], |span, name| _ = e.cuda_call(span, name, 1));
    });
    table.has_header("H,Num Calls,S,Name");
    table.has_rows(&[format!("{THREE},cudaMalloc"), format!("{ONE},cuInit")]);
}

#[test]
fn a_version_of_four_digits_is_dropped_and_one_of_five_kept_as_in_published_tables() {
    let table = stats("cuda_api_sum", |e| {
        e.cuda_call(0..10, "cudaFree_v3020", 1).cuda_call(20..50, "cudaFree_v4000", 2);
        e.cuda_call(60..65, "cudaGraphLaunch_v10000", 3);
    });
    assert_eq!(
        table.pick("Total Time,Num Calls,Name"),
        ["40,2,cudaFree", "5,1,cudaGraphLaunch_v10000"]
    );
}

#[test]
fn a_backtrace_row_is_not_a_second_call() {
    let build = |e: &mut Export| {
        e.cuda_call(5..40, "cudaMalloc", 1).with("eventClass", 67);
        e.cuda_call(10..30, "cudaMalloc_v3020", 1);
    };
    assert_eq!(stats("cuda_api_sum", build).pick("Total Time,Num Calls"), ["20,1"]);
    assert_eq!(stats("cuda_api_trace", build).pick("Start,Duration"), ["10,20"]);
}

#[test]
fn cuda_gpu_kern_sum_has_a_row_for_each_name() {
    let table = stats("cuda_gpu_kern_sum", |e| {
        three_and_one(["relu", "gemm"], |span, name| _ = e.kernel(span, name, 1));
        e.memcpy(500..900, 1, 8, 2);
    });
    table.has_header("H,Instances,S,Name");
    table.has_rows(&[format!("{THREE},relu"), format!("{ONE},gemm")]);
}

/// Two instances of one template, and a kernel without a mangled name.
fn templates(e: &mut Export) {
    e.range(0..50, "outer").range(5..20, "inner");
    for (call, run, full, mangled) in [
        (10..15, 100..140, "void add<float>(float *)", "_Z3addIfEvPT_"),
        (30..35, 200..230, "void add<int>(int *)", "_Z3addIiEvPT_"),
    ] {
        launched(e, call, run, "add").with("demangledName", Cell::Name(full));
        e.with("mangledName", Cell::Name(mangled));
    }
    launched(e, 60..65, 300..320, "fill").with("demangledName", Cell::Name("fill(int)"));
}

#[test]
fn every_kernel_report_takes_the_naming_arguments() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", templates);
    let cases: [(_, &[_]); 5] = [
        ("", &["fill(int)", "void add<float>(float *)", "void add<int>(int *)"]),
        (":base", &["add", "fill"]),
        (":mangled", &["_Z3addIfEvPT_", "_Z3addIiEvPT_", "fill(int)"]),
        (":nvtx-name:base", &["fill", "inner/add", "outer/add"]),
        (
            ":nvtx-name",
            &["fill(int)", "inner/void add<float>(float *)", "outer/void add<int>(int *)"],
        ),
    ];
    for (report, column) in [
        ("cuda_gpu_kern_sum", "Name"),
        ("cuda_gpu_kern_gb_sum", "Name"),
        ("cuda_gpu_sum", "Operation"),
        ("cuda_api_gpu_sum", "Operation"),
        ("cuda_gpu_trace", "Name"),
        ("cuda_kern_exec_sum", "Kernel Name"),
        ("cuda_kern_exec_trace", "Kernel Name"),
    ] {
        for (arguments, expected) in cases {
            let table = sandbox.stats(&format!("a.sqlite -r {report}{arguments}"));
            let mut names = table.pick_sorted(column);
            names.retain(|name| !name.ends_with("cudaLaunchKernel"));
            names.dedup();
            assert_eq!(names, expected, "{report}{arguments}");
        }
    }
}

#[test]
fn base_joins_the_instances_of_a_template() {
    stats("cuda_gpu_kern_sum:base", templates)
        .has_rows(&["77.8,70,2,35.0,35.0,30,40,7.1,add", "22.2,20,1,20.0,20.0,20,20,0.0,fill"]);
}

#[test]
fn nvtx_name_follows_the_launch_and_not_the_kernel() {
    let table = stats("cuda_gpu_kern_sum:nvtx-name", |e| {
        launched(e.range(0..20, "launching").range(90..200, "running"), 5..10, 100..150, "gemm");
        e.on_thread(100, 101).range(4..11, "another thread");
    });
    assert_eq!(table.pick("Name"), ["launching/gemm"]);
}

#[test]
fn cuda_gpu_kern_gb_sum_groups_by_grid_and_block() {
    let table = stats("cuda_gpu_kern_gb_sum", |e| {
        three_and_one([(148, 32), (12_345, 1024)], |span, (grid, block)| {
            e.kernel(span, "gemm", 1).with("gridX", grid).with("gridZ", 3).with("blockX", block);
        });
    });
    table.has_header("H,Instances,S,GridXYZ,BlockXYZ,Name").has_rows(&[
        format!("{THREE}, 148    1    3,  32    1    1,gemm"),
        format!("{ONE},12345    1    3,1024    1    1,gemm"),
    ]);
}

/// The memset is short but large, so time and size give opposite orders.
fn transfers(e: &mut Export) {
    e.memcpy(0..60, 1, 1_000_000, 1).memcpy(70..80, 1, 6_000_000, 2);
    e.memcpy(90..110, 1, 2_000_000, 3).memset(200..210, 41_943_040, 4);
}

#[test]
fn cuda_gpu_mem_time_sum_is_sorted_by_time() {
    stats("cuda_gpu_mem_time_sum", transfers).has_header("H,Count,S,Operation").has_rows(&[
        format!("{THREE},[CUDA memcpy Host-to-Device]"),
        format!("{ONE},[CUDA memset]"),
    ]);
}

#[test]
fn cuda_gpu_mem_size_sum_is_in_decimal_megabytes_and_sorted_by_size() {
    stats("cuda_gpu_mem_size_sum", transfers)
        .has_header("Total (MB),Count,Avg (MB),Med (MB),Min (MB),Max (MB),StdDev (MB),Operation")
        .has_rows(&[
            "41.943,1,41.943,41.943,41.943,41.943,0.000,[CUDA memset]",
            "9.000,3,3.000,2.000,1.000,6.000,2.646,[CUDA memcpy Host-to-Device]",
        ]);
}

#[test]
fn each_kind_of_copy_has_its_name() {
    let table = stats("cuda_gpu_mem_time_sum", |e| {
        e.memcpy(0..40, 2, 8, 1).memcpy(0..30, 8, 8, 2).migration(0..20, 4096);
    });
    let kinds = ["Device-to-Host", "Device-to-Device", "Unified Host-to-Device"];
    assert_eq!(table.pick("Operation"), kinds.map(|kind| format!("[CUDA memcpy {kind}]")));
}

fn of_every_category(e: &mut Export) {
    launched(e, 0..100, 200..250, "gemm").memcpy(300..330, 2, 8, 2).memset(400..420, 8, 3);
    e.graph(1000..5000, 1, 1, 4).sync(0..9000, 3, 5);
}

#[test]
fn cuda_gpu_sum_has_kernels_and_transfers_but_no_graphs_or_waits() {
    stats("cuda_gpu_sum", of_every_category)
        .has_header("H,Instances,S,Category,Operation")
        .has_rows(&[
            "50.0,50,1,50.0,50.0,50,50,0.0,CUDA_KERNEL,gemm",
            "30.0,30,1,30.0,30.0,30,30,0.0,MEMORY_OPER,[CUDA memcpy Device-to-Host]",
            "20.0,20,1,20.0,20.0,20,20,0.0,MEMORY_OPER,[CUDA memset]",
        ]);
}

#[test]
fn cuda_api_gpu_sum_adds_the_calls() {
    stats("cuda_api_gpu_sum", of_every_category)
        .has_header("H,Instances,S,Category,Operation")
        .has_rows(&[
            "50.0,100,1,100.0,100.0,100,100,0.0,CUDA_API,cudaLaunchKernel",
            "25.0,50,1,50.0,50.0,50,50,0.0,CUDA_KERNEL,gemm",
            "15.0,30,1,30.0,30.0,30,30,0.0,MEMORY_OPER,[CUDA memcpy Device-to-Host]",
            "10.0,20,1,20.0,20.0,20,20,0.0,MEMORY_OPER,[CUDA memset]",
        ]);
}
