//! Joins a process to the recording, at its start and after `fork`.

use std::ffi::{CStr, c_void};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU32};

use wakeline_pool::clock::{self, Ticks};
use wakeline_pool::{Owner, POOL_VARIABLE, Pool};
use wakeline_probe::{Event, Kind, keeping_errno};

use crate::{gate, thread};

static POOL: OnceLock<Pool> = OnceLock::new();
static HAS_TRIED: AtomicBool = AtomicBool::new(false);
static COUNTS_CYCLES: AtomicBool = AtomicBool::new(false);
static PID: AtomicU32 = AtomicU32::new(0);
static IMAGE: AtomicU32 = AtomicU32::new(0);
static EXIT_KEY: OnceLock<libc::pthread_key_t> = OnceLock::new();

/// Other libraries' constructors run before ours, so whoever asks first attaches.
#[inline(always)]
pub fn pool() -> Option<Pool> {
    POOL.get().copied().or_else(attach)
}

#[inline(always)]
pub fn now() -> Ticks {
    clock::ticks(COUNTS_CYCLES.load(Relaxed))
}

pub fn owner() -> Owner {
    Owner { pid: PID.load(Relaxed), image: IMAGE.load(Relaxed), tid: 0 }
}

/// False in a child that no `fork` handler has seen.
pub fn is_own() -> bool {
    std::process::id() == PID.load(Relaxed)
}

pub fn variable(name: &[u8]) -> Option<&'static CStr> {
    // SAFETY: `environ` is null, or a null-ended array of strings.
    unsafe { crate::exec::value_in(crate::exec::environ, name) }
}

pub fn attach_or_give_up() {
    pool();
    HAS_TRIED.store(true, Relaxed);
}

#[cold]
fn attach() -> Option<Pool> {
    // Before libc has set up the environment, it is too early to tell.
    let address = (!HAS_TRIED.load(Relaxed)).then(|| variable(POOL_VARIABLE.to_bytes()))??;
    if HAS_TRIED.swap(true, AcqRel) {
        return None;
    }
    keeping_errno(|| {
        let pool = Pool::open(address)?;
        COUNTS_CYCLES.store(pool.header().counts_cycles.load(Relaxed) != 0, Relaxed);
        let mut key = 0;
        // SAFETY: the handlers stay loaded, as the library is never unmapped.
        unsafe {
            if libc::pthread_key_create(&mut key, Some(at_thread_exit)) == 0 {
                _ = EXIT_KEY.set(key);
            }
            libc::pthread_atfork(
                Some(thread::before_fork),
                Some(thread::after_fork),
                Some(in_child),
            );
        }
        crate::nvtx::watch::begin(pool);
        begin(pool);
        crate::quick::begin(pool);
        Some(pool)
    })
}

extern "C" fn in_child() {
    thread::forget_in_child();
    thread::after_fork();
    POOL.get().into_iter().for_each(|&pool| keeping_errno(|| begin(pool)));
}

/// In another namespace, a pid would tell the recorder nothing true about whether it lives.
fn shares_pid_namespace(pool: Pool) -> bool {
    let (path, mut own) = (c"/proc/self/ns/pid".as_ptr(), [0u8; 32]);
    // SAFETY: the buffer has that size.
    let len = unsafe {
        libc::syscall(libc::SYS_readlinkat, libc::AT_FDCWD, path, &raw mut own, own.len())
    };
    // After `chroot` there may be no `/proc`. The first process of a namespace has no parent.
    match usize::try_from(len).ok().zip(pool.setting("pid-namespace")) {
        Some((len, theirs)) => own.get(..len) == Some(theirs),
        None => std::os::unix::process::parent_id() != 0,
    }
}

fn begin(pool: Pool) {
    if !shares_pid_namespace(pool) {
        PID.store(0, Relaxed);
        pool.header().strangers.fetch_add(1, Relaxed);
        return gate::leave_out();
    }
    PID.store(std::process::id(), Relaxed);
    IMAGE.store(pool.header().images.fetch_add(1, Relaxed) + 1, Relaxed);
    let launched = launched_rank(pool);
    let own_rank = || str::from_utf8(pool.setting("rank")?).ok()?.parse().ok();
    let is_left_out = !gate::begin(pool, launched.map(|(_, rank)| rank).or_else(own_rank));
    crate::counters::begin(pool);
    POOL.get_or_init(|| pool);

    unsafe extern "C" {
        static program_invocation_short_name: *const libc::c_char;
    }
    // SAFETY: glibc keeps it pointing at a string.
    let name = unsafe { CStr::from_ptr(program_invocation_short_name) };
    let values = [
        std::os::unix::process::parent_id().into(),
        launched.map(|(variable, _)| pool.intern(variable)).into(),
        launched.map(|(_, rank)| rank).into(),
        is_left_out.into(),
    ];
    thread::define(Event::with_text(Kind::Process, name.to_bytes(), &values));
}

/// The rank that a launcher below the recorder has given, and its variable.
fn launched_rank(pool: Pool) -> Option<(&'static [u8], u32)> {
    pool.settings().filter_map(|pair| pair.strip_prefix(b"rank-variable=")).find_map(|pair| {
        let (name, inherited) = pair.split_at(pair.iter().position(|&byte| byte == b'=')?);
        let value = variable(name).filter(|value| value.to_bytes() != &inherited[1..])?;
        Some((name, value.to_str().ok()?.parse().ok()?))
    })
}

pub fn call_at_thread_exit() {
    // SAFETY: the key exists, and its value only has to be other than null.
    EXIT_KEY.get().map(|&key| unsafe { libc::pthread_setspecific(key, std::ptr::dangling()) });
}

extern "C" fn at_thread_exit(_: *mut c_void) {
    keeping_errno(|| thread::with(thread::State::end));
}
