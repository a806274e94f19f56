//! Zeroed memory for each thread.
//!
//! A library's `thread_local!` goes through `__tls_get_addr`. That may call `malloc`, whose locks we
//! wrap, and costs a tenth of an event. Stable Rust has no other way to the initial-exec model.

/// Defines a function that gives the address of this thread's value. Its name is also a symbol's.
#[macro_export]
macro_rules! thread_memory {
    ($name:ident: $type:ty) => {
        #[cfg(target_arch = "x86_64")]
        std::arch::global_asm!(
            ".pushsection .tbss,\"awT\",@nobits",
            ".balign 16",
            concat!(".globl ", stringify!($name)),
            concat!(".hidden ", stringify!($name)),
            concat!(stringify!($name), ": .zero {size}"),
            ".popsection",
            size = const size_of::<$type>(),
        );

        #[cfg(target_arch = "x86_64")]
        #[inline(always)]
        fn $name() -> *mut $type {
            let address;
            // SAFETY: this is how the ABI finds an initial-exec variable.
            unsafe {
                std::arch::asm!(
                    "mov {0}, qword ptr fs:[0]",
                    concat!("add {0}, qword ptr [rip + ", stringify!($name), "@GOTTPOFF]"),
                    out(reg) address,
                    options(nostack, readonly, pure),
                );
            }
            address
        }

        #[cfg(not(target_arch = "x86_64"))]
        #[inline(always)]
        fn $name() -> *mut $type {
            use std::cell::UnsafeCell;
            use std::mem::MaybeUninit;
            thread_local! {
                static MEMORY: UnsafeCell<MaybeUninit<$type>> =
                    const { UnsafeCell::new(MaybeUninit::zeroed()) };
            }
            MEMORY.with(|memory| memory.get().cast())
        }
    };
}
