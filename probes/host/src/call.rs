//! Makes wrappers from tables, and logs the calls that take long.
//!
//! Arguments and results travel as machine words, which is how the ABI passes integers and pointers,
//! also to variadic functions.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use wakeline_probe::{Event, Kind, Known, Ticks, Wait, keeping_errno, setting, sys, traces};

pub type Span = (Ticks, Ticks);

/// A number from the recorder's settings, which is looked up once.
pub struct Setting(AtomicU64, fn() -> Option<u64>);

impl Setting {
    const UNREAD: u64 = u64::MAX;
    const ABSENT: u64 = u64::MAX - 1;

    pub const fn new(read: fn() -> Option<u64>) -> Self {
        Self(AtomicU64::new(Self::UNREAD), read)
    }

    #[inline(always)]
    pub fn get(&self) -> Option<u64> {
        match self.0.load(Relaxed) {
            Self::UNREAD => self.read(),
            Self::ABSENT => None,
            number => Some(number),
        }
    }

    #[cold]
    #[inline(never)]
    fn read(&self) -> Option<u64> {
        // Without a pool, it may only be too early.
        sys::wakeline_pool()?;
        let number = self.1().map(|number| number.min(Self::ABSENT - 1));
        self.0.store(number.unwrap_or(Self::ABSENT), Relaxed);
        number
    }
}

pub fn number(key: &str) -> Option<u64> {
    setting(key)?.parse().ok()
}

/// In ticks.
static THRESHOLD: Setting = Setting::new(|| {
    let is_traced = traces("osrt") || traces("pthread");
    number("osrt-threshold").filter(|_| is_traced).map(wakeline_probe::ticks_in)
});
static TIMES_ALL: Setting = Setting::new(|| traces("osrt").then_some(1));

/// Whether a call that is known not to block can go untimed.
#[inline(always)]
pub fn skips_quick_calls() -> bool {
    THRESHOLD.get() != Some(0)
}

/// A call that the program has made, and that is yet to be passed on.
#[derive(Clone, Copy)]
pub struct Call<F> {
    pub name: &'static Known,
    pub is_pthread: bool,
    pub real: F,
}

impl<F: Fn() -> isize + Copy> Call<F> {
    #[inline(always)]
    pub fn untimed(self) -> isize {
        (self.real)()
    }

    #[inline(always)]
    pub fn timed(self) -> isize {
        self.timed_then(|_, _| {})
    }

    #[inline(always)]
    pub fn timed_unless(self, is_quick: bool) -> isize {
        if is_quick && skips_quick_calls() { self.untimed() } else { self.timed() }
    }

    /// `if_logged` gets the result. It is `Copy`, so that unwinding finds nothing to drop here.
    #[inline(always)]
    pub fn timed_then(self, if_logged: impl FnOnce(isize, Span) + Copy) -> isize {
        let Some(wait) = begin(self.name, self.is_pthread) else { return self.untimed() };
        let result = self.untimed();
        if let Some(span) = end(self.name, wait) {
            keeping_errno(|| if_logged(result, span));
        }
        result
    }
}

#[inline(never)]
fn begin(name: &Known, is_pthread: bool) -> Option<Wait> {
    if is_pthread { THRESHOLD.get() } else { TIMES_ALL.get() }
        .and_then(|_| wakeline_probe::wait(name.name()))
}

#[inline(never)]
fn end(name: &Known, wait: Wait) -> Option<Span> {
    let (start, end) = wait.end();
    (end - start >= THRESHOLD.get()? && wakeline_probe::is_on()).then(|| {
        let level = [wait.is_nested().into()];
        wakeline_probe::span(Event::named(Kind::OsCall, name.name(), &level), (start, end));
        (start, end)
    })
}

pub fn errno() -> i32 {
    // SAFETY: it is this thread's own.
    unsafe { *libc::__errno_location() }
}

/// glibc has `gettid` only from 2.30 on.
pub fn thread_id() -> i32 {
    // SAFETY: it has no arguments.
    unsafe { libc::syscall(libc::SYS_gettid) as i32 }
}

#[cold]
pub fn missing() -> isize {
    // SAFETY: it is this thread's own.
    unsafe { *libc::__errno_location() = libc::ENOSYS };
    -1
}

/// Runs a block when the library is loaded.
macro_rules! on_load {
    ($body:block) => {
        const _: () = {
            extern "C" fn run() $body
            #[used]
            #[unsafe(link_section = ".init_array")]
            static RUN: extern "C" fn() = run;
        };
    };
}

/// Each row has the parameters, what to do with the [`Call`], and the functions. Before the rows
/// stands their symbol version, or `_`.
macro_rules! wrappers {
    ($version:tt: $($parameters:tt |$call:ident| $body:expr => $($name:ident)+;)*) => {
        $($($crate::call::wrappers!(one $name $version $parameters $call $body);)+)*
        // Later, `dlsym` could be in a signal handler, or would free the text of `dlerror`.
        $crate::call::on_load!({
            $($($name::REAL.find();)+)*
            // SAFETY: it has no arguments.
            unsafe { libc::dlerror() };
        });
    };
    (real $name:ident _) => { wakeline_probe::Real::new($name) };
    (real $name:ident $version:expr) => { wakeline_probe::Real::versioned($name, $version) };
    (word $parameter:ident) => { usize };
    (one $name:ident $version:tt ($($parameter:ident),*) $call:ident $body:expr) => {
        #[allow(non_snake_case)]
        mod $name {
            const TEXT: &[u8] = concat!(stringify!($name), "\0").as_bytes();
            // SAFETY: an identifier holds no NUL.
            const SYMBOL: &std::ffi::CStr =
                unsafe { std::ffi::CStr::from_bytes_with_nul_unchecked(TEXT) };
            pub static REAL: wakeline_probe::Real = $crate::call::wrappers!(real SYMBOL $version);
        }

        #[unsafe(no_mangle)]
        unsafe extern "C-unwind" fn $name($($parameter: usize),*) -> isize {
            type Function =
                unsafe extern "C-unwind" fn($($crate::call::wrappers!(word $parameter)),*) -> isize;
            static NAME: wakeline_probe::Known = wakeline_probe::Known::new(stringify!($name));
            // SAFETY: the caller's arguments go to the function that it meant.
            let Some(real) = (unsafe { $name::REAL.get::<Function>() }) else {
                return $crate::call::missing();
            };
            // SAFETY: as above.
            let real = move || unsafe { real($($parameter),*) };
            let is_pthread = stringify!($name).starts_with("pthread_");
            let $call = $crate::call::Call { name: &NAME, is_pthread, real };
            $body
        }
    };
}

pub(crate) use {on_load, wrappers};
