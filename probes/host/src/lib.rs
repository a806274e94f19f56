//! The part of the probe that stands in front of libc: waits, locks, I/O and threads, and
//! the hooks of instrumented functions.

mod call;
mod descriptors;
mod files;
mod functions;
mod locks;
mod streams;
mod threads;
mod timers;
mod waits;
mod wakeups;
