//! Samples by a timer on each thread's CPU time, where the kernel refuses `perf_event`.
//!
//! The handler only copies registers and stack. The recorder unwinds them.

use std::ffi::{c_int, c_void};
use std::mem::zeroed;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use wakeline_probe::{Event, Kind, Name, define, is_on, keeping_errno, monotonic_ns, sys, warn};

use crate::call::{Setting, errno, number, on_load, thread_id};

/// It is ignored by default, so a program that resets its handlers comes to no harm.
const SIGNAL: c_int = libc::SIGURG;
/// No page is smaller, and a record's text holds no more.
const PIECE: usize = 4096;
const PIECES: usize = 5;
/// The recorder must look at a process's libraries while that lives.
const BELL_INTERVAL_NS: u64 = 20_000_000;

static PERIOD_NS: Setting = Setting::new(|| number("timer-period"));
/// Its value is a thread's timer, plus one.
static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();

on_load!({ start_in_thread() });

pub fn are_wanted() -> bool {
    PERIOD_NS.get().is_some()
}

fn install() -> Option<libc::pthread_key_t> {
    extern "C" fn in_child() {
        start_in_thread();
    }
    extern "C" fn at_thread_exit(timer: *mut c_void) {
        // SAFETY: it takes no pointer.
        keeping_errno(|| unsafe { libc::syscall(libc::SYS_timer_delete, timer as usize - 1) });
    }
    // SAFETY: the pointers are valid or null, and the library is never unmapped.
    unsafe {
        let (mut action, mut key) = (zeroed::<libc::sigaction>(), 0);
        libc::sigaction(SIGNAL, null(), &mut action);
        if action.sa_sigaction != libc::SIG_DFL {
            warn("a process has no CPU samples: the timers need SIGURG, which it uses or ignores");
            return None;
        }
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_ONSTACK;
        libc::sigfillset(&mut action.sa_mask);
        (libc::pthread_key_create(&mut key, Some(at_thread_exit)) == 0).then_some(())?;
        libc::sigaction(SIGNAL, &action, null_mut());
        libc::pthread_atfork(None, None, Some(in_child));
        Some(key)
    }
}

pub fn start_in_thread() {
    let Some(period_ns) = PERIOD_NS.get() else { return };
    // SAFETY: the pointers are valid or null.
    keeping_errno(|| unsafe {
        let Some(key) = *KEY.get_or_init(install) else { return };
        let (mut event, mut timer) = (zeroed::<libc::sigevent>(), 0 as c_int);
        (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, SIGNAL);
        event.sigev_notify_thread_id = thread_id();
        let clock = libc::CLOCK_THREAD_CPUTIME_ID;
        if libc::syscall(libc::SYS_timer_create, clock, &event, &mut timer) != 0 {
            libc::pthread_setspecific(key, null());
            return warn("a thread has no CPU samples: the kernel gave it no timer");
        }
        libc::pthread_setspecific(key, (timer as usize + 1) as *const c_void);
        let (tv_sec, tv_nsec) =
            ((period_ns / 1_000_000_000) as _, (period_ns % 1_000_000_000) as _);
        let period = libc::timespec { tv_sec, tv_nsec };
        let times = libc::itimerspec { it_interval: period, it_value: period };
        libc::syscall(libc::SYS_timer_settime, timer, 0, &times, 0usize);
    });
}

/// The kernel reads the set before it looks at the request, which is none.
fn is_readable(page: usize) -> bool {
    // SAFETY: it changes nothing.
    unsafe { libc::syscall(libc::SYS_rt_sigprocmask, -1, page, 0usize, 8usize) };
    page != 0 && errno() == libc::EINVAL
}

/// The instruction, the stack, the frame, and the link register if there is one.
fn registers(context: &libc::ucontext_t) -> [u64; 4] {
    let machine = &context.uc_mcontext;
    #[cfg(target_arch = "x86_64")]
    return [libc::REG_RIP, libc::REG_RSP, libc::REG_RBP, libc::REG_RIP]
        .map(|index| machine.gregs[index as usize] as u64);
    #[cfg(target_arch = "aarch64")]
    return [machine.pc, machine.sp, machine.regs[29], machine.regs[30]];
}

extern "C" fn on_signal(_: c_int, about: &libc::siginfo_t, context: &libc::ucontext_t) {
    static LAST_BELL_NS: AtomicU64 = AtomicU64::new(0);
    let is_wanted = about.si_code == libc::SI_TIMER && is_on();
    let Some(pool) = sys::wakeline_pool().filter(|_| is_wanted) else { return };
    if !pool.has_room() {
        pool.header().dropped.fetch_add(1, Relaxed);
        return;
    }
    keeping_errno(|| {
        let registers = registers(context);
        let mut at = registers[1] as usize;
        for _ in 0..PIECES {
            let page = at / PIECE * PIECE;
            if !is_readable(page) {
                break;
            }
            // SAFETY: it can be read, and is only copied.
            let piece = unsafe { std::slice::from_raw_parts(at as *const u8, page + PIECE - at) };
            define(Event::with_text(Kind::StackCopy, piece, &[at.into()]));
            at = page + PIECE;
        }
        // SAFETY: a timer's `si_overrun` lies where other signals have their user.
        let missed = u64::from(unsafe { about.si_uid() });
        let [code, stack, frame, link] = registers;
        let values = [code, stack, frame, link, missed].map(Into::into);
        define(Event::named(Kind::StackCopy, Name::EMPTY, &values));
        let now = monotonic_ns();
        if now.wrapping_sub(LAST_BELL_NS.load(Relaxed)) > BELL_INTERVAL_NS {
            LAST_BELL_NS.store(now, Relaxed);
            pool.ring();
        }
    });
}
