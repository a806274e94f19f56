//! What the tests share: a sandbox to run in, small inputs, and views of the results.

mod converted;
pub mod everything;
mod inputs;
mod nsys;
mod outcome;
pub mod pack;
mod sandbox;
mod types;

pub use converted::Converted;
pub use inputs::{launch, message, tagged};
pub use nsys::Behaviour;
pub use outcome::Outcome;
pub use sandbox::{Sandbox, convert, convert_with};
pub use types::*;
pub use wakeline_model::Loss;
pub use wakeline_synth::{Cell, DEFAULT_EPOCH_NS, Export, global_tid};
