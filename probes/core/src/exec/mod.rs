//! Follows a process into the programs that it starts.
//!
//! These wrappers also run after `vfork`, so they use the stack alone and have looked up libc's
//! functions beforehand.

mod environment;
mod lists;

use std::ffi::{CStr, c_char, c_int, c_void};

use environment::{Strings, restored};
pub use environment::{environ, value_in};
use wakeline_probe::{Event, Kind, Real};

use crate::{gate, thread};

static EXECVE: Real = Real::new(c"execve");
static EXECVPE: Real = Real::new(c"execvpe");
static FEXECVE: Real = Real::new(c"fexecve");
static SPAWN: Real = Real::versioned(c"posix_spawn", c"GLIBC_2.15");
static SPAWNP: Real = Real::versioned(c"posix_spawnp", c"GLIBC_2.15");

pub fn prepare() {
    [&EXECVE, &EXECVPE, &FEXECVE, &SPAWN, &SPAWNP].iter().for_each(|real| _ = real.find());
}

/// Lets the recorder say so if that program cannot be traced.
unsafe fn announce(path: *const c_char) {
    if !path.is_null() && !gate::has_ended() {
        // SAFETY: the caller's string.
        thread::define(Event::with_text(
            Kind::Exec,
            unsafe { CStr::from_ptr(path) }.to_bytes(),
            &[],
        ));
    }
}

unsafe fn exec(real: &Real, path: *const c_char, arguments: Strings, variables: Strings) -> c_int {
    type Exec = unsafe extern "C-unwind" fn(*const c_char, Strings, Strings) -> c_int;
    // SAFETY: the caller's arguments go to the function that it meant.
    unsafe {
        announce(path);
        restored(variables, |variables| {
            real.get::<Exec>().map_or(-1, |real| real(path, arguments, variables))
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn execve(
    path: *const c_char,
    arguments: Strings,
    variables: Strings,
) -> c_int {
    // SAFETY: as in `exec`.
    unsafe { exec(&EXECVE, path, arguments, variables) }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn execv(path: *const c_char, arguments: Strings) -> c_int {
    // SAFETY: as in `exec`.
    unsafe { exec(&EXECVE, path, arguments, environ) }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn execvpe(
    file: *const c_char,
    arguments: Strings,
    variables: Strings,
) -> c_int {
    // SAFETY: as in `exec`.
    unsafe { exec(&EXECVPE, file, arguments, variables) }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn execvp(file: *const c_char, arguments: Strings) -> c_int {
    // SAFETY: as in `exec`.
    unsafe { exec(&EXECVPE, file, arguments, environ) }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn fexecve(file: c_int, arguments: Strings, variables: Strings) -> c_int {
    type Exec = unsafe extern "C-unwind" fn(c_int, Strings, Strings) -> c_int;
    // SAFETY: as in `exec`.
    unsafe {
        restored(variables, |variables| {
            FEXECVE.get::<Exec>().map_or(-1, |real| real(file, arguments, variables))
        })
    }
}

macro_rules! spawns {
    ($($name:ident $real:ident)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C-unwind" fn $name(
            pid: *mut libc::pid_t,
            path: *const c_char,
            actions: *const c_void,
            attributes: *const c_void,
            arguments: Strings,
            variables: Strings,
        ) -> c_int {
            type Spawn = unsafe extern "C-unwind" fn(
                *mut libc::pid_t, *const c_char, *const c_void, *const c_void, Strings, Strings,
            ) -> c_int;
            // SAFETY: as in `exec`.
            unsafe {
                let Some(real) = $real.get::<Spawn>() else { return libc::ENOSYS };
                announce(path);
                restored(variables, |variables| real(pid, path, actions, attributes, arguments, variables))
            }
        }
    )*};
}
spawns!(posix_spawn SPAWN posix_spawnp SPAWNP);
