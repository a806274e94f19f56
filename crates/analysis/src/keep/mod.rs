//! What analyses keep their partial results in. All of it stays within the memory budget.

mod by_id;
mod digest;
mod medians;
mod relay;
mod samples;
mod sorted;
mod spread;
mod summary;

pub use by_id::{Buckets, IDS_PER_BUCKET};
pub use digest::Statistics;
pub use samples::Samples;
pub use sorted::Sorted;
pub use spread::spread;
pub use summary::{Measure, Row, Summary, write_by_total};
