//! Records real programs, and reads what was written.

#[macro_use]
#[path = "../../../../probes/devices/src/layout.rs"]
mod layout;

mod capture;
mod cuda;
mod flags;
mod jobs;
mod nvtx;
mod processes;
mod python;
mod support;
mod survival;
mod unharmed;
