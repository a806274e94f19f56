//! Samples, scheduling and counters.

use super::Finding;
use crate::COUNTERS;
use crate::cpu::{Backtrace, Rings, Sampling, open};

pub fn examine() -> Vec<Finding> {
    let sampling = Sampling { hz: Some(200), backtrace: Backtrace::Dwarf, has_switches: true };
    let samples = match open(sampling, None) {
        Ok(Rings { stack_bytes: ..8192, .. }) => Finding::limited(
            "samples",
            "little memory may be locked, so deep stacks are cut short",
            "raise `ulimit -l`",
        ),
        Ok(Rings { sees_kernel: true, .. }) => {
            Finding::works("samples", "stacks and scheduling, through perf_event")
        }
        Ok(_) => Finding::works(
            "samples",
            "stacks and scheduling, through perf_event; time in the kernel is not sampled",
        ),
        Err(error) => Finding::limited(
            "samples",
            format!("by timers, and no scheduling: perf_event was refused ({error})"),
            "set kernel.perf_event_paranoid to 2 or less; in a container, allow perf_event_open",
        ),
    };
    let allowed = COUNTERS.iter().filter(|counter| counter.is_allowed());
    let names: Vec<_> = allowed.map(|counter| counter.name()).collect();
    let counters = match names.first() {
        Some(&"cycles") => Finding::works("counters", names.join(", ")),
        Some(_) => Finding::limited(
            "counters",
            names.join(", "),
            "this machine shows no hardware counters; a virtual one must pass them through",
        ),
        None => Finding::unavailable("counters", "perf_event was refused", "see `samples`"),
    };
    vec![samples, counters]
}
