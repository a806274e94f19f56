//! The rows that a call of MPI or OpenSHMEM is logged as.

use std::cell::Cell;
use std::sync::LazyLock;

use wakeline_probe::{Event, Kind, Name, Ticks, Value, enter, is_on, now, span, ticks_in};

use crate::call::{Call, Word};

/// Peers and tags are stored as these, whatever numbers a library has for them.
pub const ANY: i32 = -1;
pub const NOBODY: i32 = -2;
pub const WORLD: u32 = 0;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Class {
    PointToPoint,
    StartWait,
    Collective,
    #[default]
    Other,
}

/// See `wakeline_model::detail::Mpi`.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Row {
    pub class: Class,
    pub communicator: Option<u32>,
    pub request: Option<u32>,
    pub peer: Option<i32>,
    pub tag: Option<i32>,
    pub bytes: Option<i64>,
    pub received: Option<i64>,
}

impl Row {
    pub fn of(class: Class) -> Self {
        Self { class, ..Self::default() }
    }

    /// The same call, had it moved no message.
    pub fn void(self) -> Self {
        Self { peer: Some(NOBODY), bytes: Some(0), ..self }
    }

    #[inline(always)]
    fn values<T>(&self, is_further: bool, log: impl FnOnce(&[Value]) -> T) -> T {
        let Self { class, communicator, request, peer, tag, bytes, received } = *self;
        let values = [
            (class as u8).into(),
            communicator.into(),
            request.into(),
            peer.into(),
            tag.into(),
            bytes.into(),
            received.into(),
            is_further.then_some(true).into(),
        ];
        log(&values[..=values.iter().rposition(|&value| value != Value::Unknown).unwrap_or(0)])
    }
}

/// Fruitless polls that have followed each other closely, and are not logged yet.
#[derive(Clone, Copy)]
struct Polls {
    name: Name,
    class: Class,
    times: (Ticks, Ticks),
    count: u32,
}

thread_local!(static POLLS: Cell<Option<Polls>> = const { Cell::new(None) });

/// The longest gap within a run of polls, and the longest run: a kill hides that much.
static POLL_LIMITS: LazyLock<[Ticks; 2]> = LazyLock::new(|| [1_000, 1_000_000].map(ticks_in));

#[inline(always)]
fn log_polls() {
    if let Some(Polls { name, class, times, count }) = POLLS.take() {
        let mut values = [Value::Unknown; 9];
        (values[0], values[8]) = ((class as u8).into(), count.into());
        span(Event::named(Kind::Mpi, name, &values), times);
    }
}

/// A call that is being logged.
pub struct Entry {
    name: Name,
    class: Class,
    state: State,
}

enum State {
    Entered(wakeline_probe::Call),
    Polling(Ticks),
    /// Its first row is logged, unless capture is off.
    Left(Option<(Ticks, Ticks)>),
}

impl Entry {
    #[inline]
    pub fn new(call: &Call, row: &Row) -> Self {
        log_polls();
        let name = call.hook.name;
        let entered = row.values(false, |values| enter(Event::named(Kind::Mpi, name, values)));
        Self { name, class: row.class, state: State::Entered(entered) }
    }

    /// For a call that does not block, of which a waiting program makes millions a second.
    #[inline]
    pub fn poll(call: &Call, class: Class) -> Self {
        let state = if is_on() { State::Polling(now()) } else { State::Left(None) };
        Self { name: call.hook.name, class, state }
    }

    /// The first row ends the call, and replaces that of its entry.
    #[inline]
    pub fn add(&mut self, row: &Row) {
        let log = |is_further, times| {
            row.values(is_further, |values| {
                span(Event::named(Kind::Mpi, self.name, values), times)
            });
            times
        };
        self.state = State::Left(match self.state {
            State::Entered(call) => row.values(false, |values| call.leave(values)),
            State::Polling(start) => {
                let end = now();
                log_polls();
                Some(log(false, (start, end.max(start))))
            }
            State::Left(times) => times.map(|times| log(true, times)),
        });
    }

    /// Ends the call, if no row has.
    #[inline]
    pub fn end(&mut self) {
        match std::mem::replace(&mut self.state, State::Left(None)) {
            State::Entered(call) => _ = call.leave(&[]),
            State::Polling(start) => {
                let (&Self { name, class, .. }, end, [gap, length]) = (&*self, now(), *POLL_LIMITS);
                let goes_on = |run: &Polls| {
                    run.name == name && start <= run.times.1 + gap && start < run.times.0 + length
                };
                POLLS.set(Some(match POLLS.get().filter(goes_on) {
                    Some(run) => Polls { times: (run.times.0, end), count: run.count + 1, ..run },
                    None => {
                        log_polls();
                        Polls { name, class, times: (start, end), count: 1 }
                    }
                }));
            }
            State::Left(_) => {}
        }
    }
}

/// Runs a call whose row is known on entry.
#[inline]
pub fn log(call: &Call, row: &Row) -> Word {
    let mut entry = Entry::new(call, row);
    let result = call.forward();
    entry.end();
    result
}

/// Says which rank this process is, in a world that is communicator [`WORLD`].
pub fn define_rank(rank: i32, size: i32) {
    let define =
        |kind, values: &[Value]| wakeline_probe::define(Event::named(kind, Name::EMPTY, values));
    define(Kind::MpiRank, &[rank.into(), size.into()]);
    define(Kind::Communicator, &[WORLD.into(), rank.into(), size.into()]);
}
