//! Finds the time at which a source begins, among times that may be missing or wild.

use std::collections::BTreeMap;

use wakeline_model::Event;

/// 52 days: how long after its origin a time is still believed.
pub const MAX_TIME: i64 = 1 << 52;
/// A time of 0 stands for "unknown" if nothing else happens for this long.
const SILENCE_NS: i64 = 600_000_000_000;
const ERA_BITS: u32 = 50;

#[derive(Default)]
pub struct Origin {
    /// For each 13 days: how many events start in them, and the earliest.
    eras: BTreeMap<i64, (u64, i64)>,
    has_zero: bool,
    has_span_from_zero: bool,
}

impl Origin {
    #[inline]
    pub fn add(&mut self, &Event { start, end, .. }: &Event) {
        if start == 0 {
            self.has_zero = true;
            self.has_span_from_zero |= end != 0;
        } else {
            let (count, first) = self.eras.entry(start >> ERA_BITS).or_insert((0, start));
            (*count, *first) = (*count + 1, start.min(*first));
        }
    }

    /// GPU profilers also write 0 for a start that they missed, so `trusts_zero` is not for them.
    pub fn find(&self, trusts_zero: bool) -> i64 {
        let busiest = self.eras.iter().max_by_key(|(_, (count, _))| count);
        let near = busiest.and_then(|(era, _)| self.eras.range(era - 1..).next());
        let Some((_, &(_, first))) = near else { return 0 };
        let reach = if trusts_zero && self.has_span_from_zero { MAX_TIME / 2 } else { SILENCE_NS };
        if self.has_zero && (0..reach).contains(&first) { 0 } else { first }
    }
}
