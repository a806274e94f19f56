//! The names of open files, as the kernel gives them.
//!
//! Asking costs more than a short read, so the answer is kept until the descriptor is closed. Names
//! are not interned, as a data set can have millions.

use std::io::Write;
use std::ops::RangeInclusive;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize, fence};

/// Longer names are cut: we may be on a signal handler's small stack.
pub type Buffer = [u8; 1024];

const WORDS: usize = 31;
/// The parts of [`Slot::state`].
const LEN: u64 = 0xFF;
const IS_BEING_WRITTEN: u64 = 0x100;
const GENERATION: u64 = 0x200;

struct Slot {
    state: AtomicU64,
    text: [AtomicU64; WORDS],
}

static SLOTS: [Slot; 4096] =
    [const { Slot { state: AtomicU64::new(0), text: [const { AtomicU64::new(0) }; WORDS] } }; _];
/// No slot from here on has been used, or its page touched.
static USED: AtomicUsize = AtomicUsize::new(0);

impl Slot {
    fn load<'a>(&self, buffer: &'a mut Buffer) -> Option<&'a [u8]> {
        let state = self.state.load(Acquire);
        let len = (state & LEN) as usize;
        for (bytes, word) in buffer.as_chunks_mut().0.iter_mut().zip(&self.text[..len.div_ceil(8)])
        {
            *bytes = word.load(Relaxed).to_ne_bytes();
        }
        fence(Acquire);
        (len > 0 && self.state.load(Relaxed) == state).then(|| &buffer[..len])
    }

    /// Unless the state has changed since it was `before`.
    fn store(&self, before: u64, buffer: &Buffer, len: usize) {
        let change = |from, to| self.state.compare_exchange(from, to, AcqRel, Relaxed).is_ok();
        let during = before | IS_BEING_WRITTEN;
        if len <= WORDS * 8 && before.is_multiple_of(GENERATION) && change(before, during) {
            // On Arm, a reader could otherwise see new words beside the old state.
            fence(Release);
            for (word, bytes) in self.text.iter().zip(buffer.as_chunks().0) {
                word.store(u64::from_ne_bytes(*bytes), Relaxed);
            }
            if !change(during, before | len as u64) {
                self.state.fetch_and(!IS_BEING_WRITTEN, Release);
            }
        }
    }
}

fn index(file: usize) -> usize {
    file as u32 as usize
}

/// Without asking the kernel.
pub fn known(file: usize, buffer: &mut Buffer) -> Option<&[u8]> {
    SLOTS.get(index(file))?.load(buffer)
}

/// `None` if it is not open.
pub fn name(file: usize, buffer: &mut Buffer) -> Option<&[u8]> {
    if let Some(len) = known(file, buffer).map(<[u8]>::len) {
        return Some(&buffer[..len]);
    }
    let slot = SLOTS.get(index(file)).inspect(|_| _ = USED.fetch_max(index(file) + 1, Relaxed));
    let before = slot.map(|slot| slot.state.load(Acquire));
    let mut path = [0u8; 40];
    // `self` has no files once the main thread has ended.
    write!(&mut path[..], "/proc/thread-self/fd/{}", file as i32).ok()?;
    // SAFETY: the path ends in NUL, and the length is the buffer's.
    let len = unsafe {
        let (to, room) = (buffer.as_mut_ptr(), buffer.len());
        libc::syscall(libc::SYS_readlinkat, libc::AT_FDCWD, path.as_ptr(), to, room)
    };
    let len = usize::try_from(len).ok()?;
    slot.zip(before).into_iter().for_each(|(slot, before)| slot.store(before, buffer, len));
    Some(&buffer[..len])
}

/// To be called also while capture is off.
pub fn forget(files: RangeInclusive<usize>) {
    let end = USED.load(Relaxed).min(index(*files.end()) + 1);
    for slot in SLOTS.get(index(*files.start())..end).unwrap_or_default() {
        _ = slot.state.fetch_update(AcqRel, Relaxed, |state| Some((state & !LEN) + GENERATION));
    }
}
