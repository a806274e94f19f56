//! The parsed form of a trace.
//!
//! Tasks, threads and nodes count from 1, as in the file. With several applications, task
//! numbers run on from one application to the next. Times are nanoseconds.

use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    /// The header's `dd/mm/yyyy at hh:mm`.
    pub date: String,
    pub end_time: u64,
    /// The CPU count of each node.
    pub nodes: Vec<u32>,
    pub applications: u32,
    pub tasks: Vec<Task>,
    pub communicators: Vec<Communicator>,
    /// The `.row` labels by level: `THREAD`, `TASK`, `NODE`, `CPU` or `APPL`.
    pub rows: BTreeMap<String, Vec<String>>,
    pub type_labels: BTreeMap<u32, String>,
    /// By type, then value. Its keys are the span types.
    pub value_labels: BTreeMap<u32, BTreeMap<u64, String>>,
    /// Only the types that have a `PRECISION` line.
    pub precision: BTreeMap<u32, u32>,
    pub state_labels: BTreeMap<u32, String>,
    pub state_colours: BTreeMap<u32, [u8; 3]>,
    /// In the file order of their begins. A span that is never closed has length 0.
    pub spans: Vec<Span>,
    /// Every `type:value` pair, in file order.
    pub events: Vec<Event>,
    pub messages: Vec<Message>,
    pub states: Vec<State>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Task {
    /// 0 in a trace without nodes.
    pub node: u32,
    pub threads: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Communicator {
    pub id: u64,
    pub tasks: Vec<u32>,
}

/// A value of a span type, and the 0 that closes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub task: u32,
    pub thread: u32,
    pub event_type: u32,
    pub value: u64,
    pub label: String,
    pub begin: u64,
    pub end: u64,
    /// The other `type:value` pairs of the begin record.
    pub others: Vec<(u32, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    pub task: u32,
    pub thread: u32,
    pub time: u64,
    pub event_type: u32,
    pub value: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Message {
    /// Task and thread.
    pub from: (u32, u32),
    /// Task and thread.
    pub to: (u32, u32),
    pub logical_send: u64,
    pub physical_send: u64,
    pub logical_receive: u64,
    pub physical_receive: u64,
    pub bytes: u64,
    pub tag: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State {
    pub task: u32,
    pub thread: u32,
    pub begin: u64,
    pub end: u64,
    pub state: u32,
}

impl Span {
    /// 0 if the end is earlier, which only a trace that breaks rule 12 allows.
    pub fn duration(&self) -> u64 {
        self.end.saturating_sub(self.begin)
    }

    /// The value of another type in the begin record.
    pub fn other(&self, event_type: u32) -> Option<u64> {
        self.others.iter().find(|pair| pair.0 == event_type).map(|pair| pair.1)
    }
}

impl Trace {
    pub fn spans_of(&self, event_type: u32) -> impl Iterator<Item = &Span> {
        self.spans.iter().filter(move |span| span.event_type == event_type)
    }

    pub fn events_of(&self, event_type: u32) -> impl Iterator<Item = &Event> {
        self.events.iter().filter(move |event| event.event_type == event_type)
    }

    pub fn messages_with_tag(&self, tag: u64) -> impl Iterator<Item = &Message> {
        self.messages.iter().filter(move |message| message.tag == tag)
    }

    pub fn type_label(&self, event_type: u32) -> Option<&str> {
        self.type_labels.get(&event_type).map(String::as_str)
    }

    /// The lowest type with this label.
    pub fn type_labelled(&self, label: &str) -> Option<u32> {
        self.type_labels.iter().find(|(_, text)| *text == label).map(|(&number, _)| number)
    }

    pub fn value_label(&self, event_type: u32, value: u64) -> Option<&str> {
        self.value_labels.get(&event_type)?.get(&value).map(String::as_str)
    }

    /// The labels of one level of the `.row`; empty if it has no such level.
    pub fn labels_at(&self, level: &str) -> &[String] {
        self.rows.get(level).map_or(&[], Vec::as_slice)
    }

    /// The labels of a task's threads; empty if there is no such task.
    pub fn row_labels(&self, task: u32) -> &[String] {
        let labels = || {
            let index = (task as usize).checked_sub(1)?;
            let count = self.tasks.get(index)?.threads as usize;
            let first: usize = self.tasks[..index].iter().map(|task| task.threads as usize).sum();
            self.labels_at("THREAD").get(first..first + count)
        };
        labels().unwrap_or_default()
    }

    pub fn row_label(&self, task: u32, thread: u32) -> Option<&str> {
        self.row_labels(task).get((thread as usize).checked_sub(1)?).map(String::as_str)
    }
}
