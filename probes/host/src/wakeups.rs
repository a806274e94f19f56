//! Links a thread that goes on to the one that let it.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicU64, AtomicUsize};

use wakeline_probe::{Event, Kind, Name, Ticks, is_on, now, span, traces};

use crate::call::{Call, Setting, thread_id};

static ARE_WANTED: Setting = Setting::new(|| traces("pthread").then_some(1));

#[inline(always)]
pub fn are_wanted() -> bool {
    ARE_WANTED.get().is_some()
}

/// A thread that has done something, and when.
#[derive(Clone, Copy)]
pub struct Cause(i32, Ticks);

impl Cause {
    pub fn here() -> Self {
        Self(thread_id(), now())
    }

    pub fn log(self, name: Name, end: Ticks) {
        if is_on() && self.1 <= end {
            span(Event::named(Kind::Wakeup, name, &[self.0.into()]), (self.1, end));
        }
    }
}

/// The latest release of a lock, condition or thread. Objects that share a slot may lose a link.
struct Slot {
    waiters: AtomicU32,
    tid: AtomicI32,
    time: AtomicU64,
    object: AtomicUsize,
}

fn slot(object: usize) -> &'static Slot {
    // SAFETY: all its fields may be zero.
    static SLOTS: [Slot; 1 << 12] = unsafe { std::mem::zeroed() };
    &SLOTS[object.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (usize::BITS - SLOTS.len().ilog2())]
}

pub fn note_release(object: usize) {
    let (slot, Cause(tid, time)) = (slot(object), Cause::here());
    slot.object.store(0, Relaxed);
    slot.tid.store(tid, Release);
    slot.time.store(time, Release);
    slot.object.store(object, Release);
}

/// The latest release, if it was no earlier than `since`.
pub fn release_of(object: usize, since: Ticks) -> Option<Cause> {
    let slot = slot(object);
    let is_its = || slot.object.load(Acquire) == object;
    let cause = is_its().then(|| Cause(slot.tid.load(Acquire), slot.time.load(Acquire)));
    cause.filter(|cause| is_its() && cause.1 >= since)
}

#[inline(always)]
pub fn release(object: usize) {
    if are_wanted() && slot(object).waiters.load(Relaxed) > 0 {
        note_release(object);
    }
}

#[inline(always)]
pub fn releasing(call: Call<impl Fn() -> isize + Copy>, object: usize) -> isize {
    release(object);
    call.untimed()
}

/// A wait that is cancelled stays counted, which costs only time.
#[inline(always)]
pub fn awaiting(call: Call<impl Fn() -> isize + Copy>, object: usize) -> isize {
    if !are_wanted() {
        return call.timed();
    }
    slot(object).waiters.fetch_add(1, Relaxed);
    let result = call.timed_then(|result, (start, end)| {
        let cause = release_of(object, start).filter(|_| result as i32 == 0);
        cause.into_iter().for_each(|cause| cause.log(call.name.name(), end));
    });
    slot(object).waiters.fetch_sub(1, Relaxed);
    result
}
