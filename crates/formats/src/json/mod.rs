//! JSON as profilers write it: too large to hold, and often not quite valid.
//!
//! The libraries take a whole document, or refuse invalid UTF-8, control characters and `inf`, or
//! read numbers through `f64`, which cannot hold a time in nanoseconds since 1970.

mod cursor;
mod stream;
mod value;
mod walk;

pub use cursor::{Cursor, Fault, MAX_DEPTH, Parsed};
pub use stream::{MAX_ITEM_BYTES, Stream};
pub use value::Value;
pub use walk::{Halt, Walked};
