//! Records real programs, and reads what was written.

#[macro_use]
#[path = "../../../../probes/devices/src/layout.rs"]
mod layout;

mod capture;
mod cuda;
mod devices;
mod flags;
mod functions;
mod jobs;
mod mpi;
#[path = "../common/mpi_settings.rs"]
mod mpi_settings;
mod nvtx;
mod openmp;
mod os;
mod processes;
mod profiles;
mod python;
mod samples;
mod stored;
mod support;
mod survival;
mod unharmed;
