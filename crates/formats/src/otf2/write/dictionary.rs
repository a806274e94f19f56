//! The definitions that events refer to. Each gets its id when it is first needed.

use std::collections::BTreeSet;
use std::hash::Hash;

use rustc_hash::FxHashMap;
use wakeline_model::{Kind, NameId, Names};

use super::super::codes::{UNDEFINED, definition as id, value};
use super::super::own::{FURTHER_ROW, MARK};
use super::encode::Field::{Byte, Id, Number, Text};
use super::encode::{Attribute, Section};

const MAX_NAME_BYTES: usize = 64 << 10;

/// A metric's name, description, mode, type and unit.
pub type Member = (u32, u32, u8, u8, u32);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Metric {
    Class(Vec<Member>),
    /// A class, its recorder and the node that it is about.
    Instance(u32, u64, u32),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Region {
    pub kind: Kind,
    pub name: u32,
    /// Of a range, its domain.
    pub file: u32,
    pub role: u8,
    pub paradigm: u8,
}

pub struct Dictionary<'a> {
    names: &'a Names,
    /// These go before the locations, and the others after them.
    pub strings: Section,
    pub others: Section,
    pub paradigms: BTreeSet<u8>,
    pub changed_names: u64,
    by_text: FxHashMap<Box<str>, u32>,
    by_name: FxHashMap<NameId, u32>,
    regions: FxHashMap<Region, u32>,
    /// By name, type, and which of a payload's fields of that name it is; `None` for our own.
    attributes: FxHashMap<(u32, u8, Option<usize>), u32>,
    own_attributes: FxHashMap<(&'static str, u8), u32>,
    members: FxHashMap<Member, u32>,
    metrics: FxHashMap<Metric, u32>,
    handles: FxHashMap<u32, u32>,
}

/// The id, and whether it is new.
fn number<K: Hash + Eq>(known: &mut FxHashMap<K, u32>, key: K) -> (u32, bool) {
    let next = known.len() as u32;
    let id = *known.entry(key).or_insert(next);
    (id, id == next)
}

impl<'a> Dictionary<'a> {
    pub fn new(names: &'a Names) -> Self {
        let (strings, others, paradigms, by_text, by_name, regions) = Default::default();
        let (attributes, own_attributes, members, metrics, handles) = Default::default();
        #[rustfmt::skip]
        let mut all = Self {
            names, strings, others, paradigms, changed_names: 0, by_text, by_name, regions, attributes,
            own_attributes, members, metrics, handles,
        };
        let (_empty, row) = (all.string(""), all.string(FURTHER_ROW));
        all.others.add(id::PARAMETER, [Id(0), Id(row), Byte(2)]);
        all
    }

    /// For text that holds no NUL and fits a chunk. The empty one is 0.
    pub fn string(&mut self, text: &str) -> u32 {
        self.by_text.get(text).copied().unwrap_or_else(|| {
            let (own, _) = number(&mut self.by_text, text.into());
            self.strings.add(id::STRING, [Id(own), Text(text)]);
            own
        })
    }

    /// For any text.
    pub fn label(&mut self, text: &str) -> u32 {
        if text.len() <= MAX_NAME_BYTES && !text.contains('\0') {
            return self.string(text);
        }
        self.changed_names += 1;
        self.string(&text[..text.floor_char_boundary(MAX_NAME_BYTES)].replace('\0', "\u{fffd}"))
    }

    #[inline]
    pub fn name(&mut self, name: NameId) -> u32 {
        self.by_name.get(&name).copied().unwrap_or_else(|| {
            let own = self.label(self.names.text(name));
            *self.by_name.entry(name).or_insert(own)
        })
    }

    pub fn region(&mut self, region: Region) -> u32 {
        let (own, is_new) = number(&mut self.regions, region);
        if is_new {
            let Region { kind, name, file, role, paradigm } = region;
            let head =
                [Id(own), Id(name), Id(self.string(kind.key())), Byte(0), Id(file), Id(0), Id(0)];
            self.others.add(
                id::REGION,
                head.into_iter().chain([Id(name), Byte(role), Byte(paradigm), Id(0)]),
            );
            self.paradigms.insert(paradigm);
        }
        own
    }

    /// A list may hold an attribute only once, so a name that a payload repeats has several.
    pub fn attribute(&mut self, name: u32, class: u8, occurrence: Option<usize>) -> u32 {
        let (own, is_new) = number(&mut self.attributes, (name, class, occurrence));
        if is_new {
            let description = self.string(if occurrence.is_none() { MARK } else { "" });
            self.others.add(id::ATTRIBUTE, [Id(own), Id(name), Byte(class), Id(description)]);
        }
        own
    }

    #[inline]
    pub fn own(&mut self, name: &'static str, class: u8, bits: u64) -> Attribute {
        let key = self.own_attributes.get(&(name, class)).copied().unwrap_or_else(|| {
            let string = self.string(name);
            let key = self.attribute(string, class, None);
            *self.own_attributes.entry((name, class)).or_insert(key)
        });
        (key, class, bits)
    }

    /// `about` is its recorder and a device's node, if it is not about the location that it is on.
    pub fn metric(&mut self, members: &[Member], about: Option<(u64, u32)>) -> u32 {
        const ASYNCHRONOUS: u8 = 2;
        let (class, is_new) = number(&mut self.metrics, Metric::Class(members.into()));
        if is_new {
            let ids: Vec<_> = members.iter().map(|&member| Id(self.member(member))).collect();
            let head = [Id(class), Byte(ids.len() as u8)];
            self.others.add(
                id::METRIC_CLASS,
                head.into_iter().chain(ids).chain([Byte(ASYNCHRONOUS), Byte(0)]),
            );
        }
        let Some((recorder, node)) = about else { return class };
        let (own, is_new) = number(&mut self.metrics, Metric::Instance(class, recorder, node));
        if is_new {
            let fields = [Id(own), Id(class), Number(recorder), Byte(2), Number(node.into())];
            self.others.add(id::METRIC_INSTANCE, fields);
        }
        own
    }

    fn member(&mut self, member @ (name, description, mode, class, unit): Member) -> u32 {
        let (own, is_new) = number(&mut self.members, member);
        if is_new {
            let head = [Id(own), Id(name), Id(description), Byte(0), Byte(mode), Byte(class)];
            self.others
                .add(id::METRIC_MEMBER, head.into_iter().chain([Byte(1), Number(0), Id(unit)]));
        }
        own
    }

    /// One for each file, open for reading and writing from the start.
    pub fn handle(&mut self, file: NameId) -> u32 {
        let name = self.name(file);
        let (own, is_new) = number(&mut self.handles, name);
        if is_new && own == 0 {
            let posix = Id(self.string("POSIX"));
            self.others.add(id::IO_PARADIGM, [Byte(0), posix, posix, Byte(0), Id(1), Byte(0)]);
        }
        if is_new {
            self.others.add(id::FILE, [Id(own), Id(name), Id(0)]);
            let fields = [Id(own), Id(name), Id(own), Byte(0), Id(1), Id(UNDEFINED), Id(UNDEFINED)];
            self.others.add(id::HANDLE, fields);
            self.others.add(id::HANDLE_STATE, [Id(own), Byte(2), Id(0)]);
        }
        own
    }

    pub fn text_attribute(&mut self, key: &'static str, name: NameId) -> Attribute {
        let string = self.name(name);
        self.own(key, value::STRING, string.into())
    }
}
