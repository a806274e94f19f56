//! Each thread's zeroed memory for its [`Thread`].
//!
//! A library's `thread_local!` goes through `__tls_get_addr`. That may call `malloc`, whose locks we
//! wrap, and costs a tenth of an event. Stable Rust has no other way to the initial-exec model.

use crate::thread::Thread;

#[cfg(target_arch = "x86_64")]
std::arch::global_asm!(
    ".pushsection .tbss,\"awT\",@nobits",
    ".balign 16",
    ".globl wakeline_thread",
    ".hidden wakeline_thread",
    "wakeline_thread: .zero {size}",
    ".popsection",
    size = const size_of::<Thread>(),
);

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn thread() -> *mut Thread {
    let address;
    // SAFETY: this is how the ABI finds an initial-exec variable.
    unsafe {
        std::arch::asm!(
            "mov {0}, qword ptr fs:[0]",
            "add {0}, qword ptr [rip + wakeline_thread@GOTTPOFF]",
            out(reg) address,
            options(nostack, readonly, pure),
        );
    }
    address
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
pub fn thread() -> *mut Thread {
    use std::cell::UnsafeCell;
    use std::mem::MaybeUninit;
    thread_local!(static THREAD: UnsafeCell<MaybeUninit<Thread>> = const { UnsafeCell::new(MaybeUninit::zeroed()) });
    THREAD.with(|thread| thread.get().cast())
}
