//! `wakeline nsys2prv` agrees with nsys2prv, wherever that runs.
//!
//! Values that are numbered by name differ between traces, so they are compared by label.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::Result;
use wakeline_prv_check::Trace;

use super::converter::{self, Converter};
use super::job::Job;
use super::totals::{Times, Totals};
use super::{read_back, require_none, sql, trace};
use crate::corpus::Corpus;
use crate::peers::{NSYS2PRV_CANDIDATE, NSYS2PRV_RELEASE, Nsys2prv};
use crate::process;

/// Each type, and the rows without which nsys2prv crashes on it.
type Types = &'static [(&'static str, &'static str)];

const RELEASE_TYPES: Types = &[
    ("nvtx_pushpop_trace", "nvtx WHERE eventType = 59"),
    ("graphs", "CUPTI_ACTIVITY_KIND_GRAPH_TRACE"),
];
const CANDIDATE_TYPES: Types = &[
    ("graphs", "CUPTI_ACTIVITY_KIND_GRAPH_TRACE"),
    ("osrt,pthread", "OSRT_API"),
    ("cuda_events", "CUPTI_ACTIVITY_KIND_CUDA_EVENT"),
];

/// The profiler's notes among the OS calls have no thread. 0.6 drops them, and we keep them.
const DROPPED_OS_CALLS: &str = "
    SELECT value, start, end - start FROM OSRT_API JOIN StringIds ON id = nameId
    WHERE globalTid & 0xFFFFFF = 0";

pub struct Peer {
    version: &'static str,
    program: Nsys2prv,
    pub exports_converted: usize,
}

impl Peer {
    pub fn install(corpus: &Corpus, full: bool) -> Result<Vec<Self>> {
        let versions = [NSYS2PRV_RELEASE].into_iter().chain(full.then_some(NSYS2PRV_CANDIDATE));
        let install = |version| {
            Ok(Self { version, program: Nsys2prv::install(version, corpus)?, exports_converted: 0 })
        };
        versions.map(install).collect()
    }

    pub fn name(&self) -> String {
        format!("nsys2prv {}", self.version)
    }

    /// It crashes on many exports. Without this floor, a broken install would pass on all.
    pub fn least_exports(&self) -> usize {
        if self.is_release() { 15 } else { 14 }
    }

    fn is_release(&self) -> bool {
        self.version == NSYS2PRV_RELEASE
    }

    /// Returns whether the peer could convert the job.
    pub fn compare(&mut self, job: &Job, converter: &Converter) -> Result<bool> {
        let mut types = String::from("cuda_api_trace");
        for (name, rows) in if self.is_release() { RELEASE_TYPES } else { CANDIDATE_TYPES } {
            if sql::count(&job.exports, rows)? > 0 {
                types = format!("{types},{name}");
            }
        }
        let folder = job.folder(&self.name().replace(' ', "-"))?;
        let mut command = self.program.command(&types, &job.exports, &folder)?;
        if job.suits_nsys2prv {
            process::run(&mut command)?;
        } else if !process::attempt(&mut command)?.status.success() {
            return Ok(false);
        }
        self.exports_converted += usize::from(job.exports.len() == 1);
        read_back::of_nsys2prv(job, converter, &folder.join("out.prv"), self.version)?;
        let theirs = read_leniently(&folder.join("out.prv"))?;
        let mut expected = self.totals(&theirs);
        if types.contains("osrt") {
            for export in &job.exports {
                sql::for_each(&sql::open(export)?, DROPPED_OS_CALLS, |name, start, duration| {
                    expected.add("type 66400000", name, start, duration);
                })?;
            }
        }

        let folder = job.folder(&format!("as-{}", self.version))?;
        let ours =
            converter::read_checked(&converter.as_nsys2prv(&types, &job.exports, &folder)?)?;
        let mut faults = self.totals(&ours).differences(&expected, Times::Compare);
        let used: BTreeSet<_> = theirs.events.iter().map(|event| event.event_type).collect();
        for number in used {
            let (ours, theirs) = (ours.type_label(number), theirs.type_label(number));
            if ours != theirs {
                faults.push(format!("type {number} is labelled {ours:?}, but expected {theirs:?}"));
            }
        }
        require_none(&faults).map(|()| true)
    }

    fn totals(&self, trace: &Trace) -> Totals {
        let mut totals = Totals::default();
        for span in trace.spans.iter().filter(|span| is_shared(span.event_type)) {
            let (kind, start) = (format!("type {}", span.event_type), span.begin.into());
            // We follow 0.5.8, which drops the version from a call's name. 0.6 keeps it.
            let label = match span.event_type {
                63000000 if !self.is_release() => without_version(&span.label),
                _ => &span.label,
            };
            let label = if span.event_type == 61000000 && span.value < 14 {
                &format!("{label}, the fixed value {}", span.value)
            } else {
                label
            };
            totals.add(&kind, label, start, span.duration().into());
            for &(number, value) in &span.others {
                // Only we give a graph its correlation id.
                let is_correlation =
                    number == 9200 && self.is_release() && span.event_type != 63000008;
                if is_correlation || matches!(number, 9101..=9110 | 63000002 | 63000100..=63000101)
                {
                    totals.add_detail(&format!("type {number}"), &kind, start, value.into());
                }
            }
        }
        // 0.6 also writes zeros for calls that record no event, such as `cudaEventCreate`.
        // It has the result of every `cudaEvent*` call in 9305, where we have it on the call.
        for event in &trace.events {
            if (9301..=9305).contains(&event.event_type) && event.value != 0 {
                let kind = format!("type {}", event.event_type);
                totals.add_detail(&kind, "*", event.time.into(), event.value.into());
            }
        }
        let event_calls =
            trace.spans_of(63000000).filter(|call| call.label.starts_with("cudaEvent"));
        for call in event_calls.filter(|_| !self.is_release()) {
            if let Some(code) = call.other(63000020) {
                totals.add_detail("type 9305", "*", call.begin.into(), code.into());
            }
        }
        trace::add_lines(trace, &mut totals);
        totals
    }
}

/// Its traces break several rules, but each end follows its begin, so spans still pair up.
fn read_leniently(prv: &Path) -> Result<Trace> {
    // 0.6 puts blank lines between values, where the checker would end the list.
    let pcf = prv.with_extension("pcf");
    let text = fs::read_to_string(&pcf)?;
    fs::write(&pcf, text.split_inclusive('\n').filter(|line| *line != "\n").collect::<String>())?;
    Ok(wakeline_prv_check::read(prv).0)
}

/// The span types that nsys2prv has too.
fn is_shared(event_type: u32) -> bool {
    matches!(event_type, 63000000 | 63000001 | 63000006..=63000008 | 66400000 | 61000000 | 9500)
        || trace::is_nvtx_domain(event_type)
}

fn without_version(call: &str) -> &str {
    match call.rsplit_once("_v") {
        Some((name, digits)) if digits.len() == 4 && digits.parse::<u16>().is_ok() => name,
        _ => call,
    }
}
