//! A profiler plug-in for NCCL and RCCL. Newer ones than version 5 of the interface fall back to it.
//!
//! NCCL tells of a kernel's operations just after it has launched it. Each becomes a range that
//! begins before that launch, which is how the analyses tie sizes and communicators to kernels.

mod abi;

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int};

use abi::{COLLECTIVE, Descriptor, GROUP, TRANSFER, V1, V2, V4};
use wakeline_probe::{Event, Kind, Ticks, Value, intern, is_on, name, now, span};

use crate::calls;
use crate::support::text;

/// Version 1 numbers the functions and the types.
const FUNCTIONS: [&str; 8] =
    ["Broadcast", "Reduce", "AllGather", "ReduceScatter", "AllReduce", "SendRecv", "Send", "Recv"];
const TYPE_BYTES: [u64; 12] = [1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1];
/// NCCL takes a null handle to mean that the event is not wanted, nor those below it.
const HANDLE: usize = 1;

#[repr(C)]
struct Plugin<Init> {
    name: &'static u8,
    init: Init,
    start: extern "C" fn(usize, &mut usize, Descriptor) -> c_int,
    /// For an event's end, a change of its state, and a communicator's end.
    ignored: [extern "C" fn() -> c_int; 3],
}

macro_rules! plugins {
    ($($symbol:ident: $init:ident($($parameter:ty),*), $version:literal;)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(non_upper_case_globals)]
        static $symbol: Plugin<extern "C" fn($($parameter),*) -> c_int> =
            Plugin { name: &NAME.to_bytes_with_nul()[0], init: $init, start: start::<$version>, ignored: [ignore; 3] };
    )*};
}

static NAME: &CStr = c"wakeline";

plugins! {
    ncclProfiler_v1: init(&mut usize, &mut c_int), 1;
    ncclProfiler_v2: init(&mut usize, &mut c_int), 2;
    ncclProfiler_v3: init(&mut usize, &mut c_int), 2;
    ncclProfiler_v4: init_v4(&mut usize, &mut c_int, usize, u64), 4;
    ncclProfiler_v5: init_v5(&mut usize, u64, &mut c_int), 4;
}

extern "C" fn ignore() -> c_int {
    0
}

extern "C" fn init(context: &mut usize, wanted: &mut c_int) -> c_int {
    init_v5(context, HANDLE as u64, wanted)
}

extern "C" fn init_v4(
    context: &mut usize,
    wanted: &mut c_int,
    _name: usize,
    communicator: u64,
) -> c_int {
    init_v5(context, communicator, wanted)
}

/// The context is the communicator's id itself.
extern "C" fn init_v5(context: &mut usize, communicator: u64, wanted: &mut c_int) -> c_int {
    (*context, *wanted) = (communicator as usize, (GROUP | COLLECTIVE | TRANSFER).into());
    0
}

thread_local! {
    /// Of the kernel whose operations are being told.
    static LAUNCH: Cell<Option<Ticks>> = const { Cell::new(None) };
}

struct Operation<'a> {
    function: &'a [u8],
    communicator: u64,
    count: u64,
    type_bytes: Option<u64>,
    /// Only collectives have one. It counts by communicator and function.
    sequence: Option<u64>,
    root_or_peer: i32,
}

extern "C" fn start<const VERSION: u32>(
    context: usize,
    handle: &mut usize,
    event: Descriptor,
) -> c_int {
    *handle = HANDLE;
    match event.kind() {
        GROUP => LAUNCH.set(calls::take_last_launch()),
        COLLECTIVE | TRANSFER if is_on() => {
            log(&read(VERSION, context as u64, event), event.rank())
        }
        _ => {}
    }
    0
}

fn read<'a>(version: u32, context: u64, event: Descriptor) -> Operation<'a> {
    let is_collective = event.kind() == COLLECTIVE;
    macro_rules! operation {
        ($it:ident, $communicators:expr, $function:expr, $type_bytes:expr) => {
            match is_collective {
                true => Operation {
                    function: $function($it.function()),
                    communicator: $communicators[0],
                    count: $it.count(),
                    type_bytes: $type_bytes($it.datatype()),
                    sequence: Some($it.sequence()),
                    root_or_peer: $it.root(),
                },
                false => Operation {
                    function: $function($it.transfer_function()),
                    communicator: $communicators[1],
                    count: $it.transfer_count(),
                    type_bytes: $type_bytes($it.transfer_datatype()),
                    sequence: None,
                    root_or_peer: $it.peer(),
                },
            }
        };
    }
    // SAFETY: NCCL's strings are constants.
    let string = |name: *const c_char| unsafe { text(name) };
    let named_bytes = |name| type_bytes(string(name));
    let function = |number: u8| FUNCTIONS.get(usize::from(number)).unwrap_or(&"Unknown").as_bytes();
    let numbered_bytes = |number: u8| TYPE_BYTES.get(usize::from(number)).copied();
    let (v1, v2, v4) = (V1(event.0), V2(event.0), V4(event.0));
    match version {
        1 => operation!(
            v1,
            [v1.communicator(), v1.transfer_communicator()],
            function,
            numbered_bytes
        ),
        2 => operation!(v2, [v2.communicator(), v2.transfer_communicator()], string, named_bytes),
        _ => operation!(v4, [context; 2], string, named_bytes),
    }
}

/// The first number in a name such as `ncclFloat8e4m3` is its bits.
fn type_bytes(name: &[u8]) -> Option<u64> {
    // NCCL has no name for `ncclUint8`.
    if name == b"Unknown" {
        return Some(1);
    }
    let digits = name.split(|byte| !byte.is_ascii_digit()).find(|run| !run.is_empty())?;
    Some(str::from_utf8(digits).ok()?.parse::<u64>().ok()? / 8).filter(|&bytes| bytes > 0)
}

fn log(operation: &Operation<'_>, rank: i32) {
    let Operation { function, communicator, count, type_bytes, sequence, root_or_peer } =
        *operation;
    let (launch, end) = (LAUNCH.get(), now());
    let has_root = matches!(function, b"Broadcast" | b"Reduce" | b"Gather" | b"Scatter");
    // As NVTX's payloads have it: text, where a number would lose digits in most tools.
    let communicator = if communicator < 1 << 53 {
        communicator.into()
    } else {
        Value::from(intern(communicator.to_string().as_bytes()))
    };
    // A graph's operations are told on a thread of the driver's, and must not pass for the next kernel's.
    let size = if launch.is_some() { name!("Message size [bytes]") } else { name!("Bytes") };
    let values = [
        [name!("NCCL plug-in").into(), Value::Unknown],
        [name!("NCCL communicator ID").into(), communicator],
        [size.into(), type_bytes.and_then(|bytes| bytes.checked_mul(count)).into()],
        [name!("Sequence number").into(), sequence.into()],
        [name!("Rank").into(), rank.into()],
        [
            if sequence.is_some() { name!("Root") } else { name!("Peer rank") }.into(),
            (has_root || sequence.is_none()).then_some(root_or_peer).into(),
        ],
    ];
    span(
        Event::with_text(Kind::Range, function, values.as_flattened()),
        (launch.unwrap_or(end), end),
    );
}
