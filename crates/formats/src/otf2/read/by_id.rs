//! Definitions by id. Most writers count from 0, but nothing obliges them to.

use std::collections::BTreeMap;

/// An id further than this beyond the others takes no room in the list.
const MAX_GAP: usize = 8;

pub struct ById<T> {
    dense: Vec<Option<T>>,
    sparse: BTreeMap<u32, T>,
}

impl<T> Default for ById<T> {
    fn default() -> Self {
        Self { dense: Vec::new(), sparse: BTreeMap::new() }
    }
}

impl<T> ById<T> {
    pub fn insert(&mut self, id: u32, item: T) {
        let index = id as usize;
        if index > self.dense.len() + MAX_GAP {
            self.sparse.insert(id, item);
        } else {
            self.sparse.remove(&id);
            self.dense.resize_with(self.dense.len().max(index + 1), || None);
            self.dense[index] = Some(item);
        }
    }

    #[inline(always)]
    pub fn get(&self, id: u32) -> Option<&T> {
        match self.dense.get(id as usize) {
            Some(Some(item)) => Some(item),
            _ => self.sparse.get(&id),
        }
    }

    pub fn get_mut(&mut self, id: u32) -> Option<&mut T> {
        self.dense.get_mut(id as usize).and_then(Option::as_mut).or(self.sparse.get_mut(&id))
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        let dense = (0..).zip(&self.dense).filter_map(|(id, item)| Some((id, item.as_ref()?)));
        dense.chain(self.sparse.iter().map(|(&id, item)| (id, item)))
    }

    pub fn map<U>(&self, mut change: impl FnMut(&T) -> U) -> ById<U> {
        self.iter().map(|(id, item)| (id, change(item))).collect()
    }
}

impl<T> FromIterator<(u32, T)> for ById<T> {
    fn from_iter<I: IntoIterator<Item = (u32, T)>>(items: I) -> Self {
        let mut all = Self::default();
        items.into_iter().for_each(|(id, item)| all.insert(id, item));
        all
    }
}
