//! Turns a copy of registers and stack into functions.

use framehop::{
    CacheNative, FrameAddress, MayAllocateDuringUnwind, UnwindRegsNative, Unwinder as _,
};

use super::Backtrace;
use super::message::Snapshot;
use super::space::{Files, Space};
use crate::elf::{Text, Unwinder};

const MAX_FRAMES: usize = 512;

/// A function and its module.
pub type Frame = (Text, Text);

/// A frame that stands for no function.
fn note(text: &str) -> Frame {
    (text.as_bytes().into(), text.as_bytes().into())
}

#[cfg(target_arch = "x86_64")]
fn first_registers([instruction, top, frame, _]: [u64; 4]) -> UnwindRegsNative {
    UnwindRegsNative::new(instruction, top, frame)
}

/// Grace signs return addresses in the bits that no address uses. Our own stack lies near the top
/// of the address space, and so shows which those are.
#[cfg(target_arch = "aarch64")]
fn first_registers([_, top, frame, link]: [u64; 4]) -> UnwindRegsNative {
    let highest = (&raw const link as u64).max(top);
    let mask = framehop::aarch64::PtrAuthMask::from_max_known_address(highest);
    UnwindRegsNative::new_with_ptr_auth_mask(mask, link, top, frame)
}

pub struct Stacks {
    backtrace: Backtrace,
    files: Files,
    cache: CacheNative<MayAllocateDuringUnwind>,
    /// It knows no tables, and so follows frame pointers.
    plain: Unwinder,
}

impl Stacks {
    pub fn new(backtrace: Backtrace) -> Self {
        Self { backtrace, files: Files::new(), cache: CacheNative::new(), plain: Unwinder::new() }
    }

    /// From the innermost out. Also gives whether every address was in a known mapping.
    pub fn unwind(&mut self, pid: u32, space: &Space, sample: &Snapshot) -> (Vec<Frame>, bool) {
        let mut frames = Vec::from_iter(sample.is_in_kernel.then(|| note("[kernel]")));
        let Some([instruction, top, frame, link]) = sample.registers else { return (frames, true) };
        let mut registers = first_registers([instruction, top, frame, link]);
        let mut read = |address: u64| {
            let rest = sample.stack.get(address.wrapping_sub(top) as usize..);
            rest.and_then(<[u8]>::first_chunk).map(|&word| u64::from_ne_bytes(word)).ok_or(())
        };
        let (mut address, mut is_mapped) = (instruction, true);
        for depth in 0..MAX_FRAMES {
            // A return address can lie after the end of the function that made the call.
            let back = u64::from(depth > 0);
            let inside = address.wrapping_sub(back);
            let Some(mapping) = space.at(inside) else {
                is_mapped = false;
                break;
            };
            let elf = self.files.get(pid, mapping);
            let mut elf = elf.as_ref().map(|elf| elf.borrow_mut());
            let offset = (inside - mapping.start).wrapping_add(mapping.offset);
            let found = elf.as_mut().and_then(|elf| Some((elf.address_at(offset)?, elf)));
            let (own, name, tables) = match found {
                Some((own, elf)) => (own, elf.function_at(own), Some(&elf.unwinder)),
                None => (inside, note("[unknown]").0, None),
            };
            frames.push((name, mapping.path.clone()));
            let unwinder = match self.backtrace {
                Backtrace::None => return (frames, true),
                Backtrace::Dwarf => tables.unwrap_or(&self.plain),
                Backtrace::FramePointers => &self.plain,
            };
            let place =
                FrameAddress::from_return_address(own.wrapping_add(1)).filter(|_| depth > 0);
            let place = place.unwrap_or(FrameAddress::from_instruction_pointer(own));
            match unwinder.unwind_frame(place, &mut registers, &mut self.cache, &mut read) {
                Ok(Some(caller)) => address = caller,
                Ok(None) => return (frames, true),
                Err(_) => break,
            }
        }
        frames.push(note("[incomplete stack]"));
        (frames, is_mapped)
    }
}
