//! Lets several processes work on one command. Knows neither traces nor MPI.
//!
//! Process 0 leads: it alone reads the command line and writes results. A [`Team`] is how the work
//! talks to the other processes. Meanwhile [`run`] keeps a courier on the main thread, which moves
//! the messages and ends all processes when one fails.

mod courier;
pub mod janitor;
mod post;
mod team;
pub mod this_process;
mod threads;

pub use courier::{Letter, Transport, Usage, run};
pub use post::{Lane, Post};
pub use team::Team;
pub use threads::on_threads;
