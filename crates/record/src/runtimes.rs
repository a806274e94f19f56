//! What `--trace` can name, and how each gets its part of the probe into a program.

use crate::libraries::SITE;

#[derive(Clone, Copy)]
pub enum Attach {
    Preload,
    /// A variable that holds the library's path.
    Variable(&'static str),
    /// A variable that holds a list of paths, joined by colons.
    List(&'static str),
    /// The core loads it beside a library that defines this symbol, and calls `wakeline_attach`.
    Symbol(&'static str),
}

pub struct Runtime {
    pub name: &'static str,
    pub about: &'static str,
    pub is_default: bool,
    /// Each with the folder of `probes/` that it loads.
    pub attach: &'static [(Attach, &'static str)],
}

pub const RUNTIMES: &[Runtime] = &[
    Runtime {
        name: "nvtx",
        about: "NVTX ranges and marks",
        is_default: true,
        attach: &[(Attach::Variable("NVTX_INJECTION64_PATH"), "core")],
    },
    Runtime {
        name: "python",
        about: "Python's functions",
        is_default: false,
        attach: &[(Attach::List("PYTHONPATH"), SITE)],
    },
    Runtime {
        name: "torch",
        about: "torch.distributed's collectives, iterations and data loaders",
        is_default: true,
        attach: &[(Attach::List("PYTHONPATH"), SITE)],
    },
    Runtime {
        name: "cuda",
        about: "CUDA calls, kernels, copies and waits",
        is_default: true,
        attach: &[(Attach::Variable("CUDA_INJECTION64_PATH"), "devices")],
    },
    Runtime {
        name: "cublas",
        about: "cuBLAS calls",
        is_default: false,
        attach: &[(Attach::Preload, "devices")],
    },
    Runtime {
        name: "cudnn",
        about: "cuDNN calls",
        is_default: false,
        attach: &[(Attach::Preload, "devices")],
    },
    Runtime {
        name: "osrt",
        about: "Locks, waits, sleeps, and file and socket I/O",
        is_default: true,
        attach: &[(Attach::Preload, "host")],
    },
    Runtime {
        name: "nccl",
        about: "NCCL's and RCCL's operations",
        is_default: true,
        attach: &[(Attach::Variable("NCCL_PROFILER_PLUGIN"), "devices")],
    },
    Runtime {
        name: "hip",
        about: "HIP calls, kernels and copies, and ROCTx",
        // With this variable set, HIP ends a program that cannot load rocprofiler-sdk.
        is_default: false,
        attach: &[(Attach::List("ROCP_TOOL_LIBRARIES"), "devices")],
    },
    Runtime {
        name: "opencl",
        about: "OpenCL calls, kernels and copies",
        is_default: true,
        attach: &[(Attach::List("OPENCL_LAYERS"), "devices")],
    },
    Runtime {
        name: "openacc",
        about: "OpenACC regions, launches and data moves, with GCC",
        // Every program with libgomp would load us, and a static one cannot do that safely.
        is_default: false,
        attach: &[(Attach::Variable("ACC_PROFLIB"), "devices")],
    },
    Runtime {
        name: "mpi",
        about: "MPI calls, messages and collectives",
        is_default: true,
        attach: &[(Attach::Symbol("PMPI_Init"), "hpc")],
    },
    Runtime {
        name: "oshmem",
        about: "OpenSHMEM's puts, gets, atomics and collectives",
        is_default: true,
        attach: &[(Attach::Symbol("shmem_init"), "hpc")],
    },
    Runtime {
        name: "openmp",
        about: "OpenMP's regions, loops, tasks, barriers, locks and offload",
        is_default: false,
        attach: &[
            (Attach::List("OMP_TOOL_LIBRARIES"), "hpc"),
            (Attach::Symbol("GOMP_parallel"), "hpc"),
        ],
    },
    Runtime {
        name: "pthread",
        about: "Threads, locks and waits, with links to what ended each wait",
        is_default: false,
        attach: &[(Attach::Preload, "host")],
    },
    Runtime {
        name: "functions",
        about: "Functions that were built with -finstrument-functions",
        is_default: true,
        attach: &[(Attach::Preload, "host")],
    },
    Runtime {
        name: "counters",
        about: "The CPU's counters for each range and function",
        is_default: false,
        attach: &[],
    },
];

pub fn named(name: &str) -> Option<&'static Runtime> {
    RUNTIMES.iter().find(|runtime| runtime.name.eq_ignore_ascii_case(name))
}
