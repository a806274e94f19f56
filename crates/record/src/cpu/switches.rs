//! Cuts the stretches in which threads run to the capture windows.

use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
struct Running {
    cpu: u32,
    /// When it was last known to run.
    seen: i64,
    /// Whether the recording has its beginning.
    is_shown: bool,
}

/// By pid and tid.
#[derive(Default)]
pub struct Switches(FxHashMap<(u32, u32), Running>);

/// The first time after `from`, and `to` at the latest, at which `is_on` is as it is at `to`.
fn change(mut from: i64, mut to: i64, is_on: impl Fn(i64) -> bool) -> i64 {
    let last = is_on(to);
    while to - from > 1 {
        let middle = from.midpoint(to);
        *(if is_on(middle) == last { &mut to } else { &mut from }) = middle;
    }
    to
}

impl Switches {
    /// Notes that a thread runs from `time` on, or no longer. `store` gets the time, the CPU and
    /// whether it is a beginning. Beginnings and ends alternate.
    pub fn add(
        &mut self,
        thread: (u32, u32),
        (time, cpu, runs): (i64, u32, bool),
        is_on: impl Fn(i64) -> bool,
        mut store: impl FnMut(i64, u32, bool),
    ) {
        let (before, is_wanted) = (self.0.remove(&thread), is_on(time));
        if let Some(before) = before.filter(|before| before.is_shown != is_wanted) {
            store(change(before.seen, time, &is_on), before.cpu, is_wanted);
        }
        let goes_on = runs && before.is_some_and(|before| before.cpu == cpu);
        if is_wanted && !goes_on {
            // If it runs elsewhere now, its switch was lost.
            let end = |before: Running| if runs && before.is_shown { before.seen } else { time };
            before.into_iter().for_each(|before| store(end(before), before.cpu, false));
            runs.then(|| store(time, cpu, true));
        }
        self.0.extend(runs.then_some((thread, Running { cpu, seen: time, is_shown: is_wanted })));
    }

    /// Each thread that still runs, and its CPU.
    pub fn running(&self) -> Vec<((u32, u32), u32)> {
        self.0.iter().map(|(&thread, running)| (thread, running.cpu)).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        // The window is longer than the time between two samples.
        #[test]
        fn the_stored_stretches_are_the_running_time_within_the_window(
            steps in prop::collection::vec((1..10i64, any::<bool>()), 0..30),
            (opens, len) in (0..100i64, 10..100i64),
        ) {
            let is_on = |time| (opens..opens + len).contains(&time);
            let (mut switches, mut stored, mut expected) = (Switches::default(), vec![], vec![]);
            let (mut time, mut ran) = (0, false);
            for (step, runs) in steps.into_iter().chain([(1, false)]) {
                expected.extend((time..time + step).filter(|&time| ran && is_on(time)));
                (time, ran) = (time + step, runs);
                switches.add((1, 1), (time, 0, runs), is_on, |at, _, is_in| stored.push((at, is_in)));
            }
            prop_assert!(stored.chunks(2).all(|pair| matches!(pair, [(_, true), (_, false)])));
            let found: Vec<_> = stored.chunks(2).flat_map(|pair| pair[0].0..pair[1].0).collect();
            prop_assert_eq!(found, expected);
        }
    }
}
