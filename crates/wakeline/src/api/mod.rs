//! The library's API. It asks the commands' own code, and hands over what they would print.

mod column;
mod error;
mod events;
mod job;
mod layouts;
mod options;
mod report;
pub mod request;
mod table;

pub use column::{Column, Type, Value};
pub use error::{Error, ErrorKind, Result};
pub use events::{Batches, Events};
pub use job::{Job, open};
pub use options::{Align, Cancel, Options};
pub use report::Report;
pub use table::Table;

/// What a command would say on standard error.
#[derive(Clone, Debug, Default)]
struct Remarks {
    warnings: Vec<String>,
    notes: Vec<String>,
}

impl Remarks {
    fn of(run: &wakeline_engine::Run) -> Self {
        let warnings = crate::summary::doubts(run).collect();
        Self { warnings, notes: run.tally.sentences().collect() }
    }
}
