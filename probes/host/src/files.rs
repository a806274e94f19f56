//! I/O on files, pipes and sockets, with names and bytes.

use std::ffi::CStr;

use wakeline_probe::{Event, Kind, span};

use self::Operation::{Close, Metadata, Open, Other, Read, Write};
use crate::call::{Call, Setting, Span, errno, number, wrappers};
use crate::descriptors::{self, Buffer, forget};

static FILE_ACCESS: Setting = Setting::new(|| number("osrt-file-access"));

/// As they are stored.
#[derive(Clone, Copy)]
pub enum Operation {
    Other,
    Open,
    Close,
    Read,
    Write,
    Metadata,
}

fn log(name: &[u8], operation: Operation, bytes: usize, time: Span) {
    if FILE_ACCESS.get().is_some() {
        let values = [(operation as u8).into(), bytes.into()];
        span(Event::with_text(Kind::FileAccess, name, &values), time);
    }
}

#[inline(never)]
pub fn log_file(file: usize, operation: Operation, bytes: usize, time: Span) {
    let mut buffer: Buffer = [0; _];
    if let Some(name) = FILE_ACCESS.get().and_then(|_| descriptors::name(file, &mut buffer)) {
        log(name, operation, bytes, time);
    }
}

/// To be called while `errno` is the call's.
#[inline(never)]
pub fn log_path(path: usize, has_failed: bool, operation: Operation, time: Span) {
    use libc::{EACCES, EEXIST, EISDIR, ELOOP, ENOENT, ENOTDIR, ENOTEMPTY};
    // After these errors, the kernel is known to have read the path. It may be no address at all.
    let was_read = [ENOENT, EACCES, ENOTDIR, EEXIST, EISDIR, ELOOP, ENOTEMPTY].contains(&errno());
    if path != 0 && (!has_failed || was_read) {
        // SAFETY: see above.
        let name = unsafe { CStr::from_ptr(path as *const _) }.to_bytes();
        (!name.is_empty()).then(|| log(name, operation, 0, time));
    }
}

/// `file` is negative if it failed.
pub fn log_opening(file: i32, path: usize, time: Span) {
    match usize::try_from(file) {
        Ok(file) => {
            // It may have been closed behind our back.
            forget(file..=file);
            log_file(file, Open, 0, time);
        }
        Err(_) => log_path(path, true, Open, time),
    }
}

/// `unwritten` bytes go out first, which makes it a write.
#[inline(always)]
pub fn closing(call: Call<impl Fn() -> isize + Copy>, file: usize, unwritten: usize) -> isize {
    let mut buffer: Buffer = [0; _];
    let name = match FILE_ACCESS.get() {
        Some(_) if unwritten > 0 => {
            wakeline_probe::keeping_errno(|| descriptors::name(file, &mut buffer))
        }
        Some(_) => descriptors::known(file, &mut buffer),
        None => None,
    };
    // Before, as another thread may get the number at once.
    forget(file..=file);
    call.timed_then(|_, time| {
        let operation = if unwritten > 0 { Write } else { Close };
        name.into_iter().for_each(|name| log(name, operation, unwritten, time));
    })
}

#[inline(always)]
fn moving(call: Call<impl Fn() -> isize + Copy>, file: usize, operation: Operation) -> isize {
    call.timed_then(|bytes, time| {
        usize::try_from(bytes).into_iter().for_each(|bytes| log_file(file, operation, bytes, time));
    })
}

#[inline(always)]
fn copying(call: Call<impl Fn() -> isize + Copy>, from: usize, to: usize) -> isize {
    call.timed_then(|bytes, time| {
        if let Ok(bytes) = usize::try_from(bytes) {
            log_file(from, Read, bytes, time);
            log_file(to, Write, bytes, time);
        }
    })
}

#[inline(always)]
fn opening(call: Call<impl Fn() -> isize + Copy>, path: usize) -> isize {
    call.timed_then(|file, time| log_opening(file as i32, path, time))
}

#[inline(always)]
fn on_file(call: Call<impl Fn() -> isize + Copy>, file: usize, operation: Operation) -> isize {
    call.timed_then(|_, time| log_file(file, operation, 0, time))
}

#[inline(always)]
fn on_path(call: Call<impl Fn() -> isize + Copy>, path: usize) -> isize {
    call.timed_then(|result, time| log_path(path, (result as i32) < 0, Metadata, time))
}

#[inline(always)]
fn replacing(call: Call<impl Fn() -> isize + Copy>, first: usize, last: usize) -> isize {
    let result = call.untimed();
    forget(first..=last);
    result
}

wrappers! { _:
    (file, b, c) |call| moving(call, file, Read) => read readv recvmsg;
    (file, b, c, d) |call| moving(call, file, Read) => pread pread64 preadv preadv64 recv __read_chk;
    (file, b, c, d, e) |call| moving(call, file, Read) => preadv2 preadv64v2 __pread_chk
        __pread64_chk __recv_chk;
    (file, b, c, d, e, f) |call| moving(call, file, Read) => recvfrom;
    (file, b, c, d, e, f, g) |call| moving(call, file, Read) => __recvfrom_chk;
    (file, b, c) |call| moving(call, file, Write) => write writev sendmsg;
    (file, b, c, d) |call| moving(call, file, Write) => pwrite pwrite64 pwritev pwritev64 send;
    (file, b, c, d, e) |call| moving(call, file, Write) => pwritev2 pwritev64v2;
    (file, b, c, d, e, f) |call| moving(call, file, Write) => sendto;
    (to, from, c, d) |call| copying(call, from, to) => sendfile sendfile64;
    (from, b, to, d, e, f) |call| copying(call, from, to) => copy_file_range splice;
    (a, b, c, d) |call| call.timed() => sendmmsg;
    (a, b, c, d, e) |call| call.timed() => recvmmsg;

    (path, b) |call| opening(call, path) => creat creat64 __open_2 __open64_2;
    (path, b, c) |call| opening(call, path) => open open64;
    (a, path, c) |call| opening(call, path) => __openat_2 __openat64_2;
    (a, path, c, d) |call| opening(call, path) => openat openat64;
    (file) |call| closing(call, file, 0) => close;
    (a, file) |call| replacing(call, file, file) => dup2;
    (a, file, c) |call| replacing(call, file, file) => dup3;
    (first) |call| replacing(call, first, usize::MAX) => closefrom;
    (first, last, c) |call| replacing(call, first, last) => close_range;

    (file) |call| on_file(call, file, Other) => fsync fdatasync;
    (file, b) |call| on_file(call, file, Metadata) => fstat fstat64 ftruncate ftruncate64;
    (file, b, c) |call| on_file(call, file, Metadata) => posix_fallocate posix_fallocate64;
    (file, b, c, d) |call| on_file(call, file, Metadata) => fallocate fallocate64;
    (path) |call| on_path(call, path) => unlink rmdir remove;
    (path, b) |call| on_path(call, path) => stat stat64 lstat lstat64 access mkdir rename truncate
        truncate64;
    (a, path, c) |call| on_path(call, path) => unlinkat mkdirat;
    (a, path, c, d) |call| on_path(call, path) => fstatat fstatat64 renameat;
    (a, path, c, d, e) |call| on_path(call, path) => statx;
}

/// The oldest version of glibc's symbols on this architecture.
const FIRST: &CStr = if cfg!(target_arch = "x86_64") { c"GLIBC_2.2.5" } else { c"GLIBC_2.17" };

// What `stat` is in programs that were built against glibc 2.32 or older.
wrappers! { { super::FIRST }:
    (a, path, c) |call| on_path(call, path) => __xstat __xstat64 __lxstat __lxstat64;
    (a, file, c) |call| on_file(call, file, Metadata) => __fxstat __fxstat64;
}
