//! Evaluates a `DEFAULT`, which stands in for the value in rows older than their column.

use super::Affinity;
use super::tokens::{Token, Tokens};
use crate::Value;
use crate::row::whole_number;

/// Each level of parentheses is tokenised again, so the depth must be bounded.
pub(super) const MAX_NESTING: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Literal {
    Null,
    Integer(i64),
    Real(f64),
    Text(Vec<u8>),
    Blob(Vec<u8>),
}

impl Literal {
    pub fn value(&self) -> Value<'_> {
        match self {
            Self::Null => Value::Null,
            Self::Integer(integer) => Value::Integer(*integer),
            Self::Real(real) => Value::Real(*real),
            Self::Text(bytes) => Value::Text(bytes),
            Self::Blob(bytes) => Value::Blob(bytes),
        }
    }

    /// Reads what follows `DEFAULT`. `None` if it takes SQLite to evaluate it.
    pub(super) fn parse(tokens: &mut Tokens<'_>, affinity: Affinity) -> Option<Self> {
        Some(Self::parse_nested(tokens, affinity, 0)?.with_affinity(affinity))
    }

    fn parse_nested(tokens: &mut Tokens<'_>, affinity: Affinity, depth: usize) -> Option<Self> {
        match tokens.next()? {
            Token::Group(inside) if depth < MAX_NESTING => {
                let mut inside = Tokens::new(inside);
                let literal = Self::parse_nested(&mut inside, affinity, depth + 1)?;
                inside.next().is_none().then_some(literal)
            }
            Token::Symbol(sign @ (b'+' | b'-')) => match tokens.next()? {
                Token::Number(digits) => Self::from_number(digits, sign == b'-', affinity),
                _ => None,
            },
            Token::Number(digits) => Self::from_number(digits, false, affinity),
            Token::Blob(digits) => from_hex(digits).map(Self::Blob),
            word if word.is("NULL") => Some(Self::Null),
            word if word.is("TRUE") => Some(Self::Integer(1)),
            word if word.is("FALSE") => Some(Self::Integer(0)),
            word if word.is_any(&["CURRENT_TIME", "CURRENT_DATE", "CURRENT_TIMESTAMP"]) => None,
            // A name counts as a string here.
            token => token.text().map(Self::Text),
        }
    }

    fn from_number(digits: &[u8], negative: bool, affinity: Affinity) -> Option<Self> {
        let digits = str::from_utf8(digits).ok()?.replace('_', "");
        let magnitude = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
            Some(hex) => Some(u64::from_str_radix(hex, 16).ok()?.cast_signed()),
            None => digits.parse::<i64>().ok(),
        };
        if let Some(magnitude) = magnitude {
            return Some(Self::Integer(if negative {
                magnitude.checked_neg()?
            } else {
                magnitude
            }));
        }
        let text = if negative { format!("-{digits}") } else { digits };
        if affinity == Affinity::Text {
            // A long integer keeps its spelling. That of a real depends on the version of SQLite:
            // `DEFAULT 1.50` reads as "1.50" in 3.40, but as "1.5" in 3.55.
            return (!text.contains(['.', 'e', 'E'])).then(|| Self::Text(text.into_bytes()));
        }
        Self::from_decimal(text.as_bytes())
    }

    fn from_decimal(text: &[u8]) -> Option<Self> {
        // SQLite also trims vertical tabs, which `trim_ascii` does not.
        let text = str::from_utf8(text).ok()?.trim_matches([' ', '\t', '\n', '\x0b', '\x0c', '\r']);
        // Rust would accept "inf" and "nan".
        if !text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte)) {
            return None;
        }
        text.parse().map(Self::Integer).or_else(|_| text.parse().map(Self::Real)).ok()
    }

    fn with_affinity(self, affinity: Affinity) -> Self {
        match (self, affinity) {
            (Self::Integer(integer), Affinity::Text) => Self::Text(integer.to_string().into()),
            (Self::Integer(integer), Affinity::Real) => Self::Real(integer as f64),
            (Self::Real(real), Affinity::Numeric | Affinity::Real) => match whole_number(real) {
                Some(0) if real.is_sign_negative() => Self::Real(real),
                Some(integer) if integer != i64::MIN => {
                    Self::Integer(integer).with_affinity(affinity)
                }
                _ => Self::Real(real),
            },
            (Self::Text(text), Affinity::Numeric | Affinity::Real) => {
                Self::from_decimal(&text).map_or(Self::Text(text), |it| it.with_affinity(affinity))
            }
            (literal, _) => literal,
        }
    }
}

fn from_hex(digits: &[u8]) -> Option<Vec<u8>> {
    let nibble = |digit: u8| char::from(digit).to_digit(16).map(|nibble| nibble as u8);
    let (pairs, []) = digits.as_chunks() else { return None };
    pairs.iter().map(|&[high, low]| Some(nibble(high)? << 4 | nibble(low)?)).collect()
}
