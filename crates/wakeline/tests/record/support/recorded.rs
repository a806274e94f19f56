//! All that a recording holds, as it is stored.

use std::path::Path;

use serde_json::{Value, json};
use wakeline_wire::events::{self, Payload, UNFINISHED};
use wakeline_wire::{DEFINITIONS, EVENTS, Kind, Part};

use super::{Loss, Outcome};

#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub kind: Kind,
    pub pid: u32,
    pub tid: u32,
    pub name: String,
    pub start: i64,
    pub end: i64,
    pub is_unfinished: bool,
    /// An array.
    pub values: Value,
}

impl Span {
    pub fn holds(&self, inner: &Span) -> bool {
        (self.pid, self.tid) == (inner.pid, inner.tid)
            && self.start <= inner.start
            && inner.end <= self.end
    }
}

pub struct Recorded {
    /// Events and definitions, by their starts.
    pub spans: Vec<Span>,
    pub(super) outcome: Option<Outcome>,
}

impl Recorded {
    pub fn read(folder: &Path) -> Self {
        let mut spans = Vec::new();
        for entry in std::fs::read_dir(folder).into_iter().flatten() {
            let part = Part::open(&entry.unwrap().path()).unwrap();
            let last = part.chunks.iter().rposition(|chunk| chunk.header.kind == EVENTS);
            let chunks = part.chunks.iter().enumerate();
            for (index, chunk) in
                chunks.filter(|(_, chunk)| [EVENTS, DEFINITIONS].contains(&chunk.header.kind))
            {
                let plain = part.payload(chunk).unwrap().unwrap();
                let payload = Payload::parse(&plain).unwrap();
                payload
                    .each(Some(index) == last, |event| spans.push(span(event, &payload.texts)))
                    .unwrap();
            }
        }
        spans.sort_by_key(|span| (span.start, -span.end));
        Self { spans, outcome: None }
    }

    /// Of the command that wrote it.
    pub fn outcome(&self) -> &Outcome {
        self.outcome.as_ref().unwrap()
    }

    pub fn of(&self, kind: Kind) -> Vec<&Span> {
        self.spans.iter().filter(|span| span.kind == kind).collect()
    }

    pub fn names(&self, kind: Kind) -> Vec<&str> {
        self.of(kind).into_iter().map(|span| span.name.as_str()).collect()
    }

    /// Events alone.
    pub fn named(&self, name: &str) -> Vec<&Span> {
        self.spans.iter().filter(|span| span.name == name && !span.kind.is_definition()).collect()
    }

    #[track_caller]
    pub fn only(&self, name: &str) -> &Span {
        let found = self.named(name);
        assert_eq!(found.len(), 1, "{name}: {found:?}");
        found[0]
    }

    pub fn lost(&self, loss: Loss) -> i64 {
        let counts = self.of(Kind::Loss).into_iter().filter(|span| span.name == loss.key());
        counts.map(|span| span.values[0].as_i64().unwrap()).sum()
    }
}

fn span(event: &events::Event<'_, u32>, texts: &[&[u8]]) -> Span {
    let text = |id: u32| String::from_utf8_lossy(texts[id as usize]).into_owned();
    let values = event.values.iter().map(|value| match *value {
        events::Value::Unknown => Value::Null,
        events::Value::Integer(number) => json!(number),
        events::Value::Real(number) => json!(number),
        events::Value::Text(id) => json!(text(id)),
    });
    Span {
        kind: Kind::of(event.kind).unwrap(),
        pid: event.pid,
        tid: event.tid,
        name: text(event.name),
        start: event.start,
        end: event.end,
        is_unfinished: event.flags & UNFINISHED != 0,
        values: values.collect(),
    }
}
