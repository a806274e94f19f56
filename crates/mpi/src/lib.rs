//! Carries a team's messages over the site's MPI.
//!
//! The library is found and bound at run time, so one build serves Open MPI and the relatives of
//! MPICH, and building needs neither.

pub mod launcher;
mod library;
mod search;
mod world;

pub use world::World;
