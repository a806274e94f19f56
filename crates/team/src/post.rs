//! The mailboxes between a process's work and its courier.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};
use rustc_hash::FxHashMap;
use wakeline_model::{Error, Result, Stop};

use crate::Letter;

/// A sender waits while more than this has not been taken by its receivers.
const MAX_UNSENT_BYTES: usize = 16 << 20;

/// Messages from one process to another keep their order within a lane.
#[derive(Clone, Copy, Debug)]
pub enum Lane {
    Main,
    /// For an exchange that is interleaved with one on the main lane.
    Side,
}

pub struct Post {
    pub me: usize,
    pub size: usize,
    /// What all work of this process checks.
    pub stop: Stop,
    state: Mutex<State>,
    for_work: Condvar,
    for_courier: Condvar,
}

#[derive(Default)]
struct State {
    /// By sender and tag.
    inbox: FxHashMap<(usize, u8), VecDeque<Vec<u8>>>,
    outbox: Vec<Letter>,
    unsent_bytes: usize,
    /// The first reason why the team cannot go on.
    failure: Option<Error>,
    has_failed: bool,
    is_waiting: bool,
}

impl Post {
    pub(crate) fn new(me: usize, size: usize) -> Self {
        let (stop, state, for_work, for_courier) = Default::default();
        Self { me, size, stop, state, for_work, for_courier }
    }

    pub(crate) fn send(&self, lane: Lane, to: usize, bytes: Vec<u8>) -> Result<()> {
        let has_room = |state: &mut State| (state.unsent_bytes < MAX_UNSENT_BYTES).then_some(());
        let (mut state, ()) = self.wait_for(has_room)?;
        state.unsent_bytes += bytes.len();
        state.outbox.push(Letter { peer: to, tag: lane as u8, bytes });
        self.for_courier.notify_one();
        Ok(())
    }

    pub(crate) fn receive(&self, lane: Lane, from: usize) -> Result<Vec<u8>> {
        let next = |state: &mut State| state.inbox.get_mut(&(from, lane as u8))?.pop_front();
        self.wait_for(next).map(|(_, bytes)| bytes)
    }

    fn wait_for<T>(
        &self,
        mut attempt: impl FnMut(&mut State) -> Option<T>,
    ) -> Result<(MutexGuard<'_, State>, T)> {
        let mut state = self.state.lock();
        loop {
            self.stop.check()?;
            if let Some(found) = attempt(&mut state) {
                return Ok((state, found));
            }
            if state.has_failed {
                return Err(state.failure.take().unwrap_or(Error::Interrupted));
            }
            state.is_waiting = true;
            self.for_courier.notify_one();
            self.for_work.wait(&mut state);
            state.is_waiting = false;
        }
    }

    /// Ends the work of all processes at once, and gives the error that unwinds this one's.
    pub fn abandon(&self, error: Error) -> Error {
        self.fail(error, true);
        Error::Interrupted
    }

    /// Unless it `is_urgent`, the work goes on until it has to wait. It may then come upon the
    /// same error itself, and has more to say about it.
    pub(crate) fn fail(&self, error: Error, is_urgent: bool) {
        let mut state = self.state.lock();
        if !std::mem::replace(&mut state.has_failed, true) {
            state.failure = Some(error);
        }
        self.stop.0.fetch_or(is_urgent, Relaxed);
        self.for_work.notify_all();
        self.for_courier.notify_one();
    }

    /// In the leader, replaces an interruption by the failure behind it, if it was no signal.
    pub fn explain(&self, error: Error) -> Error {
        match error {
            Error::Interrupted if self.me == 0 => self.take_failure().unwrap_or(error),
            other => other,
        }
    }

    pub(crate) fn take_failure(&self) -> Option<Error> {
        self.state.lock().failure.take()
    }

    pub(crate) fn deliver(&self, Letter { peer, tag, bytes }: Letter) {
        self.state.lock().inbox.entry((peer, tag)).or_default().push_back(bytes);
        self.for_work.notify_all();
    }

    pub(crate) fn note_sent(&self, bytes: usize) {
        self.state.lock().unsent_bytes -= bytes;
        self.for_work.notify_all();
    }

    /// The letters to send. Without any, it first rests: briefly if the work is waiting.
    pub(crate) fn collect(&self, [brief, long]: [Duration; 2]) -> Vec<Letter> {
        let mut state = self.state.lock();
        let rest = if state.is_waiting || state.unsent_bytes > 0 { brief } else { long };
        if state.outbox.is_empty() && !rest.is_zero() {
            self.for_courier.wait_for(&mut state, rest);
        }
        std::mem::take(&mut state.outbox)
    }
}
