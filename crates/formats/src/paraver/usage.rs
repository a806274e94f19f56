//! Finds out which types and labels a trace needs, before any of it is written.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use wakeline_model::{Census, Loss, NameId, Record, Tally};

use super::describe::{Sink, describe};
use super::key_map::KeyMap;
use super::types::{Fixed, Slot};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Used {
    pub keys: KeyMap,
    /// Of a field, the time and position of its first appearance; of a counter, its lowest id.
    /// `None` if the slot is not used.
    pub order: Option<(i64, u32)>,
}

impl Used {
    #[inline(always)]
    fn note(&mut self, key: u64) {
        if self.keys.get(key).is_none() {
            self.keys.add(key, 1);
        }
    }

    fn merge(&mut self, other: Used) {
        other.keys.keys().for_each(|key| self.note(key));
        self.order = self.order.into_iter().chain(other.order).min();
    }
}

#[derive(Serialize, Deserialize)]
pub struct Usage {
    /// One for each.
    fixed: Vec<Used>,
    /// By domain.
    ranges: Vec<Used>,
    others: FxHashMap<Slot, Used>,
    pub(super) states: FxHashMap<u32, NameId>,
}

impl Default for Usage {
    fn default() -> Self {
        let fixed = vec![Used::default(); Fixed::ALL.len()];
        Self {
            fixed,
            ranges: Vec::new(),
            others: FxHashMap::default(),
            states: FxHashMap::default(),
        }
    }
}

impl Usage {
    pub(super) fn into_slots(self) -> Vec<(Slot, Used)> {
        let fixed = Fixed::ALL.iter().map(|&fixed| Slot::Fixed(fixed)).zip(self.fixed);
        fixed
            .chain((0..).map(Slot::Ranges).zip(self.ranges))
            .chain(self.others)
            .filter(|(_, used)| used.order.is_some())
            .collect()
    }
}

impl Census for Usage {
    #[inline]
    fn note(&mut self, record: Record<'_>, tally: &mut Tally) {
        let event = record.event;
        let order = (if event.kind().is_counter() { event.tag.into() } else { event.start }, 0);
        describe(record, &mut Noter { usage: self, tally, order });
    }

    fn merge(&mut self, other: Self) {
        self.states.extend(other.states);
        self.fixed.iter_mut().zip(other.fixed).for_each(|(own, more)| own.merge(more));
        self.ranges.resize(self.ranges.len().max(other.ranges.len()), Used::default());
        self.ranges.iter_mut().zip(other.ranges).for_each(|(own, more)| own.merge(more));
        other
            .others
            .into_iter()
            .for_each(|(slot, more)| self.others.entry(slot).or_default().merge(more));
    }
}

struct Noter<'a> {
    usage: &'a mut Usage,
    tally: &'a mut Tally,
    order: (i64, u32),
}

impl Noter<'_> {
    #[inline(always)]
    fn used(&mut self, slot: Slot) -> &mut Used {
        if let Slot::Fixed(fixed) = slot {
            let used = &mut self.usage.fixed[fixed as usize];
            used.order = Some((0, 0));
            return used;
        }
        self.order.1 += 1;
        let used = match slot {
            Slot::Ranges(domain) => {
                if self.usage.ranges.len() <= domain as usize {
                    self.usage.ranges.resize(domain as usize + 1, Used::default());
                }
                &mut self.usage.ranges[domain as usize]
            }
            _ => self.usage.others.entry(slot).or_default(),
        };
        used.order = Some(used.order.map_or(self.order, |order| order.min(self.order)));
        used
    }
}

impl Sink for Noter<'_> {
    #[inline(always)]
    fn labelled(&mut self, slot: Slot, key: u64) {
        self.used(slot).note(key);
    }

    #[inline(always)]
    fn number(&mut self, slot: Slot, _: u64) {
        self.used(slot);
    }

    fn state(&mut self, number: u32, name: NameId) {
        self.usage.states.insert(number, name);
    }

    fn unwritable(&mut self) {
        self.tally.add(Loss::Unwritable, 1);
    }
}
