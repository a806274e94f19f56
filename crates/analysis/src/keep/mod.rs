//! What analyses keep their partial results in. All of it stays within the memory budget.

mod by_id;
mod samples;
mod sorted;
mod summary;

pub use by_id::{Buckets, IDS_PER_BUCKET};
pub use samples::{Samples, Statistics};
pub use sorted::Sorted;
pub use summary::{Measure, Row, Summary, spread, write_by_total};
