//! Any job as tables that SQLite can query.
//!
//! The tables of events are virtual, and read the job's rows where they lie. SQLite builds no
//! index on such a table, so a query that would scan one over and over gets a real copy of the
//! columns that it uses.

mod cells;
mod functions;
mod plan;
mod query;
mod scan;

use wakeline_formats::tables::{Heading, LISTINGS, Table};

pub use cells::real_cell;
pub use query::Query;

/// Each table's name, what it holds, and its columns.
pub fn schema() -> impl Iterator<Item = (&'static str, &'static str, Vec<Heading>)> {
    let listings = LISTINGS.iter().map(|it| (it.name, it.about, it.headings.to_vec()));
    listings.chain(Table::all().iter().map(|it| (it.name, it.about, it.headings())))
}

/// As in `CREATE TABLE`.
fn declarations(headings: &[Heading]) -> String {
    let each = headings.iter().map(|(name, class, _)| format!("{name} {}", class.sql()));
    each.collect::<Vec<_>>().join(", ")
}
