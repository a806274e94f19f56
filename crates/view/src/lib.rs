//! Serves a run's timeline to a browser, which gets only what fits its pixels.
//!
//! `build` makes the `index` once, and `load` keeps it in the cache. The `server` guards the
//! `routes`. Those that only look something up answer at once, and the others wait in a `queue`.

mod app;
mod build;
mod index;
pub mod launch;
mod load;
mod naming;
mod queue;
mod routes;
mod server;
mod studio;
mod talks;

pub use app::{Settings, Subject};
pub use index::About;
pub use server::{Access, Listener, Notice, serve};
