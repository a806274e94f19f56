//! What all runtimes need to talk to a C library.

use std::ffi::{CStr, CString, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use wakeline_probe::{Event, Kind, intern, sys};

macro_rules! values {
    ($($value:expr),* $(,)?) => { &[$(wakeline_probe::Value::from($value)),*] };
}

pub fn uuid_text(uuid: [u8; 16]) -> String {
    let hex = format!("{:032x}", u128::from_be_bytes(uuid));
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}

/// # Safety
/// It is null, or a string that outlasts its use.
pub unsafe fn text<'a>(string: *const c_char) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if string.is_null() { b"" } else { unsafe { CStr::from_ptr(string) }.to_bytes() }
}

pub fn property(key: &str, value: &str) {
    let value = intern(value.as_bytes()).into();
    wakeline_probe::define(Event::with_text(Kind::Property, key.as_bytes(), &[value]));
}

/// Whether capture is on, also for a thread whose own calls are hidden.
pub fn is_capturing() -> bool {
    let was_hidden = sys::wakeline_hide(false);
    let is_on = wakeline_probe::is_on();
    sys::wakeline_hide(was_hidden);
    is_on
}

/// Starts a thread that takes none of the program's signals, and whose calls are not recorded.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
    // SAFETY: both sets are locals, and all bits clear is a valid one.
    unsafe {
        let (mut all, mut before) = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let builder = std::thread::Builder::new().name(name.into());
        let spawned = builder.spawn(|| wakeline_probe::unobserved(work));
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        spawned.map(drop)
    }
}

/// It is never closed.
#[derive(Clone, Copy)]
pub struct Library(*mut c_void);

impl Library {
    pub fn load(path: &Path) -> Result<Self, String> {
        // SAFETY: after a failure, `dlerror` gives a string.
        Self::open(path, 0)
            .ok_or_else(|| String::from_utf8_lossy(unsafe { text(libc::dlerror()) }).into())
    }

    /// One that the process has already. The empty path is the program.
    pub fn held(path: &Path) -> Option<Self> {
        Self::open(path, libc::RTLD_NOLOAD)
    }

    fn open(path: &Path, flags: i32) -> Option<Self> {
        let path = CString::new(path.as_os_str().as_bytes()).ok()?;
        // SAFETY: the path ends in NUL.
        let handle = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | flags) };
        (!handle.is_null()).then_some(Self(handle))
    }

    /// # Safety
    /// `F` is an address, or a pointer to a function of the symbol's type.
    pub unsafe fn get<F: Copy>(self, name: &str) -> Option<F> {
        const { assert!(size_of::<F>() == size_of::<usize>()) };
        let name = CString::new(name).ok()?;
        // SAFETY: the caller's promise.
        unsafe {
            let address = libc::dlsym(self.0, name.as_ptr());
            if address.is_null() {
                // Else the program would take this error for its own.
                libc::dlerror();
            }
            (!address.is_null()).then(|| std::mem::transmute_copy(&address))
        }
    }
}

/// A structure of a library's functions, which all return a status. `find` names one that is missing.
macro_rules! functions {
    (struct $name:ident { $($field:ident = $symbol:literal ($($parameter:ty),*);)* }) => {
        pub struct $name { $(pub $field: unsafe extern "C" fn($($parameter),*) -> u32,)* }

        impl $name {
            pub fn find(library: $crate::support::Library) -> Result<Self, &'static str> {
                // SAFETY: the types are those of the library's header.
                Ok(Self { $($field: unsafe { library.get($symbol) }.ok_or($symbol)?,)* })
            }
        }
    };
}
