//! Samples as text for people and programs.

mod csv;
mod http;
mod prometheus;
mod readings;
mod table;

use wakeline_model::Result;
use wakeline_model::text::harmless_json;

pub use csv::Csv;
pub use prometheus::Prometheus;
pub use table::Table;

use crate::source::Report;

pub trait Sink {
    fn take(&mut self, report: &Report) -> Result<()>;

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Writes some whole lines at once.
pub type Print = fn(&str) -> Result<()>;

/// A line for each sample.
pub struct Json(pub Print);

impl Sink for Json {
    fn take(&mut self, report: &Report) -> Result<()> {
        let line = serde_json::to_string(report);
        self.0(&(harmless_json(line.expect("samples have text keys")) + "\n"))
    }
}
