//! One module for each command.

pub mod analyze;
pub mod convert;
pub mod demo;
pub mod info;
pub mod nsys2prv;
pub mod stats;
mod tables;
