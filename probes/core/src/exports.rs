//! The functions that `wakeline_probe::sys` declares.

use std::sync::atomic::Ordering::Relaxed;

use wakeline_pool::clock::Ticks;
use wakeline_pool::{Label, Name, Op, Pool, Value};
use wakeline_probe::sys::{self, Waiting};
use wakeline_probe::{Event, Kind};

use crate::{gate, lanes, nvtx, process, quick, thread};

macro_rules! exports {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) $(-> $result:ty)? $body:block)*) => {$(
        #[unsafe(no_mangle)]
        pub fn $name($($parameter: $type),*) $(-> $result)? $body
        // Both must have one type.
        const _: () = _ = [$name, sys::$name];
    )*};
}

exports! {
    fn wakeline_pool() -> Option<Pool> {
        process::pool()
    }

    fn wakeline_is_on() -> bool {
        !thread::is_hidden().load(Relaxed) && gate::is_on()
    }

    fn wakeline_now() -> Ticks {
        process::pool().map_or(0, |_| process::now())
    }

    fn wakeline_log(op: Op, event: &Event<'_>, time: u64, argument: u64) {
        thread::log(op, event, time, argument);
    }

    fn wakeline_lane(name: Name) -> u16 {
        lanes::named(name)
    }

    fn wakeline_push(lane: u16, event: &Event<'_>) -> (u32, Ticks) {
        quick::push(lane, event.kind, event.label, event.values)
    }

    fn wakeline_push_name(lane: u16, kind: Kind, name: Name) -> (u32, Ticks) {
        quick::push(lane, kind, Label::Name(name), &[])
    }

    fn wakeline_pop(lane: u16, depth: Option<u32>, values: &[Value]) -> (u32, Ticks) {
        if values.is_empty() { quick::pop(lane, depth, &[]) } else { quick::pop(lane, depth, values) }
    }

    fn wakeline_pop_at(lane: u16, depth: u32, time: Ticks) {
        lanes::pop_at(lane, depth, time);
    }

    fn wakeline_wait(waiting: Waiting) -> Waiting {
        thread::with(|state| state.wait(waiting)).unwrap_or_default()
    }

    fn wakeline_hide(is_hidden: bool) -> bool {
        let was_hidden = thread::is_hidden().load(Relaxed);
        thread::is_hidden().store(is_hidden, Relaxed);
        was_hidden
    }

    fn wakeline_begin_range(domain: Name, label: Label<'_>, values: &[Value]) {
        nvtx::ranges::push(nvtx::Domain::or_default(domain), label, values);
    }

    fn wakeline_end_range(domain: Name) {
        nvtx::ranges::pop(nvtx::Domain::or_default(domain));
    }

    fn wakeline_trigger(begins: bool) {
        gate::trigger(begins);
    }
}
