//! Works out how the parts of a job belong together. Nothing here does I/O.

pub mod clocks;
pub mod drift;
pub mod hosts;
mod lanes;
pub mod messages;
mod process;
pub mod ranks;

pub use lanes::{Lanes, Sharing};
pub use process::Process;
