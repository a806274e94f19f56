//! Finds the types that tell more about an event on its line.

use wakeline_model::detail::Maybe;

use super::super::types::Fixed as F;
use super::lines::Line;
use super::meanings::Field;
use super::table::Found;

/// Where each field's value is on the current line.
pub struct Fields {
    /// Counted through all lines, so that no line has to clear those of the last.
    places: [u32; 256],
    line: std::ops::Range<u32>,
}

impl Default for Fields {
    fn default() -> Self {
        Self { places: [0; 256], line: 0..0 }
    }
}

impl Fields {
    #[inline(always)]
    pub fn begin_line(&mut self, line: &Line<'_>) {
        if self.line.end > 1 << 31 {
            *self = Self::default();
        }
        self.line = self.line.end..self.line.end + line.len() as u32;
    }

    #[inline(always)]
    pub fn note(&mut self, types: &[Found]) {
        for (found, place) in types.iter().zip((self.line.start + 7..).step_by(2)) {
            self.places[usize::from(found.field)] = place;
        }
    }

    #[inline(always)]
    pub fn has(&self, field: Field) -> bool {
        self.places[usize::from(field)] > self.line.start
    }

    #[inline(always)]
    pub fn get(&self, line: &Line<'_>, field: Field) -> Option<u64> {
        let place = || (self.places[usize::from(field)] - self.line.start) as usize;
        self.has(field).then(|| line.number(place()))
    }

    #[inline(always)]
    pub fn maybe(&self, line: &Line<'_>, field: Field) -> Maybe {
        self.get(line, field).and_then(|value| value.try_into().ok()).into()
    }

    #[inline(always)]
    pub fn amount(&self, line: &Line<'_>, fixed: F) -> u64 {
        self.maybe(line, fixed as Field).unsigned().unwrap_or(0)
    }

    #[inline(always)]
    pub fn word(&self, line: &Line<'_>, fixed: F) -> u32 {
        self.get(line, fixed as Field).unwrap_or(0) as u32
    }
}
