//! The types of one trace, and a table that finds a type by its digits.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use wakeline_model::{ForeignType, Kind};

use super::super::types::Fixed;
use super::labels::Labels;
use super::lines;
use super::meanings::{
    CYCLES, Field, INSTRUCTIONS, Meaning, NO_FIELD, PAYLOAD, Span, converted, extrae,
};

#[derive(Clone, Debug)]
pub struct Type {
    pub number: u32,
    pub label: String,
    pub meaning: Meaning,
    /// Its values' labels.
    pub list: Option<usize>,
    pub precision: u8,
    /// Its kind keeps only a part of what it says, so a conversion copies it as it is.
    pub is_copied: bool,
}

impl Type {
    /// A writer wants the records as they are. Who also asks for readings wants what they mean, and
    /// so gets spans as spans.
    #[inline]
    pub fn is_copied_for(&self, wanted: wakeline_model::KindSet) -> bool {
        let is_decoded = wanted.contains(Kind::Reading) && matches!(self.meaning, Meaning::Span(_));
        self.is_copied && wanted.contains(Kind::Foreign) && !is_decoded
    }
}

/// What the hot loop needs of a type.
#[derive(Clone, Copy, Debug)]
pub struct Found {
    index: u16,
    pub field: Field,
    /// It begins, ends or is an event.
    pub acts: bool,
}

impl Found {
    pub const UNLISTED: Self = Self { index: Types::UNLISTED as u16, field: NO_FIELD, acts: true };

    #[inline(always)]
    pub fn index(self) -> usize {
        self.index.into()
    }
}

pub const MIXER: u64 = 0x9E37_79B9_7F4A_7C15;
const SLOTS: usize = 1 << 11;

pub struct Types {
    /// The first stands for all that the `.pcf` lacks.
    pub all: Vec<Type>,
    pub is_ours: bool,
    by_number: FxHashMap<u64, Found>,
    /// Holds all but those that collide, and those of more than eight digits.
    by_key: Box<[(u64, Found); SLOTS]>,
    mixer: u64,
}

#[inline(always)]
fn slot(key: u64, mixer: u64) -> usize {
    (key.wrapping_mul(mixer) >> (64 - SLOTS.ilog2())) as usize
}

/// Extrae's types that mean something without a `.pcf`.
const EXTRAE: [u32; 19] = [
    50000001, 50000002, 50000003, 50000004, 50000005, 50100001, 50100002, 50100003, 50100004,
    42000050, 42000059, 60000001, 60000002, 60000005, 60000023, 63000000, 63000001, 63000004,
    63000006,
];

impl Types {
    pub const UNLISTED: usize = 0;

    pub fn new(labels: &Labels, is_ours: bool) -> Self {
        let mut known: BTreeMap<_, _> = EXTRAE.iter().map(|&number| (number, "")).collect();
        if is_ours {
            known = Fixed::ALL.iter().map(|fixed| (fixed.about().0, fixed.about().1)).collect();
        }
        known.extend(labels.types.iter().map(|(&number, about)| (number, &about.label[..])));
        // Extrae shares labels with nsys2prv, and a program may choose any number for its events.
        let is_extrae = known.contains_key(&40_000_001);
        let has_nccl = known.get(&9500).is_some_and(|label| label.starts_with("NCCL"));
        let describe = |(number, label): (u32, &str)| {
            let about = labels.types.get(&number);
            let list = about.map(|about| about.list).filter(|&at| labels.values(at).len() > 0);
            let own = converted(number, label, list.is_some(), (is_ours, has_nccl));
            let own =
                own.filter(|own| !is_extrae || (is_ours && !matches!(own, Meaning::Sample { .. })));
            let meaning = own.clone().unwrap_or_else(|| extrae(number));
            let is_copied = own.is_none()
                && match meaning {
                    Meaning::Span(Span { kind, .. }) => {
                        matches!(kind, Kind::OpenMp | Kind::Pthread)
                    }
                    Meaning::Field(field) => matches!(field, INSTRUCTIONS | CYCLES),
                    _ => true,
                };
            let precision = about.map_or(0, |about| about.precision);
            Type { number, label: label.into(), meaning, list, precision, is_copied }
        };
        let all: Vec<_> = [(u32::MAX, "")].into_iter().chain(known).map(describe).collect();

        let found = |(index, about): (usize, &Type)| {
            let (field, acts) = match about.meaning {
                Meaning::Foreign | Meaning::Derived => (NO_FIELD, false),
                Meaning::Field(field) => (field, false),
                Meaning::Payload { .. } => (PAYLOAD, false),
                _ => (NO_FIELD, true),
            };
            Found { index: index as u16, field, acts }
        };
        let mut by_key = Box::new([(0, Found::UNLISTED); SLOTS]);
        let keys: Vec<_> = all.iter().filter_map(|about| lines::key(about.number)).collect();
        let slots_used = |&mixer: &u64| {
            keys.iter().take(SLOTS).map(|&key| slot(key, mixer)).collect::<FxHashSet<_>>().len()
        };
        let mixer =
            (1..50).map(|power| MIXER.wrapping_pow(power)).max_by_key(slots_used).unwrap_or(MIXER);
        let mut by_number = FxHashMap::default();
        for (index, about) in all.iter().enumerate().skip(1) {
            by_number.insert(about.number.into(), found((index, about)));
            if let Some(key) = lines::key(about.number) {
                by_key[slot(key, mixer)] = (key, found((index, about)));
            }
        }
        Self { all, is_ours, by_number, by_key, mixer }
    }

    #[inline(always)]
    pub fn find(&self, key: u64, number: impl FnOnce() -> u64) -> Found {
        match self.by_key[slot(key, self.mixer)] {
            (own, found) if own == key => found,
            _ => self.find_slowly(number()),
        }
    }

    #[cold]
    fn find_slowly(&self, number: u64) -> Found {
        self.by_number.get(&number).copied().unwrap_or(Found::UNLISTED)
    }

    /// The labels of the types that a conversion copies.
    pub fn foreign(&self, labels: &Labels) -> BTreeMap<u32, ForeignType> {
        let mut lists = BTreeMap::<usize, Arc<[_]>>::new();
        let copied = self.all.iter().filter(|about| about.is_copied);
        let describe = |&Type { number, .. }: &Type| {
            let about = labels.types.get(&number)?;
            let owned = |(value, label): (u64, &str)| (value, label.trim().to_owned());
            let list = || labels.values(about.list).map(owned).collect();
            let values = lists.entry(about.list).or_insert_with(list).clone();
            Some((number, ForeignType { colour: about.colour, label: about.label.clone(), values }))
        };
        copied.filter_map(describe).collect()
    }
}
