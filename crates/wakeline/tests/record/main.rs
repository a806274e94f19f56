//! Records real programs, and reads what was written.

mod nvtx;
mod processes;
mod support;
