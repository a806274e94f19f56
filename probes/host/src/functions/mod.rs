//! The hooks that `-finstrument-functions` calls.

mod table;

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, compiler_fence};

use table::Function;
use wakeline_pool::Fate;
use wakeline_probe::{Call, Kind, Lane, is_on, keeping_errno, lose, name, sys, traces, warn};

use crate::call::{Setting, on_load};

const MAX_DEPTH: usize = 1 << 16;
/// What a kill can lose of a thread's count of throttled calls.
const COUNT_STEP: u32 = 1 << 16;

static LANE: Setting =
    Setting::new(|| traces("functions").then(|| Lane::named(name!("Function")).0.into()));
static EXIT_KEY: OnceLock<libc::pthread_key_t> = OnceLock::new();

/// Tells one call of a function from another.
#[derive(Clone, Copy)]
struct Place {
    stack: usize,
    /// Where the function returns to. Those that were inlined have that of their host.
    caller: usize,
    /// Where the hook returns to.
    hook: usize,
}

#[derive(Clone, Copy)]
struct Frame {
    address: usize,
    place: Place,
    /// Unless it is left out.
    logged: Option<(Call, &'static Function)>,
}

/// It begins as all zero.
struct Thread {
    frames: *mut [MaybeUninit<Frame>; MAX_DEPTH],
    depth: usize,
    /// Open calls past [`MAX_DEPTH`].
    beyond: usize,
    throttled: u32,
}

wakeline_probe::thread_memory!(wakeline_calls: (AtomicBool, Thread));

/// Does nothing in a signal handler that has interrupted us.
#[inline(always)]
fn with(act: impl FnOnce(&mut Thread)) {
    // SAFETY: only this thread gets here, and the flag keeps it from doing so twice at once.
    unsafe {
        let is_busy = &(*wakeline_calls()).0;
        if is_busy.load(Relaxed) {
            return count_interruption();
        }
        is_busy.store(true, Relaxed);
        compiler_fence(SeqCst);
        act(&mut (*wakeline_calls()).1);
        compiler_fence(SeqCst);
        is_busy.store(false, Relaxed);
    }
}

#[cold]
fn count_interruption() {
    sys::wakeline_pool().map(|pool| pool.header().interrupted.fetch_add(1, Relaxed));
}

impl Thread {
    #[inline(always)]
    fn open(&self) -> &[Frame] {
        // SAFETY: so many have been written.
        unsafe { self.frames.as_ref().map_or(&[], |all| all[..self.depth].assume_init_ref()) }
    }

    /// Ends the calls from this depth on. A jump has left all but the first.
    #[inline(always)]
    fn leave(&mut self, depth: usize) {
        if let Some((call, function)) = self.open()[depth..].iter().find_map(|frame| frame.logged) {
            call.leave(&[])
                .into_iter()
                .for_each(|(start, end)| function.count(end.saturating_sub(start)));
        }
        self.depth = depth;
    }

    #[inline(always)]
    fn enter(&mut self, lane: Lane, address: usize, place: Place) {
        // Stacks grow down, so no caller lies below us, and only an inlined one beside us.
        let is_left = |frame: &&Frame| {
            let Place { stack, caller, hook } = frame.place;
            stack < place.stack
                || stack == place.stack && (caller != place.caller || hook == place.hook)
        };
        let left = self.open().iter().rev().take_while(is_left).count();
        if left > 0 {
            self.beyond = 0;
            self.leave(self.depth - left);
        }
        if self.depth == MAX_DEPTH || self.frames.is_null() && !self.map() {
            return self.give_up("function calls more than 65,536 deep are left out", 1);
        }
        let logged = match table::find(address).map(|function| (function.fate(), function)) {
            Some((Fate::KEPT, function)) => {
                Some((lane.push_name(Kind::Function, function.name()), function))
            }
            Some((Fate::THROTTLED, _)) => {
                self.throttled += u32::from(is_on());
                (self.throttled >= COUNT_STEP).then(|| self.report());
                None
            }
            Some(_) => None,
            None => (self.give_up("some of more than 100,000 functions are left out", 0), None).1,
        };
        // SAFETY: it is mapped, and this thread's alone.
        unsafe { (*self.frames)[self.depth].write(Frame { address, place, logged }) };
        self.depth += 1;
    }

    #[inline(always)]
    fn exit(&mut self, address: usize) {
        if self.beyond > 0 {
            self.beyond -= 1;
        } else if let Some(depth) = self.open().iter().rposition(|frame| frame.address == address) {
            self.leave(depth);
        }
    }

    #[cold]
    fn give_up(&mut self, sentence: &str, levels: usize) {
        static WAS_SAID: [AtomicBool; 2] = [const { AtomicBool::new(false) }; 2];
        self.beyond += levels;
        (!WAS_SAID[levels].swap(true, Relaxed)).then(|| warn(sentence));
    }

    #[cold]
    fn report(&mut self) {
        lose("throttled_calls", std::mem::take(&mut self.throttled).into());
    }

    #[cold]
    fn map(&mut self) -> bool {
        let (len, access) = (MAX_DEPTH * size_of::<Frame>(), libc::PROT_READ | libc::PROT_WRITE);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new mapping replaces nothing, and the key's value only has to be other than null.
        keeping_errno(|| unsafe {
            let address = libc::syscall(libc::SYS_mmap, 0usize, len, access, flags, -1, 0usize);
            self.frames = if address == -1 { 0 } else { address } as *mut _;
            EXIT_KEY.get().map(|&key| libc::pthread_setspecific(key, std::ptr::dangling()));
        });
        !self.frames.is_null()
    }
}

extern "C" fn at_thread_exit(_: *mut c_void) {
    with(|thread| {
        thread.report();
        let (frames, len) = (std::mem::take(&mut thread.frames), MAX_DEPTH * size_of::<Frame>());
        (thread.depth, thread.beyond) = (0, 0);
        // SAFETY: `map` made it, and nothing refers to it now.
        (!frames.is_null()).then(|| unsafe { libc::syscall(libc::SYS_munmap, frames, len) });
    });
}

#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = {
    extern "C" fn at_exit() {
        with(Thread::report);
    }
    at_exit
};

on_load!({
    extern "C" fn in_child() {
        with(|thread| thread.throttled = 0);
    }
    let mut key = 0;
    // SAFETY: the handlers stay loaded, as the library is never unmapped.
    unsafe {
        if traces("functions") && libc::pthread_key_create(&mut key, Some(at_thread_exit)) == 0 {
            _ = EXIT_KEY.set(key);
            libc::pthread_atfork(None, None, Some(in_child));
        }
    }
});

extern "C" fn enter(address: usize, caller: usize, hook: usize, stack: usize) {
    if let Some(lane) = LANE.get() {
        with(|thread| thread.enter(Lane(lane as u16), address, Place { stack, caller, hook }));
    }
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn __cyg_profile_func_enter() {
    #[cfg(target_arch = "x86_64")]
    std::arch::naked_asm!("mov rdx, [rsp]", "mov rcx, rsp", "jmp {}", sym enter);
    #[cfg(target_arch = "aarch64")]
    std::arch::naked_asm!("mov x2, x30", "mov x3, sp", "b {}", sym enter);
}

#[unsafe(no_mangle)]
extern "C" fn __cyg_profile_func_exit(address: usize) {
    with(|thread| thread.exit(address));
}
