//! Finds the function that a wrapper stands in front of.

use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

pub fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: it is this thread's own.
    let errno = unsafe { libc::__errno_location() };
    // SAFETY: as above.
    let before = unsafe { *errno };
    let outcome = work();
    // SAFETY: as above.
    unsafe { *errno = before };
    outcome
}

/// The next definition of a symbol after the library that holds this value.
pub struct Real {
    name: &'static CStr,
    version: Option<&'static CStr>,
    address: AtomicPtr<c_void>,
}

impl Real {
    pub const fn new(name: &'static CStr) -> Self {
        Self { name, version: None, address: AtomicPtr::new(std::ptr::null_mut()) }
    }

    /// For a symbol that glibc has twice, where `dlsym` may give the old one.
    pub const fn versioned(name: &'static CStr, version: &'static CStr) -> Self {
        Self { version: Some(version), ..Self::new(name) }
    }

    /// # Safety
    /// `F` is a pointer to a function of the symbol's type.
    #[inline(always)]
    pub unsafe fn get<F: Copy>(&self) -> Option<F> {
        const { assert!(size_of::<F>() == size_of::<usize>()) };
        let known = self.address.load(Relaxed);
        let address = if known.is_null() { self.find() } else { known };
        // SAFETY: the caller's promise.
        (!address.is_null()).then(|| unsafe { std::mem::transmute_copy(&address) })
    }

    /// This may allocate, and takes the loader's lock.
    #[cold]
    pub fn find(&self) -> *mut c_void {
        let name = self.name.as_ptr();
        // SAFETY: the strings end in NUL.
        let address = keeping_errno(|| unsafe {
            let exact =
                self.version.map(|version| libc::dlvsym(libc::RTLD_NEXT, name, version.as_ptr()));
            exact
                .filter(|address| !address.is_null())
                .unwrap_or_else(|| libc::dlsym(libc::RTLD_NEXT, name))
        });
        self.address.store(address, Relaxed);
        address
    }
}
