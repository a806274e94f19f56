//! What a trace holds, read by the types of `docs/reference/paraver.md`
//! into the kinds of the SQL queries.

use std::collections::HashMap;

use anyhow::{Context, Result};
use wakeline_prv_check::{Event, Span, Trace};

use super::converter::{self, Converter};
use super::job::Job;
use super::require_none;
use super::totals::{Times, Totals};

pub fn compare(trace: &Trace, expected: &Totals, job: &Job, converter: &Converter) -> Result<()> {
    if job.exports.len() == 1 {
        return require_none(&totals(trace).differences(expected, Times::Compare));
    }
    // By default each rank has an offset of its own. SQL knows only the wall clock's.
    require_none(&totals(trace).differences(expected, Times::Ignore))?;
    let prv = job.folder("wall-clock")?.join("out.prv");
    converter.convert(&job.exports, &["--align", "wall-clock"], &prv)?;
    let differences = totals(&converter::read_checked(&prv)?).differences(expected, Times::Compare);
    require_none(&differences).context("with --align wall-clock")
}

/// The type of a domain's push/pop ranges, other than `NCCL` and `neSmiK`.
pub fn is_nvtx_domain(event_type: u32) -> bool {
    (9600..81000).contains(&event_type) && event_type.is_multiple_of(100)
}

fn totals(trace: &Trace) -> Totals {
    let mut totals = Totals::default();
    for span in &trace.spans {
        add_span(span, &mut totals);
    }
    for (begin, end) in pairs(trace, 66800000) {
        let name = format!("CPU {}", i128::from(begin.value) - 1);
        totals.add("running", &name, begin.time.into(), (end - begin.time).into());
    }
    for (mark, _) in pairs(trace, 9301) {
        totals.add("CUDA event", "*", mark.time.into(), mark.value.into());
    }
    for (mark, _) in [66500001, 66500002].into_iter().flat_map(|number| pairs(trace, number)) {
        let name = mark.event_type.to_string();
        totals.add("device memory", &name, mark.time.into(), mark.value.into());
    }
    for sample in trace.events.iter().filter(|event| (9400..9500).contains(&event.event_type)) {
        let name = sample.event_type.to_string();
        totals.add("GPU metric", &name, sample.time.into(), sample.value.into());
    }
    add_lines(trace, &mut totals);
    totals
}

pub fn add_lines(trace: &Trace, totals: &mut Totals) {
    for line in &trace.messages {
        let (start, bytes) = (line.logical_send.into(), line.bytes.into());
        if matches!(line.tag, 55001 | 55002) {
            let (tag, length) = (line.tag.to_string(), i128::from(line.physical_receive) - start);
            totals.add_detail("launch line", &tag, start, length);
            totals.add_detail("bytes of launch line", &tag, start, bytes);
        } else {
            totals.add_detail("bytes of MPI line", "*", start, bytes);
        }
    }
}

fn add_span(span: &Span, totals: &mut Totals) {
    let label = span.label.as_str();
    let without_domain = label.split_once(':').map_or("(no domain in label)", |(_, text)| text);
    let number = span.event_type.to_string();
    let (kind, name) = match span.event_type {
        63000000 => ("CUDA call", label),
        63000006 => ("kernel", label),
        63000007 => ("NCCL kernel", label),
        63000010 => ("kernel's full name", label),
        63000001 => ("copy or memset", label),
        63000008 => ("graph", label),
        63000200 => ("sync", "*"),
        63000300 => ("cuBLAS", label),
        63000301 => ("cuDNN", label),
        9003 => ("NVTX mark", without_domain),
        9004 => ("NVTX start/end", label),
        9500 | 81000 => ("NVTX push/pop", label),
        number if is_nvtx_domain(number) => ("NVTX push/pop", without_domain),
        50000001..=50000005 => ("MPI call", label),
        66000000..=66000002 => ("OpenACC", number.as_str()),
        66400000 => ("OS runtime", label),
        61000000 => ("pthread", label),
        66900000 => ("overhead", label),
        _ => return,
    };
    let start = span.begin.into();
    totals.add(kind, name, start, span.duration().into());
    for &(event_type, value) in &span.others {
        match (span.event_type, event_type) {
            (63000006 | 63000007, 9101..=9110) => {
                totals.add_detail("kernel number", &event_type.to_string(), start, value.into());
            }
            (63000001, 63000002) => {
                totals.add_detail("bytes of copy or memset", "*", start, value.into());
            }
            _ => {}
        }
    }
}

/// Each begin with the time of its end, for a type that holds a number and never nests.
///
/// Such a type need not have labels, and a begin may hold 0, so records are taken two by two.
fn pairs(trace: &Trace, event_type: u32) -> Vec<(Event, u64)> {
    let mut open = HashMap::new();
    let mut pairs = Vec::new();
    for &event in trace.events_of(event_type) {
        match open.remove(&(event.task, event.thread)) {
            Some(begin) => pairs.push((begin, event.time)),
            None => drop(open.insert((event.task, event.thread), event)),
        }
    }
    pairs.extend(open.into_values().map(|begin| (begin, trace.end_time)));
    pairs
}
