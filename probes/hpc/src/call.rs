//! A call that was redirected, with its arguments as machine words.
//!
//! Every argument of these runtimes is an integer or a pointer, but for at most one real number.
//! On 64-bit Linux each takes a register or a word of the stack, and a function ignores those past
//! its own. So one signature serves all functions, whatever type a library gives its handles.

use std::cell::Cell;
use std::mem::{ManuallyDrop, MaybeUninit, transmute};

use wakeline_probe::Name;

/// As many as `MPI_Rget_accumulate` has.
pub const WORDS: usize = 13;

#[rustfmt::skip]
pub type Signature<R> = unsafe extern "C-unwind" fn(
    Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, f64,
) -> R;

/// An argument or a result. Reading through one relies on the runtime's standard, as the runtime
/// itself does: a handler reads only what the call reads or has written.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Word(pub usize);

impl Word {
    pub const NULL: Self = Self(0);

    /// The upper half of an `int`'s word may hold anything.
    pub fn int(self) -> i32 {
        self.0 as i32
    }

    /// An element of the array that it points to.
    pub fn at<T: Copy>(self, index: usize) -> T {
        // SAFETY: see the type.
        unsafe { (self.0 as *const T).add(index).read_unaligned() }
    }

    pub fn plus(self, bytes: usize) -> Self {
        Self(self.0.wrapping_add(bytes))
    }

    pub fn to<T: ?Sized>(place: &mut T) -> Self {
        Self(std::ptr::from_mut(place).cast::<u8>() as usize)
    }
}

impl From<i32> for Word {
    fn from(number: i32) -> Self {
        Self(number as usize)
    }
}

/// A function of a runtime.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function(pub usize);

impl Function {
    #[inline(always)]
    fn with<R>(self, words: &[Word; WORDS], real: f64) -> R {
        let [a, b, c, d, e, f, g, h, i, j, k, l, m] = *words;
        // SAFETY: see the module.
        unsafe {
            transmute::<usize, Signature<R>>(self.0)(a, b, c, d, e, f, g, h, i, j, k, l, m, real)
        }
    }

    #[inline(always)]
    pub fn call<const N: usize>(self, words: [Word; N]) -> Word {
        self.with(&std::array::from_fn(|at| words.get(at).copied().unwrap_or_default()), 0.0)
    }
}

pub type Handler = Box<dyn Fn(&mut Call) -> Word + Send + Sync>;

pub struct Hook {
    pub function: Function,
    pub name: Name,
    pub gives_real: bool,
    pub handler: Handler,
}

pub struct Call {
    pub hook: &'static Hook,
    pub words: [Word; WORDS],
    pub real: f64,
}

impl Call {
    /// Runs the runtime's own function. A real result is given as its bits.
    #[inline]
    pub fn forward(&self) -> Word {
        let function = self.hook.function;
        match self.hook.gives_real {
            true => Word(function.with::<f64>(&self.words, self.real).to_bits() as usize),
            false => function.with(&self.words, self.real),
        }
    }

    /// As [`Self::forward`], with one argument replaced.
    #[inline]
    pub fn forward_with(&self, place: usize, word: Word) -> Word {
        let words = std::array::from_fn(|at| if at == place { word } else { self.words[at] });
        self.hook.function.with(&words, self.real)
    }

    /// Handles the call unless the thread is in another, as when MPI-IO sends messages.
    #[inline(always)]
    pub fn if_outermost(&mut self, handle: impl FnOnce(&mut Self) -> Word) -> Word {
        thread_local!(static FRAME: Cell<usize> = const { Cell::new(0) });
        // Stacks grow down, so a call in a frame that is no higher was left by an exception.
        let frame = std::ptr::from_mut(self) as usize;
        FRAME.with(|outer| {
            if outer.get() > frame {
                return self.forward();
            }
            outer.set(frame);
            let result = handle(self);
            outer.set(0);
            result
        })
    }
}

/// Lends uninitialised memory, which is leaked if `work` unwinds.
#[inline(always)]
pub fn with_room<T>(bytes: usize, work: impl FnOnce(Word) -> T) -> T {
    let mut near = MaybeUninit::<[u64; 64]>::uninit();
    let words = if bytes <= size_of_val(&near) { 0 } else { bytes.div_ceil(8) };
    let mut far = ManuallyDrop::new(Vec::<u64>::with_capacity(words));
    let room = if words == 0 { Word::to(&mut near) } else { Word::to(far.spare_capacity_mut()) };
    let outcome = work(room);
    ManuallyDrop::into_inner(far);
    outcome
}
