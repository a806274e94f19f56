//! The global definitions, as far as they are used. A `name` is the id of a string.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use wakeline_model::{Error, Result};

use super::super::codes::{UNDEFINED, definition as id, place, value};
use super::super::own::MARK;
use super::by_id::ById;
use super::chunks::Chunks;
use super::clock::Scale;
use super::fields::Fields;

/// They are held in memory.
const MAX_BYTES: u64 = 256 << 20;

#[derive(Default)]
pub struct Node {
    pub name: u32,
    pub class: u32,
    pub parent: u32,
    pub is_host: bool,
    pub is_device: bool,
    /// Those that are text.
    pub properties: Vec<(u32, u32)>,
}

pub struct LocationGroup {
    pub name: u32,
    pub class: u8,
    pub node: u32,
    pub creator: u32,
}

pub struct Location {
    pub name: u32,
    pub class: u8,
    pub events: u64,
    pub group: u32,
}

pub struct Region {
    pub name: u32,
    pub description: u32,
    pub file: u32,
    pub mangled: u32,
    pub line: u32,
    pub role: u8,
    pub paradigm: u8,
}

pub struct Group {
    pub name: u32,
    pub members: Vec<u64>,
    pub class: u8,
    pub paradigm: u8,
    /// Events name a peer by its place in the paradigm's group of locations, not in this one.
    pub has_global_peers: bool,
}

pub struct Member {
    pub name: u32,
    pub description: u32,
    pub mode: u8,
    pub factor: f64,
    pub unit: u32,
}

pub enum Metric {
    Class(Vec<u32>),
    /// The values of a class, about a location (0), a group of them (1) or a node (2).
    Instance {
        class: u32,
        scope: (u8, u64),
    },
}

#[derive(Default)]
pub struct Definitions {
    pub is_ours: bool,
    /// Of our own archives, by the record of the property and the id of its owner.
    notes: BTreeMap<(u8, u64), u32>,
    pub scale: Option<Scale>,
    pub length_ticks: u64,
    pub start_utc_ns: Option<i64>,
    strings: ById<Box<str>>,
    pub nodes: ById<Node>,
    pub location_groups: ById<LocationGroup>,
    pub locations: BTreeMap<u64, Location>,
    pub regions: ById<Region>,
    pub groups: ById<Group>,
    /// Each one's group, and the second group of an inter-communicator.
    pub communicators: ById<[u32; 2]>,
    pub members: ById<Member>,
    pub metrics: ById<Metric>,
    /// A name and a description.
    pub attributes: ById<(u32, u32)>,
    /// Names.
    pub parameters: ById<u32>,
    pub files: ById<u32>,
    /// A name and a file.
    pub handles: ById<(u32, u32)>,
    /// Each one's communicator.
    pub windows: ById<u32>,
    /// Each one's region.
    pub contexts: ById<u32>,
}

impl Definitions {
    pub fn read(file: &Chunks, is_ours: bool) -> Result<Self> {
        if file.len > MAX_BYTES {
            let remedy = "record with a filter, so that fewer regions and names are defined";
            return Err(Error::input(&file.path, "holds more than 256 MiB of definitions", remedy));
        }
        let mut all = Self { is_ours, ..Self::default() };
        file.each(|record, fields| {
            all.add(record, fields);
            Ok(())
        })?;
        Ok(all)
    }

    /// Empty if it is not defined.
    pub fn text(&self, string: u32) -> &str {
        self.strings.get(string).map_or("", |text| text)
    }

    pub fn note<T: DeserializeOwned>(&self, record: u8, owner: u64) -> Option<T> {
        serde_json::from_str(self.text(*self.notes.get(&(record, owner))?)).ok()
    }

    /// The fields are in the order that they have on disk.
    fn add(&mut self, record: u8, f: &mut Fields<'_>) {
        let first = f.number();
        let own = first as u32;
        match record {
            id::CLOCK => {
                (self.scale, self.length_ticks) = (Scale::new(first, f.number()), f.number());
                self.start_utc_ns = f.number().try_into().ok();
            }
            id::STRING => self.strings.insert(own, String::from_utf8_lossy(f.text()).into()),
            id::ATTRIBUTE => self.attributes.insert(own, (f.id(), (f.byte(), f.id()).1)),
            id::PARAMETER => self.parameters.insert(own, f.id()),
            id::FILE | id::DIRECTORY => self.files.insert(own, f.id()),
            id::HANDLE => self.handles.insert(own, (f.id(), f.id())),
            id::CALLING_CONTEXT => self.contexts.insert(own, f.id()),
            id::WINDOW => self.windows.insert(own, (f.id(), f.id()).1),
            id::NODE => {
                let node = Node { name: f.id(), class: f.id(), parent: f.id(), ..Node::default() };
                self.nodes.insert(own, node);
            }
            id::NODE_DOMAIN => {
                if let (domain, Some(node)) = (f.byte(), self.nodes.get_mut(own)) {
                    node.is_host |= domain == place::HOST;
                    node.is_device |= domain == place::DEVICE;
                }
            }
            id::NODE_PROPERTY | id::GROUP_PROPERTY | id::LOCATION_PROPERTY => {
                let (name, old_text) = (f.id(), f.id());
                let found = if f.is_empty() { (value::STRING, old_text.into()) } else { f.typed() };
                let (value::STRING, text) = found else { return };
                if self.is_ours && self.text(name) == MARK {
                    self.notes.insert((record, first), text as u32);
                } else if let Some(node) =
                    self.nodes.get_mut(own).filter(|_| record == id::NODE_PROPERTY)
                {
                    node.properties.push((name, text as u32));
                }
            }
            id::LOCATION_GROUP => {
                let (name, class, node, creator) = (f.id(), f.byte(), f.id(), f.id());
                self.location_groups.insert(own, LocationGroup { name, class, node, creator });
            }
            id::LOCATION => {
                let (name, class, events, group) = (f.id(), f.byte(), f.number(), f.id());
                self.locations.insert(first, Location { name, class, events, group });
            }
            id::REGION => {
                let (name, description, _old_type, file) = (f.id(), f.id(), f.byte(), f.id());
                let (line, _last_line, mangled) = (f.id(), f.id(), f.id());
                let (role, paradigm) = (f.byte(), f.byte());
                self.regions
                    .insert(own, Region { name, description, file, mangled, line, role, paradigm });
            }
            id::GROUP => {
                let (name, _old_type, count) = (f.id(), f.byte(), f.id());
                let members = (0..f.count(count.into())).map(|_| f.number()).collect();
                let (class, paradigm, has_global_peers) = (f.byte(), f.byte(), f.id() == 1);
                self.groups.insert(own, Group { name, members, class, paradigm, has_global_peers });
            }
            id::COMMUNICATOR => self.communicators.insert(own, [(f.id(), f.id()).1, UNDEFINED]),
            id::INTER_COMMUNICATOR => self.communicators.insert(own, [(f.id(), f.id()).1, f.id()]),
            id::METRIC_MEMBER => {
                let (name, description, _source, mode) = (f.id(), f.id(), f.byte(), f.byte());
                let (_type, is_binary, exponent) = (f.byte(), f.byte() == 0, f.number() as i32);
                let factor = if is_binary { 2f64 } else { 10f64 }.powi(exponent);
                self.members.insert(own, Member { name, description, mode, factor, unit: f.id() });
            }
            id::METRIC_CLASS => {
                let count = f.byte().into();
                let members = (0..f.count(count)).map(|_| f.id()).collect();
                self.metrics.insert(own, Metric::Class(members));
            }
            id::METRIC_INSTANCE => {
                let (class, _recorder, scope) = (f.id(), f.number(), (f.byte(), f.number()));
                self.metrics.insert(own, Metric::Instance { class, scope });
            }
            // Its first field need not have been a number.
            _ => f.is_bad = false,
        }
    }
}
