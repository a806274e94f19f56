//! When each thread does useful work, and what it counts meanwhile.
//!
//! Calls alone do not tell when a process exists, what an OpenMP worker does, or which
//! instructions were useful. So threads get states, as Extrae's have.

use wakeline_model::detail::{RUNNING, Reading, words};
use wakeline_model::{Event, Kind};

use super::decode::Decoder;

pub struct States {
    /// Outside all regions, a main thread works and any other is idle.
    is_main: bool,
    useful_since: Option<i64>,
    /// Of instructions and of cycles: the count when the state began, and the latest.
    counts: [Option<(u64, u64)>; 2],
}

impl States {
    pub fn new(is_main: bool) -> Self {
        Self { is_main, useful_since: None, counts: [None; 2] }
    }

    #[inline]
    pub fn count(&mut self, which: usize, count: u64) {
        self.counts[which].get_or_insert((count, count)).1 = count;
    }
}

impl Decoder<'_, '_> {
    pub fn begin_states(&mut self, time: i64) {
        if let Some(states) = &mut self.progress.states {
            states.useful_since = states.is_main.then_some(time);
        }
    }

    /// After an enter or a leave.
    #[inline(always)]
    pub fn change_state(&mut self) {
        if let Some(states) = &self.progress.states {
            let top = self.progress.stack.frames_mut().last();
            if top.map_or(states.is_main, |top| top.is_useful) != states.useful_since.is_some() {
                self.turn_state();
            }
        }
    }

    pub fn end_states(&mut self) {
        if self.progress.states.as_ref().is_some_and(|states| states.useful_since.is_some()) {
            self.turn_state();
        }
    }

    fn turn_state(&mut self) {
        let (now, Some(states)) = (self.progress.now, &mut self.progress.states) else { return };
        let [instructions, cycles] = states.counts.each_mut().map(|counts| {
            let (first, last) = counts.as_mut()?;
            last.checked_sub(std::mem::replace(first, *last))?.try_into().ok()
        });
        let Some(since) = states.useful_since.take() else {
            return states.useful_since = Some(now);
        };
        let (track, wanted) = (self.output.track, self.session.wanted);
        if since < now && wanted.contains(Kind::State) {
            let name = self.session.running;
            self.output.push(
                track,
                Event::new(Kind::State, track.id, name, (since, now), RUNNING),
                &[],
            );
        }
        if since < now && wanted.contains(Kind::Reading) && instructions.or(cycles).is_some() {
            let reading = Reading { instructions: instructions.into(), cycles: cycles.into() };
            self.output.push(
                track,
                self.event(Kind::Reading, Default::default(), 0),
                words(&reading),
            );
        }
    }
}
