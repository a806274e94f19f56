//! Tells people who run GPU and HPC jobs where their time went.

mod cli;
mod commands;
mod console;
mod options;
#[doc(hidden)]
pub mod program;
mod summary;

use wakeline_model::words;
