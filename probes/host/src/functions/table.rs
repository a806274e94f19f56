//! The instrumented functions that have been called, by address.
//!
//! A function is known to the recorder by its address in its file, and that file's path.

use std::ffi::{CStr, c_int, c_void};
use std::io::Write;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicU32, AtomicU64, AtomicUsize};

use wakeline_pool::{Fate, Name};
use wakeline_probe::{Ticks, keeping_errno, sys};

use crate::call::{Setting, number, wrappers};

const BITS: u32 = 17;
const MAX_PROBES: usize = 256;
/// A function is judged by so many calls at a time.
const WINDOW: u32 = 10_000;

/// The ticks below which a window's calls are throttled.
static THROTTLE: Setting = Setting::new(|| {
    number("throttle-ns").map(|ns| wakeline_probe::ticks_in(ns * u64::from(WINDOW)))
});

pub struct Function {
    address: AtomicUsize,
    /// In the pool. Null until `name` is set.
    fate: AtomicPtr<AtomicU8>,
    name: AtomicU32,
    /// Of this window. Threads may overwrite each other's counts, which only delays the judgement.
    calls: AtomicU32,
    ticks: AtomicU64,
}

// SAFETY: all its fields may be zero.
static TABLE: [Function; 1 << BITS] = unsafe { std::mem::zeroed() };
static IS_USED: AtomicBool = AtomicBool::new(false);

/// `None` if the table is full.
#[inline(always)]
pub fn find(address: usize) -> Option<&'static Function> {
    let first = address.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (usize::BITS - BITS);
    (first..first + MAX_PROBES).map(|at| &TABLE[at % TABLE.len()]).find(|function| {
        let found = function.address.load(Relaxed);
        found == address || found == 0 && function.claim(address)
    })
}

impl Function {
    #[cold]
    fn claim(&self, address: usize) -> bool {
        IS_USED.store(true, Relaxed);
        let taken = self.address.compare_exchange(0, address, Relaxed, Relaxed);
        taken.err().is_none_or(|other| other == address)
    }

    #[inline(always)]
    pub fn fate(&self) -> u8 {
        // SAFETY: the pool is never unmapped.
        let known = unsafe { self.fate.load(Acquire).as_ref() };
        known.or_else(|| self.introduce()).map_or(Fate::FILTERED, |fate| fate.load(Relaxed))
    }

    /// To be called after [`Self::fate`].
    #[inline(always)]
    pub fn name(&self) -> Name {
        Name(self.name.load(Relaxed))
    }

    #[cold]
    #[inline(never)]
    fn introduce(&self) -> Option<&'static AtomicU8> {
        let (pool, mut text) = (sys::wakeline_pool()?, [0; 1100]);
        let len = keeping_errno(|| describe(self.address.load(Relaxed), &mut text));
        let name = pool.intern(&text[..len]);
        let fate = pool.fate(name)?;
        self.name.store(name.0, Relaxed);
        self.fate.store(std::ptr::from_ref(fate).cast_mut(), Release);
        Some(fate)
    }

    #[inline(always)]
    pub fn count(&self, length: Ticks) {
        let Some(least) = THROTTLE.get() else { return };
        let (mut calls, mut ticks) =
            (self.calls.load(Relaxed) + 1, self.ticks.load(Relaxed) + length);
        if calls >= WINDOW {
            // SAFETY: as in `fate`.
            if let Some(fate) =
                unsafe { self.fate.load(Acquire).as_ref() }.filter(|_| ticks < least)
            {
                _ = fate.compare_exchange(Fate::KEPT, Fate::THROTTLED, Relaxed, Relaxed);
            }
            (calls, ticks) = (0, 0);
        }
        self.calls.store(calls, Relaxed);
        self.ticks.store(ticks, Relaxed);
    }
}

/// An address, and then the offset and the name of the file that holds it.
type Search = (usize, Option<(usize, *const libc::c_char)>);

unsafe extern "C" fn search(file: *mut libc::dl_phdr_info, _: usize, state: *mut c_void) -> c_int {
    // SAFETY: the loader's description, and the state that `describe` has passed.
    unsafe {
        let (file, (address, found)) = (&*file, &mut *state.cast::<Search>());
        let own = address.wrapping_sub(file.dlpi_addr as usize);
        let holds = |segment: &libc::Elf64_Phdr| {
            segment.p_type == libc::PT_LOAD
                && (own as u64).wrapping_sub(segment.p_vaddr) < segment.p_memsz
        };
        let segments = std::slice::from_raw_parts(file.dlpi_phdr, file.dlpi_phnum.into());
        *found = segments.iter().any(holds).then_some((own, file.dlpi_name));
        found.is_some().into()
    }
}

/// Writes the address in hexadecimal, a space and the path, and gives their length.
fn describe(address: usize, text: &mut [u8]) -> usize {
    let (room, mut rest, mut state) = (text.len(), text, (address, None) as Search);
    // SAFETY: the file stays loaded while its function runs, and the lengths are the buffer's.
    unsafe {
        libc::dl_iterate_phdr(Some(search), (&raw mut state).cast());
        let (own, path) =
            state.1.map_or((address, c"/"), |(own, path)| (own, CStr::from_ptr(path)));
        _ = write!(rest, "{own:x} ");
        if !path.to_bytes().starts_with(b"/") {
            // The program itself has no name.
            let link = if path.is_empty() { c"/proc/self/exe" } else { c"/proc/self/cwd" }.as_ptr();
            let (to, room) = (rest.as_mut_ptr(), rest.len());
            let len = libc::syscall(libc::SYS_readlinkat, libc::AT_FDCWD, link, to, room);
            rest = &mut rest[len.max(0) as usize..];
            _ = rest.write(if path.is_empty() { b"" } else { b"/" });
        }
        _ = rest.write(path.to_bytes());
    }
    room - rest.len()
}

wrappers! { _:
    // The next library may get the same addresses.
    (a) |call| {
        let result = call.untimed();
        let known = TABLE.iter().take(if IS_USED.load(Relaxed) { usize::MAX } else { 0 });
        for function in known.filter(|function| !function.fate.load(Relaxed).is_null()) {
            function.fate.store(std::ptr::null_mut(), Relaxed);
        }
        result
    } => dlclose;
}
