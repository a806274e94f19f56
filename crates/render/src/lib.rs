//! Writes tables, row by row. All escaping for these formats lives here.

mod aligned;
mod delimited;
mod format;
mod markup;
mod number;
mod shorten;

use wakeline_model::Cell;

pub use aligned::wrap;
pub use format::{FORMATS, Format, FormatHelp};
pub use shorten::shorten;

/// A cell that is not text, as CSV has it.
pub fn plain_number(cell: &Cell<'_>) -> String {
    let mut text = String::new();
    number::append(cell, false, &mut text);
    text
}

/// Where a table goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Medium {
    Terminal {
        width: usize,
    },
    /// Standard output that is not a terminal.
    Pipe,
    File,
}

/// Appends a table's text to a buffer, which the caller may empty at any time.
pub trait Writer {
    fn row(&mut self, cells: &[Cell<'_>], out: &mut String);
    fn finish(&mut self, _out: &mut String) {}
}

impl Format {
    pub fn begin(&self, columns: &[String], medium: Medium, out: &mut String) -> Box<dyn Writer> {
        use format::Kind;
        match self.kind {
            Kind::Column | Kind::Table => Box::new(aligned::Aligned::new(self, columns, medium)),
            Kind::Csv | Kind::Tsv => {
                Box::new(delimited::Delimited::begin(self, columns, medium, out))
            }
            Kind::Json => Box::new(markup::Json::begin(columns, out)),
            Kind::Document | Kind::HtmlTable => Box::new(markup::Html::begin(self, columns, out)),
        }
    }
}
