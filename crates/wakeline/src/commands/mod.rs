//! One module for each command.

pub mod analyze;
pub mod convert;
pub mod demo;
pub mod diff;
pub mod doctor;
pub mod efficiency;
mod hot_spots;
pub mod info;
pub mod manpages;
pub mod nsys2prv;
pub mod record;
pub mod report;
pub mod score;
pub mod sql;
pub mod stats;
pub mod stragglers;
pub mod tables;
pub mod top;
pub mod verdict;
pub mod view;
