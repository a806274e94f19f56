//! Reads a thread's `perf_event` counters, for the recorder to subtract.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use wakeline_pool::perf::{self, Attributes, MAX_COUNTERS};
use wakeline_pool::{Pool, Value};

/// The values of the group, and their ids.
const READ_FORMAT: u64 = 1 << 2 | 1 << 3;
/// The kernel never takes turns with them, so no value is an estimate.
const PINNED: u64 = 1 << 2;
const DISABLED: u64 = 1;
const ENABLE: u64 = 0x2400;
const GET_ID: u64 = 0x8008_2407;
/// Programs count on getting the lowest free descriptors.
const LOWEST_FILE: i32 = 256;

static ARE_WANTED: AtomicBool = AtomicBool::new(false);

pub fn begin(pool: Pool) {
    ARE_WANTED.store(pool.setting("counters").is_some(), Relaxed);
}

#[inline(always)]
pub fn are_wanted() -> bool {
    ARE_WANTED.load(Relaxed)
}

/// All zero is a group that is not open yet.
#[derive(Default)]
pub struct Counters {
    /// Each with the kernel's id of its event.
    files: [(i32, u64); MAX_COUNTERS],
    len: usize,
    has_failed: bool,
}

fn id_of(file: i32) -> Option<u64> {
    let mut id = 0u64;
    // SAFETY: the request writes one word, and no other kind of file knows it.
    (unsafe { libc::syscall(libc::SYS_ioctl, file, GET_ID, &raw mut id) } == 0).then_some(id)
}

impl Counters {
    fn open(&mut self, pool: Pool) -> Option<()> {
        for counter in str::from_utf8(pool.setting("counters")?).ok()?.split(',') {
            let mut numbers = counter.split(':').map(str::parse::<u64>);
            let mut next = || numbers.next()?.ok();
            let (class, config, flags) = (next()? as u32, next()?, next()?);
            let leader = self.files[..self.len].first().map(|&(file, _)| file);
            let flags = if leader.is_none() { flags | PINNED | DISABLED } else { flags };
            let attributes = Attributes {
                class,
                config,
                flags,
                read_format: READ_FORMAT,
                ..Attributes::default()
            };
            let mut file = perf::open(&attributes, None, leader).ok()?;
            // SAFETY: the descriptor is ours.
            unsafe {
                let high = libc::syscall(libc::SYS_fcntl, file, libc::F_DUPFD_CLOEXEC, LOWEST_FILE);
                if high >= 0 {
                    libc::syscall(libc::SYS_close, std::mem::replace(&mut file, high as i32));
                }
            }
            *self.files.get_mut(self.len)? = (file, id_of(file)?);
            self.len += 1;
        }
        // One that joins a running group may not count until the thread is next switched in.
        // SAFETY: the request takes no pointer.
        (unsafe { libc::syscall(libc::SYS_ioctl, self.files[0].0, ENABLE, 0usize) } == 0)
            .then_some(())
    }

    pub fn close(&mut self) {
        let Self { files, len, .. } = std::mem::take(self);
        for &(file, _) in files[..len].iter().filter(|&&(file, id)| id_of(file) == Some(id)) {
            // SAFETY: the descriptor is still ours.
            unsafe { libc::syscall(libc::SYS_close, file) };
        }
    }

    /// The group's id, and then the counts. Nothing if they cannot be had.
    pub fn read<'a>(&mut self, pool: Pool, out: &'a mut [Value; 1 + MAX_COUNTERS]) -> &'a [Value] {
        // The program may have closed it, and have a file of its own under that number.
        if self.len > 0 && id_of(self.files[0].0) != Some(self.files[0].1) {
            self.close();
        }
        if self.len == 0 && !self.has_failed && self.open(pool).is_none() {
            self.close();
            self.has_failed = true;
        }
        let ((leader, id), mut words) = (self.files[0], [0u64; 1 + 2 * MAX_COUNTERS]);
        if self.len > 0 {
            // SAFETY: the length is the array's.
            unsafe { libc::syscall(libc::SYS_read, leader, &raw mut words, size_of_val(&words)) };
        }
        if self.len == 0 || words[0] != self.len as u64 {
            return &[];
        }
        let counts = [id].into_iter().chain(words.into_iter().skip(1).step_by(2));
        out.iter_mut().zip(counts).for_each(|(value, count)| *value = count.into());
        &out[..=self.len]
    }
}
