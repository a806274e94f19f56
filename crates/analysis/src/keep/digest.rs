//! The few numbers that a table shows of a group of values.

use serde::{Deserialize, Serialize};
use wakeline_model::Cell;

/// All in integers, so that the order of merging does not matter.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Digest {
    pub count: u64,
    pub sum: u128,
    pub squares: u128,
    pub min: u64,
    pub max: u64,
    /// The two middle values if it `has_median`, and else bounds on them.
    pub middle: [u64; 2],
    pub has_median: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Statistics {
    pub count: u64,
    pub sum: i128,
    pub(super) min: u64,
    pub(super) max: u64,
    /// Twice the median.
    pub(super) middle: i128,
    pub(super) deviation: f64,
}

impl Digest {
    pub const EMPTY: Self =
        Self { count: 0, sum: 0, squares: 0, min: 0, max: 0, middle: [0; 2], has_median: true };

    /// The median of all lies between the medians of the parts.
    pub fn with(self, other: Self) -> Self {
        if self.count == 0 || other.count == 0 {
            return if self.count == 0 { other } else { self };
        }
        let middle = [self.middle[0].min(other.middle[0]), self.middle[1].max(other.middle[1])];
        Self {
            count: self.count + other.count,
            sum: self.sum + other.sum,
            squares: self.squares.saturating_add(other.squares),
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            middle,
            has_median: middle[0] == middle[1],
        }
    }

    pub fn statistics(self) -> Statistics {
        let Self { count, sum, squares, min, max, middle, has_median } = self;
        assert!(has_median, "the processes have searched for it");
        if count == 0 {
            return Statistics::default();
        }
        // With sum = q n + r, the squared deviations add up to squares - q (sum + r) - r r / n.
        // Only the last term is not a whole number, so nothing cancels in floating point.
        let (quotient, remainder) = (sum / u128::from(count), sum % u128::from(count));
        let whole = squares.saturating_sub(quotient.saturating_mul(sum + remainder));
        let spread = (whole as f64 - remainder.pow(2) as f64 / count as f64).max(0.0);
        let deviation = (spread / (count - 1).max(1) as f64).sqrt();
        let middle = i128::from(middle[0]) + i128::from(middle[1]);
        Statistics { count, sum: sum as i128, min, max, middle, deviation }
    }
}

impl Statistics {
    /// Average, median, minimum, maximum and deviation, in the values' own unit.
    pub fn cells<'c>(&self) -> [Cell<'c>; 5] {
        if self.count == 0 {
            return Default::default();
        }
        let deviation = Cell::Number { scaled: (self.deviation * 10.0).round() as i128, places: 1 };
        let (min, max) = (Cell::whole(self.min), Cell::whole(self.max));
        [Cell::ratio(self.sum, self.count, 1), Cell::ratio(self.middle, 2, 1), min, max, deviation]
    }

    /// The same, of bytes.
    pub fn megabytes(&self) -> [Cell<'static>; 5] {
        let average = Cell::ratio(self.sum, i128::from(self.count) * 1_000_000, 3);
        let deviation =
            Cell::Number { scaled: (self.deviation / 1000.0).round() as i128, places: 3 };
        let (min, max) = (Cell::megabytes(self.min), Cell::megabytes(self.max));
        [average, Cell::ratio(self.middle, 2_000_000, 3), min, max, deviation]
    }
}
