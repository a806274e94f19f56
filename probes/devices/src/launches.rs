//! Keeps the recording's count of launches whose work has not come yet.
//!
//! The count is right at every moment, because a process that is killed has no last word.

use std::collections::BTreeSet;
use std::sync::Mutex;

use wakeline_probe::{lock, lose};

pub const UNDELIVERED: &str = "undelivered_gpu_work";
pub const DROPPED: &str = "dropped_by_driver";

/// Past this many, the oldest is given up, and stays counted.
const MAX_AWAITED: usize = 1 << 20;

/// By correlation id.
pub struct Launches(Mutex<BTreeSet<u32>>);

impl Launches {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeSet::new()))
    }

    pub fn expect(&self, id: u32) {
        let mut awaited = lock(&self.0);
        if awaited.len() >= MAX_AWAITED {
            awaited.pop_first();
        }
        lose(UNDELIVERED, awaited.insert(id).into());
    }

    pub fn is_awaited(&self, id: u32) -> bool {
        lock(&self.0).contains(&id)
    }

    /// Its work has come, or there will be none.
    pub fn settle(&self, id: u32) {
        let was_awaited = lock(&self.0).remove(&id);
        lose(UNDELIVERED, -i64::from(was_awaited));
    }
}
