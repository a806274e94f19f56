//! The ways to log something that takes time.

use std::sync::atomic::Ordering::Relaxed;

use wakeline_pool::Op;

use crate::sys::{self, NOT_PUSHED, Waiting};
use crate::{Event, Kind, Name, Ticks, Value, is_on, now};

/// One of each thread's stacks of open spans. Push and pop also while capture is off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lane(pub u16);

impl Lane {
    /// That of [`enter`].
    pub const CALLS: Self = Self(0);
    /// That of NVTX's default domain.
    pub const RANGES: Self = Self(1);

    /// One name gives one lane. This searches, so keep the answer.
    pub fn named(name: Name) -> Self {
        Self(sys::wakeline_lane(name))
    }

    #[inline]
    pub fn push(self, event: Event<'_>) -> Call {
        let (depth, start) = sys::wakeline_push(self.0, &event);
        Call { lane: self.0.into(), depth, start }
    }

    /// The fastest way, for a span without values.
    #[inline]
    pub fn push_name(self, kind: Kind, name: Name) -> Call {
        let (depth, start) = sys::wakeline_push_name(self.0, kind, name);
        Call { lane: self.0.into(), depth, start }
    }

    /// Ends the innermost span, and gives its depth. Values, if any, replace those of the push.
    #[inline]
    pub fn pop(self, values: &[Value]) -> Option<u32> {
        Some(sys::wakeline_pop(self.0, None, values).0).filter(|&depth| depth != NOT_PUSHED)
    }
}

/// A span that has begun. If it is never left, it is shown as unfinished.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    /// As wide as it is read, or the read would stall.
    lane: u32,
    depth: u32,
    start: Ticks,
}

/// Logs a call on entry, so that a kill cannot hide it.
#[inline]
pub fn enter(event: Event<'_>) -> Call {
    Lane::CALLS.push(event)
}

impl Call {
    /// Also ends the spans above it, which an exception or a jump has left. Values, if any, replace
    /// those of the entry. Gives its start and end if both were logged.
    #[inline]
    pub fn leave(self, values: &[Value]) -> Option<(Ticks, Ticks)> {
        let is_pushed = self.depth != NOT_PUSHED;
        let (_, end) =
            is_pushed.then(|| sys::wakeline_pop(self.lane as u16, Some(self.depth), values))?;
        (self.start != 0 && end != 0).then_some((self.start, end))
    }

    /// Ends it at a time that has passed, but not before the thread's last push or pop.
    pub fn leave_at(self, time: Ticks) {
        sys::wakeline_pop_at(self.lane as u16, self.depth, time);
    }
}

/// A call that is worth a record only if it takes long. Until it ends, the recorder sees it as an
/// unfinished [`Kind::OsCall`].
#[derive(Clone, Copy)]
pub struct Wait {
    start: Ticks,
    outer: Waiting,
}

/// `None` while capture is off.
#[inline(always)]
pub fn wait(name: Name) -> Option<Wait> {
    is_on().then(|| {
        let (start, frame) = (now(), &raw const name as usize);
        let outer = sys::wakeline_wait(Waiting { name, start, frame });
        // Stacks grow down, so a call in a frame that is no higher has been left by a jump.
        Wait { start, outer: if outer.frame > frame { outer } else { Waiting::default() } }
    })
}

impl Wait {
    /// Gives its start and end, for [`span`].
    #[inline(always)]
    pub fn end(self) -> (Ticks, Ticks) {
        let end = now().max(self.start);
        sys::wakeline_wait(self.outer);
        (self.start, end)
    }

    /// Whether it lies in another, as a signal handler's calls do.
    pub fn is_nested(self) -> bool {
        self.outer.start != 0
    }
}

/// Logs a whole span, whether or not capture is still on.
#[inline]
pub fn span(event: Event<'_>, (start, end): (Ticks, Ticks)) {
    sys::wakeline_log(Op::Span, &event, end, start);
}

/// As [`span`], in [`crate::monotonic_ns`].
#[inline]
pub fn span_ns(event: Event<'_>, (start, end): (u64, u64)) {
    sys::wakeline_log(Op::SpanNs, &event, end, start);
}

#[inline]
pub fn instant(event: Event<'_>) {
    if is_on() {
        let time = now();
        span(event, (time, time));
    }
}

/// Begins a span that any thread of the process may [`end`]. Gives its id, which is never 0.
pub fn start(event: Event<'_>) -> u64 {
    start_at(now(), event)
}

pub fn start_at(time: Ticks, event: Event<'_>) -> u64 {
    let id =
        sys::wakeline_pool().map_or(0, |pool| pool.header().range_ids.fetch_add(1, Relaxed)) + 1;
    if is_on() {
        sys::wakeline_log(Op::Start, &event, time, id);
    }
    id
}

/// Values, if any, replace those of the start.
pub fn end(id: u64, values: &[Value]) {
    if is_on() {
        sys::wakeline_log(Op::End, &Event::named(Kind::FreeRange, Name::EMPTY, values), now(), id);
    }
}
