//! What the calls of all GPU runtimes share.

use std::cell::Cell;
use std::sync::LazyLock;

use wakeline_probe::{Call, Event, Kind, Lane, Name, Ticks, name, now};

static LANE: LazyLock<Lane> = LazyLock::new(|| Lane::named(name!("GPU calls")));

thread_local! {
    static LAST_LAUNCH: Cell<Option<Ticks>> = const { Cell::new(None) };
}

pub fn enter(name: Name, correlation: u32, launches: bool) -> Call {
    if launches {
        LAST_LAUNCH.set(Some(now()));
    }
    LANE.push(Event::named(Kind::CudaCall, name, &[correlation.into()]))
}

/// For a runtime that has nowhere to keep a [`Call`].
pub fn leave_innermost() {
    LANE.pop(&[]);
}

/// The moment before this thread's latest launch, once.
pub fn take_last_launch() -> Option<Ticks> {
    LAST_LAUNCH.take()
}

/// Whether a function of CUDA or HIP is sure to start work. A copy may have nothing to do.
pub fn launches(function: &str) -> bool {
    ["LaunchKernel", "LaunchCooperativeKernel", "GraphLaunch"]
        .iter()
        .any(|part| function.contains(part))
}
