//! Pairs the moments at which a thread gets a CPU with those at which it gives it up.

use rustc_hash::FxHashMap;
use wakeline_model::{Census, Event, Kind, Loss, Result, TrackId};

use super::placer::Placer;
use super::sweep::Sweep;

#[derive(Default)]
struct Thread {
    running: Option<Event>,
    /// When a switch in ended the span before it. The switch out may follow at the same time.
    ended_early: Option<i64>,
}

pub fn sweep<C: Census>(sweep: Sweep, placer: &mut Placer<C>) -> Result<()> {
    let (last, mut threads) = (sweep.axis.last, FxHashMap::<TrackId, Thread>::default());
    let close = |placer: &mut Placer<C>, mut span: Event, end| {
        span.end = end;
        placer.place(span, &[]).map(drop)
    };
    sweep.each(placer, |placer, event, _| {
        let thread = threads.entry(event.track).or_default();
        let ended_early = thread.ended_early.take();
        let is_in = event.kind() == Kind::Sched;
        if !is_in && ended_early == Some(event.start) {
            return Ok(());
        }
        match std::mem::replace(&mut thread.running, is_in.then_some(event)) {
            Some(span) => {
                thread.ended_early = is_in.then_some(event.start);
                close(placer, span, event.start)?;
            }
            None if !is_in => placer.lose(Loss::SchedOut),
            None => {}
        }
        Ok(())
    })?;
    threads.into_values().filter_map(|thread| thread.running).try_for_each(|span| {
        placer.lose(Loss::StillRunning);
        close(placer, span, last)
    })
}
