//! Threads' beginnings, ends and names.

use std::ffi::{CStr, c_void};
use std::sync::OnceLock;

use wakeline_probe::{Event, Kind, Value, define, name, now};

use crate::call::{Call, wrappers};
use crate::timers;
use crate::wakeups::{self, Cause};

type Routine = unsafe extern "C-unwind" fn(usize) -> usize;

/// What a new thread is to run.
#[derive(Clone, Copy)]
struct Start {
    routine: Routine,
    argument: usize,
    creator: Cause,
}

/// Unlike code after the thread's function, this also runs when it exits or is cancelled.
fn note_end_at_exit() {
    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
    extern "C" fn at_exit(thread: *mut c_void) {
        wakeups::note_release(thread as usize);
    }
    let mut key = 0;
    // SAFETY: the handler stays loaded, as the library is never unmapped.
    unsafe {
        let make = || (libc::pthread_key_create(&mut key, Some(at_exit)) == 0).then_some(key);
        KEY.get_or_init(make)
            .map(|key| libc::pthread_setspecific(key, libc::pthread_self() as *const _));
    }
}

#[inline(never)]
fn begin(creator: Cause) {
    timers::start_in_thread();
    if wakeups::are_wanted() {
        creator.log(name!("pthread_create"), now());
        note_end_at_exit();
    }
}

#[inline(always)]
fn joining(call: Call<impl Fn() -> isize + Copy>, thread: usize) -> isize {
    let result = call.timed();
    if result as i32 == 0 && wakeups::are_wanted() {
        wakeups::release_of(thread, 0).into_iter().for_each(|end| end.log(call.name.name(), now()));
    }
    result
}

unsafe extern "C-unwind" fn run(start: usize) -> usize {
    // SAFETY: `create` has handed it over.
    let Start { routine, argument, creator } = unsafe { (start as *const Start).read() };
    // SAFETY: as above.
    unsafe { libc::free(start as *mut c_void) };
    begin(creator);
    // SAFETY: the program's function and argument.
    unsafe { routine(argument) }
}

#[inline(always)]
fn create(
    call: Call<impl Fn() -> isize + Copy>,
    [thread, attributes, routine, argument]: [usize; 4],
) -> isize {
    type Create = unsafe extern "C-unwind" fn(usize, usize, Routine, *mut Start) -> isize;
    if routine == 0 || !(timers::are_wanted() || wakeups::are_wanted()) {
        return call.timed();
    }
    // SAFETY: the types are those of `pthread_create`, and the new thread frees the memory.
    unsafe {
        let Some(real) = pthread_create::REAL.get::<Create>() else { return call.timed() };
        let start = libc::malloc(size_of::<Start>()).cast::<Start>();
        if start.is_null() {
            return call.timed();
        }
        let routine = std::mem::transmute::<usize, Routine>(routine);
        let real = || {
            start.write(Start { routine, argument, creator: Cause::here() });
            real(thread, attributes, run, start)
        };
        let result = Call { name: call.name, is_pthread: true, real }.timed();
        (result as i32 != 0).then(|| libc::free(start.cast()));
        result
    }
}

/// `None` if it has ended.
fn id_of(thread: usize) -> Option<i32> {
    let mut clock = 0;
    // SAFETY: libc has just accepted this thread.
    let result = unsafe { libc::pthread_getcpuclockid(thread as libc::pthread_t, &mut clock) };
    // The kernel's ABI makes the id of a thread's clock from that of the thread.
    (result == 0).then_some(!(clock >> 3))
}

/// Without a `thread`, it is the calling one.
#[inline(always)]
fn naming(call: Call<impl Fn() -> isize + Copy>, thread: Option<usize>, name: usize) -> isize {
    let result = call.untimed();
    if result as i32 == 0 {
        let mut own = [0u8; 16];
        // SAFETY: the kernel has read this much of it.
        unsafe { libc::strncpy(own.as_mut_ptr().cast(), name as *const _, own.len() - 1) };
        let name = CStr::from_bytes_until_nul(&own).unwrap_or_default().to_bytes();
        let values = [Value::Integer(0), thread.and_then(id_of).into()];
        if thread.is_none() || values[1] != Value::Unknown {
            define(Event::with_text(Kind::ThreadName, name, &values));
        }
    }
    result
}

wrappers! { _:
    (a, b, c, d) |call| create(call, [a, b, c, d]) => pthread_create;
    (thread, b) |call| joining(call, thread) => pthread_join;
    (thread, b, c) |call| joining(call, thread) => pthread_timedjoin_np;
    (thread, b, c, d) |call| joining(call, thread) => pthread_clockjoin_np;
    (thread, name) |call| naming(call, Some(thread), name) => pthread_setname_np;
    (option, name, c, d, e) |call| match option as i32 {
        libc::PR_SET_NAME => naming(call, None, name),
        _ => call.untimed(),
    } => prctl;
}
