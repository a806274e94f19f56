//! Texts that all processes of a pool refer to by number.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use crate::Pool;
use crate::layout::{SLOT_COUNT, TEXT_BYTES};

/// Equal texts have equal names, in every process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Name(pub u32);

impl Name {
    pub const EMPTY: Self = Self(0);
}

/// What becomes of the calls of a function. It is kept with its name, for all processes to see.
pub enum Fate {}

impl Fate {
    pub const KEPT: u8 = 0;
    pub const FILTERED: u8 = 1;
    pub const THROTTLED: u8 = 2;
}

/// A fate and a length.
const HEAD_BYTES: u32 = 5;
const MAX_LEN: usize = 1 << 20;
const MAX_PROBES: usize = 128;

fn hash(text: &[u8]) -> usize {
    let mix =
        |hash: u64, word: u64| (hash.rotate_left(26) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let (words, rest) = text.as_chunks();
    let whole = words.iter().map(|&word| u64::from_le_bytes(word));
    (whole.chain(rest.iter().map(|&byte| byte.into())).fold(1, mix) >> 40) as usize
}

impl Pool {
    /// A text is cut at 1 MiB. One that finds no room is counted, and becomes the empty one.
    pub fn intern(self, text: &[u8]) -> Name {
        if text.is_empty() {
            return Name::EMPTY;
        }
        let text = &text[..text.len().min(MAX_LEN)];
        let (first, mut own) = (hash(text), None);
        for slot in (first..first + MAX_PROBES).map(|at| &self.slots()[at % SLOT_COUNT]) {
            let mut found = slot.load(Acquire);
            if found == 0 {
                own = own.or_else(|| self.store(text));
                let Some(own) = own else { break };
                found =
                    slot.compare_exchange(0, own, AcqRel, Acquire).map_or_else(|won| won, |_| own);
            }
            if self.text(Name(found)) == Some(text) {
                return Name(found);
            }
        }
        self.header().unnamed.fetch_add(1, Relaxed);
        Name::EMPTY
    }

    /// A name is the offset of its text, which follows its fate and its length.
    fn store(self, text: &[u8]) -> Option<u32> {
        let grow = |used: u32| {
            used.checked_add(text.len() as u32 + HEAD_BYTES)
                .filter(|&end| end as usize <= TEXT_BYTES)
        };
        let at = self.header().text_len.fetch_update(Relaxed, Relaxed, grow).ok()?;
        // SAFETY: these bytes were reserved just now.
        unsafe {
            let place = self.text_area().add(at as usize + 1);
            place.cast::<u32>().write_unaligned(text.len() as u32);
            place.add(4).copy_from_nonoverlapping(text.as_ptr(), text.len());
        }
        Some(at + HEAD_BYTES)
    }

    /// A [`Fate`]; `None` for the empty name.
    pub fn fate(self, Name(at): Name) -> Option<&'static AtomicU8> {
        let at = at.checked_sub(HEAD_BYTES).filter(|&at| (at as usize) < TEXT_BYTES)?;
        // SAFETY: the bounds are checked, and the byte is used in no other way.
        Some(unsafe { AtomicU8::from_ptr(self.text_area().add(at as usize)) })
    }

    /// `None` for what cannot be a name.
    #[inline]
    pub fn text(self, Name(at): Name) -> Option<&'static [u8]> {
        let at = at as usize;
        if !(4..=TEXT_BYTES).contains(&at) {
            return (at == 0).then_some(b"");
        }
        // SAFETY: the bounds are checked, and a text is not written again once it has a name.
        unsafe {
            let place = self.text_area().add(at);
            let len = place.sub(4).cast::<u32>().read_unaligned() as usize;
            (len <= MAX_LEN.min(TEXT_BYTES - at)).then(|| std::slice::from_raw_parts(place, len))
        }
    }
}
