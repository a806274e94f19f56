//! Opens a `perf_event`, for the recorder's samples and the probe's counters.

use std::io;

/// The kernel's `perf_event_attr`, as of Linux 4.1.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Attributes {
    pub class: u32,
    pub size: u32,
    pub config: u64,
    pub period: u64,
    pub sample_fields: u64,
    pub read_format: u64,
    pub flags: u64,
    pub wakeup_bytes: u32,
    pub breakpoint: [u32; 5],
    pub branch_fields: u64,
    pub registers: u64,
    pub stack_bytes: u32,
    pub clock: i32,
}

const _: () = assert!(size_of::<Attributes>() == 96);

/// Of one thread.
pub const MAX_COUNTERS: usize = 11;
pub const SOFTWARE: u32 = 1;
/// Bits of [`Attributes::flags`].
pub const EXCLUDE_KERNEL: u64 = 1 << 5;
pub const EXCLUDE_HYPERVISOR: u64 = 1 << 6;

/// For the calling thread. Without a CPU, on all. Gives a descriptor that `exec` closes.
pub fn open(attributes: &Attributes, cpu: Option<u32>, leader: Option<i32>) -> io::Result<i32> {
    const CLOSE_ON_EXEC: usize = 8;
    let mut attributes = Attributes { size: size_of::<Attributes>() as u32, ..*attributes };
    let (cpu, leader) = (cpu.map_or(-1, |cpu| cpu as i32), leader.unwrap_or(-1));
    // SAFETY: the pointer is valid for the size that it states.
    let file = unsafe {
        libc::syscall(libc::SYS_perf_event_open, &raw mut attributes, 0, cpu, leader, CLOSE_ON_EXEC)
    };
    if file < 0 { Err(io::Error::last_os_error()) } else { Ok(file as i32) }
}
