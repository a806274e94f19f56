//! What the events of any Chrome trace mean.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use wakeline_model::detail::{Attribute, Value as Reading, words};
use wakeline_model::{Event, Kind, Loss, NameId, Place, TrackId};

use super::fields::{Category, Fields};
use super::processes::Processes;
use super::pytorch::PyTorch;
use crate::json::Value;
use crate::staged::Stage;

/// Of one event.
const MAX_ARGUMENTS: usize = 32;
const MAX_ARGUMENT_BYTES: usize = 1024;
/// Larger integers are ids, not amounts, and lose digits in most tools. They become text.
const MAX_NUMBER: u64 = 1 << 53;

pub struct Reader {
    pub stage: Stage,
    pub processes: Processes,
    pub pytorch: PyTorch,
    /// Of the event at hand.
    pub attributes: Vec<Attribute>,
}

impl Reader {
    pub fn new(stage: Stage) -> Self {
        let (processes, pytorch, attributes) = Default::default();
        Self { stage, processes, pytorch, attributes }
    }

    /// Also gives whether the PyTorch profiler wrote it.
    pub fn finish(mut self, warnings: &mut Vec<String>) -> (Stage, bool) {
        let is_pytorch = self.processes.finish(&mut self.stage, warnings);
        let about = &mut self.stage.description;
        about.profiler = about.profiler.map(|other| if is_pytorch { "PyTorch" } else { other });
        about.exporter_version = about.profiler.map(String::from);
        (self.stage, is_pytorch)
    }

    #[inline]
    pub fn add(&mut self, event: &Fields<'_>) {
        self.attributes.clear();
        match event.phase {
            b'M' => return self.label(event),
            b'X' | b'B' | b'E' | b'b' | b'e' | b'S' | b'F' | b'i' | b'I' | b'n' | b'R' => {}
            b'C' | b's' | b't' | b'f' => {}
            // Chrome ends its array with an empty object.
            0 if event.name.is_absent() && event.start.is_none() => return,
            0 => return self.stage.leave_unread("events without a phase", 1),
            phase => {
                let name = format!("events of phase {}", phase.escape_ascii());
                return self.stage.leave_unread(&name, 1);
            }
        }
        let end = match event.phase {
            b'X' => event.start.zip(event.duration).and_then(|(at, ns)| at.checked_add(ns)),
            _ => event.start,
        };
        let Some(span) = self.stage.span(event.start, end) else { return };
        if self.add_of_pytorch(event, span) {
            return;
        }
        let kind = match event.phase {
            b'C' => return self.counters(event, span),
            b'X' | b'B' | b'E' => Kind::PushPop,
            b'b' | b'e' | b'S' | b'F' => Kind::StartEnd,
            b's' | b't' | b'f' => Kind::Link,
            _ => Kind::Mark,
        };
        if !matches!(event.phase, b'E' | b'e' | b'F') && kind != Kind::Link {
            event.args.members(|key, value| self.argument(key, value));
        }
        let range = self.range(kind, event, span);
        self.place(range, event);
    }

    fn place(&mut self, range: Event, event: &Fields<'_>) {
        let (stage, detail) = (&mut self.stage, bytemuck::cast_slice(&self.attributes));
        let is_end = matches!(event.phase, b'E' | b'e' | b'F');
        let key = |pid| FxBuildHasher.hash_one((range.tag, pid, event.id.bare())) | 1 << 63;
        match event.phase {
            b'B' | b'E' => stage.push_edge(range, range.track.0.into(), is_end, detail),
            b'b' | b'e' | b'S' | b'F' => {
                let pid = stage.tracks[range.track.0 as usize].0;
                stage.push_edge(range, key(Some(pid)), is_end, detail);
            }
            b's' => stage.push_edge(range.tagged(0), key(None), false, &[]),
            b'f' => stage.push_edge(range.tagged(2), key(None), true, &[]),
            b't' => {
                stage.push_edge(range.tagged(1), key(None), true, &[]);
                stage.push_edge(range.tagged(1), key(None), false, &[]);
            }
            _ => stage.push(range, detail),
        }
    }

    #[inline]
    pub fn thread(&mut self, event: &Fields<'_>) -> (u32, TrackId) {
        let (pid, tid) = self.processes.thread(event, &mut self.stage);
        (pid, self.stage.track(pid, Place::Thread { tid }))
    }

    /// Its domain is its category; what a program marked itself is in the default one.
    #[inline]
    pub fn range(&mut self, kind: Kind, event: &Fields<'_>, span: (i64, i64)) -> Event {
        let domain = match event.category {
            Category::Annotation => NameId::EMPTY,
            _ => self.stage.name(&event.cat.text()),
        };
        let (track, name) = (self.thread(event).1, self.stage.name(&event.name.text()));
        Event::new(kind, track, name, span, domain.0)
    }

    fn argument(&mut self, key: &[u8], value: Value<'_>) {
        if value.is_absent() {
            return;
        } else if self.attributes.len() == MAX_ARGUMENTS || value.0.len() > MAX_ARGUMENT_BYTES {
            return self.stage.lose(Loss::Arguments);
        }
        let reading = match number(value).filter(|_| !value.is_string()) {
            Some(number) => Some(number),
            None => self.stage.argument(&value.text()).map(Reading::Text),
        };
        let Some((key, reading)) = reading.and_then(|it| Some((self.stage.argument(key)?, it)))
        else {
            return;
        };
        self.attributes.retain(|other| other.key != key);
        self.attributes.push(Attribute::new(key, reading));
    }

    fn counters(&mut self, event: &Fields<'_>, span: (i64, i64)) {
        let (stage, title) = (&mut self.stage, event.name.text());
        let pid = self.processes.pid(event.pid, stage);
        let label = stage.name([&title, event.id.bare()].join(&b' ').trim_ascii_end());
        event.args.members(|series, value| {
            let Some(reading) = number(value).or(value.real().map(Reading::Real)) else {
                return stage.lose(Loss::NoValue);
            };
            let name = match series {
                b"value" => stage.name(&title),
                _ => stage.name(&[&title, series].join(&b' ')),
            };
            let track = stage.track(pid, Place::Counters { label });
            let sample = Event::new(Kind::CpuCounter, track, name, span, 0);
            stage.push(sample, words(&Attribute::new(name, reading)));
        });
    }

    fn label(&mut self, event: &Fields<'_>) {
        let [name, lane_of, rank, host] = event.args.pick(["name", "lane_of", "rank", "host"]);
        match event.name.bare() {
            b"thread_name" if !lane_of.is_absent() => {
                let lane = self.processes.thread(event, &mut self.stage);
                self.processes.lanes.extend(lane_of.word().map(|tid| (lane, tid)));
            }
            b"thread_name" => {
                let thread = self.processes.thread(event, &mut self.stage);
                let name = self.stage.name(name.text().trim_ascii());
                self.stage.thread_names.insert(thread, name);
            }
            b"process_name" => {
                let pid = self.processes.pid(event.pid, &mut self.stage);
                self.stage.description.process_names.extend(name.string().map(|name| (pid, name)));
                if let Some((rank, host)) = rank.word().zip(host.string()) {
                    self.stage.description.mpi_ranks.insert(pid, rank);
                    self.processes.note_rank(pid, host);
                }
            }
            _ => {}
        }
    }
}

fn number(value: Value<'_>) -> Option<Reading> {
    if value.bare().iter().all(|byte| matches!(byte, b'0'..=b'9' | b'-')) {
        return value.integer().filter(|it| it.unsigned_abs() < MAX_NUMBER).map(Reading::Integer);
    }
    value.real().map(Reading::Real)
}
