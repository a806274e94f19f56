//! stdio, whose system calls no wrapper can see.
//!
//! The bytes are those that went to or came from the file, which the stream's buffer tells.

use crate::call::{Call, skips_quick_calls, wrappers};
use crate::descriptors::forget;
use crate::files::{Operation, closing, log_file, log_opening, log_path};

/// The start of glibc's `FILE`. Its inline functions have made this part of the ABI.
#[repr(C)]
struct Layout {
    flags: i32,
    read_at: usize,
    read_end: usize,
    read_base: usize,
    write_base: usize,
    write_at: usize,
    write_end: usize,
    buffer_base: usize,
    buffer_end: usize,
    others: [usize; 5],
    file: i32,
}

/// What a stream held at one moment. Its lock is not taken, so another thread can make it stale.
#[derive(Clone, Copy)]
struct Held {
    file: usize,
    unread: usize,
    unwritten: usize,
    room: usize,
}

macro_rules! field {
    ($stream:ident.$name:ident) => {
        // SAFETY: the program has passed it as an open stream.
        unsafe { (&raw const (*($stream as *const Layout)).$name).read_volatile() }
    };
}

impl Held {
    #[inline(always)]
    fn by(stream: usize) -> Self {
        if stream == 0 {
            return Self { file: usize::MAX, unread: 0, unwritten: 0, room: 0 };
        }
        Self {
            file: field!(stream.file) as usize,
            unread: field!(stream.read_end).saturating_sub(field!(stream.read_at)),
            unwritten: field!(stream.write_at).saturating_sub(field!(stream.write_base)),
            room: field!(stream.write_end).saturating_sub(field!(stream.write_at)),
        }
    }
}

/// `got` gives the bytes that the program got, from the result.
#[inline(always)]
fn reading(
    call: Call<impl Fn() -> isize + Copy>,
    (stream, most): (usize, usize),
    got: impl Fn(usize) -> usize + Copy,
) -> isize {
    let before = Held::by(stream);
    if most <= before.unread && skips_quick_calls() {
        return call.untimed();
    }
    call.timed_then(|result, time| {
        let bytes = (got(result as usize) + Held::by(stream).unread).saturating_sub(before.unread);
        (bytes > 0).then(|| log_file(before.file, Operation::Read, bytes, time));
    })
}

/// Text tools make a call for each line, and would be a quarter slower if all were timed.
#[inline(always)]
fn reading_line(
    call: Call<impl Fn() -> isize + Copy>,
    (stream, delimiter): (usize, usize),
    got: impl Fn(usize) -> usize + Copy,
) -> isize {
    let (at, end) = (field!(stream.read_at), field!(stream.read_end));
    // After `ungetc` they can point to memory that another thread is about to free.
    let is_in_buffer =
        field!(stream.buffer_base) <= at && at < end && end <= field!(stream.buffer_end);
    // SAFETY: the buffer lasts until the stream is closed.
    let has_line =
        || !unsafe { libc::memchr(at as *const _, delimiter as i32, end - at) }.is_null();
    reading(call, (stream, if is_in_buffer && has_line() { 0 } else { ANY }), got)
}

/// `most` is `usize::MAX` for a flush.
#[inline(always)]
fn writing(
    call: Call<impl Fn() -> isize + Copy>,
    (stream, most): (usize, usize),
    taken: impl Fn(usize) -> usize + Copy,
) -> isize {
    let before = Held::by(stream);
    if most <= before.room && skips_quick_calls() {
        return call.untimed();
    }
    call.timed_then(|result, time| {
        let all = taken(result as usize) + before.unwritten;
        let bytes = all.saturating_sub(Held::by(stream).unwritten);
        (bytes > 0).then(|| log_file(before.file, Operation::Write, bytes, time));
    })
}

fn unless_failed(len: usize) -> usize {
    (len as isize).max(0) as usize
}

fn len(text: usize) -> usize {
    // SAFETY: it is a string that libc reads, or has just written.
    if text == 0 { 0 } else { unsafe { libc::strlen(text as *const _) } }
}

#[inline(always)]
fn writing_text(call: Call<impl Fn() -> isize + Copy>, stream: usize, len: usize) -> isize {
    writing(call, (stream, len), |result| if (result as i32) < 0 { 0 } else { len })
}

#[inline(always)]
fn opening(call: Call<impl Fn() -> isize + Copy>, path: usize) -> isize {
    call.timed_then(|stream, time| log_opening(Held::by(stream as usize).file as i32, path, time))
}

#[inline(always)]
fn reopening(call: Call<impl Fn() -> isize + Copy>, path: usize, stream: usize) -> isize {
    let file = Held::by(stream).file;
    forget(file..=file);
    opening(call, path)
}

#[inline(always)]
fn closing_stream(call: Call<impl Fn() -> isize + Copy>, stream: usize) -> isize {
    let held = Held::by(stream);
    closing(call, held.file, held.unwritten)
}

#[inline(always)]
fn closing_folder(call: Call<impl Fn() -> isize + Copy>, folder: usize) -> isize {
    // SAFETY: the program has passed it as an open folder.
    let file = if folder == 0 { -1 } else { unsafe { libc::dirfd(folder as *mut _) } };
    closing(call, file as usize, 0)
}

fn standard_output() -> usize {
    unsafe extern "C" {
        static stdout: usize;
    }
    // SAFETY: libc defines it.
    unsafe { stdout }
}

const ANY: usize = usize::MAX;
const NEWLINE: usize = b'\n' as usize;

wrappers! { _:
    (a, size, count, stream)
        |call| reading(call, (stream, size.wrapping_mul(count)), |count| count * size)
        => fread fread_unlocked;
    (a, b, size, count, stream)
        |call| reading(call, (stream, size.wrapping_mul(count)), |count| count * size)
        => __fread_chk __fread_unlocked_chk;
    (a, b, stream) |call| reading_line(call, (stream, NEWLINE), len)
        => fgets fgets_unlocked;
    (a, b, c, stream) |call| reading_line(call, (stream, NEWLINE), len)
        => __fgets_chk __fgets_unlocked_chk;
    (a, b, stream) |call| reading_line(call, (stream, NEWLINE), unless_failed)
        => getline;
    (a, b, delimiter, stream) |call| reading_line(call, (stream, delimiter), unless_failed)
        => getdelim __getdelim;
    (a, size, count, stream)
        |call| writing(call, (stream, size.wrapping_mul(count)), |count| count * size)
        => fwrite fwrite_unlocked;
    (text, stream) |call| writing_text(call, stream, len(text)) => fputs fputs_unlocked;
    (text) |call| writing_text(call, standard_output(), len(text) + 1) => puts;
    (stream) |call| writing(call, (stream, ANY), |_| 0) => fflush fflush_unlocked;
    // What the inline `getc_unlocked` and `putc_unlocked` call at the end of the buffer.
    (stream) |call| reading(call, (stream, ANY), |byte| (byte as i32 >= 0).into()) => __uflow;
    (stream, byte) |call| writing(call, (stream, ANY), |_| (byte as i32 >= 0).into()) => __overflow;

    (path, b) |call| opening(call, path) => fopen fopen64;
    (path, b, stream) |call| reopening(call, path, stream) => freopen freopen64;
    (stream) |call| closing_stream(call, stream) => fclose pclose;
    (a, b) |call| call.timed() => popen;
    (path) |call| call.timed_then(|folder, time| log_path(path, folder == 0, Operation::Open, time))
        => opendir;
    (folder) |call| closing_folder(call, folder) => closedir;
}
