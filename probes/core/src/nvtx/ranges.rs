//! Logs ranges and marks, and lets the capture range act on them.

use std::ffi::c_int;

use wakeline_probe::{Event, Kind, Label, Value};

use super::attributes::Domain;
use super::watch::{self, Identity};
use crate::quick;

pub fn mark(label: Label<'_>, values: &[Value]) {
    wakeline_probe::instant(Event { kind: Kind::Mark, label, values });
}

/// Gives the depth, or -1.
#[inline(always)]
pub fn push(domain: Domain, label: Label<'_>, values: &[Value]) -> c_int {
    let is_watched = watch::is_active() && watch::begins(domain, label);
    let (depth, _) = quick::push(domain.lane(), Kind::Range, label, values);
    if is_watched {
        watch::remember(Identity::pushed(domain, depth));
    }
    depth as c_int
}

#[inline(always)]
pub fn pop(domain: Domain) -> c_int {
    let (depth, _) = quick::pop(domain.lane(), None, &[]);
    if watch::is_active() {
        watch::ends(Identity::pushed(domain, depth));
    }
    depth as c_int
}

pub fn start(domain: Domain, label: Label<'_>, values: &[Value]) -> u64 {
    let is_watched = watch::is_active() && watch::begins(domain, label);
    let id = wakeline_probe::start(Event { kind: Kind::FreeRange, label, values });
    if is_watched {
        watch::remember(Identity::started(id));
    }
    id
}

pub fn end(id: u64) {
    // Programs end the id 0 to mean no range.
    if id != 0 {
        wakeline_probe::end(id, &[]);
    }
    if watch::is_active() {
        watch::ends(Identity::started(id));
    }
}
