//! Questions with options. A [`Job`](crate::Job) makes them, and `run` answers them.
//!
//! Each method is the command's flag of the same name. `filter_time` takes nanoseconds on the axis
//! that all ranks share, as in `1_000..2_000` or `..40_000_000`.

mod diff;
mod events;
mod explain;
mod tables;

use std::ops::{Bound, RangeBounds};

use wakeline_engine::timeline::TimeFilter;

pub use diff::Diff;
pub use events::Events;
pub use explain::{Efficiency, Scaling, Stragglers, Verdict};
pub use tables::{By, Tables};

fn time_filter(range: impl RangeBounds<i64>) -> TimeFilter {
    let start = match range.start_bound() {
        Bound::Included(&time) => Some(time),
        Bound::Excluded(&time) => Some(time.saturating_add(1)),
        Bound::Unbounded => None,
    };
    let end = match range.end_bound() {
        Bound::Included(&time) => time.checked_add(1),
        Bound::Excluded(&time) => Some(time),
        Bound::Unbounded => None,
    };
    TimeFilter { start, end, ..TimeFilter::default() }
}
