//! The lines of the `.prv` (rules 5 to 7, 9 to 14 and 17 to 20).

use std::collections::{HashMap, HashSet};

use crate::breach::Breaches;
use crate::header::Header;
use crate::spans::{Record, Stacks};
use crate::trace::{Event, Message, State, Trace};
use crate::{EXACT_LIMIT, LABEL_LIMIT};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Keep {
    Records,
    Nothing,
}

pub(crate) struct Reader<'a> {
    trace: &'a mut Trace,
    keep: Keep,
    /// Without a readable header, the rules that do not need one are still checked.
    header: Option<Header>,
    line: u64,
    has_records: bool,
    last_time: u64,
    state_ends: HashMap<(u32, u32), u64>,
    stacks: Stacks,
    types_reported: HashSet<u32>,
}

impl<'a> Reader<'a> {
    pub fn new(trace: &'a mut Trace, keep: Keep) -> Self {
        Self {
            trace,
            keep,
            header: None,
            line: 0,
            has_records: false,
            last_time: 0,
            state_ends: HashMap::new(),
            stacks: Stacks::default(),
            types_reported: HashSet::new(),
        }
    }

    pub fn line(&mut self, number: u64, line: &[u8], out: &mut Breaches) {
        self.line = number;
        let line = line.strip_suffix(b"\n").unwrap_or_else(|| {
            out.add(9, number, "the last line is cut short: it has no `\\n`");
            line
        });
        let text = || String::from_utf8_lossy(line);
        match line {
            _ if number == 1 => self.header = Header::parse(&text(), self.trace, out),
            [b'#', ..] | [b'4', b':', ..] => {}
            [b'c' | b'i', b':', ..] => {
                if self.has_records {
                    out.add(4, number, "a communicator comes after a record");
                }
                if let Some(header) = &mut self.header {
                    header.communicator(number, &text(), self.trace, out);
                }
            }
            _ => {
                let fields: Option<Vec<_>> = line.split(|&b| b == b':').map(integer).collect();
                match fields.as_deref() {
                    Some([1, fields @ ..]) if fields.len() == 7 => self.state(fields, out),
                    Some([2, fields @ ..]) if fields.len() >= 7 && fields.len() % 2 == 1 => {
                        self.events(fields, out);
                    }
                    Some([3, fields @ ..]) if fields.len() == 14 => self.message(fields, out),
                    _ => return out.add(9, number, format_args!("not a record: {:.120}", text())),
                }
                self.has_records = true;
            }
        }
    }

    pub fn finish(self, out: &mut Breaches) {
        if self.line == 0 {
            out.add(1, 0, "the file is empty");
        }
        if !self.has_records {
            out.add(5, 0, "there is no record");
        }
        if let Some(header) = &self.header {
            header.finish(out);
        }
        self.stacks.finish(out);
    }

    fn state(&mut self, fields: &[i128], out: &mut Breaches) {
        let (task, thread) = self.who(&fields[..4], out);
        let (begin, end) = (self.time(fields[4], out), self.time(fields[5], out));
        let state = self.small("state", fields[6], out);
        self.advance(begin, out);
        if end < begin {
            out.add(11, self.line, "the state ends before it begins");
        } else if end == begin {
            out.add(14, self.line, "the state has length 0");
        } else {
            let reached = self.state_ends.entry((task, thread)).or_default();
            if begin < *reached {
                out.add(13, self.line, format_args!("an earlier state lasts until {reached}"));
            }
            *reached = end.max(*reached);
        }
        let Some(state) = state else { return };
        if !self.trace.state_labels.contains_key(&state) {
            out.add(20, self.line, format_args!("state {state} has no label"));
        }
        if self.keep == Keep::Records {
            self.trace.states.push(State { task, thread, begin, end, state });
        }
    }

    fn events(&mut self, fields: &[i128], out: &mut Breaches) {
        let (task, thread) = self.who(&fields[..4], out);
        let time = self.time(fields[4], out);
        self.advance(time, out);
        let mut pairs = Vec::with_capacity(fields.len() / 2);
        for pair in fields[5..].chunks_exact(2) {
            let Some(event_type) = self.small("type", pair[0], out) else { continue };
            let labelled = self.trace.type_labels.contains_key(&event_type);
            if !labelled && self.types_reported.insert(event_type) {
                out.add(20, self.line, format_args!("type {event_type} has no label"));
            }
            pairs.push((event_type, self.value(pair[1], out)));
        }
        if self.keep == Keep::Records {
            let event = |&(event_type, value)| Event { task, thread, time, event_type, value };
            self.trace.events.extend(pairs.iter().map(event));
        }
        let record = Record { line: self.line, task, thread, time, pairs: &pairs };
        self.stacks.take(&record, self.keep, self.trace, out);
    }

    fn message(&mut self, fields: &[i128], out: &mut Breaches) {
        let message = Message {
            from: self.who(&fields[..4], out),
            logical_send: self.time(fields[4], out),
            physical_send: self.time(fields[5], out),
            to: self.who(&fields[6..10], out),
            logical_receive: self.time(fields[10], out),
            physical_receive: self.time(fields[11], out),
            bytes: self.value(fields[12], out),
            tag: self.value(fields[13], out),
        };
        self.advance(message.physical_send, out);
        if message.physical_receive < message.physical_send {
            out.add(19, self.line, "the message arrives before it leaves");
        }
        if self.keep == Keep::Records {
            self.trace.messages.push(message);
        }
    }

    /// Checks `cpu:application:task:thread`, and returns the task and the thread.
    fn who(&self, fields: &[i128], out: &mut Breaches) -> (u32, u32) {
        let [cpu, application, task, thread] =
            std::array::from_fn(|i| u64::try_from(fields[i]).unwrap_or(u64::MAX));
        let Some(header) = &self.header else { return (task as u32, thread as u32) };
        let found = header.task_index(application, task).map(|i| (i, self.trace.tasks[i]));
        match found {
            Some((index, about)) if (1..=about.threads.into()).contains(&thread) => {
                if cpu != 0 && !header.node_has_cpu(about.node, cpu) {
                    out.add(7, self.line, format_args!("CPU {cpu} is not on its task's node"));
                }
                (index as u32 + 1, thread as u32)
            }
            _ => {
                let name = format_args!("{application}.{task}.{thread}");
                out.add(6, self.line, format_args!("the header has no thread {name}"));
                (task as u32, thread as u32)
            }
        }
    }

    fn time(&self, time: i128, out: &mut Breaches) -> u64 {
        let end = self.trace.end_time;
        if !(0..EXACT_LIMIT.into()).contains(&time) {
            out.add(10, self.line, format_args!("time {time} is negative or not below 2^53"));
        } else if self.header.is_some() && time > end.into() {
            out.add(11, self.line, format_args!("time {time} is after the header's end, {end}"));
        }
        time.clamp(0, u64::MAX.into()) as u64
    }

    fn advance(&mut self, time: u64, out: &mut Breaches) {
        let last = std::mem::replace(&mut self.last_time, time);
        if time < last {
            out.add(12, self.line, format_args!("time {time} comes after {last}"));
        }
    }

    fn small(&self, what: &str, number: i128, out: &mut Breaches) -> Option<u32> {
        let fits = (0..LABEL_LIMIT.into()).contains(&number);
        if !fits {
            out.add(17, self.line, format_args!("{what} {number} is negative or not below 2^31"));
        }
        fits.then_some(number as u32)
    }

    fn value(&self, value: i128, out: &mut Breaches) -> u64 {
        if !(0..EXACT_LIMIT.into()).contains(&value) {
            out.add(18, self.line, format_args!("value {value} is negative or not below 2^53"));
        }
        // Not clamped to 0, which would close a span.
        u64::try_from(value).unwrap_or(u64::MAX)
    }
}

/// Takes a sign and any size, so that such a field is blamed on its own rule and not on rule 9.
fn integer(field: &[u8]) -> Option<i128> {
    let (sign, digits) = field.strip_prefix(b"-").map_or((1, field), |digits| (-1, digits));
    if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
        return None;
    }
    let add = |sum: u64, digit: &u8| sum.saturating_mul(10).saturating_add((digit - b'0').into());
    Some(sign * i128::from(digits.iter().fold(0, add)))
}
