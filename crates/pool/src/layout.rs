//! Where things lie in a pool, and how it is made and found.

use std::ffi::CStr;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::Duration;

use crate::block::BLOCK_BYTES;

/// Bits of [`Header::state`].
pub const PAUSED: u32 = 1;
pub const ENDED: u32 = 2;
/// The state counts in this unit how many processes are within their capture range.
pub const HOLDER: u32 = 256;

/// Changes with the layout, as `top` may open the pool of another version.
const MAGIC: u64 = u64::from_le_bytes(*b"wakepl01");
const SETTINGS: usize = 4096;
const SETTINGS_BYTES: usize = 60 << 10;
const BITMAP: usize = SETTINGS + SETTINGS_BYTES;
const MAX_BLOCKS: usize = 1 << 19;
const MIN_BLOCKS: usize = 16;
const SLOTS: usize = BITMAP + MAX_BLOCKS / 8;
pub(crate) const SLOT_COUNT: usize = 1 << 19;
const TEXT: usize = SLOTS + SLOT_COUNT * 4;
pub(crate) const TEXT_BYTES: usize = 32 << 20;
const BLOCKS: usize = TEXT + TEXT_BYTES;

#[repr(C)]
pub struct Header {
    magic: u64,
    nonce: u64,
    /// The bits of an `f64`.
    pub ns_per_tick: AtomicU64,
    pub counts_cycles: AtomicU32,
    pub state: AtomicU32,
    /// Keeps what changes often off the cache line that every event reads.
    apart: [u64; 12],
    pub(crate) tickets: AtomicU64,
    pub range_ids: AtomicU64,
    pub dropped: AtomicU64,
    pub interrupted: AtomicU64,
    pub unnamed: AtomicU64,
    pub images: AtomicU32,
    /// Counts the processes in other pid namespaces.
    pub strangers: AtomicU32,
    /// Counts the requests to save what `--ring` holds.
    pub saves: AtomicU32,
    pub(crate) taken: AtomicU32,
    pub(crate) text_len: AtomicU32,
    bell: AtomicU32,
}

/// A mapping that lasts as long as the process. Pages take memory only
/// once they are used.
#[derive(Clone, Copy)]
pub struct Pool {
    base: *mut u8,
    pub(crate) blocks: usize,
}

// SAFETY: all that changes in it is atomic, or published by an atomic store.
unsafe impl Send for Pool {}
// SAFETY: as above.
unsafe impl Sync for Pool {}

impl Pool {
    pub const MAX_BYTES: u64 = (MAX_BLOCKS * BLOCK_BYTES) as u64;

    /// It has no name in any folder, so no way of ending leaves it behind, and no quota applies.
    /// `settings` gives `KEY=value` strings, each ended by NUL.
    pub fn create(
        bytes: u64,
        nonce: u64,
        settings: impl FnOnce(&OwnedFd) -> io::Result<Vec<u8>>,
    ) -> io::Result<(Self, OwnedFd)> {
        let blocks = (bytes as usize / BLOCK_BYTES).clamp(MIN_BLOCKS, MAX_BLOCKS);
        let len = BLOCKS + blocks * BLOCK_BYTES;
        let check = |result| if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) };
        // SAFETY: the descriptor is new, and nobody else has the mapping yet.
        unsafe {
            let flags = libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING;
            let file =
                OwnedFd::from_raw_fd(check(libc::memfd_create(c"wakeline".as_ptr(), flags))?);
            check(libc::ftruncate(file.as_raw_fd(), len as i64))?;
            check(libc::fcntl(file.as_raw_fd(), libc::F_ADD_SEALS, libc::F_SEAL_SHRINK))?;
            let settings = settings(&file)?;
            if settings.len() >= SETTINGS_BYTES {
                return Err(io::Error::other("its settings are too long"));
            }
            let pool = Self::map(file.as_raw_fd(), len).ok_or_else(io::Error::last_os_error)?;
            pool.base.cast::<[u64; 2]>().write([MAGIC, nonce]);
            pool.base.add(SETTINGS).copy_from(settings.as_ptr(), settings.len());
            Ok((pool, file))
        }
    }

    /// Opens the pool that a value of [`crate::POOL_VARIABLE`] leads to. The system calls are raw,
    /// because a probe wraps libc's.
    pub fn open(address: &CStr) -> Option<Self> {
        let colon = address.to_bytes().iter().position(|&byte| byte == b':')?;
        let nonce =
            u64::from_str_radix(str::from_utf8(&address.to_bytes()[..colon]).ok()?, 16).ok()?;
        let path = address[colon + 1..].as_ptr();
        // SAFETY: the path ends in NUL, and the other pointers are to locals of the right size.
        unsafe {
            // Once the recorder is gone, its pid may be another program's, and the file anything.
            let mut target = [0u8; 15];
            libc::syscall(
                libc::SYS_readlinkat,
                libc::AT_FDCWD,
                path,
                &raw mut target,
                target.len(),
            );
            (&target == b"/memfd:wakeline").then_some(())?;
            let flags = libc::O_RDWR | libc::O_CLOEXEC;
            let file = libc::syscall(libc::SYS_openat, libc::AT_FDCWD, path, flags) as i32;
            (file >= 0).then_some(())?;
            let mut head = [0u64; 2];
            libc::syscall(libc::SYS_pread64, file, &raw mut head, size_of_val(&head), 0usize);
            let len = libc::syscall(libc::SYS_lseek, file, 0usize, libc::SEEK_END);
            let is_right = head == [MAGIC, nonce] && len > BLOCKS as i64;
            let pool = is_right.then(|| Self::map(file, len as usize));
            libc::syscall(libc::SYS_close, file);
            pool?
        }
    }

    unsafe fn map(file: i32, len: usize) -> Option<Self> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: a new mapping replaces nothing.
        unsafe {
            let base =
                libc::syscall(libc::SYS_mmap, 0usize, len, access, libc::MAP_SHARED, file, 0usize);
            (base != -1).then_some(())?;
            libc::syscall(libc::SYS_madvise, base, len, libc::MADV_DONTDUMP);
            let blocks = ((len - BLOCKS) / BLOCK_BYTES).min(MAX_BLOCKS);
            Some(Self { base: base as *mut u8, blocks })
        }
    }

    /// Changes the state of another recorder's pool, and lets go of it.
    pub fn visit<T>(
        address: &CStr,
        act: impl FnOnce(&Header, &dyn Fn(&str) -> Option<Vec<u8>>) -> T,
    ) -> Option<T> {
        let pool = Self::open(address)?;
        let outcome = act(pool.header(), &|key| pool.setting(key).map(<[u8]>::to_vec));
        pool.ring();
        // SAFETY: no reference into the mapping is left.
        unsafe { libc::munmap(pool.base.cast(), BLOCKS + pool.blocks * BLOCK_BYTES) };
        Some(outcome)
    }

    fn at<T>(self, offset: usize, count: usize) -> &'static [T] {
        // SAFETY: callers stay within the mapping, with types for which any bits are valid.
        unsafe { std::slice::from_raw_parts(self.base.add(offset).cast(), count) }
    }

    #[inline(always)]
    pub fn header(self) -> &'static Header {
        // SAFETY: as in `at`.
        unsafe { &*self.base.cast() }
    }

    /// Each `KEY=value`, followed in memory by NUL.
    pub fn settings(self) -> impl Iterator<Item = &'static [u8]> + Clone {
        let all = self.at::<u8>(SETTINGS, SETTINGS_BYTES).split(|&byte| byte == 0);
        all.take_while(|pair| !pair.is_empty())
    }

    pub fn setting(self, key: &str) -> Option<&'static [u8]> {
        self.settings().find_map(|pair| pair.strip_prefix(key.as_bytes())?.strip_prefix(b"="))
    }

    /// A bit is set while its block is taken.
    pub(crate) fn bitmap(self) -> &'static [AtomicU64] {
        self.at(BITMAP, self.blocks.div_ceil(64))
    }

    pub(crate) fn slots(self) -> &'static [AtomicU32] {
        self.at(SLOTS, SLOT_COUNT)
    }

    pub(crate) fn text_area(self) -> *mut u8 {
        self.base.wrapping_add(TEXT)
    }

    pub(crate) fn block(self, index: usize) -> &'static crate::Block {
        assert!(index < self.blocks);
        &self.at(BLOCKS + index * BLOCK_BYTES, 1)[0]
    }

    /// Wakes the recorder.
    pub fn ring(self) {
        let bell = &self.header().bell;
        bell.fetch_add(1, Release);
        // SAFETY: the word is valid.
        unsafe { libc::syscall(libc::SYS_futex, bell.as_ptr(), libc::FUTEX_WAKE, 1) };
    }

    /// Waits unless the bell has rung since `heard` was set.
    pub fn listen(self, heard: &mut u32, patience: Duration) {
        let bell = &self.header().bell;
        let (tv_sec, tv_nsec) = (patience.as_secs() as _, patience.subsec_nanos().into());
        let time = libc::timespec { tv_sec, tv_nsec };
        // SAFETY: both pointers are valid.
        unsafe { libc::syscall(libc::SYS_futex, bell.as_ptr(), libc::FUTEX_WAIT, *heard, &time) };
        *heard = bell.load(Acquire);
    }
}

impl Header {
    pub fn ns_per_tick(&self) -> f64 {
        f64::from_bits(self.ns_per_tick.load(Relaxed))
    }
}
