//! Simulated training jobs with one planted fault, and the truth about them.
//!
//! This is a model of how jobs behave, not of how they are analysed: no time is placed by
//! hand, each follows from what the host, a stream or another rank was waiting for.
//!
//! ```
//! use wakeline_synth::faults::{FaultKind, Scenario, Size};
//!
//! # let folder = tempfile::tempdir()?;
//! let scenario = Scenario::from_seed(1, FaultKind::SlowGpu, Size { gpus: 8, steps: 10 })?;
//! let truth = scenario.write(folder.path())?;
//! assert!(truth.cost_ns > Some(0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod draw;
mod fault;
mod layout;
mod plant;
mod program;
mod random;
mod rank;
mod scenario;
mod simulation;
#[cfg(test)]
mod tests;
mod timeline;
mod truth;
mod write;

pub use draw::{NoSuchJob, Size};
pub use fault::{Fault, FaultKind, HostPhase, Stall};
pub use layout::Layout;
pub use scenario::{Clock, Model, NcclRanges, Noise, Scenario, Schedule, StepRanges, Style};
pub use truth::{Culprit, HostClock, Totals, Truth};
