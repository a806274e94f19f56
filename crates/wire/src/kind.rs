//! What the records of a traced program are. `docs/reference/recordings.md` lists their values.

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident = $number:literal,)*) => {
        /// The numbers and the order of the values are stored in recordings, so they never change.
        /// Further values may be added at the end, and missing ones are unknown.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Kind { $($(#[$doc])* $kind = $number,)* }

        impl Kind {
            pub const ALL: &[Kind] = &[$(Kind::$kind,)*];

            pub const fn of(number: u8) -> Option<Self> {
                match number { $($number => Some(Kind::$kind),)* _ => None }
            }
        }
    };
}

kinds! {
    /// Nests on its thread. Domain, category, then pairs of a key and a value.
    Range = 1,
    /// Has the values of a `Range`, and may end on any thread.
    FreeRange = 2,
    /// Has the values of a `Range`.
    Mark = 3,
    /// How many other such calls it lies in.
    OsCall = 4,
    /// Named after the file. Operation, bytes.
    FileAccess = 5,
    /// Correlation id, result.
    CudaCall = 6,
    /// Its name may be mangled. Device, context, stream, correlation id, graph node, grid (3),
    /// block (3), static and dynamic shared bytes, local bytes, registers.
    Kernel = 7,
    /// Device, context, stream, correlation id, graph node, bytes, kind of copy, the kinds of the
    /// source's and the destination's memory, address.
    Copy = 8,
    /// As `Copy`.
    Memset = 9,
    /// Device, context, stream, correlation id, graph, its executable.
    Graph = 10,
    /// Correlation id.
    Sync = 11,
    /// Device, address, bytes, 1 for a release.
    Allocation = 12,
    /// Device, which is unknown for the CPU; address, count.
    PageFault = 13,
    Cublas = 14,
    Cudnn = 15,
    /// Pairs of a function, which may be mangled, and its module, from the innermost out.
    Sample = 16,
    /// The CPU.
    SwitchIn = 17,
    /// The CPU.
    SwitchOut = 18,
    /// Class, communicator, request, peer, tag, bytes, received bytes, 1 for a further row of the
    /// call before it, how many fruitless polls it stands for. A peer or a tag of -1 is a wildcard,
    /// and a peer of -2 is nobody.
    Mpi = 19,
    /// Its name may be mangled, and end in `+0x` and an offset. Construct, its own kind.
    OpenMp = 20,
    /// Class, kind of event, bytes, source, function, line.
    OpenAcc = 21,
    /// Work of the profiler's own.
    Overhead = 22,
    /// A value that holds until the next of its name.
    Counter = 23,
    /// A call of a function, whose name may be mangled. Two unknowns, then pairs as in a `Range`.
    Function = 32,
    /// Named after its cause. It starts on another thread of the process, which is its value.
    Wakeup = 33,
    /// The totals of a call path. Its id from 1, its parent's, the kind of its last span, the value
    /// that completes that span's name, visits, inclusive and exclusive ns, bytes in a trace.
    CallPath = 34,

    /// Something about the recording, named by a key. Its value.
    Property = 128,
    /// A process begins, or runs another program, which it is named after. Its parent, the
    /// variable that gives its rank, that rank, 1 if its rank is left out.
    Process = 129,
    /// 1 if the program named it for the trace; the thread, if it is another.
    ThreadName = 130,
    /// Domain, category.
    CategoryName = 131,
    /// The process's number for it, UUID, bus.
    Gpu = 132,
    /// Rank and size of the world.
    MpiRank = 133,
    /// Handle, own rank, size, two numbers that identify it, its members as text.
    Communicator = 134,
    /// A sentence for the user. 1 for an error.
    Message = 135,
    /// Named by a key of `wakeline info`'s notes. A count, which adds to the earlier ones.
    Loss = 136,
    /// The number of a kind that chunks after it may hold.
    Holds = 137,
    /// 1 if capture starts, 0 if it stops; in one process, or with pid 0 in all.
    Capture = 138,
    /// From asking a rank for its time to the answer, or the moment of that answer. That rank, 0 at
    /// the start of the job or 1 at its end, 1 for the answer.
    ClockReading = 139,
    /// Its time is the last at which its process's unfinished spans were known to be open.
    OpenUntil = 150,

    /// A program that is about to be started. Like those below, it is never stored.
    Exec = 240,
    /// A range that was not the one that capture waits for.
    OtherRange = 241,
    /// Named by a piece of a stack: its address. Then, with no name, the sample's registers
    /// and how many samples were missed before it.
    StackCopy = 248,
    /// The id of a thread's counters, and their values. It has a length at a pop, and none at a push.
    Readings = 249,
}

impl Kind {
    /// Whether it describes the run, and so is kept also where events are not.
    pub const fn is_definition(self) -> bool {
        self as u8 >= 128
    }
}
