//! The depths of a thread's stacks of spans.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use wakeline_pool::clock::Ticks;
use wakeline_pool::{Name, Op, Place, Value};
use wakeline_probe::sys::NOT_PUSHED;
use wakeline_probe::{Event, Kind, Lane, keeping_errno};

use crate::{counters, gate, process, thread};

/// Static thread-local memory is scarce if the core is loaded late.
const NEAR: usize = 16;
const COUNT: usize = 4096;
const FIRST_NAMED: usize = 2;

#[derive(Clone, Copy)]
pub struct Level {
    pub depth: u32,
    pub floor: u32,
}

pub struct Lanes {
    pub near: [Level; NEAR],
    far: *mut [Level; COUNT],
}

impl Lanes {
    #[inline(always)]
    fn get(&mut self, lane: u16) -> Option<&mut Level> {
        let lane = usize::from(lane);
        if lane < NEAR { Some(&mut self.near[lane]) } else { self.far()?.get_mut(lane) }
    }

    #[cold]
    fn far(&mut self) -> Option<&mut [Level; COUNT]> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let (len, flags) = (size_of::<[Level; COUNT]>(), libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new mapping is zeroed, and this thread's alone.
        unsafe {
            if self.far.is_null() {
                let map = || libc::syscall(libc::SYS_mmap, 0usize, len, access, flags, -1, 0usize);
                self.far = Some(keeping_errno(map)).filter(|&address| address != -1)? as *mut _;
            }
            self.far.as_mut()
        }
    }

    pub fn free(&mut self) {
        let far = std::mem::take(&mut self.far);
        if !far.is_null() {
            // SAFETY: `far` made it, and nothing refers to it now.
            unsafe { libc::syscall(libc::SYS_munmap, far, size_of::<[Level; COUNT]>()) };
        }
    }
}

/// Past [`COUNT`] names, all share the last lane.
pub fn named(name: Name) -> u16 {
    static NAMES: [AtomicU32; COUNT] = [const { AtomicU32::new(0) }; COUNT];
    let is_its = |&lane: &usize| {
        NAMES[lane]
            .compare_exchange(0, !name.0, Relaxed, Relaxed)
            .err()
            .is_none_or(|other| other == !name.0)
    };
    (FIRST_NAMED..COUNT).find(is_its).unwrap_or(COUNT - 1) as u16
}

/// Runs `change` on a level. It gives the depth of the span that begins or ends.
#[inline(always)]
fn step(
    (op, lane): (Op, u16),
    event: &Event<'_>,
    clock: impl FnOnce() -> Ticks,
    change: impl FnOnce(u32) -> Option<(u32, u32)>,
) -> (u32, Ticks) {
    if thread::is_hidden().load(Relaxed) {
        return (NOT_PUSHED, 0);
    }
    let is_on = gate::is_on();
    let stepped = thread::with(|state| {
        let level = state.lanes.get(lane)?;
        let (depth, after) = change(level.depth)?;
        let floor = level.floor;
        *level = Level { depth: after, floor: after };
        let time = if is_on { clock() } else { 0 };
        let is_region = lane != Lane::CALLS.0 && matches!(event.kind, Kind::Range | Kind::Function);
        if counters::are_wanted() && is_on && is_region {
            state.log_counters(op, time);
        }
        if is_on && state.log(op, event, time, Place { lane, depth, floor }.word()) {
            return Some((depth, time));
        }
        state.lanes.get(lane)?.floor = floor.min(after);
        Some((depth, 0))
    });
    stepped.unwrap_or_else(|| (thread::count_interruption(), None).1).unwrap_or((NOT_PUSHED, 0))
}

#[inline(always)]
pub fn push(lane: u16, event: &Event<'_>) -> (u32, Ticks) {
    step((Op::Push, lane), event, process::now, |depth| {
        (depth < NOT_PUSHED).then(|| (depth, depth + 1))
    })
}

#[inline(always)]
pub fn pop(lane: u16, wanted: Option<u32>, values: &[Value]) -> (u32, Ticks) {
    step((Op::Pop, lane), &Event::named(Kind::Range, Name::EMPTY, values), process::now, |open| {
        let depth = wanted.unwrap_or(open.wrapping_sub(1));
        (depth < open).then_some((depth, depth))
    })
}

pub fn pop_at(lane: u16, depth: u32, time: Ticks) {
    let event = Event::named(Kind::Range, Name::EMPTY, &[]);
    step((Op::Pop, lane), &event, || time, |open| (depth < open).then_some((depth, depth)));
}
