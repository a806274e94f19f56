//! The shared memory through which probes hand events to the recorder.
//!
//! One pool serves all processes of a recording. A thread takes a block from it, appends records,
//! and publishes each by one store, so the recorder can read all that a killed thread had logged.
//! The layout is private to one build. Nothing here allocates or locks on the writing side, and the
//! reading side trusts nothing that it finds.

mod block;
pub mod clock;
mod layout;
mod names;
pub mod perf;
mod record;

pub use block::{Block, Cursor, Owner, Seen};
pub use layout::{ENDED, HOLDER, Header, PAUSED, Pool};
pub use names::{Fate, Name};
pub use record::{Entry, Label, MAX_VALUES, Op, Place, Record, Value};

/// The variable that leads a process to its pool: a nonce, a colon and a path.
pub const POOL_VARIABLE: &std::ffi::CStr = c"WAKELINE_POOL";
