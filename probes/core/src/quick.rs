//! Push and pop for the usual case: capture is on, the lane is a near one, and the block has room.
//!
//! This does what [`crate::lanes`] would, in half the time, and leaves all other cases to it.

use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use wakeline_pool::clock::{self, Ticks};
use wakeline_pool::{Entry, Header, Label, MAX_VALUES, Name, Op, Place, Pool, Value};
use wakeline_probe::{Event, Kind};

use crate::lanes::{self, Level};
use crate::{gate, thread};

/// Null unless this way may be taken.
static HEADER: AtomicPtr<Header> = AtomicPtr::new(std::ptr::null_mut());

pub fn begin(pool: Pool) {
    if pool.header().counts_cycles.load(Relaxed) != 0 && pool.setting("counters").is_none() {
        HEADER.store(std::ptr::from_ref(pool.header()).cast_mut(), Relaxed);
    }
}

#[inline(always)]
fn step(op: Op, lane: u16, event: Event<'_>, wanted: Option<u32>) -> Option<(u32, Ticks)> {
    // SAFETY: the pool is never unmapped.
    let header = unsafe { HEADER.load(Relaxed).as_ref() }?;
    let Event { kind, label, values } = event;
    if !gate::admits(header)
        || thread::is_hidden().load(Relaxed)
        || !label.fits()
        || values.len() > MAX_VALUES
    {
        return None;
    }
    thread::with(
        #[inline(always)]
        |state| {
            let level = state.lanes.near.get_mut(usize::from(lane))?;
            let (depth, after) = match op {
                Op::Push => (level.depth, level.depth.checked_add(1)?),
                _ => [level.depth.checked_sub(1)?; 2].into(),
            };
            wanted.is_none_or(|wanted| wanted == depth).then_some(())?;
            let (argument, time) =
                (Place { lane, depth, floor: level.floor }.word(), clock::ticks(true));
            state
                .cursor
                .append(&Entry { op, kind: kind as u8, time, argument, label, values })
                .then_some(())?;
            *level = Level { depth: after, floor: after };
            Some((depth, time))
        },
    )?
}

#[inline(always)]
pub fn push(lane: u16, kind: Kind, label: Label<'_>, values: &[Value]) -> (u32, Ticks) {
    #[cold]
    #[inline(never)]
    fn slowly(lane: u16, kind: Kind, label: Label<'_>, values: &[Value]) -> (u32, Ticks) {
        lanes::push(lane, &Event { kind, label, values })
    }
    match step(Op::Push, lane, Event { kind, label, values }, None) {
        Some(done) => done,
        None => slowly(lane, kind, label, values),
    }
}

#[inline(always)]
pub fn pop(lane: u16, wanted: Option<u32>, values: &[Value]) -> (u32, Ticks) {
    #[cold]
    #[inline(never)]
    fn slowly(lane: u16, wanted: Option<u32>, values: &[Value]) -> (u32, Ticks) {
        lanes::pop(lane, wanted, values)
    }
    match step(Op::Pop, lane, Event::named(Kind::Range, Name::EMPTY, values), wanted) {
        Some(done) => done,
        None => slowly(lane, wanted, values),
    }
}
