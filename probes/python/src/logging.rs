//! The probe's API, for Python. Each function is unsafe because it needs objects and Python's lock.
#![allow(unsafe_op_in_unsafe_fn)]

use wakeline_probe::{Event, Kind, Label, Name, Value, intern, sys};

use crate::capi::{self, Object, integer, is_none, none, text};

/// Each is `None`, an integer of 64 bits or a string.
unsafe fn values(objects: &[Object]) -> Option<Vec<Value>> {
    let value = |&object: &Object| {
        if is_none(object) {
            return Some(Value::Unknown);
        }
        integer(object).map(Value::Integer).or_else(|| {
            capi::PyErr_Clear();
            Some(intern(text(object)?).into())
        })
    };
    objects.iter().map(value).collect()
}

unsafe fn domain(object: Object) -> Option<Name> {
    if is_none(object) { Some(Name::EMPTY) } else { text(object).map(intern) }
}

unsafe fn kind(object: Object) -> Option<Kind> {
    Kind::of(integer(object)?.try_into().ok()?)
}

/// `setting(key)`
pub unsafe fn setting(arguments: &[Object]) -> Option<Object> {
    let value = wakeline_probe::setting(str::from_utf8(text(*arguments.first()?)?).ok()?);
    Some(value.map_or_else(
        || none(),
        |value| capi::PyUnicode_DecodeFSDefaultAndSize(value.as_ptr(), value.len() as isize),
    ))
}

/// `now()` gives ticks, or 0 while capture is off.
pub unsafe fn now(_: &[Object]) -> Option<Object> {
    Some(capi::PyLong_FromLongLong(if wakeline_probe::is_on() {
        wakeline_probe::now() as i64
    } else {
        0
    }))
}

/// `push(name, domain, *values)` begins a range as NVTX does, so it can start a capture.
pub unsafe fn push(arguments: &[Object]) -> Option<Object> {
    let [name, rest @ ..] = arguments else { return None };
    sys::wakeline_begin_range(domain(*rest.first()?)?, Label::Text(text(*name)?), &values(rest)?);
    Some(none())
}

/// `pop(domain)`
pub unsafe fn pop(arguments: &[Object]) -> Option<Object> {
    sys::wakeline_end_range(domain(*arguments.first()?)?);
    Some(none())
}

/// `mark(name, *values)`
pub unsafe fn mark(arguments: &[Object]) -> Option<Object> {
    let [name, rest @ ..] = arguments else { return None };
    wakeline_probe::instant(Event::with_text(Kind::Mark, text(*name)?, &values(rest)?));
    Some(none())
}

/// `define(kind, name, *values)`
pub unsafe fn define(arguments: &[Object]) -> Option<Object> {
    let [number, name, rest @ ..] = arguments else { return None };
    wakeline_probe::define(Event::with_text(kind(*number)?, text(*name)?, &values(rest)?));
    Some(none())
}

/// `start(ticks, kind, name, *values)` gives the id of a span that began at that time.
pub unsafe fn start(arguments: &[Object]) -> Option<Object> {
    let [time, number, name, rest @ ..] = arguments else { return None };
    let (time, values) = (integer(*time)? as u64, values(rest)?);
    Some(capi::PyLong_FromLongLong(wakeline_probe::start_at(
        time,
        Event::with_text(kind(*number)?, text(*name)?, &values),
    ) as i64))
}

/// `end(id)`
pub unsafe fn end(arguments: &[Object]) -> Option<Object> {
    wakeline_probe::end(integer(*arguments.first()?)? as u64, &[]);
    Some(none())
}
