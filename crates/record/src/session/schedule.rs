//! Turns capture on and off by the clock, and notes when others do.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use wakeline_pool::clock::monotonic_ns;
use wakeline_pool::{PAUSED, Pool};
use wakeline_wire::Kind;
use wakeline_wire::events::Value;

use crate::drain::Drain;
use crate::{Options, Trigger, TriggerSource};

pub struct Schedule<'a> {
    options: &'a Options,
    start: Option<Instant>,
    /// Set once capture has begun.
    stop: Option<Instant>,
    is_paused: Option<bool>,
    has_begun: bool,
    is_over: bool,
    was_told: bool,
}

impl<'a> Schedule<'a> {
    pub fn new(options: &'a Options) -> Self {
        let start = options.delay.and_then(|delay| Instant::now().checked_add(delay));
        Self {
            options,
            start,
            stop: None,
            is_paused: None,
            has_begun: false,
            is_over: false,
            was_told: false,
        }
    }

    pub fn deadline(&self) -> Option<Instant> {
        if self.is_paused.is_none() { Some(Instant::now()) } else { self.start.or(self.stop) }
    }

    pub fn advance(&mut self, pool: Pool, drain: &mut Drain) {
        let (state, now) = (&pool.header().state, Instant::now());
        if self.is_paused.is_none() {
            self.is_paused = Some(false);
            self.note(self.options.is_paused || self.options.delay.is_some(), drain);
        }
        drain.journal.now = drain.clock.of_monotonic(monotonic_ns());
        if self.start.take_if(|start| *start <= now).is_some() {
            state.fetch_and(!PAUSED, Relaxed);
        }
        if self.stop.take_if(|stop| *stop <= now).is_some() {
            state.fetch_or(PAUSED, Relaxed);
            self.is_over = true;
        }
        self.note(state.load(Relaxed) & PAUSED != 0, drain);
        let windows = &drain.processes.windows;
        let has_begun = self.is_paused == Some(false)
            && (!windows.has_trigger || windows.openings().1.next().is_some());
        if has_begun && !std::mem::replace(&mut self.has_begun, true) {
            self.start = None;
            self.stop = self.options.duration.and_then(|duration| now.checked_add(duration));
        }
    }

    fn note(&mut self, is_paused: bool, drain: &mut Drain) {
        if self.is_paused.replace(is_paused) != Some(is_paused) {
            drain.processes.windows.switch(None, drain.journal.now, !is_paused);
            drain.journal.define(Kind::Capture, b"", &[Value::Integer((!is_paused).into())]);
        }
    }

    /// True once, when `--duration` has passed or the last capture range has ended.
    pub fn is_just_over(&mut self, drain: &Drain) -> bool {
        let windows = &drain.processes.windows;
        let has_had_all = |trigger: &Trigger| {
            let wanted = if trigger.spans_gaps {
                1
            } else {
                (trigger.instances.end() - trigger.instances.start()).saturating_add(1)
            };
            windows.openings().1.min().is_some_and(|count| count as u64 >= wanted)
                && self.is_paused == Some(false)
                && !windows.is_on(None, i64::MAX)
        };
        let is_over = self.is_over || self.options.trigger.as_ref().is_some_and(has_had_all);
        is_over && !std::mem::replace(&mut self.was_told, true)
    }

    /// Says why, if capture never began.
    pub fn explain_absence(&self, drain: &mut Drain) {
        let processes = &drain.processes;
        let (was_met, mut openings) = processes.windows.openings();
        let missed = self.options.trigger.as_ref().filter(|_| openings.next().is_none());
        drop(openings);
        let cause = match missed.map(|trigger| (&trigger.source, trigger.instances.start())) {
            _ if processes.count == 0 => return,
            Some((_, first)) if was_met => format!("the program ended before step {first}, counted from 0"),
            Some((TriggerSource::CudaProfiler, _)) => "the program never called cudaProfilerStart".into(),
            Some((TriggerSource::Range { name, domain }, _)) => {
                let wanted = domain.as_ref().map_or(name.clone(), |domain| format!("{name}@{domain}"));
                let seen: Vec<_> = processes.other_ranges.iter().map(|name| format!("{name:?}")).collect();
                let seen = if seen.is_empty() { "none".into() } else { seen.join(", ") };
                format!("no NVTX range was named {wanted:?}; the names seen are: {seen}")
            }
            None if self.has_begun => return,
            None if self.options.delay.is_some() => "the program ended within --delay".into(),
            None => "it was paused throughout; F5 in `wakeline top`, or `wakeline record --start PID`, starts it".into(),
        };
        drain.journal.warn(format!("capture never began: {cause}"));
    }
}
