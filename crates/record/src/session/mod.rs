//! One run of a program, from its start to its last chunk.

mod launch;
mod schedule;

use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, ExitStatus};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use schedule::Schedule;
use wakeline_model::{Loss, Result, Tally};
use wakeline_pool::{ENDED, Pool};

use crate::cpu::Sampler;
use crate::drain::Drain;
use crate::gpus::Gpus;
use crate::signals::{self, Signals};
use crate::{Options, signal_name};

/// Events reach the file this soon, which bounds what a kill of the recorder loses.
const FLUSH_INTERVAL: Duration = Duration::from_millis(250);
/// Of flushes. Even with no new event, the file learns this often that open spans go on.
const HEARTBEAT: u32 = 3;

pub struct Summary {
    pub status: ExitStatus,
    /// This recorder's file; `None` if `--ranks` left it out.
    pub file: Option<PathBuf>,
    pub events: u64,
    pub processes: usize,
    pub bytes: u64,
    pub warnings: Vec<String>,
    pub tally: Tally,
}

struct Session {
    pool: Pool,
    drain: Drain,
    sampler: Option<Sampler>,
    program: Child,
    file: PathBuf,
}

/// To be called while the process has one thread.
pub fn record(options: &Options) -> Result<Summary> {
    let mut signals = Signals::block();
    let mut session = launch::launch(options, &signals)?;
    if let Err(error) = signals.pass_to(session.program.id(), session.pool, options.ring.is_some())
    {
        session.drain.journal.warn(format!("signals are not passed on to the program: {error}"));
    }
    let gpus = options.gpu_metrics.clone().map(Gpus::start);
    let mut schedule = Schedule::new(options);
    session.follow(&mut schedule, gpus.as_ref(), options);
    schedule.explain_absence(&mut session.drain);
    Ok(session.finish(gpus.as_ref(), signals, options))
}

impl Session {
    /// It is left unreaped.
    fn has_ended(&self) -> bool {
        let how = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(waitid(WaitId::Pid(Pid::from_child(&self.program)), how), Ok(None))
    }

    fn follow(&mut self, schedule: &mut Schedule<'_>, gpus: Option<&Gpus>, options: &Options) {
        let (mut heard, mut saves, mut idle_flushes) = (0, 0, 0);
        let mut next_flush = Instant::now() + FLUSH_INTERVAL;
        loop {
            let deadline =
                schedule.deadline().map_or(next_flush, |deadline| deadline.min(next_flush));
            self.pool.listen(&mut heard, deadline.saturating_duration_since(Instant::now()));
            let has_ended = self.has_ended();
            let must_save =
                std::mem::replace(&mut saves, self.pool.header().saves.load(Relaxed)) != saves;
            let is_due = Instant::now() >= next_flush || must_save;
            if is_due {
                self.drain.processes.check();
            }
            schedule.advance(self.pool, &mut self.drain);
            match &mut self.sampler {
                Some(sampler) => sampler.pass(&mut self.drain),
                None => self.drain.pass(),
            }
            if has_ended {
                return;
            }
            if is_due {
                next_flush = Instant::now() + FLUSH_INTERVAL;
                idle_flushes += 1;
                if let Some(gpus) = gpus {
                    gpus.flush(&mut self.drain);
                }
                if self.drain.journal.has_events() || idle_flushes >= HEARTBEAT || must_save {
                    idle_flushes = 0;
                    self.drain.flush();
                }
            }
            if must_save {
                self.drain.journal.save();
            }
            if let Some(signal) = options.kill.filter(|_| schedule.is_just_over(&self.drain)) {
                signals::send(self.program.id(), signal);
            }
        }
    }

    fn finish(mut self, gpus: Option<&Gpus>, signals: Signals, options: &Options) -> Summary {
        self.pool.header().state.fetch_or(ENDED, Relaxed);
        if let Some(gpus) = gpus {
            gpus.flush(&mut self.drain);
        }
        if let Some(sampler) = self.sampler.take() {
            sampler.finish(&mut self.drain);
        }
        self.drain.finish();
        self.drain.journal.save();
        drop(signals);
        let status = self.program.wait().unwrap_or(ExitStatus::from_raw(1 << 8));

        let Drain { journal, processes, .. } = &mut self.drain;
        if let left @ 1.. = processes.count_running() {
            let left = wakeline_model::words::counted(left, "process");
            journal
                .warn(format!("{left} outlived the program; the recording ends with the program"));
        }
        if self.pool.header().strangers.load(Relaxed) > 0 {
            journal.warn("the calls of processes in another pid namespace are missing; run wakeline inside the container".into());
        }
        let ending = status
            .signal()
            .map_or_else(|| format!("status {}", status.code().unwrap_or(0)), signal_name);
        if status.signal().is_some() {
            journal.warn(format!("the program was ended by {ending}"));
        }
        journal.finish(&ending);
        let is_left_out = processes.count == 0
            && !processes.windows.left_out.is_empty()
            && !options.ranks.is_empty();
        if is_left_out {
            journal.sink.discard();
        }

        let mut tally = Tally::default();
        for &loss in Loss::ALL {
            tally.add(
                loss,
                journal.losses.get(loss.key()).map_or(0, |&(total, _)| total.max(0) as u64),
            );
        }
        Summary {
            status,
            file: (!is_left_out).then_some(self.file),
            events: journal.written,
            processes: processes.count,
            bytes: journal.sink.len(),
            warnings: std::mem::take(&mut journal.messages),
            tally,
        }
    }
}
