//! Records real programs, and reads what was written.

mod capture;
mod flags;
mod jobs;
mod nvtx;
mod processes;
mod python;
mod support;
mod survival;
mod unharmed;
