//! The part of the probe that stands in front of libc: waits, locks, I/O and threads.

mod call;
mod descriptors;
mod files;
mod locks;
mod streams;
mod threads;
mod timers;
mod waits;
