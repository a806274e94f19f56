//! A lane of items in order of time, with sums that make any zoom cost about the same.
//!
//! At level `n` time is cut into columns of `2^n` ns. A column's sum is stored only if [`CROWD`]
//! items or more start in it, and is otherwise made from those items when it is asked for. So a
//! column never costs more than that many items, and idle time costs no space.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};
use wakeline_model::Result;

use super::store::{Keyed, List, ListWriter, Pen, Store};
use super::weights::Weights;

pub const MAX_LEVEL: u8 = 52;
const CROWD: u32 = if cfg!(test) { 3 } else { 12 };

/// Its key is its start.
pub trait Item: Keyed {
    type Sum: Sum<Self>;

    /// A name and its weight, if columns are named after their weightiest.
    fn weight(&self) -> Option<(u32, i64)> {
        None
    }
}

/// Of the items that start in one column. Its key is the first one's start.
pub trait Sum<T>: Keyed {
    fn of(item: &T, head: Head, before: Option<&T>) -> Self;
    fn head(&self) -> Head;
    fn last(&self) -> &T;
    fn append(&mut self, later: &Self);
    fn set_name(&mut self, _: u32) {}
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Head {
    pub start: i64,
    /// The index of the first item.
    pub first: u32,
    pub count: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Pyramid<T: Item> {
    pub items: List<T>,
    /// Up to the level at which one column holds all.
    levels: Vec<List<T::Sum>>,
}

impl<T: Item> Pyramid<T> {
    /// Visits the sum of each of these columns in which something starts, and gives the item
    /// before them all, with its index.
    pub fn columns(
        &self,
        store: &Store,
        (level, columns): (u8, Range<i64>),
        mut visit: impl FnMut(i64, &T::Sum),
    ) -> Result<Option<(u32, T)>> {
        let (from, to) = (columns.start << level, columns.end << level);
        let none = List::default();
        let stored = self.levels.get(usize::from(level)).or(self.levels.last()).unwrap_or(&none);
        let (mut items, mut sums) = (self.items.reader(store), stored.reader(store));
        let (mut index, mut next_sum) = (items.seek(from)?, sums.seek(from)?);
        let earlier = items.get(index.wrapping_sub(1))?;
        let numbered = earlier.map(|item| (index as u32 - 1, item));
        let (mut before, mut crowd, mut weights) =
            (earlier, sums.get(next_sum)?, Weights::default());
        loop {
            let sum = if let Some(sum) = crowd.filter(|sum| sum.head().first as usize == index) {
                next_sum += 1;
                crowd = sums.get(next_sum)?;
                sum
            } else {
                let Some(first) = items.get(index)? else { break };
                let mut sum = T::Sum::of(&first, head(&first, index), before.as_ref());
                let (column, mut at) = (first.key() >> level, index + 1);
                while let Some(item) = items.get(at)?.filter(|item| item.key() >> level == column) {
                    sum.append(&T::Sum::of(&item, head(&item, at), Some(sum.last())));
                    weights.extend(item.weight());
                    at += 1;
                }
                weights
                    .take_weightiest(first.weight())
                    .into_iter()
                    .for_each(|name| sum.set_name(name));
                sum
            };
            if sum.key() >= to {
                break;
            }
            visit(sum.key() >> level, &sum);
            (index, before) = (index + sum.head().count as usize, Some(*sum.last()));
        }
        Ok(numbered)
    }
}

#[inline]
fn head(item: &impl Keyed, index: usize) -> Head {
    Head { start: item.key(), first: index as u32, count: 1 }
}

/// Items that have a column to themselves from `level` on, until they join those before them.
struct Group<S> {
    sum: S,
    level: u8,
    joins_at: u8,
    weights_from: usize,
}

pub struct PyramidWriter<T: Item> {
    items: ListWriter<T>,
    levels: Vec<ListWriter<T::Sum>>,
    /// Each joins its predecessor at a lower level than that one does.
    groups: Vec<Group<T::Sum>>,
    weights: Weights,
}

impl<T: Item> Default for PyramidWriter<T> {
    fn default() -> Self {
        let (items, levels, groups, weights) = Default::default();
        Self { items, levels, groups, weights }
    }
}

impl<T: Item> PyramidWriter<T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.items.len()
    }

    #[inline]
    pub fn push(&mut self, item: T, pen: &mut Pen) -> Result<()> {
        let before = self.groups.last().map(|group| group.sum.last());
        let sum = T::Sum::of(&item, head(&item, self.items.len()), before);
        // Two times share a column at every level above the highest bit in which they differ.
        let shared = |before: &T| (64 - (before.key() ^ item.key()).leading_zeros()) as u8;
        let joins_at = before.map_or(u8::MAX, shared);
        self.close_below(joins_at, pen)?;
        self.groups.push(Group { sum, level: 0, joins_at, weights_from: self.weights.len() });
        self.weights.extend(item.weight());
        self.items.push(item, pen)
    }

    /// Stores the columns that the latest item is in, at the levels below `limit`.
    #[inline]
    fn close_below(&mut self, limit: u8, pen: &mut Pen) -> Result<()> {
        while let Some(top) = self.groups.last() {
            let until = top.joins_at.min(limit);
            if top.sum.head().count >= CROWD && top.level < until {
                self.store_top(until, pen)?;
            }
            let [.., earlier, top] = &mut self.groups[..] else { break };
            if top.joins_at > limit {
                break;
            }
            earlier.sum.append(&top.sum);
            earlier.level = top.joins_at;
            self.groups.pop();
        }
        Ok(())
    }

    fn store_top(&mut self, until: u8, pen: &mut Pen) -> Result<()> {
        let Group { mut sum, level, weights_from, .. } = *self.groups.last().expect("it has one");
        self.weights.condense(weights_from).into_iter().for_each(|name| sum.set_name(name));
        // The column that holds all is the same at every higher level.
        let until =
            usize::from(if until == u8::MAX { level + 1 } else { until }.min(MAX_LEVEL + 1));
        if self.levels.len() < until {
            self.levels.resize_with(until, ListWriter::default);
        }
        (usize::from(level)..until).try_for_each(|level| self.levels[level].push(sum, pen))
    }

    pub fn finish(mut self, pen: &mut Pen) -> Result<Pyramid<T>> {
        self.close_below(u8::MAX, pen)?;
        let levels = self.levels.into_iter().map(|level| level.finish(pen));
        Ok(Pyramid { levels: levels.collect::<Result<_>>()?, items: self.items.finish(pen)? })
    }
}
