//! What the server's threads share.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use serde::Serialize;
use wakeline_engine::inputs::InputOptions;
use wakeline_engine::{Context, Progress, Resources, Run};
use wakeline_explain::Options;
use wakeline_model::{Error, Result};

use crate::build::preview::Preview;
use crate::index::{About, Index, no_such};
use crate::launch::Launcher;
use crate::naming::Families;
use crate::queue::Queue;
use crate::talks::Talks;

/// A run to show.
pub struct Subject {
    pub name: String,
    /// As they were typed.
    pub paths: Vec<PathBuf>,
    /// What names the same run to another command, quoted for a shell.
    pub arguments: String,
}

pub struct Settings {
    pub runs: Vec<Subject>,
    pub inputs: InputOptions,
    pub study: Options,
    pub resources: Resources,
    pub keeps_index: bool,
    pub describe: fn(&Run) -> About,
    /// Without it, no route can start a program.
    pub launcher: Option<Arc<Launcher>>,
}

pub struct Shown {
    pub index: Index,
    /// Set once the run's communication has been matched, or that has failed.
    pub talks: OnceLock<Talks>,
    /// Each name's place in the alphabet.
    pub name_order: OnceLock<Vec<u32>>,
    pub families: OnceLock<Families>,
}

impl Shown {
    pub fn new(index: Index) -> Self {
        let (talks, name_order, families) = Default::default();
        Self { index, talks, name_order, families }
    }
}

#[derive(Default)]
pub struct Meter {
    stage: Mutex<(&'static str, u64)>,
    done: AtomicU64,
}

#[derive(Serialize)]
pub struct Stage {
    stage: &'static str,
    share: Option<f64>,
}

impl Meter {
    pub fn read(&self) -> Stage {
        let (stage, total) = *self.stage.lock();
        let share = (total > 0).then(|| (self.done.load(Relaxed) as f64 / total as f64).min(1.0));
        Stage { stage: if stage.is_empty() { "working" } else { stage }, share }
    }
}

struct Shared(Arc<Meter>);

impl Progress for Shared {
    fn begin(&self, stage: &'static str, total: u64) {
        *self.0.stage.lock() = (stage, total);
        self.0.done.store(0, Relaxed);
    }

    fn advance(&self, amount: u64) {
        self.0.done.fetch_add(amount, Relaxed);
    }
}

pub struct App {
    pub settings: Settings,
    pub instance: String,
    pub preview: Mutex<Preview>,
    /// Set when the loading ends.
    pub loaded: OnceLock<Result<Vec<Shown>, String>>,
    /// Work on the index alone.
    pub scans: Queue,
    /// Work that reads the inputs. The loading comes first.
    pub studies: Queue,
}

impl App {
    pub fn new(settings: Settings, instance: String) -> Self {
        let (preview, loaded, scans, studies) = Default::default();
        Self { settings, instance, preview, loaded, scans, studies }
    }

    /// One that a queue can stop, and whose progress it shows.
    pub fn context(&self, queue: &Queue) -> Result<Context> {
        let progress = Box::new(Shared(queue.meter.clone()));
        Context::new(self.settings.resources.clone(), queue.stop.clone(), progress)
    }

    pub fn runs(&self) -> Result<&[Shown]> {
        match self.loaded.get() {
            Some(Ok(runs)) => Ok(runs),
            _ => Err(Error::request(
                "the trace has not been loaded",
                "wait for that, or reload the page",
            )),
        }
    }

    pub fn run(&self, run: usize) -> Result<&Shown> {
        self.runs()?.get(run).ok_or_else(|| no_such("run"))
    }
}
