//! Writes and reads recordings, as `docs/reference/recordings.md` lays them out.
//!
//! A recording is a folder with one append-only file of chunks for each writer and host. The
//! probes need only [`Kind`], and leave out the feature `files`.

mod kind;

pub use kind::Kind;

macro_rules! with_files {
    ($($item:item)*) => { $(#[cfg(feature = "files")] $item)* };
}

with_files! {
    pub use chunk::{DEFINITIONS, EVENTS, GPU_SAMPLES, Header, MAGIC, pack, pack_records};
    pub use error::Error;
    pub use part::{Chunk, Damage, Part};
    pub use recording::{Recording, Samples};
    pub use sample::parse_samples;
    pub use writer::{Writer, claim};
}

#[cfg(feature = "files")]
mod chunk;
#[cfg(feature = "files")]
mod error;
#[cfg(feature = "files")]
pub mod events;
#[cfg(feature = "files")]
mod part;
#[cfg(feature = "files")]
mod recording;
#[cfg(feature = "files")]
mod sample;
#[cfg(feature = "files")]
mod writer;

/// Of the files in a recording's folder.
pub const PART_EXTENSION: &str = "chunks";
