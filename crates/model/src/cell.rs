//! One value of a table.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::detail::Transfer;

/// Sorts as people expect among cells of one column.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Cell<'a> {
    /// Does not apply.
    #[default]
    Empty,
    /// Applies, but was not recorded.
    Unknown,
    /// A number that names something, and so has no thousands separators.
    Id(i64),
    /// `scaled` divided by ten to the power of `places`.
    Number {
        scaled: i128,
        places: u8,
    },
    Text(Cow<'a, str>),
}

impl<'a> Cell<'a> {
    pub fn whole(number: impl Into<i128>) -> Self {
        Self::Number { scaled: number.into(), places: 0 }
    }

    pub fn id(id: impl Into<i64>) -> Self {
        Self::Id(id.into())
    }

    pub fn text(text: impl Into<Cow<'a, str>>) -> Self {
        Self::Text(text.into())
    }

    pub fn into_owned(self) -> Cell<'static> {
        match self {
            Self::Empty => Cell::Empty,
            Self::Unknown => Cell::Unknown,
            Self::Id(id) => Cell::Id(id),
            Self::Number { scaled, places } => Cell::Number { scaled, places },
            Self::Text(text) => Cell::text(text.into_owned()),
        }
    }

    /// A quotient. Unknown if the divisor is 0.
    ///
    /// A half goes the way of the nearest `f64`, and up if that is exact, as in the tables that
    /// nsys prints: 841.15 is 841.1, and 16478.25 is 16478.3.
    pub fn ratio(dividend: impl Into<i128>, divisor: impl Into<i128>, places: u8) -> Self {
        let (dividend, divisor) = (dividend.into(), divisor.into());
        let doubled =
            dividend.saturating_mul(2 * 10i128.pow(places.into())).saturating_add(divisor);
        let Some(up) = doubled.checked_div_euclid(2 * divisor) else { return Self::Unknown };
        let is_below = || {
            let (dividend, divisor) = (dividend as f64, divisor as f64);
            (dividend / divisor).mul_add(divisor, -dividend) < 0.0
        };
        Self::Number { scaled: up - i128::from(up * 2 * divisor == doubled && is_below()), places }
    }

    pub fn percent(part: impl Into<i128>, whole: impl Into<i128>) -> Self {
        Self::ratio(part.into() * 100, whole.into().max(1), 1)
    }

    /// A transfer's `bytes`, in megabytes.
    pub fn size(bytes: u64) -> Self {
        if bytes == Transfer::NO_SIZE { Self::Unknown } else { Self::megabytes(bytes) }
    }

    pub fn megabytes(bytes: impl Into<i128>) -> Self {
        Self::ratio(bytes, 1_000_000, 3)
    }
}
