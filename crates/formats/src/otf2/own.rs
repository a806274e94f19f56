//! What our own archives hold beyond the standard records, so that reading one gives back the
//! events that it was made of. Other programs show these as attributes and properties.

use std::mem::offset_of;

use bytemuck::Zeroable;
use serde::{Deserialize, Serialize};
use wakeline_model::detail::{Graph, Kernel, Maybe, Mpi, OpenAcc, Transfer, words};
use wakeline_model::{Flags, Kind};

/// Begins the creator, describes our attributes, and names the properties that hold notes.
pub const MARK: &str = "wakeline";
/// The parameter whose attributes are a further row of an MPI call.
pub const FURTHER_ROW: &str = "further request or message";

/// The kinds that are written as regions. A region's description is its kind's key.
pub const fn is_region(kind: Kind) -> bool {
    use Kind::*;
    matches!(
        kind,
        Kernel | Memcpy | Memset | Graph | CudaApi | GraphCreation | PushPop | StartEnd | Mark
    ) || matches!(
        kind,
        Mpi | OpenAcc | OpenMp | Cublas | Cudnn | OsRuntime | Pthread | Overhead | FileAccess
    )
}

/// Attributes of any kind.
pub const CORRELATION: &str = "correlation id";
pub const CLASS: &str = "class";
pub const FLAGS: [(&str, Flags); 3] = [
    ("communicates", Flags::COMMUNICATION),
    ("never ended", Flags::UNFINISHED),
    ("ends on another thread", Flags::CHANGES_THREAD),
];
/// Of a state.
pub const STATE: [&str; 2] = ["state", "duration"];
/// Of the send of a message that its source had paired.
pub const LINE: [&str; 3] = ["receiving location", "receive posted", "arrival"];
/// The members of a thread's counters since its previous reading.
pub const READING: [&str; 2] = ["instructions", "cycles"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    /// Of so many bytes.
    Unsigned(usize),
    Signed,
    Name,
}

/// A part of a detail, which is an attribute unless it has its blank value.
#[derive(Clone, Copy)]
pub struct Part {
    pub name: &'static str,
    offset: usize,
    pub class: Type,
}

impl Part {
    fn bytes(&self) -> std::ops::Range<usize> {
        let len = match self.class {
            Type::Unsigned(len) => len,
            Type::Signed => 8,
            Type::Name => 4,
        };
        self.offset..self.offset + len
    }

    pub fn get(&self, detail: &[u64]) -> u64 {
        let (mut word, bytes) = ([0; 8], &bytemuck::cast_slice::<_, u8>(detail)[self.bytes()]);
        word[..bytes.len()].copy_from_slice(bytes);
        u64::from_le_bytes(word)
    }

    pub fn set(&self, detail: &mut [u64], bits: u64) {
        let bytes = &mut bytemuck::cast_slice_mut::<_, u8>(detail)[self.bytes()];
        bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
    }
}

macro_rules! parts {
    ($detail:ty: $($name:literal $field:tt $(+ $more:literal)? = $class:expr),* $(,)?) => {
        const { &[$(Part { name: $name, offset: offset_of!($detail, $field) $(+ $more)?, class: $class }),*] }
    };
}

#[rustfmt::skip]
pub fn parts(kind: Kind) -> &'static [Part] {
    use Type::*;
    match kind {
        Kind::Kernel => parts![Kernel:
            "grid x" grid = Unsigned(4), "grid y" grid + 4 = Unsigned(4), "grid z" grid + 8 = Unsigned(4),
            "block x" block = Unsigned(4), "block y" block + 4 = Unsigned(4), "block z" block + 8 = Unsigned(4),
            "static shared bytes" static_shared_bytes = Unsigned(4),
            "dynamic shared bytes" dynamic_shared_bytes = Unsigned(4),
            "local bytes" local_bytes = Unsigned(8), "registers" registers = Unsigned(4),
            "full name" full_name = Name, "mangled name" mangled_name = Name,
            "graph node" graph_node = Unsigned(8), "green context" green_context = Unsigned(4),
        ],
        Kind::Memcpy | Kind::Memset => parts![Transfer:
            "bytes" bytes = Unsigned(8), "address" address = Signed, "copy kind" copy_kind = Unsigned(2),
            "source memory" source = Unsigned(1), "destination memory" destination = Unsigned(1),
            "graph node" graph_node = Unsigned(8), "green context" green_context = Unsigned(4),
        ],
        Kind::Graph => parts![Graph: "graph" graph = Unsigned(8), "graph exec" exec = Unsigned(8)],
        Kind::Mpi => parts![Mpi:
            "communicator" communicator = Signed, "request" request = Signed, "peer" peer = Signed,
            "tag" tag = Signed, "size" bytes = Signed, "size received" received_bytes = Signed,
        ],
        Kind::OpenAcc => parts![OpenAcc:
            "size" bytes = Signed, "event kind" event_kind = Unsigned(4), "source" source = Name,
            "function" function = Name, "line" line = Unsigned(4),
        ],
        Kind::CudaApi => parts![(u64,): "result" 0 = Unsigned(8)],
        Kind::OpenMp => parts![(u64,): "construct kind" 0 = Unsigned(8)],
        Kind::FileAccess => parts![(u64,): "bytes" 0 = Unsigned(8)],
        _ => &[],
    }
}

pub fn transfer(bytes: u64, copy_kind: u16) -> Transfer {
    let (address, source, destination) = (Maybe::UNKNOWN, u8::MAX, u8::MAX);
    Transfer { bytes, copy_kind, address, source, destination, ..Transfer::zeroed() }
}

/// Adds the detail of an event without attributes.
pub fn add_blank(kind: Kind, detail: &mut Vec<u64>) {
    match kind {
        Kind::Kernel => detail.extend(words(&Kernel::zeroed())),
        Kind::Memcpy | Kind::Memset => detail.extend(words(&transfer(0, 0))),
        Kind::Graph => detail.extend(words(&Graph::zeroed())),
        Kind::Mpi => detail.extend(words(&Mpi::UNKNOWN)),
        Kind::OpenAcc => {
            detail.extend(words(&OpenAcc { bytes: Maybe::UNKNOWN, ..OpenAcc::zeroed() }))
        }
        _ => detail.extend(parts(kind).first().map(|_| 0)),
    }
}

/// Of the root of the system tree.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TraceNote {
    pub capture_start_ns: i64,
    pub has_lines: bool,
    pub lacks_payloads: bool,
}

/// Of a process's location group.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ProcessNote {
    /// Its own, or of the rank that it is a helper of.
    pub rank: u32,
    pub is_helper: bool,
    pub pid: Option<u32>,
    pub name: Option<String>,
    /// Its MPI calls were recorded as ranges.
    pub has_mpi_ranges: bool,
}

/// Of a location. Those with equal notes are lanes of one row.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PlaceNote {
    Thread { tid: u32 },
    UnknownThread,
    Stream { ordinal: u32, context: u32, stream: u32 },
    Migrations { ordinal: u32 },
    Metrics,
}

/// The name of a communicator's group, if that lacks members.
#[derive(Serialize, Deserialize)]
pub struct GroupNote {
    pub size: Option<u32>,
    pub ranks: Vec<Option<u32>>,
}

pub fn text(note: &impl Serialize) -> String {
    serde_json::to_string(note).expect("a note is plain data")
}
