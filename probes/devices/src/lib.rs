//! The part of the probe for GPU runtimes.
//!
//! Each runtime loads it by a variable of its own, so a program that uses none pays nothing. It
//! exports only those entry points.

#[macro_use]
mod layout;
#[macro_use]
mod support;

mod calls;
mod cuda;
mod hip;
mod launches;
mod libraries;
mod nccl;
mod objects;
mod openacc;
mod opencl;
