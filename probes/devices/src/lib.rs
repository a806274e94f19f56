//! The part of the probe for GPU runtimes.
//!
//! Each runtime loads it by a variable of its own, so a program that uses none pays nothing. It
//! exports only those entry points.

#[macro_use]
mod layout;

mod cuda;
mod launches;
mod libraries;
mod objects;
mod support;
