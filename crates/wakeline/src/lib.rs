//! Tells people who run GPU and HPC jobs where their time went.
//!
//! This is the `wakeline` program as a library. [`open`] gives a [`Job`], whose methods are named
//! after the commands and give their results.
//!
//! ```
#![doc = example_job!()]
//! let job = wakeline::open([folder])?;
//!
//! let tables = job.stats().table("cuda_gpu_kern_sum").run()?;
//! let slowest = tables[0].column("Name").unwrap().get(0);
//! assert!(slowest.as_str().unwrap().contains("AllReduce"));
//!
//! let report = job.stragglers().run()?;
//! assert_eq!(report.json()["stragglers"][0]["rank"], 2);
//! for warning in report.warnings() {
//!     eprintln!("{warning}");
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! In the examples, `folder` holds the job of `wakeline demo --ranks 4 --steps 10`.
//!
//! The library prints nothing and handles no signal. What a command would say on standard error is
//! in a result's `warnings()` and `notes()`, and a [`Cancel`] ends a call early. Each call has its
//! own threads, which end with it.
#![warn(missing_docs)]

/// The hidden lines with which an example makes its `folder`.
macro_rules! example_job {
    () => {
        "# let scratch = tempfile::tempdir()?;
# let folder = scratch.path();
# wakeline_synth::write_job(folder, &wakeline_synth::Job { ranks: 4, steps: 10 })?;"
    };
}
use example_job;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;

mod api;
#[doc(hidden)]
pub mod cli;
mod cluster;
mod commands;
mod console;
mod options;
#[doc(hidden)]
pub mod program;
mod summary;

pub use api::{
    Align, Batches, Cancel, Column, Error, ErrorKind, Events, Job, Options, Report, Result, Table,
    Type, Value, open, request,
};
/// The command line's syntax for sizes and times, for the Python package. It is no part of the API.
#[doc(hidden)]
pub use options::values as syntax;
use wakeline_model::words;
