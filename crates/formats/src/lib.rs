//! Readers and writers of trace formats. No format knows another, or an analysis.

pub mod gzip;
pub mod nsys;
pub mod otf2;
pub mod paraver;
pub mod recognise;
mod stamp;
pub mod unpack;
