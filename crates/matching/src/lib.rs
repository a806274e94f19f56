//! Works out how the parts of a job belong together. Nothing here does I/O.

pub mod clocks;
pub mod drift;
pub mod hosts;
mod lanes;
pub mod launches;
mod memory;
pub mod messages;
mod process;
pub mod ranks;
mod switches;

pub use lanes::{Lanes, Sharing};
pub use memory::MemoryInUse;
pub use process::Process;
pub use switches::Switches;
