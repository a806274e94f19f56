//! Every kind of record arrives with the right numbers, from every version of CUPTI.

use serde_json::{Value, json};

use super::kernels;
use super::toolkit::{TOOLKITS, program, traced};
use crate::support::{Kind, Lab, Loss, Recorded, layouts};

#[allow(dead_code)]
#[path = "../../../../../probes/devices/src/cuda/abi.rs"]
mod abi;

const ALL: &str = "--cuda-memory-usage --cuda-um-cpu-page-faults --cuda-um-gpu-page-faults";

/// Each event's length and values, with the name of its call in place of the correlation id.
fn work(run: &Recorded, kind: Kind) -> Value {
    let calls = run.of(Kind::CudaCall);
    let described = run.of(kind).into_iter().map(|span| {
        let mut values = span.values.clone();
        let call = calls.iter().find(|call| call.values[0] == values[3]);
        values[3] = json!(call.map(|call| &call.name));
        json!([span.end - span.start, values])
    });
    described.collect()
}

#[test]
fn layouts_are_those_of_each_version() {
    for toolkit in &TOOLKITS {
        layouts::check("#include <cupti.h>", &toolkit.flags(), &abi::assertions());
    }
}

#[test]
fn every_version_gives_the_same_events() {
    for toolkit in &TOOLKITS {
        println!("CUDA {}", toolkit.version);
        let run = Lab::new().record(&format!(
            "--cupti {} {ALL} {} everything",
            toolkit.cupti(),
            program()
        ));
        assert!(!run.outcome().stderr.contains("CU"), "{}", run.outcome().stderr);
        assert_eq!((run.lost(Loss::Undelivered), run.lost(Loss::DriverDropped)), (0, 0));
        let calls = "cudaSetDevice_v3020 cuMemAlloc_v2 cuMemAllocHost_v2 cudaMemcpy_v3020 cudaLaunchKernel_v7000 \
            cudaLaunchKernel_v7000 cuLaunchKernel cuStreamBeginCapture_v2 cudaLaunchKernel_v7000 \
            cudaLaunchKernel_v7000 cuStreamEndCapture cuGraphLaunch cudaDeviceSynchronize_v3020 cudaMemcpy_v3020 \
            cuMemcpyPeer cuMemsetD8_v2 cuMemAllocManaged cuMemFree_v2";
        assert_eq!(run.names(Kind::CudaCall).join(" "), calls);
        let results: Vec<_> =
            run.named("cudaLaunchKernel_v7000").iter().map(|call| &call.values[1]).collect();
        assert_eq!(results, [0, 1, 0, 0]);
        assert_eq!(kernels(&run), ["_ZN6solver4axpyIfEEvPT_", "by_driver"]);
        let first = json!([
            1,
            2,
            7,
            "cudaLaunchKernel_v7000",
            0,
            2,
            3,
            4,
            32,
            5,
            6,
            512,
            1024,
            5u64 << 30,
            40
        ]);
        assert_eq!(work(&run, Kind::Kernel)[0], json!([2_000_000, first]));
        let copies = json!([
            [100_000, [1, 2, 7, "cudaMemcpy_v3020", 0, 1_000_000, 1, 0, 2]],
            [200_000, [1, 2, 7, "cudaMemcpy_v3020", 0, 2_000_000, 2, 2, 1]],
            [300_000, [1, 2, 7, "cuMemcpyPeer", 0, 3_000_000, 10, 2, 7]],
            [0, [1, 0, 0, null, 0, 8192, 11, 4, 4, 0x7000]],
            [0, [1, 0, 0, null, 0, 4096, 12, 4, 4, 0x7000]],
        ]);
        assert_eq!(work(&run, Kind::Copy), copies);
        assert_eq!(
            work(&run, Kind::Memset),
            json!([[400_000, [1, 2, 7, "cuMemsetD8_v2", 0, 4_000_000, 0, 2]]])
        );
        assert_eq!(work(&run, Kind::Graph), json!([[70_000, [1, 2, 7, "cuGraphLaunch", 3, 3]]]));

        let (wait, call) = (run.of(Kind::Sync), run.only("cudaDeviceSynchronize_v3020"));
        assert!(wait.len() == 1 && wait[0].values[0] == call.values[0]);
        assert!(run.of(Kind::Graph)[0].end <= call.end + 20_000);
        let values = |kind| run.of(kind).iter().map(|span| span.values.clone()).collect::<Value>();
        let address = &run.of(Kind::Allocation)[0].values[1];
        assert_eq!(
            values(Kind::Allocation),
            json!([[1, address, 4_000_000, 0], [1, address, 4_000_000, 1]])
        );
        assert_eq!(values(Kind::PageFault), json!([[1, 0x7000, 6], [null, 0x7000, 1]]));
        assert!(run.names(Kind::PageFault)[1].starts_with(&format!("{}+0x", toolkit.soname)));
        assert_eq!(
            values(Kind::Gpu)[1],
            json!([1, "10111213-1415-1617-1819-1a1b1c1d1e1f", "0000:31:00.0"])
        );
    }
}

#[test]
fn the_commands_read_it_as_they_read_an_export() {
    let lab = Lab::new();
    lab.record(&traced(&format!("{ALL} --cuda-graph-trace=node"), "push step everything pop"));
    let pairs = |report, name: &str, value: &str| {
        lab.table(report).iter().map(|row| json!([row[name], row[value]])).collect::<Value>()
    };
    let kernels = json!([
        ["void solver::axpy<float>(float*)", 2_000_000],
        ["by_driver", 50_000],
        ["second_node", 40_000],
        ["first_node", 30_000]
    ]);
    assert_eq!(pairs("cuda_gpu_kern_sum", "Name", "Total Time (ns)"), kernels);
    let calls = pairs("cuda_api_sum", "Name", "Num Calls");
    for expected in [json!(["cudaLaunchKernel", 4]), json!(["cuLaunchKernel", 1])] {
        assert!(calls.as_array().unwrap().contains(&expected), "{calls}");
    }
    let trace = lab.table("cuda_gpu_trace");
    let first =
        ["Name", "SrcMemKd", "DstMemKd", "Device"].map(|column| trace[0][column].as_str().unwrap());
    assert_eq!(first, ["[CUDA memcpy Host-to-Device]", "Pageable", "Device", "Stand-in GPU 1 (1)"]);
    assert_eq!(pairs("nvtx_gpu_proj_sum", "Range", "Total GPU Ops"), json!([[":step", 8]]));
    assert_eq!(lab.table("um_total_sum").len(), 1);
    lab.run("info run.wakeline").exits(0);
    assert!(lab.info().to_string().contains("Stand-in GPU 1"));
    for line in ["efficiency", "analyze", "convert -o run.prv", "convert -o run.otf2"] {
        lab.run(&format!("{line} run.wakeline")).exits(0);
    }
}

#[test]
fn only_what_is_asked_for_is_recorded() {
    let lab = Lab::new();
    let run = lab.record(&traced("--cuda-trace-all-apis", "everything"));
    assert_eq!((run.named("cudaGetDevice_v3020").len(), run.named("cuCtxGetDevice").len()), (1, 0));
    assert!(run.of(Kind::Allocation).is_empty() && run.of(Kind::PageFault).is_empty());
    assert_eq!(run.of(Kind::Copy).len(), 5);

    let run = lab.record(&format!("-t nvtx --cuda-memory-usage {} everything", program()));
    assert!(run.of(Kind::CudaCall).is_empty());
    run.outcome().says(&["--cuda-memory-usage does nothing without cuda"]);
}

#[test]
fn a_lack_of_unified_memory_is_told_to_those_who_use_it() {
    for (words, is_told) in [("init launch one sync", false), ("everything", true)] {
        let run = Lab::new().record(&traced("-e STAND_IN_NO_UNIFIED=1", words));
        assert_eq!(run.outcome().stderr.contains("refuses to trace unified memory"), is_told);
        assert!(!kernels(&run).is_empty());
    }
}

#[test]
fn threads_fill_many_buffers() {
    let run = Lab::new().record(&traced("--cuda-flush-interval 1", "init threads sync"));
    assert_eq!((kernels(&run).len(), run.lost(Loss::Undelivered)), (12_000, 0));
}
