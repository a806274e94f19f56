//! Decides whether events are wanted now.
//!
//! A process that meets the capture range itself is recorded while it is inside, so that every rank
//! has the same steps. One that does not, such as a data loader, is recorded while any other is.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use wakeline_pool::{ENDED, HOLDER, Header, Name, PAUSED, Pool};
use wakeline_probe::{Event, Kind};

use crate::{process, thread};

const ALWAYS: u32 = 0;
const NEVER: u32 = u32::MAX;

/// The least that the pool's state must be.
static NEED: AtomicU32 = AtomicU32::new(NEVER);
static IS_LEFT_OUT: AtomicBool = AtomicBool::new(false);
static IS_INSIDE: AtomicBool = AtomicBool::new(false);
/// How many capture ranges have begun.
static COUNT: AtomicU64 = AtomicU64::new(0);

#[inline(always)]
pub fn is_on() -> bool {
    process::pool().is_some_and(|pool| admits(pool.header()))
}

#[inline(always)]
pub fn admits(header: &Header) -> bool {
    let state = header.state.load(Relaxed);
    state & (PAUSED | ENDED) == 0 && state >= NEED.load(Relaxed)
}

pub fn has_ended() -> bool {
    process::pool().is_none_or(|pool| pool.header().state.load(Relaxed) & ENDED != 0)
}

fn numbers(text: &[u8]) -> Option<(u64, u64)> {
    let (first, last) = str::from_utf8(text).ok()?.split_once('-')?;
    first.parse().ok().zip(last.parse().ok())
}

/// Gives whether `--ranks` lets this process in.
pub fn begin(pool: Pool, rank: Option<u32>) -> bool {
    let is_chosen = pool.setting("ranks").zip(rank).is_none_or(|(list, rank)| {
        let mut ranges = list.split(|&byte| byte == b',').filter_map(numbers);
        ranges.any(|(first, last)| (first..=last).contains(&rank.into()))
    });
    let need = if pool.setting("trigger").is_some() { HOLDER } else { ALWAYS };
    NEED.store(if is_chosen { need } else { NEVER }, Relaxed);
    IS_LEFT_OUT.store(!is_chosen, Relaxed);
    IS_INSIDE.store(false, Relaxed);
    COUNT.store(0, Relaxed);
    is_chosen
}

pub fn leave_out() {
    NEED.store(NEVER, Relaxed);
    IS_LEFT_OUT.store(true, Relaxed);
}

/// A capture range begins or ends. Gives whether that counts: ranges do not nest.
pub fn trigger(begins: bool) -> bool {
    let Some(pool) = process::pool().filter(|_| !IS_LEFT_OUT.load(Relaxed)) else { return false };
    let Some((first, last)) = pool.setting("trigger-count").and_then(numbers) else { return false };
    if IS_INSIDE.swap(begins, Relaxed) == begins {
        return false;
    }
    let index = COUNT.fetch_add(begins.into(), Relaxed).wrapping_sub((!begins).into());
    let goes_on = || index < last && pool.setting("trigger-between").is_some();
    let is_wanted = (first..=last).contains(&index) && (begins || goes_on());
    let need = if is_wanted { ALWAYS } else { NEVER };
    let before = NEED.swap(need, Relaxed);
    if before != need {
        thread::define(Event::named(Kind::Capture, Name::EMPTY, &[is_wanted.into()]));
        let state = &pool.header().state;
        if is_wanted {
            state.fetch_add(HOLDER, Relaxed);
        } else if before == ALWAYS {
            state.fetch_sub(HOLDER, Relaxed);
        }
    }
    true
}
