//! HIP and ROCTx, through a stand-in for rocprofiler-sdk.

use serde_json::json;

use super::{including, work};
use crate::cuda::toolkit::linking;
use crate::support::{Kind, Lab, Loss, build, layouts};

#[allow(dead_code)]
#[path = "../../../../../probes/devices/src/hip/abi.rs"]
mod abi;

fn program(version: u32) -> String {
    let flags = ["-shared", "-fPIC", &format!("-DVERSION={version}")];
    let linked =
        linking(&[&build::with("cc", "devices/hip.c", Some("librocprofiler-sdk.so.1"), &flags)]);
    let flags: Vec<_> = linked.iter().map(String::as_str).chain(["-DMAIN"]).collect();
    build::with("cc", "devices/hip.c", None, &flags)
}

#[test]
fn both_layouts_of_a_record_give_the_same_events() {
    layouts::check(&including("devices/rocprofiler.h"), &[], &abi::assertions());
    for version in [500, 10_000] {
        let lab = Lab::new();
        let run = lab.record(&format!("-t hip {}", program(version)));
        assert_eq!(run.names(Kind::CudaCall), ["hipMemcpy", "hipMemcpy", "hipLaunchKernel"]);
        assert_eq!(
            work(&run, Kind::Kernel),
            json!([[1, 0, 3, "hipLaunchKernel", 0, 16, 2, 1, 64, 2, 1, 2048, null, null, 24]])
        );
        assert_eq!(
            work(&run, Kind::Copy),
            json!([[1, 0, 0, "hipMemcpy", 0, 4096, 1], [0, 0, 0, "hipMemcpy", 0, 512, 2]])
        );
        assert_eq!(run.of(Kind::Gpu)[1].values, json!([1, null, "0001:c1:01.0"]));
        let (whole, step) = (run.only("whole"), run.only("step"));
        assert!(
            whole.holds(step)
                && step.holds(run.only("hipLaunchKernel"))
                && whole.holds(run.only("done"))
        );
        assert!(
            run.names(Kind::ThreadName).contains(&"solver") && run.lost(Loss::Undelivered) == 0
        );
        assert!(run.spans.iter().all(|span| !span.is_unfinished));

        let kernel = &lab.table("cuda_gpu_trace")[2];
        assert_eq!(
            json!([kernel["Name"], kernel["Duration (ns)"], kernel["Device"]]),
            json!(["saxpy(float*)", 700, "Second (1)"])
        );
        assert!(
            lab.table("nvtx_gpu_proj_sum")
                .iter()
                .any(|row| row["Range"] == ":step" && row["Total GPU Ops"] == 1)
        );
    }
}

#[test]
fn a_kill_keeps_all_that_had_ended() {
    let lab = Lab::new();
    let run =
        lab.finish(lab.command(&format!("record -o run -t hip {} killed", program(10_000))), None);
    assert_eq!((run.of(Kind::Copy).len(), run.lost(Loss::Undelivered)), (2, 1));
    assert!(run.only("hipDeviceSynchronize").is_unfinished);
}

#[test]
fn nothing_is_recorded_while_paused_or_with_an_unknown_version() {
    let run = Lab::new().record(&format!("-t hip --paused {}", program(10_000)));
    assert!(run.spans.iter().all(|span| span.kind.is_definition()));
    let run = Lab::new().record(&format!("-t hip {}", program(20_000)));
    run.outcome().says(&["HIP is not traced: rocprofiler-sdk 2.0"]);
    assert!(run.of(Kind::CudaCall).is_empty());
}
