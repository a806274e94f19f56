//! Turns profiling on in every queue, and keeps that from the program.

use std::collections::BTreeMap;
use std::sync::Mutex;

use wakeline_probe::{Event, Kind, define, intern, lock, warn};

use super::abi::*;
use super::{Arguments, ask, ask_text, forward};
use crate::support::uuid_text;

/// The place of the properties among the arguments of both functions that make a queue.
const PROPERTIES: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stream {
    pub device: u32,
    pub number: u32,
}

struct Queue {
    stream: Option<Stream>,
    /// If we have added profiling: the list of properties that the program gave.
    asked: Option<Vec<u64>>,
}

struct Known {
    devices: Vec<usize>,
    /// By handle. A later queue takes the place of one that is gone.
    queues: BTreeMap<usize, Queue>,
    made: u32,
}

static KNOWN: Mutex<Known> =
    Mutex::new(Known { devices: Vec::new(), queues: BTreeMap::new(), made: 0 });

/// `None` if its work has no times.
pub fn stream(queue: usize) -> Option<Stream> {
    lock(&KNOWN).queues.get(&queue)?.stream
}

/// # Safety
/// These are the arguments of the function at that place.
pub unsafe fn make(place: usize, arguments: Arguments) -> usize {
    let (given, has_list) = (arguments[PROPERTIES], place == clCreateCommandQueueWithProperties);
    let mut asked = Vec::new();
    // SAFETY: a list is pairs of a key and a value, and then 0.
    while has_list && given != 0 && (asked.len() % 2 == 0 || asked.last() != Some(&0)) {
        asked.push(unsafe { (given as *const u64).add(asked.len()).read() });
    }
    let mut pairs = asked.as_chunks::<2>().0.to_vec();
    let listed = pairs.iter().position(|pair| pair[0] == QUEUE_PROPERTIES as u64);
    let bits = if has_list { listed.map_or(0, |at| pairs.remove(at)[1]) } else { given as u64 };
    pairs.extend([[QUEUE_PROPERTIES as u64, bits | PROFILING], [0, 0]]);

    let mut changed = arguments;
    changed[PROPERTIES] =
        if has_list { pairs.as_ptr() as usize } else { (bits | PROFILING) as usize };
    // SAFETY: here and below, the caller's promise.
    let profiled = unsafe { forward(place, changed) };
    let queue = if profiled == 0 { unsafe { forward(place, arguments) } } else { profiled };
    if queue != 0 {
        let stream = (profiled != 0).then(|| new_stream(arguments[1]));
        if stream.is_none() {
            warn("an OpenCL queue refuses to be profiled, so its work is missing");
        }
        let asked = (profiled != 0 && bits & PROFILING == 0).then_some(asked);
        lock(&KNOWN).queues.insert(queue, Queue { stream, asked });
    }
    queue
}

/// Devices are numbered as the process first uses them.
fn new_stream(device: usize) -> Stream {
    let name = ask_text(clGetDeviceInfo, device, DEVICE_NAME).unwrap_or_default();
    let uuid =
        ask(clGetDeviceInfo, device, DEVICE_UUID).map(|uuid| intern(uuid_text(uuid).as_bytes()));
    let mut known = lock(&KNOWN);
    let ordinal = known.devices.iter().position(|&other| other == device).unwrap_or_else(|| {
        define(Event::with_text(Kind::Gpu, &name, &[known.devices.len().into(), uuid.into()]));
        known.devices.push(device);
        known.devices.len() - 1
    });
    known.made += 1;
    Stream { device: ordinal as u32, number: known.made }
}

/// # Safety
/// These are the arguments of `clGetCommandQueueInfo`.
pub unsafe fn describe(arguments: Arguments) -> usize {
    let [queue, what, room, value, size, ..] = arguments;
    let asked = lock(&KNOWN).queues.get(&queue).and_then(|queue| queue.asked.clone());
    let what = what as u32 as usize;
    // SAFETY: the caller's promise.
    unsafe {
        let has_lists = || super::ask_into(clGetCommandQueueInfo, queue, what, (0, 0)).is_some();
        if let Some(list) = asked.as_ref().filter(|_| what == QUEUE_PROPERTY_LIST && has_lists()) {
            let len = size_of_val(&list[..]);
            if value != 0 && room < len {
                return INVALID_VALUE as usize;
            } else if value != 0 {
                (value as *mut u8).copy_from(list.as_ptr().cast(), len);
            }
            (size as *mut usize).as_mut().into_iter().for_each(|size| *size = len);
            return 0;
        }
        let result = forward(clGetCommandQueueInfo, arguments);
        if result as i32 == 0 && what == QUEUE_PROPERTIES && value != 0 && asked.is_some() {
            let bits = value as *mut u64;
            bits.write_unaligned(bits.read_unaligned() & !PROFILING);
        }
        result
    }
}
