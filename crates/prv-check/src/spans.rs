//! Pairs begins with ends, by a stack for each thread and type (rules 14 to 16).

use std::collections::HashMap;

use crate::breach::Breaches;
use crate::records::Keep;
use crate::trace::{Span, Trace};

/// An event record.
pub(crate) struct Record<'a> {
    pub line: u64,
    pub task: u32,
    pub thread: u32,
    pub time: u64,
    pub pairs: &'a [(u32, u64)],
}

struct Open {
    line: u64,
    time: u64,
    /// Which types the begin record has, as a hash.
    shape: u64,
    /// Its place in `Trace::spans`, if records are kept.
    index: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Stacks(HashMap<(u32, u32, u32), Vec<Open>>);

impl Stacks {
    pub fn take(&mut self, record: &Record, keep: Keep, trace: &mut Trace, out: &mut Breaches) {
        let &Record { line, task, thread, time, pairs } = record;
        let shape = shape_of(pairs);
        for (position, &(event_type, value)) in pairs.iter().enumerate() {
            let Some(labels) = trace.value_labels.get(&event_type) else { continue };
            let stack = self.0.entry((task, thread, event_type)).or_default();
            if value == 0 {
                let Some(open) = stack.pop() else {
                    out.add(15, line, format_args!("a 0 of type {event_type} closes nothing"));
                    continue;
                };
                if open.shape != shape && stack.last().is_some_and(|outer| outer.shape == shape) {
                    let rule = if open.time == time { 14 } else { 16 };
                    let inner = open.line;
                    let text = format_args!(
                        "type {event_type}: this ends an outer span, not that of line {inner}"
                    );
                    out.add(rule, line, text);
                }
                if let Some(index) = open.index {
                    trace.spans[index].end = time;
                }
                continue;
            }

            let label = labels.get(&value);
            if label.is_none() {
                out.add(15, line, format_args!("value {value} of type {event_type} has no label"));
            }
            let index = (keep == Keep::Records).then_some(trace.spans.len());
            if index.is_some() {
                let label = label.cloned().unwrap_or_default();
                let others = [&pairs[..position], &pairs[position + 1..]].concat();
                let (begin, end) = (time, time);
                trace.spans.push(Span {
                    task,
                    thread,
                    event_type,
                    value,
                    label,
                    begin,
                    end,
                    others,
                });
            }
            stack.push(Open { line, time, shape, index });
        }
    }

    pub fn finish(self, out: &mut Breaches) {
        let mut left: Vec<(u64, u32)> = Vec::new();
        for ((_, _, event_type), stack) in self.0 {
            left.extend(stack.iter().map(|open| (open.line, event_type)));
        }
        left.sort_unstable();
        for (line, event_type) in left {
            out.add(15, line, format_args!("this span of type {event_type} is never closed"));
        }
    }
}

/// A sum, so that the order of the types does not matter.
fn shape_of(pairs: &[(u32, u64)]) -> u64 {
    let scatter = |number: u32| {
        let product = u64::from(number).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        product ^ (product >> 29)
    };
    pairs.iter().fold(0, |sum, &(number, _)| sum.wrapping_add(scatter(number)))
}
