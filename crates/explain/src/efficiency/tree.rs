//! The metrics as people read them: each above the factors that multiply to it.

use super::{Efficiency, Metrics};

/// One metric of several runs.
pub struct Line {
    /// Its name in JSON.
    pub key: &'static str,
    pub label: &'static str,
    pub depth: usize,
    pub values: Vec<Option<f64>>,
}

pub struct Tree {
    pub title: &'static str,
    pub lines: Vec<Line>,
}

macro_rules! lines {
    ($runs:expr, $depth:expr; $($indent:literal $key:ident $label:literal,)*) => {
        vec![$(Line {
            key: stringify!($key),
            label: $label,
            depth: $depth + $indent,
            values: $runs.iter().map(|run| run.metrics.$key).collect(),
        },)*]
    };
}

/// The host's and the devices', with the branches that apply to any of the runs.
pub fn trees(runs: &[Efficiency]) -> [Tree; 2] {
    let any = |of: fn(&Metrics) -> Option<f64>| runs.iter().any(|run| of(&run.metrics).is_some());
    let is_scaled = any(|m| m.computation_scalability) || any(|m| m.device_computation_scalability);
    let (top, mut host, mut device) = (usize::from(is_scaled), Vec::new(), Vec::new());
    if is_scaled {
        host.extend(lines!(runs, 0; 0 global_efficiency "Global efficiency",));
        device.extend(lines!(runs, 0; 0 device_global_efficiency "Global efficiency",));
    }
    host.extend(lines!(runs, top; 0 parallel_efficiency "Parallel efficiency",));
    let has_threads = any(|m| m.openmp_parallel_efficiency);
    if has_threads && any(|m| m.mpi_parallel_efficiency) {
        host.extend(lines!(runs, top;
            1 mpi_parallel_efficiency "MPI parallel efficiency",
            2 mpi_load_balance "Load balance",
            2 mpi_communication_efficiency "Communication",
            3 serialisation_efficiency "Serialisation",
            3 transfer_efficiency "Transfer",
            1 openmp_parallel_efficiency "OpenMP parallel efficiency",
            2 openmp_load_balance "Load balance",
            2 openmp_communication_efficiency "Communication",
        ));
    } else {
        host.extend(lines!(runs, top;
            1 load_balance "Load balance",
            1 communication_efficiency "Communication",
            2 serialisation_efficiency "Serialisation",
            2 transfer_efficiency "Transfer",
        ));
    }
    if any(|m| m.offload_efficiency) {
        host.extend(lines!(runs, top; 1 offload_efficiency "Device offload",));
    }
    device.extend(lines!(runs, top; 0 device_parallel_efficiency "Parallel efficiency",));
    if any(|m| m.device_parallel_efficiency) {
        device.extend(lines!(runs, top;
            1 device_load_balance "Load balance",
            1 device_communication_efficiency "Communication",
            1 device_orchestration_efficiency "Orchestration",
        ));
    }
    if is_scaled {
        host.extend(lines!(runs, 1;
            0 computation_scalability "Computation scalability",
            1 instruction_scalability "Instructions",
            1 ipc_scalability "IPC",
            1 frequency_scalability "Frequency",
        ));
        device.extend(lines!(runs, 1; 0 device_computation_scalability "Computation scalability",));
    }
    device.extend(lines!(runs, 0; 0 overlap "Communication hidden by compute",));
    [Tree { title: "Host", lines: host }, Tree { title: "Device", lines: device }]
}
