//! The tool interface of OpenMP 5. Its numbers are those of the standard's `omp-tools.h`.

use std::ffi::{CStr, c_char};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use wakeline_probe::{Name, name, now, traces, warn};

use super::thread::{self, Region};
use super::{Construct, Mutex};

/// The word that the runtime keeps for us with a region or a task.
type Data<'a> = Option<&'a mut u64>;
type Lookup = extern "C" fn(*const c_char) -> Option<extern "C" fn(i32, *const ()) -> i32>;

const BEGIN: i32 = 1;
const END: i32 = 2;
/// In a task's word, above its name.
const IS_EXPLICIT: u64 = 1 << 32;
const IS_RUNNING: u64 = 1 << 33;

#[repr(C)]
pub struct Tool {
    initialize: extern "C" fn(Lookup) -> i32,
    finalize: extern "C" fn(),
    data: u64,
}

#[unsafe(no_mangle)]
extern "C" fn ompt_start_tool() -> Option<Box<Tool>> {
    extern "C" fn finalize() {}
    traces("openmp").then(|| Box::new(Tool { initialize, finalize, data: 0 }))
}

extern "C" fn initialize(lookup: Lookup) -> i32 {
    const SET: &CStr = c"ompt_set_callback";
    /// The least answer with which a callback is ever called.
    const SOMETIMES: i32 = 3;
    let Some(set) = lookup(SET.as_ptr()) else { return 0 };
    let needed = [
        (3, parallel_begin as *const ()),
        (4, parallel_end as _),
        (5, task_create as _),
        (6, task_schedule as _),
        (7, implicit_task as _),
        (16, sync_wait as _),
        (17, released as _),
        (20, work as _),
        (21, masked as _),
        (26, acquire as _),
        (27, acquired as _),
        (28, nest_lock as _),
    ];
    if needed.into_iter().filter(|&(event, callback)| set(event, callback) < SOMETIMES).count() > 0
    {
        warn("the OpenMP runtime does not report all constructs to tools, so some are missing");
    }
    // Runtimes without devices refuse these.
    for (event, callback) in
        [(33, target as *const ()), (34, data_operation as _), (35, submit as _)]
    {
        set(event, callback);
    }
    1
}

fn edge(endpoint: i32, construct: Construct, name: Option<Name>) {
    if endpoint & BEGIN != 0 {
        thread::begin(construct, name);
    }
    if endpoint & END != 0 {
        thread::end(construct);
    }
}

extern "C" fn parallel_begin(_: usize, _: usize, region: Data, _: u32, _: i32, code: usize) {
    thread::with(|thread| {
        let shared = Arc::new(Region { name: thread.name_of(code), end: 0.into() });
        region.into_iter().for_each(|word| *word = Arc::into_raw(shared.clone()) as u64);
        thread.begin(Construct::Parallel, None, None);
    });
}

extern "C" fn parallel_end(region: Data) {
    thread::end(Construct::Parallel);
    if let Some(word) = region.map(std::mem::take).filter(|&word| word != 0) {
        // SAFETY: `parallel_begin` has put it there, and all threads have taken their own by now.
        unsafe { Arc::decrement_strong_count(word as *const Region) };
    }
}

extern "C" fn implicit_task(
    endpoint: i32,
    region: Option<&u64>,
    task: Data,
    _: u32,
    index: u32,
    flags: i32,
) {
    const INITIAL: i32 = 1;
    if flags & INITIAL != 0 {
        return;
    }
    thread::with(|thread| {
        if endpoint == END {
            let region = thread.end(|open| open == Construct::ImplicitTask).filter(|_| index == 0);
            return region.into_iter().for_each(|region| region.end.store(now(), Relaxed));
        }
        task.into_iter().for_each(|word| *word = 0);
        // SAFETY: as in `parallel_end`.
        let region = region.filter(|&&word| word != 0).map(|&word| unsafe {
            Arc::increment_strong_count(word as *const Region);
            Arc::from_raw(word as *const Region)
        });
        thread.begin(Construct::ImplicitTask, region.as_ref().map(|region| region.name), region);
    });
}

extern "C" fn task_create(_: usize, _: usize, task: Data, flags: i32, _: i32, code: usize) {
    const EXPLICIT_OR_TARGET: i32 = 4 | 8;
    let name = (flags & EXPLICIT_OR_TARGET != 0)
        .then(|| thread::with(|thread| thread.name_of(code)))
        .flatten();
    task.into_iter()
        .for_each(|word| *word = name.map_or(0, |name| IS_EXPLICIT | u64::from(name.0)));
}

/// A task that has not ended is either left for a new one, or put aside for the one below it.
extern "C" fn task_schedule(prior: *mut u64, status: i32, next: *mut u64) {
    let (has_ended, switches) = (matches!(status, 1 | 3 | 4), matches!(status, 2 | 7));
    // SAFETY: each is null, or the word of a task that only this thread runs now.
    unsafe {
        if switches
            && let Some(next) = next.as_mut().filter(|word| **word >> 32 == IS_EXPLICIT >> 32)
        {
            *next |= IS_RUNNING;
            thread::begin(Construct::Task, Some(Name(*next as u32)));
        } else if (has_ended || switches)
            && let Some(prior) = prior.as_mut().filter(|word| **word & IS_RUNNING != 0)
        {
            *prior &= !IS_RUNNING;
            thread::end(Construct::Task);
        }
    }
}

extern "C" fn sync_wait(kind: i32, endpoint: i32) {
    let construct = match kind {
        1 | 3 | 4 => Construct::Barrier,
        5 => Construct::TaskWait,
        6 => Construct::TaskGroup,
        _ => Construct::ImplicitBarrier,
    };
    if endpoint == END {
        // A worker's last barrier may end as another kind than it began.
        let is_barrier = |it| matches!(it, Construct::Barrier | Construct::ImplicitBarrier);
        thread::with(|thread| {
            thread.end(|open| open == construct || is_barrier(open) && is_barrier(construct))
        });
    } else {
        edge(endpoint, construct, None);
    }
}

extern "C" fn work(kind: i32, endpoint: i32) {
    match kind {
        2 => edge(endpoint, Construct::Sections, None),
        3 => edge(endpoint, Construct::Single, None),
        // A `single` that another thread runs, and a `taskloop`, whose tasks are logged.
        4 | 7 => {}
        _ if endpoint == END => {
            // For code that GCC compiled, sections end as a loop.
            thread::with(|thread| {
                thread.end(|open| matches!(open, Construct::Loop | Construct::Sections))
            });
        }
        _ => edge(endpoint, Construct::Loop, None),
    }
}

extern "C" fn masked(endpoint: i32) {
    edge(endpoint, Construct::Masked, None);
}

/// `None` for an atomic operation.
fn mutex(kind: i32) -> Option<Mutex> {
    match kind {
        1..=4 => Some(Mutex::Lock),
        5 => Some(Mutex::Critical),
        7 => Some(Mutex::Ordered),
        _ => None,
    }
}

extern "C" fn acquire(kind: i32) {
    let is_try = matches!(kind, 2 | 4);
    mutex(kind)
        .filter(|_| !is_try)
        .into_iter()
        .for_each(|it| thread::begin(Construct::Waiting(it), None));
}

extern "C" fn acquired(kind: i32, id: usize) {
    mutex(kind).and_then(|mutex| thread::with(|thread| thread.acquire(mutex, id)));
}

extern "C" fn released(_: i32, id: usize) {
    thread::with(|thread| thread.release(id));
}

/// Its owner takes a lock again, or gives that back.
extern "C" fn nest_lock(endpoint: i32, id: usize) {
    if endpoint == BEGIN { acquired(1, id) } else { released(1, id) }
}

extern "C" fn target(kind: i32, endpoint: i32, device: i32) {
    // Those with `nowait` are 8 higher.
    let name = match kind & 7 {
        2 => name!("target enter data"),
        3 => name!("target exit data"),
        4 => name!("target update"),
        _ => name!("target"),
    };
    on_device(endpoint, name, Some(device).filter(|&device| device >= 0), None);
}

#[allow(clippy::too_many_arguments)]
#[rustfmt::skip]
extern "C" fn data_operation(
    endpoint: i32, _: usize, _: usize, _: usize, kind: i32, _: usize, from: i32, _: usize, to: i32, bytes: usize,
) {
    // The asynchronous ones are 16 higher.
    match kind & 15 {
        1 => on_device(endpoint, name!("allocate"), Some(to), Some(bytes)),
        2 => on_device(endpoint, name!("copy to device"), Some(to), Some(bytes)),
        3 => on_device(endpoint, name!("copy from device"), Some(from), Some(bytes)),
        4 => on_device(endpoint, name!("free"), Some(from), None),
        _ => {}
    }
}

extern "C" fn submit(endpoint: i32) {
    on_device(endpoint, name!("launch"), None, None);
}

fn on_device(endpoint: i32, name: Name, device: Option<i32>, bytes: Option<usize>) {
    if endpoint & BEGIN != 0 {
        thread::begin(Construct::Target(device, bytes), Some(name));
    }
    if endpoint & END != 0 {
        thread::with(|thread| thread.end(|open| matches!(open, Construct::Target(..))));
    }
}
