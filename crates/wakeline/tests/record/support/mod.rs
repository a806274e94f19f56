//! What the tests of `record` share: a folder to work in, programs to run, and views of the result.

pub mod build;
mod lab;
pub mod layouts;
#[allow(dead_code)]
#[path = "../../cli/support/outcome.rs"]
mod outcome;
mod recorded;
mod running;

pub use lab::{Lab, until};
pub use outcome::Outcome;
pub use recorded::Recorded;
pub use running::Running;
pub use wakeline_model::Loss;
pub use wakeline_wire::Kind;

/// A command line for `programs/script.c`.
pub fn script(words: &str) -> String {
    format!("{} {words}", build::program("script.c"))
}
