//! Starts a program under the probes, and writes its recording.
//!
//! The recorder stays the program's parent. It empties the pool that the probes fill, pairs the
//! beginnings of spans with their ends, and appends chunks to its own file of the recording.

mod clock;
pub mod control;
mod counters;
mod cpu;
mod destination;
pub mod doctor;
mod drain;
mod elf;
mod environment;
mod functions;
mod gpus;
mod job;
mod journal;
mod libraries;
mod options;
mod pairing;
mod perf;
mod profile;
mod program;
pub mod remote;
mod ring;
pub mod runtimes;
mod session;
mod signals;
mod signing;
mod sink;
mod windows;

pub use counters::{COUNTERS, Counter, DEFAULT_COUNTERS};
pub use cpu::{Backtrace, Sampling};
pub use functions::filter::Filter;
pub use job::Job;
pub use options::{GpuMetrics, Options, Trigger, TriggerSource};
pub use profile::score;
pub use session::{Summary, record};
pub use signals::{end_like, signal_name, signal_number};
