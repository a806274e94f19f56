//! The values of a table, laid out as Arrow has them, so that Python needs no copy.

use std::fmt;

use wakeline_formats::tables;

/// One value of a [`Column`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// It was not recorded, or does not apply.
    Null,
    /// A truth value.
    Boolean(bool),
    /// A whole number. Times are nanoseconds.
    Integer(i64),
    /// A number with a fraction.
    Real(f64),
    /// A name from a trace may hold any character, so escape it before it is shown.
    Text(&'a str),
}

/// What the values of a [`Column`] are, apart from [`Value::Null`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// It has no other value, and nothing else tells its type.
    Null,
    /// [`Value::Boolean`].
    Boolean,
    /// [`Value::Integer`].
    Integer,
    /// [`Value::Real`].
    Real,
    /// [`Value::Text`].
    Text,
}

impl<'a> Value<'a> {
    /// The whole number, if it is one.
    pub fn as_i64(self) -> Option<i64> {
        if let Self::Integer(number) = self { Some(number) } else { None }
    }

    /// The number, whole or not.
    pub fn as_f64(self) -> Option<f64> {
        if let Self::Real(number) = self { Some(number) } else { Some(self.as_i64()? as f64) }
    }

    /// The text, if it is one.
    pub fn as_str(self) -> Option<&'a str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    fn class(self) -> Type {
        match self {
            Self::Null => Type::Null,
            Self::Boolean(_) => Type::Boolean,
            Self::Integer(_) => Type::Integer,
            Self::Real(_) => Type::Real,
            Self::Text(_) => Type::Text,
        }
    }
}

/// [`Value::Null`] is `n/a`.
impl fmt::Display for Value<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => out.pad("n/a"),
            Self::Boolean(truth) => truth.fmt(out),
            Self::Integer(number) => number.fmt(out),
            Self::Real(number) => number.fmt(out),
            Self::Text(text) => text.fmt(out),
        }
    }
}

#[doc(hidden)]
impl<'a> From<&'a tables::Value<'_>> for Value<'a> {
    fn from(value: &'a tables::Value<'_>) -> Self {
        match value {
            tables::Value::Null => Self::Null,
            tables::Value::Integer(number) => Self::Integer(*number),
            tables::Value::Real(number) => Self::Real(*number),
            tables::Value::Text(text) => Self::Text(text),
        }
    }
}

#[doc(hidden)]
impl From<tables::Type> for Type {
    fn from(class: tables::Type) -> Self {
        match class {
            tables::Type::Integer => Self::Integer,
            tables::Type::Real => Self::Real,
            tables::Type::Text => Self::Text,
            tables::Type::Boolean => Self::Boolean,
        }
    }
}

/// A named column of a [`Table`](crate::Table), whose values have one [`Type`].
#[derive(Clone, Debug)]
pub struct Column {
    name: String,
    class: Type,
    len: usize,
    /// A bit for each row that is not null.
    known: Vec<u8>,
    /// The bits of each number. For texts, 0 and then where each ends.
    words: Vec<u64>,
    text: String,
    truths: Vec<u8>,
    /// Whether a value had to change to fit the type of the others.
    pub(super) is_mixed: bool,
}

impl Column {
    pub(super) fn new(name: String, class: Type) -> Self {
        let (known, text, truths) = Default::default();
        let words = if class == Type::Text { vec![0] } else { Vec::new() };
        Self { name, class, len: 0, known, words, text, truths, is_mixed: false }
    }

    /// As in the command's CSV.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What its values are.
    pub fn value_type(&self) -> Type {
        self.class
    }

    /// The value in a row.
    ///
    /// # Panics
    ///
    /// If the table has no such row.
    pub fn get(&self, row: usize) -> Value<'_> {
        assert!(row < self.len, "there is no row {row} among {}", self.len);
        let bit = |bits: &[u8]| bits[row / 8] >> (row % 8) & 1 == 1;
        match if bit(&self.known) { self.class } else { Type::Null } {
            Type::Null => Value::Null,
            Type::Boolean => Value::Boolean(bit(&self.truths)),
            Type::Integer => Value::Integer(self.words[row] as i64),
            Type::Real => Value::Real(f64::from_bits(self.words[row])),
            Type::Text => {
                Value::Text(&self.text[self.words[row] as usize..self.words[row + 1] as usize])
            }
        }
    }

    /// Its values, from the first row on.
    pub fn values(&self) -> impl ExactSizeIterator<Item = Value<'_>> {
        (0..self.len).map(|row| self.get(row))
    }

    /// Arrow's validity bitmap, its 64-bit values or offsets, and its bytes of text or of bits.
    #[doc(hidden)]
    pub fn buffers(&self) -> (&[u8], &[u64], &[u8]) {
        let bytes = if self.class == Type::Text { self.text.as_bytes() } else { &self.truths };
        (&self.known, &self.words, bytes)
    }

    /// Takes a type that holds both the earlier values and this one.
    #[inline]
    pub(super) fn push(&mut self, value: Value<'_>) {
        let (row, is_known) = (self.len, value != Value::Null);
        match (self.class, value) {
            (Type::Null, Value::Null) => {}
            (Type::Integer | Type::Real, Value::Null) => self.words.push(0),
            (Type::Integer, Value::Integer(number)) => self.words.push(number as u64),
            (Type::Real, Value::Real(number)) => self.words.push(number.to_bits()),
            (Type::Real, Value::Integer(number)) => {
                self.is_mixed |= number as f64 as i128 != i128::from(number);
                self.words.push((number as f64).to_bits());
            }
            (Type::Boolean, Value::Null | Value::Boolean(_)) => {
                push_bit(&mut self.truths, row, value == Value::Boolean(true));
            }
            (Type::Text, _) => {
                match value {
                    Value::Null => {}
                    Value::Text(text) => self.text += text,
                    other => {
                        self.text += &other.to_string();
                        self.is_mixed = true;
                    }
                }
                self.words.push(self.text.len() as u64);
            }
            _ => return self.widen_for(value),
        }
        push_bit(&mut self.known, row, is_known);
        self.len += 1;
    }

    #[cold]
    fn widen_for(&mut self, value: Value<'_>) {
        self.convert(match (self.class, value.class()) {
            (Type::Null, class) | (Type::Integer, class @ Type::Real) => class,
            _ => Type::Text,
        });
        self.push(value);
    }

    pub(super) fn convert(&mut self, class: Type) {
        let mut wider = Self { is_mixed: self.is_mixed, ..Self::new(self.name.clone(), class) };
        self.values().for_each(|value| wider.push(value));
        *self = wider;
    }
}

#[inline]
fn push_bit(bits: &mut Vec<u8>, row: usize, is_set: bool) {
    bits.resize(row / 8 + 1, 0);
    bits[row / 8] |= u8::from(is_set) << (row % 8);
}
