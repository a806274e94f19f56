//! CUDA, through stand-ins for the driver and CUPTI that are compiled with NVIDIA's headers.

mod capture;
mod check;
mod libraries;
mod records;
mod search;
pub mod toolkit;

use crate::support::{Kind, Recorded};

/// The names of the kernels, each of which must lie after the start of exactly one call.
#[track_caller]
pub fn kernels(run: &Recorded) -> Vec<&str> {
    let mut calls = std::collections::BTreeMap::new();
    for call in run.of(Kind::CudaCall) {
        assert!(calls.insert((call.pid, call.values[0].as_i64()), call).is_none(), "{call:?}");
    }
    for kernel in run.of(Kind::Kernel) {
        let call = calls[&(kernel.pid, kernel.values[3].as_i64())];
        // The cycle counter is fitted to the GPU's clock, but not to the nanosecond.
        assert!(call.name.contains("Launch") && call.start <= kernel.start + 20_000, "{kernel:?}");
    }
    run.names(Kind::Kernel)
}
