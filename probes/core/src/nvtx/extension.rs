//! NVTX's extension for structured payloads, which has an entry point of its own.

use std::ffi::c_int;

use wakeline_probe::{Label, Name, Value};

use super::attributes::Domain;
use super::schemas::{self, Fields, Payload};
use super::{Function, ranges};
use crate::process;

const PAYLOADS: u16 = 2;

#[repr(C)]
struct Segment {
    id: usize,
    count: usize,
    slots: *mut Function,
}

#[repr(C)]
struct Module {
    version_and_size: [u16; 2],
    id: u16,
    /// Its high byte changes when layouts do.
    compatibility: u16,
    count: usize,
    segments: *const Segment,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn InitializeInjectionNvtxExtension(module: &Module) -> c_int {
    if module.id != PAYLOADS
        || module.compatibility >> 8 != 1
        || module.count == 0
        || process::pool().is_none()
    {
        return 0;
    }
    // In the order of their callback ids.
    let functions = [
        schemas::register as Function,
        schemas::register_enum as Function,
        mark as Function,
        push as Function,
        pop as Function,
        start as Function,
        end as Function,
        is_enabled as Function,
    ];
    // SAFETY: each slot gets a function of its type.
    unsafe {
        let Segment { count, slots, .. } = module.segments.read();
        (0..count).zip(functions).for_each(|(id, function)| slots.add(id).write(function));
    }
    1
}

unsafe fn describe<T>(
    domain: Domain,
    (payloads, count): (*const Payload, usize),
    then: impl FnOnce(Label<'_>, &[Value]) -> T,
) -> T {
    // SAFETY: here and below, the caller's array.
    let fields = unsafe { Fields::of(domain, &[domain.value(), Value::Unknown], payloads, count) };
    then(Label::Name(fields.message.unwrap_or(Name::EMPTY)), &fields.values)
}

unsafe extern "C" fn mark(domain: Domain, payloads: *const Payload, count: usize) {
    unsafe { describe(domain, (payloads, count), ranges::mark) }
}

unsafe extern "C" fn push(domain: Domain, payloads: *const Payload, count: usize) -> c_int {
    unsafe {
        describe(domain, (payloads, count), |label, values| ranges::push(domain, label, values))
    }
}

unsafe extern "C" fn start(domain: Domain, payloads: *const Payload, count: usize) -> u64 {
    unsafe {
        describe(domain, (payloads, count), |label, values| ranges::start(domain, label, values))
    }
}

/// A range keeps the payloads of its beginning.
extern "C" fn pop(domain: Domain, _: *const Payload, count: usize) -> c_int {
    schemas::count_undecoded(count);
    ranges::pop(domain)
}

extern "C" fn end(_: Domain, id: u64, _: *const Payload, count: usize) {
    schemas::count_undecoded(count);
    ranges::end(id);
}

extern "C" fn is_enabled(_: Domain) -> u8 {
    1
}
