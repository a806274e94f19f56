//! Samples this machine at a steady rate.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use wakeline_gpu::Sample;

use super::{Feed, Order, Report, Source};

/// A driver that is not kept loaded takes seconds to start.
const FIRST_PATIENCE: Duration = Duration::from_secs(15);
/// For the devices of any other sample.
const PATIENCE: Duration = Duration::from_millis(500);
/// Rates need two samples, this far apart.
const WARM_UP: Duration = Duration::from_millis(250);

type Read = Box<dyn FnMut(Duration) -> Sample + Send>;

pub struct Live {
    read: Option<Read>,
    interval: Duration,
    waits_for_rates: bool,
    intervals: Option<Sender<Duration>>,
}

impl Live {
    /// `read` is told how long it may wait for the devices.
    pub fn new(read: impl FnMut(Duration) -> Sample + Send + 'static, interval: Duration) -> Self {
        Self { read: Some(Box::new(read)), interval, waits_for_rates: false, intervals: None }
    }

    /// Drops the first sample, which has no rates.
    pub fn with_rates(self, waits_for_rates: bool) -> Self {
        Self { waits_for_rates, ..self }
    }
}

impl Source for Live {
    fn start(&mut self, feed: Feed) {
        let Some(mut read) = self.read.take() else { return };
        let (sender, intervals) = mpsc::channel();
        self.intervals = Some(sender);
        let (mut interval, waits_for_rates) = (self.interval, self.waits_for_rates);
        thread::spawn(move || {
            // A screen must not stay empty while a driver hangs; a table is worth the wait.
            let first = read(if waits_for_rates { FIRST_PATIENCE } else { PATIENCE });
            if !waits_for_rates && !feed.report(Report::of(first)) {
                return;
            }
            let mut due = Instant::now() + WARM_UP.min(interval);
            loop {
                match intervals.recv_timeout(due.saturating_duration_since(Instant::now())) {
                    Ok(new) => (interval, due) = (new, Instant::now() + new.min(WARM_UP)),
                    Err(RecvTimeoutError::Disconnected) => return,
                    Err(RecvTimeoutError::Timeout) => {
                        if !feed.report(Report::of(read(PATIENCE))) {
                            return;
                        }
                        // After a delay it goes on from now, and does not catch up in a burst.
                        due = (due + interval).max(Instant::now());
                    }
                }
            }
        });
    }

    fn obey(&mut self, order: Order) -> bool {
        match (order, &self.intervals) {
            (Order::Interval(interval), Some(sender)) => sender.send(interval).is_ok(),
            _ => false,
        }
    }
}
