//! As much of `CREATE TABLE` as it takes to read the table's records.
//!
//! SQLite checked the statement before storing it, so this code only picks out what it needs.
//! SQL is handled as bytes, because SQLite does not insist that it be valid UTF-8.

mod affinity;
mod definition;
mod literal;
mod tokens;

pub(crate) use affinity::Affinity;
pub(crate) use definition::{Column, Definition};
pub(crate) use literal::Literal;
