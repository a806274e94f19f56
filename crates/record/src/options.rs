//! What the user asked for.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use crate::runtimes::Runtime;
use crate::{Counter, Filter, Sampling};

#[derive(Default)]
pub struct Options {
    /// The program and its arguments.
    pub command: Vec<OsString>,
    pub variables: Vec<(OsString, OsString)>,
    /// The recording's folder.
    pub output: PathBuf,
    pub replaces: bool,
    pub stage: Option<PathBuf>,
    /// Of the whole job.
    pub max_bytes: Option<u64>,
    pub buffer_bytes: u64,
    pub ring: Option<Duration>,
    pub runtimes: Vec<&'static Runtime>,
    /// For the parts of the probe, which read them by their keys.
    pub settings: Vec<(&'static str, String)>,
    pub gpu_metrics: Option<GpuMetrics>,
    pub sampling: Sampling,
    pub filter: Option<Filter>,
    pub counters: Vec<Counter>,
    /// Whether only the totals of call paths are kept.
    pub is_profile: bool,
    /// Empty for all.
    pub ranks: Vec<RangeInclusive<u32>>,
    pub is_paused: bool,
    pub delay: Option<Duration>,
    pub duration: Option<Duration>,
    pub trigger: Option<Trigger>,
    /// The signal that the program gets when capture is over.
    pub kill: Option<i32>,
    /// To be kept in the recording.
    pub warnings: Vec<String>,
}

#[derive(Clone)]
pub struct GpuMetrics {
    /// As `top` numbers them; empty for all.
    pub devices: Vec<u32>,
    pub interval: Duration,
    /// Whether to say so if there are none.
    pub is_asked_for: bool,
}

/// A capture range.
pub struct Trigger {
    pub source: TriggerSource,
    /// Which of a process's ranges count, from 0.
    pub instances: RangeInclusive<u64>,
    /// Whether capture goes on between them.
    pub spans_gaps: bool,
}

pub enum TriggerSource {
    CudaProfiler,
    /// A `*` at the end of the name stands for anything.
    Range {
        name: String,
        domain: Option<String>,
    },
}
