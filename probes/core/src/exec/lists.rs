//! `execl` and its kin, which Rust cannot define because they are variadic.

use std::ffi::{c_char, c_int};

use super::{EXECVE, EXECVPE, Strings, environ, exec};

/// Puts the arguments that came in registers next to those on the stack, and so calls `$array` with
/// one array.
macro_rules! with_array {
    ($($name:ident $array:ident)*) => {$(
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name() {
            #[cfg(target_arch = "x86_64")]
            std::arch::naked_asm!(
                "pop rax", "push r9", "push r8", "push rcx", "push rdx", "push rsi",
                "mov rsi, rsp",
                "push rax",
                "call {}",
                "pop rcx", "add rsp, 40", "push rcx", "ret",
                sym $array,
            );
            #[cfg(target_arch = "aarch64")]
            std::arch::naked_asm!(
                "stp x29, x30, [sp, -80]!", "mov x29, sp",
                "str x1, [sp, 24]", "stp x2, x3, [sp, 32]", "stp x4, x5, [sp, 48]", "stp x6, x7, [sp, 64]",
                "add x1, sp, 24",
                "bl {}",
                "ldp x29, x30, [sp], 80", "ret",
                sym $array,
            );
        }
    )*};
}
with_array!(execl plain execlp searching execle with_variables);

unsafe extern "C" fn plain(path: *const c_char, arguments: Strings) -> c_int {
    // SAFETY: as in `exec`.
    unsafe { exec(&EXECVE, path, arguments, environ) }
}

unsafe extern "C" fn searching(file: *const c_char, arguments: Strings) -> c_int {
    // SAFETY: as in `exec`.
    unsafe { exec(&EXECVPE, file, arguments, environ) }
}

unsafe extern "C" fn with_variables(path: *const c_char, arguments: Strings) -> c_int {
    // SAFETY: the environment follows the null pointer that ends the arguments.
    unsafe {
        let count = super::environment::each(arguments).count();
        exec(&EXECVE, path, arguments, arguments.add(count + 1).read().cast())
    }
}
