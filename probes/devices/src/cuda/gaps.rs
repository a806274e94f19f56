//! The correlation ids of calls that were made after capture had stopped, but before CUPTI had.

use std::collections::VecDeque;
use std::sync::Mutex;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use wakeline_probe::lock;
const MAX_GAPS: usize = 1024;
/// Ids wrap around, so a gap is forgotten long before its own come again.
const FORGOTTEN_AFTER: i32 = 1 << 30;

#[derive(Default)]
pub struct Gaps {
    is_open: AtomicBool,
    /// Each with its first id, and the first after it.
    all: Mutex<VecDeque<(u32, Option<u32>)>>,
}

fn since(id: u32, earlier: u32) -> i32 {
    id.wrapping_sub(earlier) as i32
}

impl Gaps {
    pub fn note(&self, id: u32, is_recorded: bool) {
        if self.is_open.load(Relaxed) != is_recorded {
            return;
        }
        let mut all = lock(&self.all);
        self.is_open.store(!is_recorded, Relaxed);
        match (all.back_mut(), is_recorded) {
            (Some((_, end @ None)), true) => *end = Some(id),
            (None | Some((_, Some(_))), false) => all.push_back((id, None)),
            _ => {}
        }
        if all.len() > MAX_GAPS {
            all.pop_front();
        }
    }

    pub fn hold(&self, id: u32) -> bool {
        let mut all = lock(&self.all);
        all.pop_front_if(|(_, end)| end.is_some_and(|end| since(id, end) > FORGOTTEN_AFTER));
        let latest = all.iter().rfind(|(first, _)| since(id, *first) >= 0);
        latest.is_some_and(|(_, end)| end.is_none_or(|end| since(id, end) < 0))
    }
}
