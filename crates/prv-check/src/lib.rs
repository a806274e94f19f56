//! Checks a Paraver trace against the format's rules, and parses it for tests.
//!
//! This crate shares no code with the writer, so that one mistake cannot hide in both.
//!
//! | Rule | A trace obeys it when |
//! |---|---|
//! | 1 | Line 1 is a header whose end time is in `_ns` |
//! | 2 | There is an application, each has a task, and each task a thread |
//! | 3 | Each task is on a node that exists |
//! | 4 | The communicators are as many as declared, with unique ids and real members |
//! | 5 | There is a record |
//! | 6 | Records name applications, tasks and threads that exist |
//! | 7 | A record's CPU is 0 or on its task's node |
//! | 8 | Threads, tasks and CPUs each number at most 65,535 |
//! | 9 | Fields are plain decimal integers and none is missing |
//! | 10 | Times are from 0 to below 2^53 |
//! | 11 | No state ends before it begins, and no time is after the header's end |
//! | 12 | Records are sorted by time, messages by physical send |
//! | 13 | The states of a thread do not overlap |
//! | 14 | No state has length 0, and at equal times an end precedes the next begin |
//! | 15 | Every span has a labelled value and is closed, and every 0 closes a span |
//! | 16 | Spans of one type on one thread do not cross |
//! | 17 | Types, states and labelled values are below 2^31 |
//! | 18 | Other values are from 0 to below 2^53 |
//! | 19 | A message does not arrive before it leaves |
//! | 20 | The `.pcf` is well formed, and names every type and state in use |
//! | 21 | Each level of the `.row` has one label for each object |
//! | 22 | Only a `.prv.gz` is compressed, as one gzip member |
//!
//! A span type is one that has a `VALUES` list in the `.pcf`. A 0 does not say which span it
//! ends, so rules 14 and 16 catch misplaced ends only where the records carry different sets of
//! types. Comparing durations with the input catches the rest.

mod breach;
mod files;
mod header;
mod pcf;
mod records;
mod row;
mod spans;
mod trace;

use std::path::Path;

pub use breach::Breach;
pub use trace::{Communicator, Event, Message, Span, State, Task, Trace};

use breach::Breaches;
use records::Keep;

/// Reads `run.prv` or `run.prv.gz` with its `.pcf` and `.row`, and checks every rule.
///
/// At most ten breaches of each rule are listed.
pub fn check(path: &Path) -> Result<Trace, Vec<Breach>> {
    let (trace, breaches) = read(path);
    if breaches.is_empty() { Ok(trace) } else { Err(breaches) }
}

/// As [`check`], but keeps no records, so that a trace of any length fits in memory.
pub fn check_only(path: &Path) -> Result<(), Vec<Breach>> {
    let (_, breaches) = load(path, Keep::Nothing);
    if breaches.is_empty() { Ok(()) } else { Err(breaches) }
}

/// As [`check`], but also returns what could be parsed of a trace that breaks rules.
pub fn read(path: &Path) -> (Trace, Vec<Breach>) {
    load(path, Keep::Records)
}

fn load(path: &Path, keep: Keep) -> (Trace, Vec<Breach>) {
    let mut trace = Trace::default();
    let mut breaches = Breaches::default();

    if let Some(text) = files::read_companion(path, "pcf", 20, &mut breaches) {
        pcf::parse(&text, &mut trace, &mut breaches);
    }
    let mut reader = records::Reader::new(&mut trace, keep);
    if files::for_each_line(path, &mut breaches, |number, line, breaches| {
        reader.line(number, line, breaches);
    }) {
        reader.finish(&mut breaches);
    }
    if let Some(text) = files::read_companion(path, "row", 21, &mut breaches) {
        row::parse(&text, &mut trace, &mut breaches);
    }
    (trace, breaches.into_list())
}

/// A plain decimal integer. `str::parse` alone would also take a leading `+`.
fn decimal<T: std::str::FromStr>(text: &str) -> Option<T> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

/// Paraver holds times and values as `f64`.
const EXACT_LIMIT: u64 = 1 << 53;
/// Paraver reads the numbers of a `.pcf` as `i32`.
const LABEL_LIMIT: u64 = 1 << 31;
