//! NVTX 3. Each library that uses it has its own copy, which asks us to fill its table of functions.

mod attributes;
mod extension;
pub mod ranges;
mod schemas;
pub mod watch;

use std::ffi::{c_char, c_int, c_uint, c_void};

pub use attributes::Domain;
use attributes::{Attributes, Message, Wide};
use wakeline_probe::{Event, Kind, intern};

use crate::{process, thread};

const CALLBACKS: u32 = 1;
const VERSIONS: u32 = 3;
const CORE: c_int = 1;
const CORE2: c_int = 5;

type Function = *const ();

#[repr(C)]
struct Callbacks {
    size: usize,
    table_of: unsafe extern "C" fn(c_int, &mut *const *mut Function, &mut c_uint) -> c_int,
}

#[repr(C)]
struct Versions {
    size: usize,
    version: u64,
    tell: Option<unsafe extern "C" fn(u32)>,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn InitializeInjectionNvtx2(
    export: unsafe extern "C" fn(u32) -> *const c_void,
) -> c_int {
    macro_rules! functions {
        ($($function:expr),*) => { [$($function as Function),*] };
    }
    type Narrow = *const c_char;
    // In the order of their callback ids, from 1. NVTX turns those that stay null into no-ops.
    let core = functions![
        plain::mark_ex,
        plain::mark::<Narrow>,
        plain::mark::<Wide>,
        plain::start_ex,
        plain::start::<Narrow>,
        plain::start::<Wide>,
        plain::end,
        plain::push_ex,
        plain::push::<Narrow>,
        plain::push::<Wide>,
        plain::pop,
        plain::name_category::<Narrow>,
        plain::name_category::<Wide>,
        name_thread::<Narrow>,
        name_thread::<Wide>
    ];
    let none = std::ptr::null::<()>();
    let core2 = functions![
        mark,
        start,
        end,
        push,
        pop,
        none,
        none,
        name_category::<Narrow>,
        name_category::<Wide>,
        register::<Narrow>,
        register::<Wide>,
        create::<Narrow>,
        create::<Wide>
    ];
    // SAFETY: these are NVTX's export tables, and each slot gets a function of its type.
    unsafe {
        let callbacks = export(CALLBACKS).cast::<Callbacks>().as_ref();
        let Some((callbacks, _)) = callbacks.zip(process::pool()) else { return 0 };
        let versions = export(VERSIONS).cast::<Versions>().as_ref();
        if let Some(tell) = versions
            .filter(|table| table.size >= size_of::<Versions>())
            .and_then(|table| table.tell)
        {
            tell(3);
        }
        for (module, functions) in [(CORE, &core[..]), (CORE2, &core2)] {
            let (mut table, mut last) = (std::ptr::null(), 0);
            if (callbacks.table_of)(module, &mut table, &mut last) != 0 {
                for (id, &function) in (1..=last as usize).zip(functions) {
                    table
                        .add(id)
                        .read()
                        .as_mut()
                        .into_iter()
                        .filter(|_| !function.is_null())
                        .for_each(|slot| *slot = function);
                }
            }
        }
    }
    1
}

/// The functions of the default domain.
mod plain {
    use super::*;

    const DOMAIN: Domain = Domain::DEFAULT;

    pub unsafe extern "C" fn mark_ex(attributes: Option<&Attributes>) {
        // SAFETY: here and below, the arguments are as NVTX demands of its callers.
        unsafe { super::mark(DOMAIN, attributes) }
    }

    pub unsafe extern "C" fn start_ex(attributes: Option<&Attributes>) -> u64 {
        unsafe { super::start(DOMAIN, attributes) }
    }

    pub unsafe extern "C" fn push_ex(attributes: Option<&Attributes>) -> c_int {
        unsafe { super::push(DOMAIN, attributes) }
    }

    pub unsafe extern "C" fn mark<M: Message>(message: M) {
        unsafe { message.label(|label| ranges::mark(label, &[])) }
    }

    pub unsafe extern "C" fn start<M: Message>(message: M) -> u64 {
        unsafe { message.label(|label| ranges::start(DOMAIN, label, &[])) }
    }

    pub unsafe extern "C" fn push<M: Message>(message: M) -> c_int {
        unsafe {
            message.label(
                #[inline(always)]
                |label| ranges::push(DOMAIN, label, &[]),
            )
        }
    }

    pub extern "C" fn end(id: u64) {
        ranges::end(id);
    }

    pub extern "C" fn pop() -> c_int {
        ranges::pop(DOMAIN)
    }

    pub unsafe extern "C" fn name_category<M: Message>(category: u32, name: M) {
        unsafe { super::name_category(DOMAIN, category, name) }
    }
}

unsafe extern "C" fn mark(domain: Domain, attributes: Option<&Attributes>) {
    // SAFETY: here and below, the arguments are as NVTX demands of its callers.
    unsafe { attributes::describe(domain, attributes, ranges::mark) }
}

unsafe extern "C" fn start(domain: Domain, attributes: Option<&Attributes>) -> u64 {
    unsafe {
        attributes::describe(domain, attributes, |label, values| {
            ranges::start(domain, label, values)
        })
    }
}

unsafe extern "C" fn push(domain: Domain, attributes: Option<&Attributes>) -> c_int {
    unsafe {
        attributes::describe(domain, attributes, |label, values| {
            ranges::push(domain, label, values)
        })
    }
}

extern "C" fn end(_: Domain, id: u64) {
    ranges::end(id);
}

extern "C" fn pop(domain: Domain) -> c_int {
    ranges::pop(domain)
}

unsafe extern "C" fn name_category<M: Message>(domain: Domain, category: u32, name: M) {
    let values = &[domain.value(), category.into()];
    unsafe { name.label(|label| thread::define(Event { kind: Kind::CategoryName, label, values })) }
}

unsafe extern "C" fn name_thread<M: Message>(tid: u32, name: M) {
    // NVTX's own examples pass `pthread_self()`, which is cut to 32 bits.
    let is_self = tid == unsafe { libc::pthread_self() } as u32;
    let values = &[true.into(), (!is_self).then_some(tid).into()];
    unsafe { name.label(|label| thread::define(Event { kind: Kind::ThreadName, label, values })) }
}

/// A handle is never null, which would mean that it failed.
unsafe extern "C" fn register<M: Message>(_: Domain, text: M) -> u64 {
    1 << 32 | u64::from(unsafe { text.with_text(intern) }.0)
}

unsafe extern "C" fn create<M: Message>(name: M) -> Domain {
    Domain::named(unsafe { name.with_text(intern) })
}
