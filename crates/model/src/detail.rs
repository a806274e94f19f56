//! What each kind of event carries beyond the shared fields. Every type fills whole words.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::{NameId, TrackId};

/// A detail as the words that follow its event.
#[inline]
pub fn words<T: Pod>(detail: &T) -> &[u64] {
    bytemuck::cast_slice(std::slice::from_ref(detail))
}

/// A number that the source may lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Maybe(i64);

impl Maybe {
    pub const UNKNOWN: Self = Self(i64::MIN);

    #[inline]
    pub fn get(self) -> Option<i64> {
        (self != Self::UNKNOWN).then_some(self.0)
    }

    /// As a size, count or id, which cannot be negative.
    #[inline]
    pub fn unsigned(self) -> Option<u64> {
        u64::try_from(self.0).ok()
    }
}

impl From<Option<i64>> for Maybe {
    #[inline]
    fn from(value: Option<i64>) -> Self {
        value.map_or(Self::UNKNOWN, Self)
    }
}

/// The event's own name is the short one, without templates and parameters.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Kernel {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub static_shared_bytes: u32,
    pub dynamic_shared_bytes: u32,
    pub local_bytes: u64,
    /// 0 outside a graph.
    pub graph_node: u64,
    pub registers: u32,
    pub full_name: NameId,
    pub mangled_name: NameId,
    /// 0 for none.
    pub green_context: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct KernelNames {
    pub full: NameId,
    pub mangled: NameId,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Transfer {
    /// Or [`Transfer::NO_SIZE`].
    pub bytes: u64,
    /// 0 outside a graph.
    pub graph_node: u64,
    /// Of a unified-memory migration.
    pub address: Maybe,
    /// 0 for none.
    pub green_context: u32,
    /// An index into [`COPY_KINDS`].
    pub copy_kind: u16,
    /// Indexes into [`MEMORY_KINDS`], or beyond it when not recorded.
    pub source: u8,
    pub destination: u8,
}

impl Transfer {
    /// The `bytes` of one whose source does not tell them.
    pub const NO_SIZE: u64 = u64::MAX;

    #[inline]
    pub fn size(&self) -> Option<u64> {
        Some(self.bytes).filter(|&bytes| bytes != Self::NO_SIZE)
    }
}

pub const COPY_KINDS: [&str; 14] = [
    "Unknown",
    "Host-to-Device",
    "Device-to-Host",
    "Host-to-Array",
    "Array-to-Host",
    "Array-to-Array",
    "Array-to-Device",
    "Device-to-Array",
    "Device-to-Device",
    "Host-to-Host",
    "Peer-to-Peer",
    "Unified Host-to-Device",
    "Unified Device-to-Host",
    "Unified Device-to-Device",
];

pub const MEMORY_KINDS: [&str; 8] = [
    "Pageable",
    "Pinned",
    "Device",
    "Array",
    "Managed",
    "Device Static",
    "Managed Static",
    "Unknown",
];

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Graph {
    pub graph: u64,
    pub exec: u64,
}

/// What a `Sync` waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    Unknown,
    Event,
    StreamOnEvent,
    Stream,
    Context,
}

impl Wait {
    pub const LABELS: [&str; 5] = [
        "Unknown",
        "Event synchronize",
        "Stream wait event",
        "Stream synchronize",
        "Context synchronize",
    ];

    /// The wait that a CUDA runtime or driver function performs.
    pub fn of_call(name: &str) -> Self {
        const CALLS: [(&str, Wait); 8] = [
            ("StreamWaitEvent", Wait::StreamOnEvent),
            ("EventSynchronize", Wait::Event),
            ("EventQuery", Wait::Event),
            ("StreamSynchronize", Wait::Stream),
            ("StreamQuery", Wait::Stream),
            ("DeviceSynchronize", Wait::Context),
            ("ThreadSynchronize", Wait::Context),
            ("CtxSynchronize", Wait::Context),
        ];
        CALLS.iter().find(|(part, _)| name.contains(part)).map_or(Wait::Unknown, |&(_, wait)| wait)
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct CudaEvent {
    pub id: u32,
    pub device: u32,
    pub context: u32,
    pub stream: u32,
    /// Of the call that recorded it.
    pub result: Maybe,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Allocation {
    pub bytes: u64,
    pub address: u64,
}

/// A named value: a payload field, a category or a counter's reading.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Attribute {
    pub key: NameId,
    class: u32,
    bits: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Integer(i64),
    Real(f64),
    Text(NameId),
    /// An NVTX category, which the engine replaces by its name.
    Category(u32),
}

impl Attribute {
    pub fn new(key: NameId, value: Value) -> Self {
        let (class, bits) = match value {
            Value::Integer(integer) => (0, integer as u64),
            Value::Real(real) => (1, real.to_bits()),
            Value::Text(name) => (2, name.0.into()),
            Value::Category(category) => (3, category.into()),
        };
        Self { key, class, bits }
    }

    #[inline]
    pub fn value(&self) -> Value {
        match self.class {
            0 => Value::Integer(self.bits as i64),
            1 => Value::Real(f64::from_bits(self.bits)),
            2 => Value::Text(NameId(self.bits as u32)),
            _ => Value::Category(self.bits as u32),
        }
    }
}

/// The table that an MPI call came from; the event's tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MpiClass {
    PointToPoint,
    StartWait,
    Collective,
    Other,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Mpi {
    /// A handle, valid in this process only.
    pub communicator: Maybe,
    pub request: Maybe,
    /// The other rank within the communicator, or a collective's root. Negative for a wildcard.
    pub peer: Maybe,
    /// Negative for a wildcard.
    pub tag: Maybe,
    pub bytes: Maybe,
    /// Of a collective. A start or a wait that has a `peer` holds a message itself, and has this
    /// too if that is a receive. If the wait's request was started, it tells how that receive went.
    pub received_bytes: Maybe,
}

impl Mpi {
    pub const UNKNOWN: Self = Self {
        communicator: Maybe::UNKNOWN,
        request: Maybe::UNKNOWN,
        peer: Maybe::UNKNOWN,
        tag: Maybe::UNKNOWN,
        bytes: Maybe::UNKNOWN,
        received_bytes: Maybe::UNKNOWN,
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccClass {
    Other,
    Data,
    Launch,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct OpenAcc {
    pub bytes: Maybe,
    pub event_kind: u32,
    /// `name@file:line`.
    pub source: NameId,
    pub function: NameId,
    pub line: u32,
}

/// The first three have types of their own in Paraver.
pub const OPENMP_CONSTRUCTS: [&str; 18] = [
    "Parallel",
    "Task",
    "Sync region",
    "Sync region wait",
    "Thread",
    "Master",
    "Reduction",
    "Task create",
    "Task schedule",
    "Cancel",
    "Mutex wait",
    "Critical section",
    "Mutex released",
    "Lock init",
    "Lock destroy",
    "Workshare",
    "Dispatch",
    "Flush",
];

/// The upper half of the kind of an OpenMP construct that `wakeline record` has logged.
pub const OPENMP_RECORDED: u64 = 1 << 32;

/// The kind of such a construct. Only these are known to cover all of a thread's work and waiting.
pub fn recorded_openmp(kind: u64) -> Option<u64> {
    Some(kind ^ OPENMP_RECORDED).filter(|&kind| kind < OPENMP_RECORDED)
}

/// The event's `track` and `start` are the sender's, and its `end` is the arrival.
#[derive(Clone, Copy, Debug, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Link {
    /// When the receiver asked for it.
    pub requested: i64,
    pub bytes: u64,
    pub receiver: TrackId,
    /// 0 for a message; else a [`Link`] constant.
    pub launch: u32,
}

impl Link {
    pub const KERNEL: u32 = 1;
    pub const TRANSFER: u32 = 2;
    /// An arrow between two spans, such as from a forward operator to its backward one.
    pub const FLOW: u32 = 3;
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Fault {
    pub address: Maybe,
    pub count: u64,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Frame {
    pub module: NameId,
    /// 0 for the function that was running.
    pub depth: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct CallPath {
    pub visits: u64,
    pub inclusive_ns: u64,
    pub exclusive_ns: u64,
    /// 0 for none.
    pub parent: u32,
    /// The key of its last span's kind, or a range's domain.
    pub class: NameId,
}

pub const FILE_OPERATIONS: [&str; 6] = ["Other", "Open", "Close", "Read", "Write", "Metadata"];

/// The tag of the `State` in which a thread does useful work.
pub const RUNNING: u32 = 1;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Reading {
    pub instructions: Maybe,
    pub cycles: Maybe,
}
