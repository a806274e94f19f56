//! The Open Trace Format 2, as Score-P writes it and Vampir and Scalasca read it.
//!
//! An archive is an anchor `N.otf2`, global definitions in `N.def`, and events and local
//! definitions for each location in `N/ID.evt` and `N/ID.def`. The byte layout has no
//! specification but the official library, which the conformance run compares with.

mod codes;
mod own;
mod read;
mod write;

use std::path::{Path, PathBuf};

pub use read::{Archive, Options};
pub use write::{Writer, Written};

/// What follows the two bytes of a chunk's header in an anchor.
pub const MAGIC: &[u8] = b"OTF2\0";

/// The global definitions and the folder of locations that belong to an anchor.
pub fn parts(anchor: &Path) -> [PathBuf; 2] {
    [anchor.with_extension("def"), anchor.with_extension("")]
}
