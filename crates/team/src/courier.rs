//! Moves a process's messages while its work runs, and brings the team to an end.
//!
//! A follower that fails tells the leader, whose work then unwinds and says why. When that is
//! over, for whatever reason, the leader tells all to stop, and each answers once it has cleaned
//! up. Signs of life go both ways, as not every launcher ends a job when one process dies.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use wakeline_model::{Error, Result, Stop};

use crate::{Post, this_process};

// The tags below these are lanes.
const FAILED: u8 = 8;
const END: u8 = 9;
const ENDED: u8 = 10;
const ALIVE: u8 = 11;

/// The patience once a signal has come. The launcher then ends the job, as a rule because one of
/// its processes is dead.
const HASTE: Duration = Duration::from_secs(3);

/// As large as a main thread's.
const STACK_BYTES: usize = 8 << 20;

pub struct Letter {
    /// Its receiver on the way out, and its sender on the way in.
    pub peer: usize,
    pub tag: u8,
    pub bytes: Vec<u8>,
}

/// Nothing here may wait for another process. Letters between two processes keep their order.
pub trait Transport {
    /// This process's number, and how many there are.
    fn place(&self) -> (usize, usize);
    fn send(&mut self, letter: Letter) -> Result<()>;
    /// The tag and the length of a letter that its receiver has now taken.
    fn next_sent(&mut self) -> Result<Option<(u8, usize)>>;
    fn next_received(&mut self) -> Result<Option<Letter>>;
    /// Whether a letter is on its way in.
    fn is_receiving(&self) -> bool;
    /// Called again and again once this process sends no more: whether all letters of all
    /// processes have arrived.
    fn is_drained(&mut self) -> Result<bool>;
}

/// What one process has used.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Usage {
    pub host: String,
    pub sent_bytes: u64,
    pub sent_messages: u64,
    pub cpu_ns: u64,
    pub peak_memory_bytes: Option<u64>,
}

/// Runs `work` on a thread of its own, and gives its result once all processes have ended theirs.
/// A follower's error goes to the leader, as does the usage of all.
///
/// The outer error is for a team that cannot end in order, as one process has been silent for
/// longer than `patience`. The work has ended then, too. `signal` ends the work of all.
pub fn run(
    transport: &mut impl Transport,
    (signal, patience): (Stop, Duration),
    work: impl FnOnce(&Arc<Post>) -> Result<()> + Send,
) -> Result<(Result<()>, Vec<Usage>)> {
    let (me, size) = transport.place();
    let post = Arc::new(Post::new(me, size));
    let mut courier = Courier::new(transport, &post, (signal, patience));
    let guarded = || {
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(&post)));
        let cause = "wakeline has a bug, which is described above";
        match outcome.unwrap_or_else(|_| Err(Error::request(cause, "please report it"))) {
            Err(error) if me > 0 => {
                post.fail(error, true);
                Ok(())
            }
            outcome => outcome,
        }
    };
    let (moved, outcome) = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let thread = thread.spawn_scoped(scope, guarded).expect("a second thread can be started");
        let moved = courier.until(|_| Ok(thread.is_finished()));
        // The work says why, or else the caller.
        let moved = moved.map_err(|error| post.fail(error, true));
        (moved, thread.join().expect("its panics are caught"))
    });
    moved.map_err(|()| post.take_failure().unwrap_or(Error::Interrupted))?;
    courier.end().map(|usages| (outcome, usages))
}

struct Courier<'a, T> {
    transport: &'a mut T,
    post: &'a Post,
    usage: Usage,
    /// Of a follower: whether the leader has said so.
    is_over: bool,
    sends_signs: bool,
    /// The processes that this one watches, each with when it was last heard. It is `None` for
    /// one that has ended.
    heard: Vec<Option<Duration>>,
    usages: Vec<Usage>,
    /// `None` once it has come.
    signal: Option<Stop>,
    patience: Duration,
    /// Stands still while the job is suspended.
    clock: Duration,
    next_sign: Duration,
    read_at: Instant,
    /// How long nothing has come or gone.
    idle: Duration,
}

impl<'a, T: Transport> Courier<'a, T> {
    fn new(transport: &'a mut T, post: &'a Post, (signal, patience): (Stop, Duration)) -> Self {
        let watched = 0..if post.me == 0 { post.size } else { 1 };
        Self {
            transport,
            post,
            usage: Usage { host: this_process::host(), ..Usage::default() },
            is_over: false,
            sends_signs: true,
            heard: watched.map(|peer| (peer != post.me).then_some(Duration::ZERO)).collect(),
            usages: vec![Usage::default(); if post.me == 0 { post.size } else { 0 }],
            signal: Some(signal),
            patience,
            clock: Duration::ZERO,
            next_sign: patience / 6,
            read_at: Instant::now(),
            idle: Duration::ZERO,
        }
    }

    fn until(&mut self, mut is_done: impl FnMut(&mut Self) -> Result<bool>) -> Result<()> {
        while !is_done(self)? {
            self.step()?;
        }
        Ok(())
    }

    fn step(&mut self) -> Result<()> {
        // MPI can only be polled. Resting for a share of the idle time adds little to any wait.
        let brief = (self.idle / 8).min(Duration::from_micros(500));
        let long = if self.transport.is_receiving() {
            brief
        } else {
            self.idle.min(Duration::from_millis(4))
        };
        let mut has_moved = false;
        for letter in self.post.collect([brief, long]) {
            self.usage.sent_bytes += letter.bytes.len() as u64;
            self.usage.sent_messages += 1;
            self.transport.send(letter)?;
            has_moved = true;
        }
        while let Some((tag, bytes)) = self.transport.next_sent()? {
            if tag < FAILED {
                self.post.note_sent(bytes);
            }
        }
        while let Some(letter) = self.transport.next_received()? {
            self.take(letter)?;
            has_moved = true;
        }
        if self.signal.take_if(|signal| signal.check().is_err()).is_some() {
            self.post.abandon(Error::Interrupted);
            (self.patience, self.next_sign) = (self.patience.min(HASTE), self.clock);
            self.heard.iter_mut().flatten().for_each(|heard| *heard = self.clock);
        }
        if self.post.me > 0 && !self.is_over {
            self.report_failure()?;
        }
        let now = Instant::now();
        let passed = (now - std::mem::replace(&mut self.read_at, now)).min(self.patience / 6);
        self.clock += passed;
        self.idle = if has_moved { Duration::ZERO } else { self.idle + passed };
        if self.clock >= self.next_sign { self.watch() } else { Ok(()) }
    }

    fn tell(&mut self, peer: usize, tag: u8, what: &impl Serialize) -> Result<()> {
        let bytes = postcard::to_stdvec(what).expect("it holds no id");
        self.transport.send(Letter { peer, tag, bytes })
    }

    fn take(&mut self, letter: Letter) -> Result<()> {
        if let Some(Some(heard)) = self.heard.get_mut(letter.peer) {
            *heard = self.clock;
        }
        match letter.tag {
            FAILED => {
                let (error, is_urgent) = postcard::from_bytes(&letter.bytes).map_err(garbled)?;
                self.post.fail(error, is_urgent);
            }
            END => {
                // If its work then hangs, the leader's patience runs out.
                (self.is_over, self.sends_signs) = (true, false);
                self.post.abandon(Error::Interrupted);
            }
            ENDED => {
                self.usages[letter.peer] = postcard::from_bytes(&letter.bytes).map_err(garbled)?;
                self.heard[letter.peer] = None;
            }
            ALIVE => {}
            _ => self.post.deliver(letter),
        }
        Ok(())
    }

    fn report_failure(&mut self) -> Result<()> {
        let Some(error) = self.post.take_failure() else { return Ok(()) };
        // What was asked for may be impossible in all processes alike. Then the leader says so.
        let is_urgent = !matches!(error, Error::Request { .. } | Error::Usage { .. });
        let error = match error {
            Error::Io { action, path, source, remedy } => {
                let (me, host) = (self.post.me, &self.usage.host);
                let cause = format!("process {me} on {host} cannot {action} {path:?}: {source}");
                Error::request(cause, remedy)
            }
            other => other,
        };
        self.tell(0, FAILED, &(error, is_urgent))
    }

    fn watch(&mut self) -> Result<()> {
        self.next_sign = self.clock + self.patience / 6;
        for peer in 0..self.heard.len() {
            if self.heard[peer].is_some_and(|heard| self.clock - heard > self.patience) {
                self.signal.as_ref().ok_or(Error::Interrupted)?;
                let (size, seconds) = (self.post.size, self.patience.as_secs_f64());
                return Err(Error::request(
                    format!("process {peer} of {size} has given no sign of life for {seconds} s"),
                    "see whether it was killed or its node has failed, and run again; \
                     WAKELINE_MPI_PATIENCE sets that time",
                ));
            }
            if self.sends_signs && peer != self.post.me {
                self.tell(peer, ALIVE, &())?;
            }
        }
        Ok(())
    }

    fn end(mut self) -> Result<Vec<Usage>> {
        // Hands over what the work sent last.
        self.step()?;
        let cpu = rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime);
        self.usage.cpu_ns = (cpu.tv_sec * 1_000_000_000 + cpu.tv_nsec) as u64;
        self.usage.peak_memory_bytes = peak_memory_bytes();
        if self.post.me == 0 {
            (1..self.post.size).try_for_each(|peer| self.tell(peer, END, &()))?;
            self.until(|courier| Ok(courier.heard.iter().all(Option::is_none)))?;
            (self.usages[0], self.sends_signs) = (self.usage.clone(), false);
        } else {
            self.until(|courier| Ok(courier.is_over))?;
            self.tell(0, ENDED, &self.usage.clone())?;
        }
        self.until(|courier| courier.transport.is_drained())?;
        Ok(self.usages)
    }
}

pub(crate) fn garbled(error: postcard::Error) -> Error {
    Error::request(
        format!("a message from another process cannot be read: {error}"),
        "run the same build of wakeline on all nodes",
    )
}

fn peak_memory_bytes() -> Option<u64> {
    Some(this_process::status("VmHWM")?.strip_suffix(" kB")?.parse::<u64>().ok()? << 10)
}
