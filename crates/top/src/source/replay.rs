//! Plays a recording at its own pace, or faster.

use std::collections::BTreeMap;
use std::iter::Peekable;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use wakeline_model::Result;

use super::{Event, Feed, Order, Playback, Report, Source};
use crate::units;

/// A longer hole in a recording is not waited out.
const LONGEST_WAIT: Duration = Duration::from_secs(5);
const SILENCE_NS: i64 = 5_000_000_000;

/// In time order. An error tells of a damaged part, and the samples go on after it.
pub type Samples = Box<dyn Iterator<Item = Result<Report, String>>>;
type Open = Box<dyn Fn() -> Result<Samples> + Send>;

pub struct Replay {
    open: Option<Open>,
    is_paced: bool,
    orders: Option<Sender<Order>>,
}

impl Replay {
    /// `open` is called again to go back. Unless `is_paced`, all is sent at once.
    pub fn new(open: impl Fn() -> Result<Samples> + Send + 'static, is_paced: bool) -> Self {
        Self { open: Some(Box::new(open)), is_paced, orders: None }
    }
}

impl Source for Replay {
    fn start(&mut self, feed: Feed) {
        let Some(open) = self.open.take() else { return };
        let (sender, orders) = mpsc::channel();
        self.orders = Some(sender);
        let is_paced = self.is_paced;
        thread::spawn(move || {
            let played = open().and_then(|samples| {
                let mut player = Player {
                    samples: samples.peekable(),
                    feed: &feed,
                    time_ns: None,
                    heard: BTreeMap::new(),
                };
                if is_paced {
                    return player.play(&open, &orders);
                }
                player.advance_to(i64::MAX);
                Ok(())
            });
            feed.send(Event::Ended(played));
        });
    }

    fn obey(&mut self, order: Order) -> bool {
        !matches!(order, Order::Interval(_))
            && self.orders.as_ref().is_some_and(|orders| orders.send(order).is_ok())
    }
}

struct Player<'a> {
    samples: Peekable<Samples>,
    feed: &'a Feed,
    /// How far it has played.
    time_ns: Option<i64>,
    /// Of each host that answers: its last sample's time, and the longest step between two.
    heard: BTreeMap<String, (i64, Option<i64>)>,
}

impl Player<'_> {
    fn next_time(&mut self) -> Option<i64> {
        while let Some(Err(damage)) = self.samples.next_if(Result::is_err) {
            self.feed.send(Event::Warning(damage));
        }
        self.samples.peek()?.as_ref().ok().map(|report| report.sample.time_unix_ns)
    }

    /// Sends the first sample in any case.
    fn advance_to(&mut self, target_ns: i64) {
        while let Some(time_ns) = self.next_time() {
            if time_ns > target_ns && self.time_ns.is_some() {
                self.time_ns = self.time_ns.max(Some(target_ns));
                return;
            }
            let Some(Ok(report)) = self.samples.next() else { return };
            self.time_ns = Some(time_ns);
            let before = self.heard.remove(&report.sample.host);
            if report.reachable {
                let step_ns = before.map(|(before_ns, _)| time_ns.saturating_sub(before_ns));
                let step_ns = step_ns.max(before.and_then(|before| before.1));
                self.heard.insert(report.sample.host.clone(), (time_ns, step_ns));
            }
            if !self.feed.report(report) {
                return;
            }
        }
    }

    /// A node that recorded itself and died must not stay on the screen with its last readings.
    fn mark_silent_hosts(&mut self, now_ns: i64) {
        self.heard.retain(|host, &mut (time_ns, step_ns)| {
            let patience_ns =
                step_ns.map_or(12 * SILENCE_NS, |step| step.saturating_mul(4).max(SILENCE_NS));
            let is_silent = now_ns.saturating_sub(time_ns) > patience_ns;
            if is_silent {
                let reason = units::time(time_ns, "nothing recorded since %T UTC");
                self.feed.report(Report::unreachable(host, now_ns, reason));
            }
            !is_silent
        });
    }

    fn play(&mut self, open: &Open, orders: &Receiver<Order>) -> Result<()> {
        let mut playback = Playback { speed: 1.0, is_paused: false, is_over: false };
        let mut began = Instant::now();
        self.advance_to(i64::MIN);
        loop {
            let (next_ns, now_ns) = (self.next_time(), self.time_ns.unwrap_or(0));
            self.mark_silent_hosts(now_ns);
            playback.is_over = next_ns.is_none();
            self.feed.send(Event::Playback(playback));
            let wait = next_ns.filter(|_| !playback.is_paused).map_or(Duration::MAX, |next_ns| {
                let gap = Duration::from_nanos(next_ns.saturating_sub(now_ns).max(0) as u64);
                gap.div_f64(playback.speed).min(LONGEST_WAIT).saturating_sub(began.elapsed())
            });
            let first = orders.recv_timeout(wait);
            began = Instant::now();
            let first = match first {
                Ok(order) => order,
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
                Err(RecvTimeoutError::Timeout) => {
                    self.advance_to(next_ns.unwrap_or(now_ns));
                    continue;
                }
            };
            // Going back reads the recording again, so a held key must count as one order.
            let mut target_ns = now_ns;
            for order in std::iter::once(first).chain(orders.try_iter()) {
                match order {
                    Order::Pause => playback.is_paused ^= true,
                    Order::Faster => playback.speed = (playback.speed * 2.0).min(256.0),
                    Order::Slower => playback.speed = (playback.speed / 2.0).max(0.25),
                    Order::Seek { by_ns } => target_ns = target_ns.saturating_add(by_ns),
                    Order::Interval(_) => {}
                }
            }
            if target_ns < now_ns {
                (self.samples, self.time_ns) = (open()?.peekable(), None);
                self.heard.clear();
                self.feed.send(Event::Rewound);
            }
            self.advance_to(target_ns);
        }
    }
}
