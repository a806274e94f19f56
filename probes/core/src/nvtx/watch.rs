//! Waits for the range that starts the capture.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use wakeline_pool::Pool;
use wakeline_probe::{Event, Kind, Label};

use super::attributes::Domain;
use crate::{gate, thread};

/// How many other names are told to the recorder, which lists them if the range never comes.
const MAX_OTHERS: usize = 32;

struct Wanted {
    pool: Pool,
    name: &'static [u8],
    /// `None` for any.
    domain: Option<&'static [u8]>,
}

static WANTED: OnceLock<Wanted> = OnceLock::new();
static OPEN: [AtomicU64; 2] = [const { AtomicU64::new(0) }; 2];
static OTHERS: [AtomicU32; MAX_OTHERS] = [const { AtomicU32::new(0) }; MAX_OTHERS];

/// Tells one open range from all others of the process.
#[derive(Clone, Copy)]
pub struct Identity([u64; 2]);

impl Identity {
    pub fn pushed(domain: Domain, depth: u32) -> Self {
        // Any address in the thread's own memory tells it from the others.
        Self([
            thread::is_hidden().as_ptr() as u64,
            u64::from(domain.lane()) << 32 | u64::from(depth),
        ])
    }

    pub fn started(id: u64) -> Self {
        Self([1, id])
    }
}

pub fn begin(pool: Pool) {
    if let Some(name) = pool.setting("trigger-name") {
        WANTED.get_or_init(|| Wanted { pool, name, domain: pool.setting("trigger-domain") });
    }
}

#[inline(always)]
pub fn is_active() -> bool {
    WANTED.get().is_some()
}

/// Gives whether the capture range begins with this one.
#[cold]
pub fn begins(domain: Domain, label: Label<'_>) -> bool {
    let Some(&Wanted { pool, name, domain: wanted_domain }) = WANTED.get() else { return false };
    let text = match label {
        Label::Text(text) => text,
        Label::Name(name) => pool.text(name).unwrap_or_default(),
    };
    let is_named =
        text == name || name.strip_suffix(b"*").is_some_and(|stem| text.starts_with(stem));
    if is_named && wanted_domain.is_none_or(|wanted| pool.text(domain.name()) == Some(wanted)) {
        return gate::trigger(true);
    }
    if OTHERS[MAX_OTHERS - 1].load(Relaxed) == 0 {
        let name = pool.intern(text);
        let key = name.0 ^ domain.name().0.rotate_left(16) | 1 << 31;
        let claim = |slot: &AtomicU32| match slot.compare_exchange(0, key, Relaxed, Relaxed) {
            Ok(_) => Some(true),
            Err(other) => (other == key).then_some(false),
        };
        if OTHERS.iter().find_map(claim) == Some(true) {
            thread::define(Event::named(Kind::OtherRange, name, &[domain.value()]));
        }
    }
    false
}

pub fn remember(Identity(words): Identity) {
    OPEN.iter().zip(words).for_each(|(open, word)| open.store(word, Relaxed));
}

#[cold]
pub fn ends(Identity(words): Identity) {
    if OPEN.each_ref().map(|open| open.load(Relaxed)) == words {
        remember(Identity([0, 0]));
        gate::trigger(false);
    }
}
