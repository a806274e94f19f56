//! Readers and writers of trace formats. No format knows another, or an analysis.

mod chrome;
mod flight;
pub mod gzip;
mod json;
pub mod nsys;
pub mod otf2;
pub mod paraver;
pub mod perfetto;
pub mod recognise;
pub mod recording;
pub mod rocm;
pub mod staged;
mod stamp;
pub mod store;
pub mod streamed;
pub mod tables;
pub mod unpack;
