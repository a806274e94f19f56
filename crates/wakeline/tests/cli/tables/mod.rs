//! `stats` and `analyze`, against `docs/stats.md` and `docs/reference/reports.md`.
//!
//! Expected cells are worked out by hand from small inputs, or by a plain model.

pub mod support;

mod awkward;
mod blocking;
mod call_tree;
mod cuda_sums;
mod cuda_traces;
mod filters;
mod findings;
mod formats;
mod gpu_metrics;
mod host;
mod idle;
mod inputs;
mod launches;
mod mpi;
mod nccl;
mod numbers;
mod nvtx;
mod outputs;
mod own_rules;
mod projection;
mod random;
mod ranks;
mod terminal;
mod unified_memory;
mod usage;
