//! Live readings of GPUs and of the processes that use them.
//!
//! A [`Monitor`] finds the devices and gives [`Sample`]s. All text in a sample is as the system
//! gave it, control characters included: whoever shows it must escape it.

mod counter;
mod demo;
mod drm;
mod job;
mod monitor;
mod nvidia;
mod processes;
mod sample;
mod signal;
mod worker;

pub use demo::Demo;
pub use monitor::{Monitor, Options};
pub use sample::{
    Device, Instance, InstanceKind, Process, ProcessKind, Sample, Status, Vendor, Virtualization,
    Xid, host_name,
};
pub use signal::{Identity, Signal, SignalError, signal};
