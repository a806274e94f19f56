//! Writes and reads recordings, as `docs/recording-format.md` lays them out.
//!
//! A recording is a folder with one append-only file of chunks for each writer and host.

mod chunk;
mod error;
mod part;
mod recording;
mod sample;
mod writer;

pub use chunk::{GPU_SAMPLES, Header, MAGIC, pack};
pub use error::Error;
pub use part::{Chunk, Damage, Part};
pub use recording::{Recording, Samples};
pub use sample::parse_samples;
pub use writer::Writer;

/// Of the files in a recording's folder.
pub const PART_EXTENSION: &str = "chunks";
