//! Black-box tests of the `wakeline` program, against `docs/reference/paraver.md`.
//!
//! Each test builds synthetic exports, runs the program in a sandbox, and reads the result with
//! the independent checker. Nsight Systems is never run: `support/nsys.sh` stands in for it.

#[path = "../common/mpi_settings.rs"]
mod mpi_settings;
mod support;

mod alignment;
mod bad_inputs;
mod cluster;
mod conventions;
mod counters;
mod cuda;
mod demo;
mod devices;
mod diff;
mod explain;
mod export;
mod filter_time;
mod filter_types;
mod flight_recorder;
mod host;
mod info;
mod inputs;
mod installing;
mod interrupts;
mod json_input;
mod launches;
mod library;
mod manual;
mod mpi_calls;
mod mpi_messages;
mod names;
mod nsys2prv;
mod nvtx;
mod odd_numbers;
mod otf2;
mod outputs;
mod paraver_input;
mod payloads;
mod perfetto;
mod random_jobs;
mod ranks;
mod recordings;
mod report;
mod reports;
mod rocm;
mod rows;
mod scale;
mod schemas;
mod secrets;
mod sql;
mod store;
mod tables;
mod times;
mod top;
mod usage;
mod view;
