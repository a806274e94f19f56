//! How values go from one process to another.
//!
//! Each process numbers names and tracks in its own way. So while a value is serialised under
//! [`sending`], a name travels as its text, once in each message, and a track by the number that
//! the first process has for it. Outside, an id refuses to be serialised.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Catalog, NameId, TrackId};

/// What the ids in a message mean.
#[derive(Clone, Copy)]
pub enum Ids<'a> {
    /// It has none.
    Absent,
    /// They are the same in all processes.
    Common,
    Of(&'a Catalog),
}

/// A process has its own tracks first, and then those of all others in their common order.
#[derive(Clone, Copy, Debug, Default)]
pub struct TrackOrder {
    /// How many the processes before it have.
    pub before: u32,
    pub own: u32,
}

impl TrackOrder {
    #[inline]
    pub fn to_common(self, TrackId(id): TrackId) -> TrackId {
        TrackId(match id {
            _ if id < self.own => id + self.before,
            _ if id < self.own + self.before => id - self.own,
            _ => id,
        })
    }

    #[inline]
    pub fn to_own(self, common: TrackId) -> TrackId {
        Self { before: self.own, own: self.before }.to_common(common)
    }
}

#[derive(Default)]
struct Message {
    /// `None` if ids are refused.
    tracks: Option<TrackOrder>,
    translates_names: bool,
    /// Those that it holds, in order.
    names: Vec<NameId>,
    places: FxHashMap<NameId, u32>,
    texts: Vec<Arc<str>>,
    text_places: FxHashMap<Arc<str>, u32>,
}

thread_local! {
    static MESSAGE: RefCell<Message> = RefCell::default();
}

const UNTRANSLATED: &str = "an id means nothing in another process";

fn within<R>(ids: Ids<'_>, names: Vec<NameId>, work: impl FnOnce() -> R) -> (R, Vec<NameId>) {
    let (tracks, translates_names) = match ids {
        Ids::Absent => (None, false),
        Ids::Common => (Some(TrackOrder::default()), false),
        Ids::Of(catalog) => (Some(catalog.track_order), true),
    };
    MESSAGE.set(Message { tracks, translates_names, names, ..Message::default() });
    (work(), MESSAGE.take().names)
}

/// Also gives the names that [`receiving`] needs.
pub fn sending<'a, R>(ids: Ids<'a>, serialise: impl FnOnce() -> R) -> (R, Vec<&'a str>) {
    let (result, names) = within(ids, Vec::new(), serialise);
    let Ids::Of(catalog) = ids else { return (result, Vec::new()) };
    (result, names.into_iter().map(|name| catalog.names.text(name)).collect())
}

pub fn receiving<R>(ids: Ids<'_>, names: &[&str], deserialise: impl FnOnce() -> R) -> R {
    let names = match ids {
        Ids::Of(catalog) => names.iter().map(|text| catalog.names.intern_shared(text)).collect(),
        _ => Vec::new(),
    };
    within(ids, names, deserialise).0
}

impl Serialize for NameId {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let place = MESSAGE.with_borrow_mut(
            |Message { tracks, translates_names, names, places, .. }| {
                let add = || {
                    names.push(*self);
                    names.len() as u32 - 1
                };
                tracks.map(|_| {
                    if *translates_names {
                        *places.entry(*self).or_insert_with(add)
                    } else {
                        self.0
                    }
                })
            },
        );
        to.serialize_u32(place.ok_or_else(|| serde::ser::Error::custom(UNTRANSLATED))?)
    }
}

impl<'de> Deserialize<'de> for NameId {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let place = u32::deserialize(from)?;
        let name = MESSAGE.with_borrow(|message| match message.translates_names {
            true => message.names.get(place as usize).copied(),
            false => message.tracks.map(|_| NameId(place)),
        });
        name.ok_or_else(|| serde::de::Error::custom(UNTRANSLATED))
    }
}

impl Serialize for TrackId {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let order = MESSAGE.with_borrow(|message| message.tracks);
        let order = order.ok_or_else(|| serde::ser::Error::custom(UNTRANSLATED))?;
        to.serialize_u32(order.to_common(*self).0)
    }
}

impl<'de> Deserialize<'de> for TrackId {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let order = MESSAGE.with_borrow(|message| message.tracks);
        let order = order.ok_or_else(|| serde::de::Error::custom(UNTRANSLATED))?;
        Ok(order.to_own(TrackId(u32::deserialize(from)?)))
    }
}

/// A text that travels once in each message, and of which the receiver keeps one copy.
pub struct SharedText(pub Arc<str>);

impl Serialize for SharedText {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let known = MESSAGE.with_borrow_mut(|Message { text_places, .. }| {
            let next = text_places.len() as u32;
            Some(*text_places.entry(self.0.clone()).or_insert(next)).filter(|&place| place < next)
        });
        known.ok_or(&*self.0).serialize(to)
    }
}

impl<'de> Deserialize<'de> for SharedText {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let given = Result::<u32, String>::deserialize(from)?;
        let text = MESSAGE.with_borrow_mut(|Message { texts, .. }| match given {
            Ok(place) => texts.get(place as usize).cloned(),
            Err(text) => Some(texts.push_mut(text.into()).clone()),
        });
        text.map(Self).ok_or_else(|| serde::de::Error::custom("a text is missing"))
    }
}

/// For a `PathBuf`, which serde takes only if it is UTF-8.
pub mod path {
    use std::ffi::OsString;
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
        path.as_os_str().serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<PathBuf, D::Error> {
        OsString::deserialize(from).map(PathBuf::from)
    }
}

/// The same for an `Option<PathBuf>`.
pub mod optional_path {
    use std::ffi::OsString;
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(path: &Option<PathBuf>, to: S) -> Result<S::Ok, S::Error> {
        path.as_deref().map(Path::as_os_str).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<PathBuf>, D::Error> {
        Ok(Option::<OsString>::deserialize(from)?.map(PathBuf::from))
    }
}

/// For an array that is longer than serde's limit of 32.
pub mod array {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(counts: &[u64], to: S) -> Result<S::Ok, S::Error> {
        counts.serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>, const N: usize>(
        from: D,
    ) -> Result<[u64; N], D::Error> {
        let refuse = |_| serde::de::Error::custom("an array has another length");
        Vec::deserialize(from)?.try_into().map_err(refuse)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_has_its_own_tracks_first() {
        let order = TrackOrder { before: 3, own: 2 };
        let common: Vec<_> = (0..7).map(|id| order.to_common(TrackId(id))).collect();
        assert_eq!(common, [3, 4, 0, 1, 2, 5, 6].map(TrackId));
        assert!((0..).zip(common).all(|(id, common)| order.to_own(common) == TrackId(id)));
    }
}
