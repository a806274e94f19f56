//! The kernel's `perf_event`: what it is asked for, and the rings that it fills.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

use wakeline_pool::perf::{self, Attributes};

/// Where the kernel's and our positions lie in a ring's first page.
const HEAD_OFFSET: usize = 1024;
const TAIL_OFFSET: usize = 1032;

pub fn page_bytes() -> usize {
    // SAFETY: it takes no pointer.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// For this thread. Without a CPU, on all.
pub fn open(attributes: &Attributes, cpu: Option<u32>) -> io::Result<OwnedFd> {
    // SAFETY: the descriptor is new.
    perf::open(attributes, cpu, None).map(|file| unsafe { OwnedFd::from_raw_fd(file) })
}

pub struct Ring {
    file: OwnedFd,
    base: *mut u8,
    len: usize,
}

// SAFETY: the mapping is this value's alone.
unsafe impl Send for Ring {}

impl Ring {
    /// `len` is a power of two, and a page at least.
    pub fn map(file: OwnedFd, len: usize) -> io::Result<Self> {
        let (access, whole) = (libc::PROT_READ | libc::PROT_WRITE, page_bytes() + len);
        // SAFETY: a new mapping replaces nothing.
        let base = unsafe {
            libc::mmap(std::ptr::null_mut(), whole, access, libc::MAP_SHARED, file.as_raw_fd(), 0)
        };
        if base == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Self { file, base: base.cast(), len })
    }

    fn position(&self, offset: usize) -> &AtomicU64 {
        // SAFETY: it lies in the first page.
        unsafe { AtomicU64::from_ptr(self.base.add(offset).cast()) }
    }

    /// Visits the records that have come, and makes their room free.
    pub fn drain(&self, mut visit: impl FnMut(&[u8])) {
        let head = self.position(HEAD_OFFSET).load(Acquire);
        let (mut tail, first) = (self.position(TAIL_OFFSET).load(Acquire), page_bytes());
        // SAFETY: the kernel leaves the bytes between the tail and the head alone.
        let bytes = |at, len| unsafe { std::slice::from_raw_parts(self.base.add(first + at), len) };
        while tail < head {
            // Records are aligned, so a header does not wrap.
            let at = tail as usize % self.len;
            let len = usize::from(u16::from_ne_bytes([bytes(at, 8)[6], bytes(at, 8)[7]])).max(8);
            match (at + len).checked_sub(self.len).filter(|&over| over > 0) {
                Some(over) => visit(&[bytes(at, len - over), bytes(0, over)].concat()),
                None => visit(bytes(at, len)),
            }
            tail += len as u64;
        }
        self.position(TAIL_OFFSET).store(head, Release);
    }
}

impl Drop for Ring {
    fn drop(&mut self) {
        // SAFETY: no reference into it is left.
        unsafe { libc::munmap(self.base.cast(), page_bytes() + self.len) };
    }
}

/// Waits until a ring has filled up to its mark. Gives whether `other` is ready.
pub fn wait(rings: &[Ring], other: BorrowedFd<'_>, patience_ms: i32) -> bool {
    let files =
        [other.as_raw_fd()].into_iter().chain(rings.iter().map(|ring| ring.file.as_raw_fd()));
    let mut files: Vec<_> =
        files.map(|fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 }).collect();
    // SAFETY: the length is the array's.
    unsafe { libc::poll(files.as_mut_ptr(), files.len() as _, patience_ms) };
    files[0].revents != 0
}

/// The CPUs that this thread is bound to, and all that its programs could bind themselves to.
pub fn cpus() -> (Vec<u32>, Vec<u32>) {
    type Mask = [u64; 128];
    let get = || {
        let mut mask: Mask = [0; _];
        // SAFETY: the size is the mask's.
        unsafe { libc::sched_getaffinity(0, size_of::<Mask>(), mask.as_mut_ptr().cast()) };
        mask
    };
    let list = |mask: Mask| {
        (0..u64::BITS * mask.len() as u32)
            .filter(|&cpu| mask[cpu as usize / 64] >> (cpu % 64) & 1 == 1)
            .collect()
    };
    // On another thread, so that the program inherits the binding as it was given.
    let widest = std::thread::Builder::new().spawn(move || {
        let all: Mask = [u64::MAX; _];
        // SAFETY: as above.
        unsafe { libc::sched_setaffinity(0, size_of::<Mask>(), all.as_ptr().cast()) };
        get()
    });
    let widest = widest.ok().and_then(|thread| thread.join().ok());
    (list(get()), list(widest.unwrap_or_else(get)))
}
