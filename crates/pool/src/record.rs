//! The words of one record: a head, a time, an argument, then a text, types and values.

use crate::Name;

/// Of one record. A longer text must be interned.
const MAX_TEXT_LEN: usize = 4096;
pub const MAX_VALUES: usize = 1200;
const FIXED_WORDS: usize = 3;
const HAS_TEXT: u64 = 0x80;

/// What a record does, and what its argument is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Op {
    /// A [`Place`].
    Push = 1,
    /// A [`Place`]. Its values, if it has any, replace those of the push.
    Pop,
    /// An id.
    Start,
    /// An id.
    End,
    /// Its start.
    Span,
    /// Its start. Both times are nanoseconds of the monotonic clock.
    SpanNs,
    ThreadEnd,
}

/// Where a span lies in one of a thread's stacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub lane: u16,
    /// How many spans lie below it.
    pub depth: u32,
    /// The fewest spans that were open since the lane's last record. It tells the recorder which
    /// ones ended while records were dropped, so that it never pairs the wrong ends.
    pub floor: u32,
}

impl Place {
    const MASK: u32 = (1 << 24) - 1;

    #[inline(always)]
    pub fn word(self) -> u64 {
        let level = |level: u32| u64::from(level.min(Self::MASK));
        u64::from(self.lane) << 48 | level(self.depth) << 24 | level(self.floor)
    }

    #[inline(always)]
    pub fn of(word: u64) -> Self {
        let level = |bits: u64| bits as u32 & Self::MASK;
        Self { lane: (word >> 48) as u16, depth: level(word >> 24), floor: level(word) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Unknown,
    Integer(i64),
    Real(f64),
    Text(Name),
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl From<$type> for Value {
            #[inline(always)]
            fn from(number: $type) -> Self {
                Self::Integer(number as i64)
            }
        }
    )*};
}
integers!(bool u8 u16 i32 u32 i64 u64 isize usize);

impl From<Name> for Value {
    fn from(name: Name) -> Self {
        Self::Text(name)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    #[inline(always)]
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Unknown, T::into)
    }
}

// If the variants shared a word, reading it whole would stall on the half just written.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u32)]
pub enum Label<'a> {
    Name(Name),
    /// Copied into the record, which suits texts of which there may be any number.
    Text(&'a [u8]),
}

impl Label<'_> {
    #[inline(always)]
    pub fn fits(self) -> bool {
        !matches!(self, Label::Text(text) if text.len() > MAX_TEXT_LEN)
    }
}

/// A record to be written. Its label must fit, and it has at most [`MAX_VALUES`].
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    pub op: Op,
    pub kind: u8,
    pub time: u64,
    pub argument: u64,
    pub label: Label<'a>,
    pub values: &'a [Value],
}

#[inline(always)]
fn word_count(text_len: usize, values: usize) -> usize {
    FIXED_WORDS + text_len.div_ceil(8) + values.div_ceil(8) + values
}

impl Entry<'_> {
    #[inline(always)]
    pub(crate) fn word_count(&self) -> usize {
        word_count(
            if let Label::Text(text) = self.label { text.len() } else { 0 },
            self.values.len(),
        )
    }

    /// `out` has room for [`Self::word_count`].
    #[inline(always)]
    pub(crate) unsafe fn write(&self, out: *mut u64) {
        let (flag, name, text) = match self.label {
            Label::Name(name) => (0, name.0, &[][..]),
            Label::Text(text) => (HAS_TEXT, text.len() as u32, text),
        };
        let count = self.values.len();
        let head = self.op as u64 | flag | u64::from(self.kind) << 8 | (count as u64) << 16;
        // SAFETY: the caller's promise.
        unsafe {
            out.cast::<[u64; 3]>().write([head | u64::from(name) << 32, self.time, self.argument]);
            out.add(FIXED_WORDS).cast::<u8>().copy_from_nonoverlapping(text.as_ptr(), text.len());
            let types = out.add(FIXED_WORDS + text.len().div_ceil(8));
            for (index, value) in self.values.iter().enumerate() {
                let (class, bits) = match *value {
                    Value::Unknown => (0, 0),
                    Value::Integer(number) => (1, number as u64),
                    Value::Real(number) => (2, number.to_bits()),
                    Value::Text(name) => (3, name.0.into()),
                };
                types.cast::<u8>().add(index).write(class);
                types.add(count.div_ceil(8) + index).write(bits);
            }
        }
    }
}

/// A record that was read.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    pub op: Op,
    /// All of it.
    pub words: &'a [u64],
}

fn bytes(words: &[u64]) -> &[u8] {
    // SAFETY: the same memory, with a type that has no demands.
    unsafe { std::slice::from_raw_parts(words.as_ptr().cast(), size_of_val(words)) }
}

impl<'a> Record<'a> {
    /// Takes the first record from `words`; `None` if there is no whole one.
    #[inline(always)]
    pub fn take(words: &mut &'a [u64]) -> Option<Self> {
        const OPS: [Op; 7] =
            [Op::Push, Op::Pop, Op::Start, Op::End, Op::Span, Op::SpanNs, Op::ThreadEnd];
        let op = *OPS.get((*words.first()? as usize & 0x7f).wrapping_sub(1))?;
        let whole = Self { op, words };
        let len = word_count(whole.text_len(), whole.value_count());
        (whole.value_count() <= MAX_VALUES).then_some(())?;
        Some(Self { op, words: words.split_off(..len)? })
    }

    #[inline(always)]
    pub fn kind(self) -> u8 {
        (self.words[0] >> 8) as u8
    }

    #[inline(always)]
    pub fn time(self) -> u64 {
        self.words[1]
    }

    #[inline(always)]
    pub fn argument(self) -> u64 {
        self.words[2]
    }

    #[inline(always)]
    fn text_len(self) -> usize {
        if self.words[0] & HAS_TEXT == 0 { 0 } else { (self.words[0] >> 32) as usize }
    }

    #[inline(always)]
    pub fn value_count(self) -> usize {
        usize::from((self.words[0] >> 16) as u16)
    }

    #[inline(always)]
    pub fn label(self) -> Label<'a> {
        match self.words[0] & HAS_TEXT {
            0 => Label::Name(Name((self.words[0] >> 32) as u32)),
            _ => Label::Text(&bytes(&self.words[FIXED_WORDS..])[..self.text_len()]),
        }
    }

    #[inline(always)]
    pub fn values(self) -> impl Iterator<Item = Value> + 'a {
        let rest = &self.words[FIXED_WORDS + self.text_len().div_ceil(8)..];
        let (types, values) = rest.split_at(self.value_count().div_ceil(8));
        bytes(types).iter().zip(values).map(|(class, &bits)| match class {
            1 => Value::Integer(bits as i64),
            2 => Value::Real(f64::from_bits(bits)),
            3 => Value::Text(Name(bits as u32)),
            _ => Value::Unknown,
        })
    }
}
