//! The two main loops: with a screen, and without.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGCONT, SIGTSTP};
use signal_hook::iterator::Signals;
use wakeline_model::text::one_line;
use wakeline_model::{Error, Result};

use crate::app::{App, Recording, Request, Screen};
use crate::export::Sink;
use crate::source::{Event, Feed, Source};
use crate::terminal::{self, Terminal};

/// With nothing new it still draws this often: messages expire, and a hang-up shows as an error.
const HEARTBEAT: Duration = Duration::from_secs(2);
/// How long a loop may take to obey a signal.
const GRACE: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Default)]
pub struct Limits {
    /// The indices of the devices to watch; if empty, all.
    pub gpus: Vec<u32>,
    /// Of samples from each host.
    pub count: Option<u64>,
    pub duration: Option<Duration>,
    /// The signals that end the run.
    pub signals: Vec<i32>,
}

impl Limits {
    fn start(&self, source: &mut dyn Source, more: &[i32]) -> Result<(Feed, Receiver<Event>)> {
        let (events, receiver) = mpsc::sync_channel(8);
        let feed = Feed { events, gpus: self.gpus.as_slice().into() };
        let mut signals = Signals::new(self.signals.iter().chain(more)).map_err(|error| {
            Error::request(format!("cannot catch signals: {error}"), "raise `ulimit -n`")
        })?;
        source.start(feed.clone());
        let (copy, ending) = (feed.clone(), self.signals.clone());
        let pass_on = move |signal: i32| {
            if ending.contains(&signal) {
                // The loop never sees the signal while it writes to a pipe that nobody reads, or
                // to the terminal of a connection that has died.
                thread::spawn(move || {
                    thread::sleep(GRACE);
                    _ = signal_hook::low_level::emulate_default_handler(signal);
                });
            }
            copy.send(Event::Signal(signal))
        };
        thread::spawn(move || signals.forever().all(pass_on));
        Ok((feed, receiver))
    }

    fn left(&self, began: Instant) -> Duration {
        self.duration.map_or(Duration::MAX, |duration| duration.saturating_sub(began.elapsed()))
    }
}

/// Counts each host's samples.
struct Tally {
    wanted: u64,
    counts: HashMap<String, u64>,
    /// Those that neither have given enough nor are lost.
    awaited: HashSet<String>,
}

impl Tally {
    fn new(limits: &Limits, source: &dyn Source) -> Self {
        let wanted = limits.count.unwrap_or(u64::MAX);
        Self { wanted, counts: HashMap::new(), awaited: source.hosts().into_iter().collect() }
    }

    /// Whether the report is wanted.
    fn count(&mut self, host: &str, reachable: bool) -> bool {
        let count = self.counts.entry(host.into()).or_default();
        let is_wanted = *count < self.wanted;
        *count += u64::from(reachable && is_wanted);
        if reachable && *count < self.wanted {
            self.awaited.insert(host.into());
        } else {
            self.awaited.remove(host);
        }
        is_wanted
    }

    fn is_done(&self) -> bool {
        self.wanted < u64::MAX && !self.counts.is_empty() && self.awaited.is_empty()
    }
}

/// Hands samples to the sinks until a limit, a signal or the end of the source.
pub fn stream(
    mut source: Box<dyn Source>,
    sinks: &mut [Box<dyn Sink + '_>],
    limits: &Limits,
    warn: impl Fn(&str),
) -> Result<()> {
    let (began, mut tally) = (Instant::now(), Tally::new(limits, &*source));
    let (_feed, events) = limits.start(&mut *source, &[])?;
    let (mut notes, mut has_devices) = (HashMap::<String, Vec<String>>::new(), false);
    while !tally.is_done() && !limits.left(began).is_zero() {
        match events.recv_timeout(limits.left(began)) {
            Ok(Event::Report(report)) if tally.count(&report.sample.host, report.reachable) => {
                let sample = &report.sample;
                has_devices |= !sample.devices.is_empty();
                let old = notes.insert(sample.host.clone(), sample.notes.clone());
                for note in sample.notes.iter().filter(|&n| !old.iter().flatten().any(|o| o == n)) {
                    warn(&one_line(&format!("{}: {note}", sample.host)));
                }
                match sinks.iter_mut().try_for_each(|sink| sink.take(&report)) {
                    Err(Error::ReaderLeft) => return Ok(()),
                    taken => taken?,
                }
            }
            Ok(Event::Warning(text)) => warn(&one_line(&text)),
            Ok(Event::Ended(Err(error))) => return Err(error),
            Ok(Event::Signal(_)) if tally.counts.is_empty() => return Err(Error::Interrupted),
            Ok(Event::Signal(_) | Event::Ended(Ok(()))) | Err(_) => break,
            Ok(_) => {}
        }
    }
    match sinks.iter_mut().try_for_each(|sink| sink.finish()) {
        Ok(()) | Err(Error::ReaderLeft) if has_devices => Ok(()),
        Ok(()) | Err(Error::ReaderLeft) => {
            Err(Error::request("no GPU was found", "`wakeline top --demo` shows simulated ones"))
        }
        failed => failed,
    }
}

/// Shows the screen until the user leaves. Returns the recordings that were made.
pub fn show(
    mut source: Box<dyn Source>,
    screen: Screen,
    limits: &Limits,
) -> Result<Vec<Recording>> {
    let (began, mut tally) = (Instant::now(), Tally::new(limits, &*source));
    let (feed, events) = limits.start(&mut *source, &[SIGTSTP, SIGCONT])?;
    let mut app = App::new(screen, source);
    let mut terminal = Terminal::new().map_err(broken)?;
    let mut keyboard = Some(feed);
    // The first sample is seldom far behind, and an empty screen before it would only flicker.
    let (mut drawn, mut due) = (None::<Instant>, began + Duration::from_millis(100));
    loop {
        let wait = due.saturating_duration_since(Instant::now()).min(limits.left(began));
        let now = match events.recv_timeout(wait) {
            Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) => Instant::now(),
            Ok(event) => {
                let mut pause = Duration::ZERO;
                match event {
                    Event::Report(report) => {
                        tally.count(&report.sample.host, report.reachable);
                        app.take(report);
                        pause = app.pause_between_frames();
                    }
                    Event::Playback(playback) => {
                        app.playback = Some(playback);
                        pause = app.pause_between_frames();
                    }
                    Event::Rewound => {
                        app.nodes.rewind();
                        continue;
                    }
                    Event::Warning(text) => app.warn(text),
                    Event::Ended(ended) => break ended?,
                    Event::Signal(SIGTSTP) => terminal.suspend(),
                    Event::Signal(SIGCONT) => terminal.resume(),
                    Event::Signal(_) => break,
                    Event::Input(input) => match app.handle(&input) {
                        Some(Request::Quit) => break,
                        Some(Request::Redraw) => terminal.forget().map_err(broken)?,
                        Some(Request::Suspend) => terminal::stop_job(),
                        None => {}
                    },
                }
                due = due.min(drawn.map_or(began, |drawn| drawn + pause));
                Instant::now()
            }
        };
        if now >= due {
            terminal.draw(app.settings.mouse, |buffer| app.draw(buffer)).map_err(broken)?;
            (drawn, due) = (Some(now), now + HEARTBEAT);
            keyboard.take().into_iter().for_each(listen);
        }
        if tally.is_done() || limits.left(began).is_zero() {
            break;
        }
    }
    // Before the connections are ended, which may take a moment.
    drop(terminal);
    Ok(app.recordings)
}

fn listen(feed: Feed) {
    thread::spawn(move || {
        loop {
            let event = ratatui::crossterm::event::read();
            let is_last = event.is_err();
            let event = event.map_or_else(|error| Event::Ended(Err(broken(error))), Event::Input);
            if !feed.send(event) || is_last {
                return;
            }
        }
    });
}

fn broken(error: io::Error) -> Error {
    Error::request(format!("cannot use the terminal: {error}"), "--once and --format need none")
}
