//! Long calculations, done one at a time. A proxy would cut a long request off, so a client is
//! told the progress and asks again; the same question finds the same job.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use hyper::body::Bytes;
use parking_lot::{Condvar, Mutex};
use tokio::sync::SetOnce;
use wakeline_model::{Error, Result, Stop};

use crate::app::Meter;
use crate::routes::Reply;

const MAX_WAITING: usize = 16;
/// Answers that are kept.
const MAX_DONE: usize = 32;
/// A job that nobody has asked about for so long is not begun.
const PATIENCE: Duration = Duration::from_secs(20);

pub struct Job {
    pub route: &'static str,
    pub body: Bytes,
    /// Whether to give it up when its client does. Not so if later jobs would only redo its work.
    is_optional: bool,
    asked: Mutex<Instant>,
    clients: AtomicUsize,
    /// `None` if it was given up.
    reply: SetOnce<Option<Reply>>,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Arc<Job>>,
    running: Option<Arc<Job>>,
    done: VecDeque<Arc<Job>>,
    is_closed: bool,
}

#[derive(Default)]
pub struct Queue {
    state: Mutex<State>,
    wake: Condvar,
    /// Of the job that is running.
    pub stop: Stop,
    pub meter: Arc<Meter>,
}

/// A client that waits. Being dropped before its time is up means that it has hung up.
struct Client<'a> {
    queue: &'a Queue,
    job: &'a Arc<Job>,
    will_return: bool,
}

impl Drop for Client<'_> {
    fn drop(&mut self) {
        if self.job.clients.fetch_sub(1, SeqCst) == 1 && !self.will_return {
            let mut state = self.queue.state.lock();
            state.waiting.retain(|other| !Arc::ptr_eq(other, self.job));
            if self.job.is_optional
                && state.running.as_ref().is_some_and(|it| Arc::ptr_eq(it, self.job))
            {
                self.queue.stop.0.store(true, SeqCst);
            }
        }
    }
}

impl Queue {
    /// `None` if too many are waiting.
    pub fn ask(&self, route: &'static str, body: Bytes, is_optional: bool) -> Option<Arc<Job>> {
        let mut state = self.state.lock();
        let State { waiting, running, done, .. } = &mut *state;
        waiting.retain(|job| job.asked.lock().elapsed() < PATIENCE);
        let mut all = waiting.iter().chain(&*running).chain(&*done);
        if let Some(job) = all.find(|job| job.route == route && job.body == body) {
            *job.asked.lock() = Instant::now();
            return Some(job.clone());
        }
        (waiting.len() < MAX_WAITING).then(|| {
            let (asked, clients, reply) = (Mutex::new(Instant::now()), 0.into(), SetOnce::new());
            let job = Arc::new(Job { route, body, is_optional, asked, clients, reply });
            waiting.push_back(job.clone());
            self.wake.notify_one();
            job
        })
    }

    /// `None` if there is no answer yet.
    pub async fn wait(&self, job: &Arc<Job>, time: Duration) -> Option<Reply> {
        job.clients.fetch_add(1, SeqCst);
        let mut client = Client { queue: self, job, will_return: false };
        let reply = tokio::time::timeout(time, job.reply.wait()).await.ok().cloned().flatten();
        client.will_return = true;
        // A failure, such as a full disk, is told once and may then be tried again.
        if reply.as_ref().is_some_and(|reply| !reply.status.is_success()) {
            self.state.lock().done.retain(|other| !Arc::ptr_eq(other, job));
        }
        reply
    }

    /// Does jobs until the queue is closed.
    pub fn work(&self, mut answer: impl FnMut(&Job) -> Result<Reply>) {
        let mut state = self.state.lock();
        while !state.is_closed {
            let Some(job) = state.waiting.pop_front() else {
                self.wake.wait(&mut state);
                continue;
            };
            state.running = Some(job.clone());
            self.stop.0.store(false, SeqCst);
            drop(state);
            let reply =
                match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| answer(&job))) {
                    Ok(Err(Error::Interrupted)) => None,
                    Ok(outcome) => Some(Reply::of(outcome)),
                    Err(_) => Some(Reply::crash()),
                };
            state = self.state.lock();
            state.running = None;
            state.done.truncate(MAX_DONE - 1);
            reply.iter().for_each(|_| state.done.push_front(job.clone()));
            _ = job.reply.set(reply);
        }
    }

    pub fn close(&self) {
        self.state.lock().is_closed = true;
        self.stop.0.store(true, SeqCst);
        self.wake.notify_all();
    }
}
