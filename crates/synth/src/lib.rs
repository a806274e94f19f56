//! Writes made-up reports in the schema of Nsight Systems' SQLite export.
//!
//! [`Export`] builds one file event by event, for tests. [`write_job`] writes
//! every rank of a small training job, for `wakeline demo`. [`faults`] simulates
//! jobs with a planted fault, to score `wakeline stragglers`. [`otf2`] writes OTF2 archives
//! record by record.

mod export;
pub mod faults;
mod job;
pub mod otf2;

pub use export::{Cell, DEFAULT_EPOCH_NS, DEFAULT_PID, Export, Message, Span, global_tid};
pub use job::{Job, write_job};
