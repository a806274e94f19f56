//! Pairs the moments at which a thread gets a CPU with those at which it gives it up.

use rustc_hash::FxHashMap;
use wakeline_model::{Event, Kind, Loss, Tally, TrackId};

#[derive(Default)]
struct Thread {
    running: Option<Event>,
    /// When a switch in ended the span before it. The switch out may follow at the same time.
    ended_early: Option<i64>,
}

#[derive(Default)]
pub struct Switches(FxHashMap<TrackId, Thread>);

impl Switches {
    /// Takes switches in order of time, and gives the span that this one ends.
    pub fn add(&mut self, switch: Event, tally: &mut Tally) -> Option<Event> {
        let thread = self.0.entry(switch.track).or_default();
        let ended_early = thread.ended_early.take();
        let is_in = switch.kind() == Kind::Sched;
        if !is_in && ended_early == Some(switch.start) {
            return None;
        }
        let ended = std::mem::replace(&mut thread.running, is_in.then_some(switch));
        tally.add(Loss::SchedOut, u64::from(ended.is_none() && !is_in));
        let mut span = ended?;
        (span.end, thread.ended_early) = (switch.start, is_in.then_some(switch.start));
        Some(span)
    }

    /// The spans of the threads that still run, by start.
    pub fn finish(self, end: i64, tally: &mut Tally) -> Vec<Event> {
        let mut spans: Vec<_> = self.0.into_values().filter_map(|thread| thread.running).collect();
        spans.iter_mut().for_each(|span| span.end = end);
        spans.sort_by_key(|span| (span.start, span.tag));
        tally.add(Loss::StillRunning, spans.len() as u64);
        spans
    }
}
