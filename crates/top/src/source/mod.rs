//! Where samples come from. Each source works on threads of its own, so none can stall the screen.

pub mod hosts;
mod launch;
mod live;
mod received;
mod remote;
mod replay;

use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use wakeline_gpu::Sample;
use wakeline_model::Result;

pub use launch::Launcher;
pub use live::Live;
pub use remote::Remote;
pub use replay::{Replay, Samples};

pub trait Source {
    fn start(&mut self, feed: Feed);

    /// The hosts that are known before any of them answers.
    fn hosts(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether the source can obey.
    fn obey(&mut self, _order: Order) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    Interval(Duration),
    /// Pause, or go on.
    Pause,
    Seek {
        by_ns: i64,
    },
    Faster,
    Slower,
}

/// A line of the JSON stream, and of a recording.
#[derive(Clone, Serialize, Deserialize)]
pub struct Report {
    #[serde(default = "yes")]
    pub reachable: bool,
    /// Of a host that cannot be reached: no devices, and the reason as its note.
    #[serde(flatten)]
    pub sample: Sample,
}

fn yes() -> bool {
    true
}

impl Report {
    pub fn of(sample: Sample) -> Self {
        Self { sample, reachable: true }
    }

    pub fn unreachable(host: &str, time_unix_ns: i64, reason: String) -> Self {
        let (host, notes) = (host.into(), vec![reason]);
        Self { sample: Sample { host, time_unix_ns, notes, ..Sample::default() }, reachable: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Playback {
    pub speed: f64,
    pub is_paused: bool,
    pub is_over: bool,
}

pub(crate) enum Event {
    Report(Report),
    Playback(Playback),
    /// The samples that follow are earlier than those before.
    Rewound,
    /// Something that the user should know, but that ends nothing.
    Warning(String),
    Ended(Result<()>),
    Input(ratatui::crossterm::event::Event),
    Signal(i32),
}

/// The way from a source to whoever shows it. A source that runs ahead is made to wait.
#[derive(Clone)]
pub struct Feed {
    pub(crate) events: SyncSender<Event>,
    /// The indices of the devices to keep; if empty, all.
    pub(crate) gpus: Arc<[u32]>,
}

impl Feed {
    /// False once nobody listens.
    pub(crate) fn send(&self, event: Event) -> bool {
        self.events.send(event).is_ok()
    }

    fn report(&self, mut report: Report) -> bool {
        let sample = &mut report.sample;
        if !self.gpus.is_empty() && !sample.devices.is_empty() {
            let found: Vec<_> = sample.devices.iter().map(|device| device.index).collect();
            sample.devices.retain(|device| self.gpus.contains(&device.index));
            if sample.devices.is_empty() {
                let found = wakeline_model::words::some_ranges(&found);
                sample.notes.push(format!("--gpus names none of the devices here: {found}"));
            }
        }
        self.send(Event::Report(report))
    }
}
