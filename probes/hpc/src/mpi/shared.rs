//! State that is locked only if MPI itself must expect calls from several threads at once. Locks
//! would otherwise be a quarter of what a call costs.

use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

static IS_CONCURRENT: AtomicBool = AtomicBool::new(false);

/// To be called before such calls can begin.
pub fn expect_threads() {
    IS_CONCURRENT.store(true, Relaxed);
}

#[derive(Default)]
pub struct Shared<T>(Mutex<()>, UnsafeCell<T>);

// SAFETY: either the mutex or, by MPI's rules, the program lets one thread in at a time.
unsafe impl<T: Send> Sync for Shared<T> {}

pub struct Guard<'a, T> {
    value: &'a mut T,
    _held: Option<MutexGuard<'a, ()>>,
}

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Mutex::new(()), value.into())
    }

    /// As with a mutex, a thread must not take it twice.
    #[inline(always)]
    pub fn take(&self) -> Guard<'_, T> {
        let _held = IS_CONCURRENT.load(Relaxed).then(|| wakeline_probe::lock(&self.0));
        // SAFETY: see `Sync`.
        Guard { value: unsafe { &mut *self.1.get() }, _held }
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.value
    }
}
