//! Gives each kernel and copy an event, and logs it once that has ended.
//!
//! We look during the program's own calls. An event's callback would come on another thread, late
//! with some vendors, and maybe not before the program exits.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, Once};

use wakeline_probe::{Event, Kind, Name, Value, intern, lock, lose, monotonic_ns, span_ns};

use super::abi::*;
use super::queues::{self, Stream};
use super::{Arguments, ask, ask_text, forward};
use crate::launches::{DROPPED, UNDELIVERED};

struct Pending {
    event: usize,
    kind: Kind,
    name: Name,
    values: Vec<Value>,
    /// The start and end of its call, by the host's clock.
    call: (u64, u64),
}

/// No lock is held while we are in the vendor's library, whose callbacks may call us.
static PENDING: Mutex<BTreeMap<Stream, VecDeque<Pending>>> = Mutex::new(BTreeMap::new());
/// By device, what takes its times to the host's.
static OFFSETS: Mutex<BTreeMap<u32, i64>> = Mutex::new(BTreeMap::new());
/// A child of `fork` has copies of its parent's events.
static IS_CHILD: AtomicBool = AtomicBool::new(false);

/// # Safety
/// These are the arguments of the function at that place, which has its event at `at`.
pub unsafe fn start(
    place: usize,
    mut arguments: Arguments,
    (at, work): (usize, Work),
    correlation: u32,
) -> usize {
    let stream = (!IS_CHILD.load(Relaxed)).then(|| queues::stream(arguments[0])).flatten();
    // SAFETY: here and below, the caller's promise. A call that succeeds has checked its arguments.
    let Some(stream) = stream else { return unsafe { forward(place, arguments) } };
    let (mut own, is_shared) = (0usize, arguments[at] != 0);
    if !is_shared {
        arguments[at] = &raw mut own as usize;
    }
    let began = monotonic_ns();
    let result = unsafe { forward(place, arguments) };
    if result as i32 != 0 {
        return result;
    }
    let (call, event) =
        ((began, monotonic_ns()), unsafe { (arguments[at] as *const usize).read() });
    if is_shared {
        tell(clRetainEvent, event);
    }
    let mut values = values![stream.device, 0, stream.number, correlation, 0].to_vec();
    let (kind, name) = unsafe { describe(work, arguments, &mut values) };
    lose(UNDELIVERED, 1);
    lock(&PENDING).entry(stream).or_default().push_back(Pending {
        event,
        kind,
        name,
        values,
        call,
    });

    // Only now, so that it runs before the handlers that the vendor's library has registered.
    static HANDLERS: Once = Once::new();
    extern "C" fn at_exit() {
        collect();
    }
    extern "C" fn in_child() {
        IS_CHILD.store(true, Relaxed);
    }
    HANDLERS.call_once(|| unsafe {
        libc::atexit(at_exit);
        libc::pthread_atfork(None, None, Some(in_child));
    });
    result
}

unsafe fn describe(work: Work, arguments: Arguments, values: &mut Vec<Value>) -> (Kind, Name) {
    // SAFETY: here and below, the arrays are as long as OpenCL demands.
    let size = |array: usize, axis| unsafe { (arguments[array] as *const usize).add(axis).read() };
    let volume = |region| (0..3).map(|axis| size(region, axis)).fold(1, usize::saturating_mul);
    let bytes = |given| match given {
        Size::Bytes(at) => Some(arguments[at]),
        Size::Region(at) => Some(volume(at)),
        Size::Pixels(at, image) => {
            ask::<usize>(clGetImageInfo, arguments[image], ELEMENT_SIZE)?.checked_mul(volume(at))
        }
    };
    match work {
        Work::Copy(direction, size) => {
            values.extend(values![bytes(size), direction]);
            return (Kind::Copy, Name::EMPTY);
        }
        Work::Fill(size) => {
            values.push(bytes(size).into());
            return (Kind::Memset, Name::EMPTY);
        }
        Work::Task => values.extend([Value::from(1); 6]),
        Work::Kernel => {
            let (dimensions, global, local) = (arguments[2] as u32 as usize, 4, 5);
            let along = |array, axis| {
                (arguments[array] != 0)
                    .then(|| if axis < dimensions { size(array, axis) } else { 1 })
            };
            // Where the runtime chooses the workgroup, the grid counts work-items.
            let groups =
                |axis| Some(along(global, axis)?.div_ceil(along(local, axis).unwrap_or(1).max(1)));
            values.extend(
                (0..3).map(groups).chain((0..3).map(|axis| along(local, axis))).map(Value::from),
            );
        }
    }
    (
        Kind::Kernel,
        intern(&ask_text(clGetKernelInfo, arguments[1], KERNEL_NAME).unwrap_or_default()),
    )
}

fn tell(place: usize, event: usize) {
    // SAFETY: the event is alive, and the function takes nothing else.
    unsafe { forward(place, [event; _]) };
}

/// Logs what has ended, up to each queue's first that has not.
pub fn collect() {
    if IS_CHILD.load(Relaxed) {
        return;
    }
    let all = std::mem::take(&mut *lock(&PENDING));
    for (stream, mut queue) in all {
        let has_ended = |it: &mut Pending| {
            ask::<i32>(clGetEventInfo, it.event, STATUS).is_none_or(|status| status <= COMPLETE)
        };
        while let Some(ended) = queue.pop_front_if(has_ended) {
            log(stream.device, &ended);
            lose(UNDELIVERED, -1);
            tell(clReleaseEvent, ended.event);
        }
        if !queue.is_empty() {
            let mut pending = lock(&PENDING);
            queue.extend(pending.remove(&stream).into_iter().flatten());
            pending.insert(stream, queue);
        }
    }
}

fn log(device: u32, it: &Pending) {
    let times =
        [QUEUED, START, END].map(|what| ask::<u64>(clGetEventProfilingInfo, it.event, what));
    let [Some(queued), Some(start), Some(end)] = times else { return lose(DROPPED, 1) };
    // It was queued during its call. The offset moves only as far as that demands, which follows a
    // drift, and never puts work before its call.
    let [least, most] = [it.call.0, it.call.1].map(|time| time.wrapping_sub(queued) as i64);
    let offset = *lock(&OFFSETS)
        .entry(device)
        .and_modify(|offset| *offset = least.max(most.min(*offset)))
        .or_insert(least);
    let span = (start.wrapping_add_signed(offset), end.wrapping_add_signed(offset));
    span_ns(Event::named(it.kind, it.name, &it.values), span);
}
