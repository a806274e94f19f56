//! The blocks that threads fill and the recorder empties.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use crate::{Entry, Name, Pool};

pub(crate) const BLOCK_BYTES: usize = 16 << 10;
const WORDS: usize = BLOCK_BYTES / 8 - 8;
/// In [`Block::filled`]: its thread has moved on.
const SEALED: u32 = 1 << 31;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Owner {
    pub pid: u32,
    /// Rises with each `fork` and `exec` in the pool.
    pub image: u32,
    pub tid: u32,
}

#[repr(C)]
pub struct Block {
    /// Orders a thread's blocks. It is 0 until the owner is written.
    ticket: AtomicU64,
    owner: [AtomicU32; 3],
    filled: AtomicU32,
    /// A call that is recorded only if it takes long, so that a kill does not hide it.
    wait_start: AtomicU64,
    wait_name: AtomicU32,
    unused: [u32; 7],
    words: [AtomicU64; WORDS],
}

const _: () = assert!(size_of::<Block>() == BLOCK_BYTES);

/// A thread's place in its block. All zero is one without a block.
#[derive(Clone, Copy, Default)]
pub struct Cursor {
    block: Option<&'static Block>,
    used: u32,
    room: u32,
}

impl Cursor {
    /// Gives whether there was room.
    #[inline(always)]
    pub fn append(&mut self, entry: &Entry<'_>) -> bool {
        let end = self.used as usize + entry.word_count();
        let Some(block) = self.block.filter(|_| end <= self.room as usize) else { return false };
        // SAFETY: there is room, and nobody reads these words before the store below.
        unsafe { entry.write(block.words.as_ptr().add(self.used as usize).cast_mut().cast()) };
        // The recorder's core has read these lines, so writing to them would wait.
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a hint cannot fault.
        unsafe {
            let ahead = block.words.as_ptr().wrapping_add(end + 64);
            std::arch::asm!("prefetchw [{0}]", "prefetchw [{0} + 64]", in(reg) ahead, options(nostack, readonly, preserves_flags));
        }
        self.used = end as u32;
        block.filled.store(self.used, Release);
        true
    }

    pub fn has_block(&self) -> bool {
        self.block.is_some()
    }

    /// A start of 0 says that the thread is in no such call.
    #[inline(always)]
    pub fn show_wait(&self, name: Name, start: u64) {
        if let Some(block) = self.block {
            block.wait_start.store(0, Relaxed);
            block.wait_name.store(name.0, Release);
            block.wait_start.store(start, Release);
        }
    }

    /// Hands the block over.
    pub fn seal(&mut self) {
        if let Self { block: Some(block), used, .. } = std::mem::take(self) {
            block.filled.store(used | SEALED, Release);
        }
    }

    /// Moves on to a new block, if there is one.
    pub fn renew(&mut self, pool: Pool, owner: Owner) -> bool {
        self.seal();
        let header = pool.header();
        let Some(block) = pool.take_block() else { return false };
        header.taken.fetch_add(1, Relaxed);
        let Owner { pid, image, tid } = owner;
        block.owner.iter().zip([pid, image, tid]).for_each(|(word, id)| word.store(id, Relaxed));
        let ticket = header.tickets.fetch_add(1, AcqRel) + 1;
        block.ticket.store(ticket, Release);
        if ticket.is_multiple_of((pool.blocks as u64 / 8).min(64)) {
            pool.ring();
        }
        *self = Self { block: Some(block), used: 0, room: WORDS as u32 };
        true
    }
}

/// A block as the recorder found it.
#[derive(Clone, Copy, Debug)]
pub struct Seen {
    pub index: usize,
    pub ticket: u64,
    pub owner: Owner,
    pub is_sealed: bool,
    pub filled: usize,
    /// The call that its thread was in before `filled` was read, and its start.
    pub wait: Option<(Name, u64)>,
}

impl Pool {
    /// Whether events may take a block. The last few are kept for definitions.
    pub fn has_room(self) -> bool {
        (self.header().taken.load(Relaxed) as usize) < self.blocks - (self.blocks / 64).max(2)
    }

    /// The lowest, so that few pages are ever touched while the recorder keeps up.
    fn take_block(self) -> Option<&'static Block> {
        for (first, word) in (0..).step_by(64).zip(self.bitmap()) {
            let mut bits = word.load(Relaxed);
            while bits != u64::MAX && first + (bits.trailing_ones() as usize) < self.blocks {
                let (index, bit) =
                    (first + bits.trailing_ones() as usize, 1 << bits.trailing_ones());
                bits = word.fetch_or(bit, AcqRel);
                if bits & bit == 0 {
                    return Some(self.block(index));
                }
            }
        }
        None
    }

    /// The blocks in use, each thread's in its order. Of one that is listed, all of its thread's
    /// earlier ones are listed too, and sealed, unless they were released.
    pub fn survey(self, found: &mut Vec<Seen>) {
        found.clear();
        let last_ticket = self.header().tickets.load(Acquire);
        for (first, word) in (0..).step_by(64).zip(self.bitmap()) {
            let bits = word.load(Acquire);
            let taken = (first..self.blocks.min(first + 64))
                .filter(|index| bits >> (index - first) & 1 == 1);
            for index in taken.take(bits.count_ones() as usize) {
                let block = self.block(index);
                let ticket = block.ticket.load(Acquire);
                if !(1..=last_ticket).contains(&ticket) {
                    continue;
                }
                let (start, name) = (block.wait_start.load(Acquire), block.wait_name.load(Acquire));
                let is_waiting = start != 0 && block.wait_start.load(Acquire) == start;
                let [pid, image, tid] = block.owner.each_ref().map(|word| word.load(Relaxed));
                let filled = block.filled.load(Acquire);
                found.push(Seen {
                    index,
                    ticket,
                    owner: Owner { pid, image, tid },
                    is_sealed: filled & SEALED != 0,
                    filled: ((filled & !SEALED) as usize).min(WORDS),
                    wait: is_waiting.then_some((Name(name), start)),
                });
            }
        }
        found.sort_unstable_by_key(|seen| seen.ticket);
    }

    /// Copies a block's words from `from` on, so that they cannot change while they are decoded.
    pub fn copy(self, seen: &Seen, from: usize, out: &mut Vec<u64>) {
        out.clear();
        let words = &self.block(seen.index).words[from.min(seen.filled)..seen.filled];
        out.extend(words.iter().map(|word| word.load(Relaxed)));
    }

    /// For a block that is sealed, or whose thread is gone.
    pub fn release(self, index: usize) {
        let block = self.block(index);
        block.ticket.store(0, Relaxed);
        block.filled.store(0, Relaxed);
        block.wait_start.store(0, Relaxed);
        self.bitmap()[index / 64].fetch_and(!(1 << (index % 64)), Release);
        _ = self.header().taken.fetch_update(Relaxed, Relaxed, |taken| taken.checked_sub(1));
    }
}
