//! Loads a part of the probe when a library of its runtime is loaded.
//!
//! A part that was preloaded would cost every process time, and its symbols would tell programs
//! that they have a runtime which they lack.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

use wakeline_pool::Pool;
use wakeline_probe::loaded::{self, Attach, Object};
use wakeline_probe::{Real, traces, unobserved, warn};

use crate::process;

/// The start-up code of every library calls this, after relocation and before constructors. A
/// wrapper of `dlopen` would come too late for those, and change whose search path counts.
#[unsafe(no_mangle)]
pub extern "C" fn __gmon_start__() {
    static NEXT: Real = Real::new(c"__gmon_start__");
    look();
    // The part for these needs the same moment.
    if traces("cublas") || traces("cudnn") {
        // SAFETY: it has this type.
        unsafe { NEXT.get::<extern "C" fn()>() }.into_iter().for_each(|next| next());
    }
}

/// Each symbol, with the path of its part.
fn wanted(pool: Pool) -> impl Iterator<Item = (&'static [u8], &'static [u8])> {
    pool.settings().filter_map(|pair| {
        let pair = pair.strip_prefix(b"detect=")?;
        let at = pair.iter().position(|&byte| byte == b'=')?;
        Some((&pair[..at], &pair[at + 1..]))
    })
}

pub fn look() {
    static IS_LOOKING: AtomicBool = AtomicBool::new(false);
    /// How many objects had been loaded at the last look. New ones are at the end of the list.
    static LOADS: AtomicU64 = AtomicU64::new(0);
    let Some(pool) = process::pool().filter(|_| !IS_LOOKING.swap(true, Acquire)) else { return };
    let (mut new, mut count) = (0, 0u64);
    loaded::each(|_, about| {
        new += about.dlpi_adds - LOADS.swap(about.dlpi_adds, Relaxed);
        count += 1;
        new > 0
    });
    for (symbol, part) in (new > 0).then(|| wanted(pool)).into_iter().flatten() {
        let (mut found, mut index) = (Vec::new(), 0);
        loaded::each(|object, _| {
            // Calls within the program itself, which comes first, do not pass the loader.
            let is_new = index >= count.saturating_sub(new).max(1);
            found.extend((is_new && object.find(symbol).is_some()).then_some(object));
            index += 1;
            true
        });
        found.into_iter().for_each(|library| unobserved(|| attach(part, symbol, library)));
    }
    IS_LOOKING.store(false, Release);
}

fn attach(part: &[u8], symbol: &[u8], library: Object) {
    let path = [part, b"\0"].concat();
    // SAFETY: the strings end in NUL, and the part is ours.
    let attach = unsafe {
        let handle = libc::dlopen(path.as_ptr().cast(), libc::RTLD_NOW).as_mut();
        let entry = handle.map(|handle| libc::dlsym(handle, c"wakeline_attach".as_ptr()));
        entry.and_then(|entry| std::mem::transmute::<*mut libc::c_void, Option<Attach>>(entry))
    };
    match attach {
        Some(attach) => attach(symbol, library),
        None => warn(&format!(
            "{:?} cannot be loaded, so the library that has {} is not traced",
            String::from_utf8_lossy(part),
            String::from_utf8_lossy(symbol)
        )),
    }
}
