//! Names for the events that have none of their own. They are made before the sweeps share the catalog.

use rustc_hash::FxHashMap;
use wakeline_engine::Run;
use wakeline_model::NameId;
use wakeline_model::detail::{Attribute, Value};
use wakeline_model::text::without_version;

pub struct Labels {
    pub running: NameId,
    pub no_stack: NameId,
    pub memory: NameId,
    pub fault: NameId,
    other: NameId,
    /// Of the names that end in a version, as CUDA's functions do.
    bare: FxHashMap<NameId, NameId>,
    /// Of a Paraver type, and of each of its values.
    foreign: FxHashMap<(u64, Option<u64>), NameId>,
}

impl Labels {
    pub fn new(run: &mut Run) -> Self {
        let (names, mut foreign) = (&mut run.catalog.names, FxHashMap::default());
        for (&number, about) in run.job.sources.iter().flat_map(|about| about.foreign_types.iter())
        {
            foreign.insert((number.into(), None), names.intern(&about.label));
            for (value, label) in about.values.iter() {
                foreign.insert((number.into(), Some(*value)), names.intern(label));
            }
        }
        let [running, no_stack, memory, fault, other] =
            ["On a CPU", "(no stack)", "Memory in use [bytes]", "Page fault", "Unlabelled type"]
                .map(|text| names.intern(text));
        let versioned =
            names.iter().zip(0..).filter(|(name, _)| without_version(name).len() < name.len());
        let versioned: Vec<_> =
            versioned.map(|(name, id)| (NameId(id), without_version(name).to_owned())).collect();
        let bare = versioned.into_iter().map(|(id, name)| (id, names.intern(&name))).collect();
        Self { bare, running, no_stack, memory, fault, other, foreign }
    }

    #[inline]
    pub fn call(&self, name: NameId) -> NameId {
        *self.bare.get(&name).unwrap_or(&name)
    }

    /// Turns a Paraver record's types and values into attributes, and gives it a name.
    pub fn foreign(&self, pairs: &[u64], attributes: &mut Vec<Attribute>) -> NameId {
        let mut name = None;
        for &[kind, value] in pairs.as_chunks().0 {
            let (key, text) =
                (self.foreign.get(&(kind, None)), self.foreign.get(&(kind, Some(value))));
            attributes.extend(
                key.is_none().then(|| Attribute::new(self.other, Value::Integer(kind as i64))),
            );
            let value = text.map_or(Value::Integer(value as i64), |&text| Value::Text(text));
            attributes.push(Attribute::new(key.copied().unwrap_or(NameId::EMPTY), value));
            name = name.or(text.copied());
        }
        attributes.truncate(u16::MAX as usize / 2);
        name.or(attributes.first().map(|first| first.key)).unwrap_or(self.other)
    }
}
