//! What the parts of the probe log their events with.
//!
//! Each part is a library of its own, loaded only if its runtime is traced, and linked to the one
//! core. All functions here may be called at any time: before constructors have run, in signal
//! handlers, and in a process that is not recorded. They keep `errno`, and only [`Real`] and
//! [`lock`] may allocate or lock.
//!
//! Exceptions and thread cancellation unwind through wrappers. So a wrapper is `extern "C-unwind"`
//! and holds no value with a destructor across the call that it wraps.

pub mod loaded;
mod real;
mod spans;
pub mod sys;
mod tls;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use real::{Real, keeping_errno};
pub use spans::{Call, Lane, Wait, end, enter, instant, span, span_ns, start, start_at, wait};
use wakeline_pool::Op;
pub use wakeline_pool::clock::{Ticks, monotonic_ns};
pub use wakeline_pool::{Label, MAX_VALUES, Name, Value};
pub use wakeline_wire::Kind;

/// [`Kind`] says what the values are. Those past [`MAX_VALUES`] are left out.
#[derive(Clone, Copy)]
pub struct Event<'a> {
    pub kind: Kind,
    pub label: Label<'a>,
    pub values: &'a [Value],
}

impl<'a> Event<'a> {
    #[inline(always)]
    pub fn named(kind: Kind, name: Name, values: &'a [Value]) -> Self {
        Self { kind, label: Label::Name(name), values }
    }

    /// For texts of which there may be any number.
    #[inline(always)]
    pub fn with_text(kind: Kind, text: &'a [u8], values: &'a [Value]) -> Self {
        Self { kind, label: Label::Text(text), values }
    }
}

/// Whether this thread's events are wanted now. It can change at any moment.
#[inline]
pub fn is_on() -> bool {
    sys::wakeline_is_on()
}

#[inline]
pub fn now() -> Ticks {
    sys::wakeline_now()
}

/// About how many ticks a length of time is.
pub fn ticks_in(ns: u64) -> Ticks {
    sys::wakeline_pool().map_or(ns, |pool| (ns as f64 / pool.header().ns_per_tick()) as Ticks)
}

/// The name holds in all processes of the recording, and so across `fork`.
pub fn intern(text: &[u8]) -> Name {
    sys::wakeline_pool().map_or(Name::EMPTY, |pool| pool.intern(text))
}

/// A text that is interned when it is first used.
pub struct Known(&'static str, AtomicU32);

impl Known {
    pub const fn new(text: &'static str) -> Self {
        Self(text, AtomicU32::new(0))
    }

    #[inline(always)]
    pub fn name(&self) -> Name {
        match self.1.load(Relaxed) {
            0 => self.intern(),
            name => Name(name),
        }
    }

    #[cold]
    fn intern(&self) -> Name {
        let name = intern(self.0.as_bytes());
        self.1.store(name.0, Relaxed);
        name
    }
}

/// The [`Name`] of a constant text.
#[macro_export]
macro_rules! name {
    ($text:expr) => {{
        static KNOWN: $crate::Known = $crate::Known::new($text);
        KNOWN.name()
    }};
}

/// What the recorder has set. This searches, so keep the answer.
pub fn setting(key: &str) -> Option<&'static str> {
    str::from_utf8(sys::wakeline_pool()?.setting(key)?).ok()
}

/// Whether `--trace` has this name.
pub fn traces(runtime: &str) -> bool {
    setting("trace").is_some_and(|names| names.split(',').any(|name| name == runtime))
}

/// Logs a definition, also while capture is off.
pub fn define(event: Event<'_>) {
    let time = now();
    sys::wakeline_log(Op::Span, &event, time, time);
}

/// Tells the user, at the end of `record` and in `info`. Equal sentences are shown once.
pub fn warn(sentence: &str) {
    define(Event::with_text(Kind::Message, sentence.as_bytes(), &[]));
}

/// Adds to a count of what is missing. `key` is that of a `wakeline_model::Loss`.
pub fn lose(key: &str, count: i64) {
    if count != 0 {
        define(Event::with_text(Kind::Loss, key.as_bytes(), &[count.into()]));
    }
}

/// Runs our own work, whose calls must not show up as the program's. It must not unwind.
pub fn unobserved<T>(work: impl FnOnce() -> T) -> T {
    let was_hidden = sys::wakeline_hide(true);
    let outcome = keeping_errno(work);
    sys::wakeline_hide(was_hidden);
    outcome
}

/// Tells that a capture range begins or ends. `source` is a value of `--capture-range`; others
/// than the chosen one are ignored.
pub fn trigger(source: &str, begins: bool) {
    if setting("trigger") == Some(source) {
        sys::wakeline_trigger(begins);
    }
}

/// A panic in one thread must not take the program's others with it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
