//! Sorts more events than fit in memory: sorted runs, kept in blocks, and their merge.

mod merge;
mod sorted_run;
mod spool;

pub use merge::merge;
pub use sorted_run::{Key, Order, Shards, SortedRun, by_time, sort};
pub use spool::{Block, Spool, load};
