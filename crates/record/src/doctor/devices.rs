//! The GPU runtimes. A program may bring libraries of its own, which this cannot know of.

use std::path::{Path, PathBuf};

use wakeline_model::words::{counted, path};

use super::Finding;

pub fn examine() -> Vec<Finding> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let has_driver = Path::new("/proc/driver/nvidia").exists() || Path::new("/dev/dxg").exists();
    let cuda = match (
        has_driver,
        cupti::candidates(&[], None).into_iter().find(|file| file.is_absolute()),
    ) {
        (false, _) => Finding::unavailable(
            "cuda",
            "there is no NVIDIA driver",
            "run this on a node with NVIDIA GPUs",
        ),
        (true, Some(file)) => {
            Finding::works("cuda", format!("{}, unless the program has a CUPTI", path(&file)))
        }
        (true, None) => Finding::limited(
            "cuda",
            "no CUPTI was found, so only programs that bring one are traced, as PyTorch does",
            "set CUDA_HOME to a toolkit of CUDA 11.8 or later",
        ),
    };
    let rocm = variable("ROCM_PATH").unwrap_or("/opt/rocm".into()).join("lib");
    let hip = match cupti::entries(&rocm, "librocprofiler-sdk.so").first() {
        Some(file) => Finding::works("hip", format!("with --trace hip, through {}", path(file))),
        None => Finding::unavailable(
            "hip",
            format!("{} has no rocprofiler-sdk", path(&rocm)),
            "install it from ROCm 6.2 or later, and set ROCM_PATH",
        ),
    };
    let vendors = variable("OCL_ICD_VENDORS").unwrap_or("/etc/OpenCL/vendors".into());
    let opencl = match cupti::entries(&vendors, "").len() + usize::from(vendors.is_file()) {
        0 => Finding::unavailable(
            "opencl",
            format!("{} names no driver", path(&vendors)),
            "install your device's OpenCL driver",
        ),
        count => Finding::works(
            "opencl",
            format!("{}, if the program's loader has layers", counted(count, "driver")),
        ),
    };
    let nccl = Finding::works("nccl", "as a plug-in, from NCCL 2.23 on; before that, through NVTX");
    let openacc =
        Finding::works("openacc", "with --trace openacc, through the runtime of GCC 10 or later");
    vec![cuda, nccl, hip, opencl, openacc]
}

#[path = "../../../../probes/devices/src/cuda/places.rs"]
mod cupti;
