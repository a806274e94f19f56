//! The clocks that probes and the recorder share.

/// A reading of the cycle counter or, where that is not to be trusted, of [`monotonic_ns`].
pub type Ticks = u64;

#[inline]
pub fn monotonic_ns() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is valid.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

#[inline(always)]
pub fn ticks(counts_cycles: bool) -> Ticks {
    #[cfg(target_arch = "x86_64")]
    if counts_cycles {
        // SAFETY: every x86-64 has the instruction.
        return unsafe { std::arch::x86_64::_rdtsc() };
    }
    _ = counts_cycles;
    monotonic_ns()
}
