//! Writes made-up reports in the schema of Nsight Systems' SQLite export.
//!
//! [`Export`] builds one file event by event, for tests. [`write_job`] writes
//! every rank of a small training job, for `wakeline demo`. [`faults`] simulates
//! jobs with a planted fault, to score `wakeline stragglers`.

mod export;
pub mod faults;
mod job;

pub use export::{Cell, DEFAULT_EPOCH_NS, DEFAULT_PID, Export, Message, Span, global_tid};
pub use job::{Job, write_job};
