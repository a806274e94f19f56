//! Locks, conditions, barriers and semaphores.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use wakeline_probe::Real;

use crate::call::{Call, on_load, skips_quick_calls, wrappers};
use crate::wakeups::{awaiting, release, releasing};

static TRY_MUTEX: Real = Real::new(c"pthread_mutex_trylock");
static TRY_READ: Real = Real::new(c"pthread_rwlock_tryrdlock");
static TRY_WRITE: Real = Real::new(c"pthread_rwlock_trywrlock");

on_load!({ [&TRY_MUTEX, &TRY_READ, &TRY_WRITE].iter().for_each(|real| _ = real.find()) });

/// A lock that is free is taken without a look at the clock.
#[inline(always)]
fn take(call: Call<impl Fn() -> isize + Copy>, attempt: Option<&Real>, lock: usize) -> isize {
    // SAFETY: each of them takes the lock alone.
    let is_taken = attempt.filter(|_| skips_quick_calls()).is_some_and(|attempt| unsafe {
        attempt.get::<unsafe extern "C" fn(usize) -> i32>().is_some_and(|real| real(lock) == 0)
    });
    if is_taken { 0 } else { awaiting(call, lock) }
}

/// A failed attempt changes the state of robust mutexes and of those with a priority protocol.
#[inline(always)]
fn attempt_on(mutex: usize) -> Option<&'static Real> {
    const KIND_OFFSET: usize = 16;
    const ROBUST_OR_PRIORITY: u32 = 0x70;
    // SAFETY: static initialisers have made this field part of glibc's ABI.
    let kind = unsafe { AtomicU32::from_ptr((mutex + KIND_OFFSET) as *mut u32) }.load(Relaxed);
    (kind & ROBUST_OR_PRIORITY == 0).then_some(&TRY_MUTEX)
}

#[inline(always)]
fn on_condition(call: Call<impl Fn() -> isize + Copy>, condition: usize, mutex: usize) -> isize {
    release(mutex);
    awaiting(call, condition)
}

wrappers! { _:
    (mutex) |call| take(call, attempt_on(mutex), mutex) => pthread_mutex_lock;
    (mutex, b) |call| take(call, attempt_on(mutex), mutex) => pthread_mutex_timedlock;
    (lock) |call| take(call, Some(&TRY_READ), lock) => pthread_rwlock_rdlock;
    (lock) |call| take(call, Some(&TRY_WRITE), lock) => pthread_rwlock_wrlock;
    (a) |call| call.timed() => pthread_barrier_wait;
    (lock) |call| awaiting(call, lock) => sem_wait;
    (lock, b) |call| awaiting(call, lock) => pthread_rwlock_timedrdlock pthread_rwlock_timedwrlock
        sem_timedwait;
    (lock, b, c) |call| awaiting(call, lock) => pthread_mutex_clocklock pthread_rwlock_clockrdlock
        pthread_rwlock_clockwrlock sem_clockwait;
    (lock) |call| releasing(call, lock) => pthread_mutex_unlock pthread_rwlock_unlock sem_post;
    (condition, mutex, c, d) |call| on_condition(call, condition, mutex) => pthread_cond_clockwait;
}

// Our symbols have no version, so they also get the calls of programs that want the old conditions.
// The two kinds cannot be mixed, and so all six functions lead to the new one.
wrappers! { c"GLIBC_2.3.2":
    (a) |call| call.untimed() => pthread_cond_destroy;
    (a, b) |call| call.untimed() => pthread_cond_init;
    (condition) |call| releasing(call, condition) => pthread_cond_signal pthread_cond_broadcast;
    (condition, mutex) |call| on_condition(call, condition, mutex) => pthread_cond_wait;
    (condition, mutex, c) |call| on_condition(call, condition, mutex) => pthread_cond_timedwait;
}
