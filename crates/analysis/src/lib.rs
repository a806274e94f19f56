//! Events in, tables out. An analysis is one file; it knows no file format and no output format.

mod analysis;
mod definition;
mod keep;
mod out;
mod reports;
mod rounds;
mod rules;
mod view;

pub use definition::{Data, Definition, Parameter, Request};
pub use out::{Emit, Layout, Split, TimeUnit};
pub use reports::{LACKING_REPORTS, REPORTS, default_reports};
pub use rounds::{Scope, Table, follow, tabulate};
pub use rules::{LACKING_RULES, RULES};
