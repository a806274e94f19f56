//! Logs a call of a function whose type is unknown.
//!
//! A thunk takes its return address off the stack and calls the function from the very same place,
//! so that any arguments are where the function expects them. Meanwhile `rbx` points to a [`Frame`].

use std::arch::naked_asm;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use wakeline_probe::{Call, Event, Kind, Name, enter, intern, keeping_errno, warn};

use crate::objects::{Object, Slot};

const COUNT: usize = 4096;
const THUNK_BYTES: usize = 12;
/// A thunk's first instruction gives the address of its second.
const FIRST_INSTRUCTION_BYTES: usize = 7;

struct Target {
    kind: Kind,
    name: Name,
    function: AtomicUsize,
    /// If `function` was at first the loader's stub, which binds this slot when it is called.
    lazy: Option<(Slot, usize)>,
}

static TARGETS: [OnceLock<Target>; COUNT] = [const { OnceLock::new() }; COUNT];

#[repr(C)]
struct Frame {
    return_address: usize,
    rbx: usize,
    function: usize,
    index: usize,
    call: Option<Call>,
}

fn thunk(index: usize) -> usize {
    thunks as *const () as usize + index * THUNK_BYTES
}

/// The object must have been relocated.
pub fn divert(object: &Object<'_>, slot: Slot, kind: Kind, name: &[u8]) {
    // SAFETY: the object is loaded.
    let function = unsafe { slot.get() };
    // A weak symbol that nothing defines is null.
    if function == 0 || (thunk(0)..thunk(COUNT)).contains(&function) {
        return;
    }
    let (name, lazy) = (intern(name), object.holds(function).then_some((slot, function)));
    // All who call one function get one thunk, so that their pointers to it stay equal.
    let index = TARGETS.iter().position(|target| {
        let target = target.get_or_init(|| Target { kind, name, function: function.into(), lazy });
        target.name == name && target.function.load(SeqCst) == function
    });
    // SAFETY: the thunk passes everything on.
    if !index.is_some_and(|index| unsafe { slot.set(thunk(index)) }) {
        warn(
            "some functions of cuBLAS or cuDNN could not be diverted, and their calls are missing",
        );
    }
}

extern "C" fn before(second_instruction: usize, return_address: usize, rbx: usize) -> Box<Frame> {
    let index = (second_instruction - FIRST_INSTRUCTION_BYTES - thunk(0)) / THUNK_BYTES;
    let target = TARGETS[index].wait();
    let function = target.function.load(SeqCst);
    let mut frame =
        keeping_errno(|| Box::new(Frame { return_address, rbx, function, index, call: None }));
    frame.call = Some(enter(Event::named(target.kind, target.name, &[])));
    frame
}

extern "C" fn after(frame: Box<Frame>) {
    frame.call.map(|call| call.leave(&[]));
    let target = TARGETS[frame.index].wait();
    if let Some((slot, _)) = target.lazy.filter(|&(_, stub)| stub == frame.function) {
        // SAFETY: its object has just called through it.
        let bound = unsafe { slot.get() };
        if bound != thunk(frame.index) {
            target.function.store(bound, SeqCst);
            // SAFETY: as above.
            unsafe { slot.set(thunk(frame.index)) };
        }
    }
    keeping_errno(|| drop(frame));
}

#[unsafe(naked)]
extern "C" fn thunks() {
    naked_asm!(
        ".rept {count}",
        "lea r11, [rip]",
        // A jump, spelled out so that all have one length.
        ".byte 0xe9",
        ".long {common} - . - 4",
        ".endr",
        count = const COUNT,
        common = sym common,
    )
}

#[unsafe(naked)]
extern "C" fn common() {
    naked_asm!(
        ".cfi_startproc",
        ".irp register, rax, rdi, rsi, rdx, rcx, r8, r9",
        "push \\register",
        ".cfi_adjust_cfa_offset 8",
        ".endr",
        "sub rsp, 128",
        ".cfi_adjust_cfa_offset 128",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movups [rsp + 16 * \\n], xmm\\n",
        ".endr",
        "mov rdi, r11",
        "mov rsi, [rsp + 184]",
        "mov rdx, rbx",
        "call {before}",
        "mov rbx, rax",
        // The caller's rbx is at rbx + 8.
        ".cfi_escape 0x10, 3, 2, 0x73, 8",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movups xmm\\n, [rsp + 16 * \\n]",
        ".endr",
        "add rsp, 128",
        ".cfi_adjust_cfa_offset -128",
        ".irp register, r9, r8, rcx, rdx, rsi, rdi, rax",
        "pop \\register",
        ".cfi_adjust_cfa_offset -8",
        ".endr",
        "add rsp, 8",
        // The return address is at rbx. Unwinders tell frames apart by their addresses, so this one
        // claims a word that it does not have, and says that the caller's rsp is that much lower.
        ".cfi_escape 0x10, 16, 2, 0x73, 0",
        ".cfi_escape 0x14, 7, 1",
        "call [rbx + 16]",
        "push [rbx]",
        ".cfi_restore rsp",
        ".cfi_offset rip, -8",
        "push rax",
        "push rdx",
        "sub rsp, 40",
        ".cfi_adjust_cfa_offset 56",
        "movups [rsp], xmm0",
        "movups [rsp + 16], xmm1",
        "mov rdi, rbx",
        "mov rbx, [rbx + 8]",
        ".cfi_restore rbx",
        "call {after}",
        "movups xmm0, [rsp]",
        "movups xmm1, [rsp + 16]",
        "add rsp, 40",
        "pop rdx",
        "pop rax",
        ".cfi_adjust_cfa_offset -56",
        "ret",
        ".cfi_endproc",
        before = sym before,
        after = sym after,
    )
}
