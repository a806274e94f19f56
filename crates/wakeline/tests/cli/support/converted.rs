//! A trace that passed the checker, in forms that are short to compare.

use std::cmp::Reverse;
use std::ops::{Deref, Range};
use std::path::Path;

use wakeline_model::Loss;
use wakeline_prv_check::{Span, Trace, check};

use super::{KERNEL, Outcome};

pub struct Converted {
    trace: Trace,
    pub outcome: Outcome,
}

impl Deref for Converted {
    type Target = Trace;

    fn deref(&self) -> &Trace {
        &self.trace
    }
}

impl Converted {
    #[track_caller]
    pub fn read(path: &Path, outcome: Outcome) -> Self {
        let outcome = outcome.exits(0);
        match check(path) {
            Ok(trace) => Self { trace, outcome },
            Err(breaches) => panic!("the trace is not valid: {breaches:#?}"),
        }
    }

    #[track_caller]
    pub fn noted(&self, loss: Loss) -> u64 {
        self.outcome.noted(loss)
    }

    /// The spans of a type: by task, then by begin, the outer one first.
    pub fn sorted(&self, event_type: u32) -> Vec<&Span> {
        let mut spans: Vec<_> = self.spans_of(event_type).collect();
        spans.sort_by_key(|span| (span.task, span.begin, Reverse(span.end), &span.label));
        spans
    }

    pub fn timeline(&self, event_type: u32) -> Vec<(&str, Range<u64>)> {
        self.map(event_type, |span| (span.label.as_str(), span.begin..span.end))
    }

    pub fn times(&self, event_type: u32) -> Vec<(u64, u64)> {
        self.map(event_type, |span| (span.begin, span.end))
    }

    pub fn labels(&self, event_type: u32) -> Vec<&str> {
        self.map(event_type, |span| span.label.as_str())
    }

    pub fn values(&self, event_type: u32) -> Vec<(&str, u64)> {
        self.map(event_type, |span| (span.label.as_str(), span.value))
    }

    /// The label of each span's row.
    pub fn rows_of(&self, event_type: u32) -> Vec<&str> {
        self.map(event_type, |span| self.row(span.task, span.thread))
    }

    pub fn map<'a, T>(&'a self, event_type: u32, view: impl Fn(&'a Span) -> T) -> Vec<T> {
        self.sorted(event_type).into_iter().map(view).collect()
    }

    /// The task and name of each kernel. With `tagged` reports, this is the rank order.
    pub fn kernels(&self) -> Vec<(u32, &str)> {
        self.map(KERNEL, |span| (span.task, span.label.as_str()))
    }

    #[track_caller]
    pub fn only(&self, event_type: u32) -> &Span {
        let spans = self.sorted(event_type);
        assert_eq!(spans.len(), 1, "spans of type {event_type}: {spans:#?}");
        spans[0]
    }

    /// The time and value of every record of a type, zeros too.
    pub fn samples(&self, event_type: u32) -> Vec<(u64, u64)> {
        self.events_of(event_type).map(|event| (event.time, event.value)).collect()
    }

    /// The row of the first record of a type.
    #[track_caller]
    pub fn row_with(&self, event_type: u32) -> &str {
        let event = self.events_of(event_type).next().expect("the type has a record");
        self.row(event.task, event.thread)
    }

    #[track_caller]
    pub fn row(&self, task: u32, thread: u32) -> &str {
        self.row_label(task, thread).expect("the row has a label")
    }

    /// The lowest type whose label has all these words.
    #[track_caller]
    pub fn type_with(&self, words: &[&str]) -> u32 {
        let fits = |label: &str| words.iter().all(|word| label.contains(word));
        match self.type_labels.iter().find(|(_, label)| fits(label)) {
            Some((&event_type, _)) => event_type,
            None => panic!("no type is labelled {words:?}: {:#?}", self.type_labels),
        }
    }

    /// The label of another value in the record that begins `span`.
    pub fn other_label(&self, span: &Span, event_type: u32) -> Option<&str> {
        self.value_label(event_type, span.other(event_type)?)
    }
}
