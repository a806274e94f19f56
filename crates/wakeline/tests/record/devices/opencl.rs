//! OpenCL, with the real loader and PoCL.

use serde_json::json;

use super::work;
use crate::support::{Kind, Lab, Loss, build, layouts};

#[allow(dead_code)]
#[path = "../../../../../probes/devices/src/opencl/abi.rs"]
mod abi;

const ONLY_POCL: (&str, &str) = ("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd");

#[test]
fn numbers_and_places_are_those_of_the_headers() {
    macro_rules! places {
        ($($place:literal $name:ident $role:expr;)*) => {
            [$(format!("offsetof(cl_icd_dispatch, {}) == 8 * {}", stringify!($name), $place)),*]
        };
    }
    let assertions = [abi::assertions(), abi::opencl_functions!(places).into()].concat();
    layouts::check(
        "#include <CL/cl_layer.h>",
        &["-DCL_TARGET_OPENCL_VERSION=300".into()],
        &assertions,
    );
}

#[test]
fn work_has_the_times_of_its_device_and_the_program_sees_no_change() {
    let (lab, program) = (Lab::new(), build::with("cc", "devices/opencl.c", None, &["-lOpenCL"]));
    let record = |line: &str, code| {
        let mut command = lab.command(&format!("record -f -o run {line}"));
        command.envs([ONLY_POCL]);
        lab.finish(command, code)
    };
    let (plain, run) = (record(&format!("-t none {program}"), Some(0)), record(&program, Some(0)));
    assert!(plain.outcome().stdout.ends_with("12 252 64\n") && plain.of(Kind::CudaCall).is_empty());
    assert_eq!(run.outcome().stdout, plain.outcome().stdout);

    let kernel = |queue| json!([0, 0, queue, "clEnqueueNDRangeKernel", 0, 4, 2, 1, 16, 2, 1]);
    assert_eq!(work(&run, Kind::Kernel), json!([kernel(1), kernel(2)]));
    assert_eq!(work(&run, Kind::Memset), json!([[0, 0, 1, "clEnqueueFillBuffer", 0, 64]]));
    let copies = json!([
        [0, 0, 1, "clEnqueueWriteBuffer", 0, 1024, 1],
        [0, 0, 4, "clEnqueueCopyBuffer", 0, 512, 8],
        [0, 0, 4, "clEnqueueCopyBufferToImage", 0, 128, 7],
        [0, 0, 4, "clEnqueueReadBufferRect", 0, 256, 2],
    ]);
    assert_eq!(work(&run, Kind::Copy), copies);
    let timed = run.named("twice")[1];
    run.outcome().says(&[&format!("took {} ns", timed.end - timed.start)]);
    // PoCL's clock is the host's raw one, which may run a little faster.
    assert!(timed.end <= run.only("clWaitForEvents").end + 1_000_000);
    assert_eq!(run.named("clEnqueueNDRangeKernel")[1].values[1], -53);
    assert_eq!((run.named("clGetEventProfilingInfo").len(), run.lost(Loss::Undelivered)), (2, 0));
    assert_eq!(lab.table("cuda_gpu_kern_sum")[0]["Instances"], 2);
    for line in ["efficiency", "convert -o run.prv", "convert -o run.otf2"] {
        lab.run(&format!("{line} run.wakeline")).exits(0);
    }

    let killed = record(&format!("{program} killed"), None);
    assert_eq!((killed.named("twice").len(), killed.lost(Loss::Undelivered)), (2, 1));
}
