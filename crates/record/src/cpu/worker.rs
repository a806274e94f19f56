//! Follows the program's processes and unwinds their samples. Reading a large library's tables can
//! take a second, so this has a thread of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel};

use rustc_hash::FxHashMap;

use super::Backtrace;
use super::message::{Body, Message, Snapshot};
use super::space::Space;
use super::unwind::{Frame, Stacks};

/// Past this, samples and switches are dropped until the worker has caught up.
const MAX_WAITING_BYTES: usize = 48 << 20;
/// A broken stack leads to unknown addresses again and again.
const LOOK_INTERVAL_NS: u64 = 20_000_000;
/// Timers do not tell when a process ends.
const MAX_TIMED_PROCESSES: usize = 4096;

pub struct Finding {
    pub time_ns: u64,
    pub pid: u32,
    pub tid: u32,
    pub what: What,
}

pub enum What {
    Sample(Vec<Frame>),
    /// The CPU, and whether the thread is on it from now on.
    Running(u32, bool),
    Name(Vec<u8>),
}

#[derive(Default)]
pub struct Counts {
    waiting_bytes: AtomicUsize,
    pub lost: AtomicU64,
}

pub struct Inbox(Sender<Vec<Message>>, Arc<Counts>);

impl Inbox {
    pub fn new(counts: Arc<Counts>) -> (Self, Receiver<Vec<Message>>) {
        let (sender, receiver) = channel();
        (Self(sender, counts), receiver)
    }

    /// It never waits.
    pub fn send(&self, mut batch: Vec<Message>) {
        if self.1.waiting_bytes.load(Relaxed) > MAX_WAITING_BYTES {
            let is_spare =
                |one: &mut Message| matches!(one.body, Body::Sample(_) | Body::Switch { .. });
            self.1.lost.fetch_add(batch.extract_if(.., is_spare).count() as u64, Relaxed);
        }
        if !batch.is_empty() {
            self.1.waiting_bytes.fetch_add(batch.iter().map(Message::byte_len).sum(), Relaxed);
            _ = self.0.send(batch);
        }
    }
}

#[derive(Default)]
struct Process {
    space: Space,
    threads: u32,
    /// With timers: the image that `space` is of, and when it was last looked at.
    looked: Option<(u32, u64)>,
}

pub struct Worker {
    processes: FxHashMap<u32, Process>,
    stacks: Stacks,
    counts: Arc<Counts>,
    found: Vec<Finding>,
}

impl Worker {
    pub fn new(program: u32, backtrace: Backtrace, counts: Arc<Counts>) -> Self {
        let processes = [(program, Process::default())].into_iter().collect();
        Self { processes, stacks: Stacks::new(backtrace), counts, found: Vec::new() }
    }

    pub fn run(mut self, inbox: Receiver<Vec<Message>>, out: &SyncSender<Vec<Finding>>) {
        for batch in inbox {
            let bytes = batch.iter().map(Message::byte_len).sum();
            batch.into_iter().for_each(|message| self.add(message));
            self.counts.waiting_bytes.fetch_sub(bytes, Relaxed);
            if out.send(std::mem::take(&mut self.found)).is_err() {
                return;
            }
        }
    }

    fn add(&mut self, Message { time_ns, pid, tid, body }: Message) {
        match &body {
            Body::Lost(count) => _ = self.counts.lost.fetch_add(*count, Relaxed),
            Body::Fork { parent } if tid == pid => {
                let space = self.processes.get(parent).map(|parent| parent.space.clone());
                self.processes
                    .extend(space.map(|space| (pid, Process { space, ..Process::default() })));
            }
            Body::Sample(Snapshot { image: Some(_), .. }) => {
                (self.processes.len() > MAX_TIMED_PROCESSES).then(|| self.processes.clear());
                self.processes.entry(pid).or_default();
            }
            _ => {}
        }
        // What the recorder itself starts has the events too.
        let Some(process) = self.processes.get_mut(&pid) else { return };
        let mut tell = |what| self.found.push(Finding { time_ns, pid, tid, what });
        match body {
            Body::Lost(_) => {}
            Body::Fork { .. } => process.threads += 1,
            Body::Map(mapping) => process.space.add(mapping),
            Body::Switch { cpu, is_in } => tell(What::Running(cpu, is_in)),
            Body::Name { name, is_exec: false, .. } => tell(What::Name(name)),
            Body::Name { cpu, .. } => {
                *process = Process { threads: 1, ..Process::default() };
                tell(What::Running(cpu, true));
            }
            Body::Exit { cpu } => {
                tell(What::Running(cpu, false));
                process.threads = process.threads.saturating_sub(1);
                (process.threads == 0).then(|| self.processes.remove(&pid));
            }
            Body::Sample(sample) => {
                sample.cpu.into_iter().for_each(|cpu| tell(What::Running(cpu, true)));
                tell(What::Sample(process.unwind(&mut self.stacks, (pid, time_ns), &sample)));
            }
        }
    }
}

impl Process {
    fn unwind(
        &mut self,
        stacks: &mut Stacks,
        (pid, time_ns): (u32, u64),
        sample: &Snapshot,
    ) -> Vec<Frame> {
        let image = sample.image.unwrap_or(0);
        if self.looked.take_if(|(seen, _)| *seen != image).is_some() {
            self.space = Space::default();
        }
        let (frames, is_mapped) = stacks.unwind(pid, &self.space, sample);
        if is_mapped || self.looked.is_some_and(|(_, then)| time_ns < then + LOOK_INTERVAL_NS) {
            return frames;
        }
        // The kernel's word of a mapping can be lost too.
        self.looked = Some((image, time_ns));
        self.space.look_at(pid);
        stacks.unwind(pid, &self.space, sample).0
    }
}
