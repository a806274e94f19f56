//! Entry points that differ only in the hook that they run.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::call::{Call, Hook, Signature, Word};

/// MPI takes up to 450, OpenSHMEM 850, and GCC's OpenMP 80 and one for each kind of task.
const FOR_WORDS: usize = 2048;
const FOR_REALS: usize = 32;

static HOOKS: [OnceLock<Hook>; FOR_WORDS + FOR_REALS] = [const { OnceLock::new() }; _];

#[inline(never)]
#[allow(clippy::too_many_arguments)]
#[rustfmt::skip]
extern "C-unwind" fn run(
    a: Word, b: Word, c: Word, d: Word, e: Word, f: Word, rest: &[Word; 7], index: usize, real: f64,
) -> Word {
    let hook = HOOKS[index].get().expect("it is set before its stub is given out");
    let [g, h, i, j, k, l, m] = *rest;
    (hook.handler)(&mut Call { hook, words: [a, b, c, d, e, f, g, h, i, j, k, l, m], real })
}

trait Outcome {
    fn of(word: Word) -> Self;
}

impl Outcome for Word {
    fn of(word: Word) -> Self {
        word
    }
}

impl Outcome for f64 {
    fn of(word: Word) -> Self {
        f64::from_bits(word.0 as u64)
    }
}

#[allow(clippy::too_many_arguments)]
#[rustfmt::skip]
extern "C-unwind" fn stub<R: Outcome, const INDEX: usize>(
    a: Word, b: Word, c: Word, d: Word, e: Word, f: Word,
    g: Word, h: Word, i: Word, j: Word, k: Word, l: Word, m: Word, real: f64,
) -> R {
    R::of(run(a, b, c, d, e, f, &[g, h, i, j, k, l, m], INDEX, real))
}

/// Nested arrays of stubs from `$first` on, two for each step.
macro_rules! stubs {
    ($type:ty, $first:expr;) => { stub::<$type, { $first }> as Signature<$type> };
    ($type:ty, $first:expr; $step:literal $($rest:literal)*) => {
        [stubs!($type, $first; $($rest)*), stubs!($type, $first + $step; $($rest)*)]
    };
}

// SAFETY: nested arrays lie in memory as one.
static WORD_STUBS: [Signature<Word>; FOR_WORDS] =
    unsafe { std::mem::transmute(stubs!(Word, 0; 1024 512 256 128 64 32 16 8 4 2 1)) };
// SAFETY: as above.
static REAL_STUBS: [Signature<f64>; FOR_REALS] =
    unsafe { std::mem::transmute(stubs!(f64, FOR_WORDS; 16 8 4 2 1)) };

/// The address of a function that runs this hook, unless all are taken.
pub fn give(hook: Hook) -> Option<usize> {
    static TAKEN: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];
    let next = TAKEN[usize::from(hook.gives_real)].fetch_add(1, Relaxed);
    let (index, address) = match hook.gives_real {
        true => (FOR_WORDS + next, *REAL_STUBS.get(next)? as usize),
        false => (next, *WORD_STUBS.get(next)? as usize),
    };
    HOOKS[index].set(hook).ok().map(|()| address)
}
