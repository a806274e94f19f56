//! The store: a folder with a Parquet file for each table, and a manifest for the rest.

mod manifest;
#[allow(unexpected_cfgs, reason = "cargo-fuzz sets `fuzzing`")]
mod read;
mod write;

pub use manifest::{
    Group, MANIFEST, Manifest, Note, Origin, TableFile, is_manifest, is_part, parts,
};
pub use read::open;
pub use write::{Encoded, Encoder, TableWriter};

/// A reader holds a row group's columns at once, so it refuses larger ones.
pub const MAX_GROUP_ROWS: usize = 1 << 16;
