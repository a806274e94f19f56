//! What the tests of tables share, on top of the sandbox.

mod inputs;
mod names;
mod table;

pub use crate::support::*;
pub use inputs::{MS, ONE, THREE, US, launched, three_and_one};
pub use names::{REPORTS, RULES, list};
pub use table::{Table, analyze, stats};
pub use wakeline_synth::Span;
