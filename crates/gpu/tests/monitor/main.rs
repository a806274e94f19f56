//! The monitor on a stand-in for NVML, and on `sys` and `proc` trees as the kernel documents them.

mod amd;
mod faults;
mod instances;
mod intel;
mod jobs;
mod nvidia;
mod processes;
mod support;
