//! Reads back the fields of a description that serde cannot derive.

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::Mutex;
use serde::{Deserialize, Deserializer};

/// One of the few fixed words that readers know. Under this name serde does not try to borrow it.
pub type Label = &'static str;

/// Each distinct one is kept once, however many sources or readings have it.
fn keep(text: String) -> Label {
    static KEPT: Mutex<BTreeSet<Label>> = Mutex::new(BTreeSet::new());
    let mut kept = KEPT.lock();
    let label = kept.get(text.as_str()).copied().unwrap_or_else(|| text.leak());
    kept.insert(label);
    label
}

pub fn label<'a, D: Deserializer<'a>>(from: D) -> Result<Option<Label>, D::Error> {
    Ok(Option::deserialize(from)?.map(keep))
}

pub fn labelled_list<'a, D: Deserializer<'a>>(from: D) -> Result<Vec<(Label, u32)>, D::Error> {
    let pairs = Vec::<(String, u32)>::deserialize(from)?;
    Ok(pairs.into_iter().map(|(label, value)| (keep(label), value)).collect())
}

pub fn labelled_map<'a, D: Deserializer<'a>>(from: D) -> Result<BTreeMap<Label, String>, D::Error> {
    let pairs = BTreeMap::<String, String>::deserialize(from)?;
    Ok(pairs.into_iter().map(|(label, value)| (keep(label), value)).collect())
}

pub fn labelled_values<'a, D: Deserializer<'a>>(
    from: D,
) -> Result<BTreeMap<u32, (Label, u32)>, D::Error> {
    let pairs = BTreeMap::<u32, (String, u32)>::deserialize(from)?;
    Ok(pairs.into_iter().map(|(key, (label, value))| (key, (keep(label), value))).collect())
}

pub mod shared {
    use std::sync::Arc;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<T: Serialize + ?Sized, S: Serializer>(
        value: &Arc<T>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        T::serialize(value, to)
    }

    pub fn deserialize<'a, T: ?Sized, D: Deserializer<'a>>(from: D) -> Result<Arc<T>, D::Error>
    where
        Box<T>: Deserialize<'a>,
    {
        Box::<T>::deserialize(from).map(Arc::from)
    }
}
