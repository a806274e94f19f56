//! Chooses the counters that the kernel allows, and gives each region its share of them.

use rustc_hash::FxHashMap;
use wakeline_pool::perf::{Attributes, EXCLUDE_HYPERVISOR, EXCLUDE_KERNEL, MAX_COUNTERS, SOFTWARE};
use wakeline_pool::{Owner, Record, Value};
use wakeline_wire::events;

use crate::journal::Text;
use crate::perf;

const HARDWARE: u32 = 0;
/// Regions that never end leave their readings behind.
const MAX_OPEN: usize = 1 << 18;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counter {
    /// Of the attribute that holds it.
    key: &'static str,
    class: u32,
    config: u64,
    /// Whether it stays 0 unless the kernel is counted too.
    needs_kernel: bool,
}

macro_rules! counters {
    ($($name:literal $class:ident $config:literal $needs_kernel:literal,)*) => {
        pub const COUNTERS: &[Counter] = &[$(Counter {
            key: concat!("counter.", $name), class: $class, config: $config, needs_kernel: $needs_kernel,
        },)*];
    };
}

// Hardware comes first, as it must lead a group.
counters! {
    "cycles" HARDWARE 0 false,
    "instructions" HARDWARE 1 false,
    "cache-references" HARDWARE 2 false,
    "cache-misses" HARDWARE 3 false,
    "branches" HARDWARE 4 false,
    "branch-misses" HARDWARE 5 false,
    "task-clock" SOFTWARE 1 false,
    "page-faults" SOFTWARE 2 false,
    "major-faults" SOFTWARE 6 false,
    "context-switches" SOFTWARE 3 true,
    "cpu-migrations" SOFTWARE 4 true,
}

const _: () = assert!(COUNTERS.len() <= MAX_COUNTERS);

pub const DEFAULT_COUNTERS: [&str; 4] = ["cycles", "instructions", "task-clock", "page-faults"];

impl Counter {
    /// As `perf list` has it.
    pub fn name(self) -> &'static str {
        self.key.trim_start_matches("counter.")
    }

    /// Counting the kernel only where it must gives all users the same numbers.
    fn flags(self) -> u64 {
        EXCLUDE_HYPERVISOR | if self.needs_kernel { 0 } else { EXCLUDE_KERNEL }
    }

    pub fn is_allowed(self) -> bool {
        let Self { class, config, .. } = self;
        perf::open(
            &Attributes { class, config, flags: self.flags(), ..Attributes::default() },
            None,
        )
        .is_ok()
    }

    /// For the probe.
    pub fn setting(self) -> String {
        format!("{}:{}:{}", self.class, self.config, self.flags())
    }
}

/// A reading is the id of the thread's group and then its counts, taken at a push or a pop.
#[derive(Default)]
pub struct Readings {
    counters: Vec<Counter>,
    at_starts: FxHashMap<(Owner, u64), Vec<i64>>,
    at_latest_end: FxHashMap<Owner, (u64, Vec<i64>)>,
    /// Regions that got none.
    pub missed: u64,
}

impl Readings {
    pub fn new(counters: Vec<Counter>) -> Self {
        Self { counters, ..Self::default() }
    }

    #[inline]
    pub fn are_taken(&self) -> bool {
        !self.counters.is_empty()
    }

    /// One that was taken at a push has no length.
    pub fn add(&mut self, owner: Owner, record: Record<'_>) {
        let count = |value| if let Value::Integer(count) = value { count } else { 0 };
        let (time, counts) = (record.time(), record.values().map(count).collect());
        if self.at_starts.len().max(self.at_latest_end.len()) > MAX_OPEN {
            (self.at_starts, self.at_latest_end) = Default::default();
        }
        match record.argument() == time {
            true => _ = self.at_starts.insert((owner, time), counts),
            false => _ = self.at_latest_end.insert(owner, (time, counts)),
        }
    }

    /// Adds a region's counts to its values, as pairs of a key and a value.
    pub fn attach(
        &mut self,
        owner: Owner,
        (start, end): (u64, u64),
        values: &mut Vec<Text<'static>>,
    ) {
        let first = self.at_starts.remove(&(owner, start));
        let last = self.at_latest_end.get(&owner).filter(|(time, _)| *time == end);
        let both = first.as_ref().zip(last.map(|(_, counts)| counts));
        let Some((first, last)) = both.filter(|(first, last)| first.first() == last.first()) else {
            return self.missed += 1;
        };
        values.resize(values.len().max(2).next_multiple_of(2), events::Value::Unknown);
        for (counter, (first, last)) in self.counters.iter().zip(first.iter().zip(last).skip(1)) {
            let count = events::Value::Integer(last.wrapping_sub(*first));
            values.extend([events::Value::Text(counter.key.as_bytes()), count]);
        }
    }
}
