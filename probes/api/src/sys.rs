//! What the core exports. It is built with the parts, by one compiler, so Rust's ABI will do.

use wakeline_pool::clock::Ticks;
use wakeline_pool::{Label, Name, Op, Pool, Value};

use crate::{Event, Kind};

/// The depth of a span that was not pushed.
pub const NOT_PUSHED: u32 = u32::MAX;

/// A call that a thread is in. All zero is none.
#[derive(Clone, Copy, Default)]
pub struct Waiting {
    pub name: Name,
    pub start: Ticks,
    /// An address in its frame.
    pub frame: usize,
}

unsafe extern "Rust" {
    pub safe fn wakeline_pool() -> Option<Pool>;
    pub safe fn wakeline_is_on() -> bool;
    pub safe fn wakeline_now() -> Ticks;
    /// Whether or not capture is on.
    pub safe fn wakeline_log(op: Op, event: &Event<'_>, time: u64, argument: u64);
    pub safe fn wakeline_lane(name: Name) -> u16;
    /// These three give the depth, and the time if a record was logged, else 0.
    pub safe fn wakeline_push(lane: u16, event: &Event<'_>) -> (u32, Ticks);
    pub safe fn wakeline_push_name(lane: u16, kind: Kind, name: Name) -> (u32, Ticks);
    pub safe fn wakeline_pop(lane: u16, depth: Option<u32>, values: &[Value]) -> (u32, Ticks);
    pub safe fn wakeline_pop_at(lane: u16, depth: u32, time: Ticks);
    /// Gives the call that the thread was in before.
    pub safe fn wakeline_wait(waiting: Waiting) -> Waiting;
    pub safe fn wakeline_hide(is_hidden: bool) -> bool;
    pub safe fn wakeline_trigger(begins: bool);
    /// As NVTX's push and pop. The empty name is the default domain.
    pub safe fn wakeline_begin_range(domain: Name, label: Label<'_>, values: &[Value]);
    pub safe fn wakeline_end_range(domain: Name);
}
