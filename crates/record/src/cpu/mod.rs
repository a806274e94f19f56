//! Samples the program's stacks, and notes when its threads run.
//!
//! One thread empties the kernel's rings and another unwinds, so that neither holds up the pool.

mod copies;
mod message;
mod reader;
mod rings;
mod space;
mod switches;
mod unwind;
mod worker;

use std::io::{self, PipeWriter};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::Builder;

pub use copies::Copies;
pub use rings::{Rings, open};
use switches::Switches;
use wakeline_model::Loss;
use wakeline_wire::Kind;
use wakeline_wire::events::{Event, Value};
use worker::{Counts, Finding, Inbox, What, Worker};

use crate::drain::Drain;
use crate::journal::Text;
use crate::{Job, Options};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Backtrace {
    #[default]
    Dwarf,
    FramePointers,
    None,
}

#[derive(Clone, Copy, Default)]
pub struct Sampling {
    /// Samples in a second of a thread's CPU time.
    pub hz: Option<u32>,
    pub backtrace: Backtrace,
    pub has_switches: bool,
}

impl Sampling {
    fn period_ns(self) -> Option<u64> {
        self.hz.map(|hz| 1_000_000_000 / u64::from(hz.max(1)))
    }
}

pub enum Source {
    None,
    Kernel(Rings),
    Timers { period_ns: u64 },
}

impl Source {
    /// To be called by the thread that then starts the program. Gives a sentence if it falls short.
    pub fn choose(options: &Options, job: Option<Job>) -> (Self, Option<String>) {
        let (sampling, ranks) = (options.sampling, &options.ranks);
        let is_left_out =
            |job: Job| !ranks.is_empty() && !ranks.iter().any(|ranks| ranks.contains(&job.rank));
        // A job of one task may be a launcher's, with ranks of its own.
        let is_left_out = job.filter(|job| job.size != Some(1)).is_some_and(is_left_out);
        if is_left_out || (sampling.hz.is_none() && !sampling.has_switches) {
            return (Self::None, None);
        }
        let error = match open(sampling, job) {
            Ok(rings) => return (Self::Kernel(rings), None),
            Err(error) => error,
        };
        let (source, effect) = match sampling.period_ns() {
            Some(period_ns) if sampling.has_switches => (
                Self::Timers { period_ns },
                "CPU samples come from timers, and scheduling is not recorded",
            ),
            Some(period_ns) => (Self::Timers { period_ns }, "CPU samples come from timers"),
            None => (Self::None, "scheduling is not recorded"),
        };
        (source, Some(format!("{effect}: perf_event was refused ({error}); see `wakeline doctor`")))
    }
}

pub struct Sampler {
    /// With timers.
    inbox: Option<Inbox>,
    /// With the kernel's rings. Closing it ends their reader.
    stop: Option<PipeWriter>,
    findings: Receiver<Vec<Finding>>,
    counts: Arc<Counts>,
    switches: Option<Switches>,
}

impl Sampler {
    pub fn start(source: Source, sampling: Sampling, program: u32) -> io::Result<Option<Self>> {
        let counts = Arc::<Counts>::default();
        let (inbox, messages) = Inbox::new(counts.clone());
        let (inbox, stop) = match source {
            Source::None => return Ok(None),
            Source::Timers { .. } => (Some(inbox), None),
            Source::Kernel(rings) => {
                let (stopped, stop) = io::pipe()?;
                Builder::new().spawn(move || {
                    reader::read(&rings.all, &stopped, &inbox);
                    // Closing the rings can take long, and nobody needs to wait for it.
                    drop(inbox);
                })?;
                (None, Some(stop))
            }
        };
        let ((out, findings), shared) = (sync_channel(4096), counts.clone());
        Builder::new()
            .spawn(move || Worker::new(program, sampling.backtrace, shared).run(messages, &out))?;
        let switches = (sampling.has_switches && stop.is_some()).then(Switches::default);
        Ok(Some(Self { inbox, stop, findings, counts, switches }))
    }

    /// Takes the place of [`Drain::pass`]. What is stored is older than the pass, so all capture
    /// windows that bear on it are known.
    pub fn pass(&mut self, drain: &mut Drain) {
        let found: Vec<_> = self.findings.try_iter().collect();
        drain.pass();
        let copies = drain.processes.copies.take(drain.clock.of_monotonic(0));
        if let Some(inbox) = &self.inbox {
            inbox.send(copies);
        }
        found.into_iter().flatten().for_each(|finding| self.store(finding, drain));
        drain.journal.lose(Loss::SamplesLost, self.counts.lost.swap(0, Relaxed));
    }

    /// Waits for the rest to be unwound.
    pub fn finish(mut self, drain: &mut Drain) {
        self.stop = None;
        self.pass(drain);
        self.inbox = None;
        while let Ok(found) = self.findings.recv() {
            found.into_iter().for_each(|finding| self.store(finding, drain));
        }
        let time_ns = wakeline_pool::clock::monotonic_ns();
        for ((pid, tid), cpu) in self.switches.as_ref().map(Switches::running).unwrap_or_default() {
            self.store(Finding { time_ns, pid, tid, what: What::Running(cpu, false) }, drain);
        }
        drain.journal.lose(Loss::SamplesLost, self.counts.lost.swap(0, Relaxed));
    }

    fn store(&mut self, Finding { time_ns, pid, tid, what }: Finding, drain: &mut Drain) {
        let (time, windows) = (drain.clock.of_monotonic(time_ns), &drain.processes.windows);
        let (journal, is_on) = (&mut drain.journal, |time| windows.is_on(Some(pid), time));
        let blank = Event {
            kind: 0,
            pid,
            tid,
            name: &[][..],
            start: time,
            end: time,
            flags: 0,
            values: &[],
        };
        match what {
            What::Sample(frames) if is_on(time) => {
                let texts = frames.iter().flat_map(|(name, module)| [name, module]);
                let values: Vec<Text<'_>> = texts.map(|text| Value::Text(&**text)).collect();
                journal.event(&Event { kind: Kind::Sample as u8, values: &values, ..blank });
            }
            What::Running(cpu, runs) => self.switches.iter_mut().for_each(|switches| {
                switches.add((pid, tid), (time, cpu, runs), is_on, |time, cpu, is_in| {
                    let kind = if is_in { Kind::SwitchIn } else { Kind::SwitchOut } as u8;
                    let values = &[Value::Integer(cpu.into())];
                    journal.event(&Event { kind, start: time, end: time, values, ..blank });
                })
            }),
            What::Name(name) if !windows.left_out.contains(&pid) => {
                journal.definition(&Event { kind: Kind::ThreadName as u8, name: &name, ..blank })
            }
            _ => {}
        }
        if drain.journal.is_full() {
            drain.flush();
        }
    }
}
