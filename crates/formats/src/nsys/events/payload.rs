//! Structured NVTX payloads, as JSON or as bytes laid out by a schema.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use wakeline_model::detail::{Attribute, Value};
use wakeline_model::{Collector, Loss, NameId};
use wakeline_sqlite_scan::{Database, Error};

use super::super::{columns, each_row, text};

/// Of one event. NCCL has fewer than ten.
const MAX_FIELDS: usize = 256;

/// Larger integers are ids, not amounts, and lose digits in most tools. They become text.
const MAX_NUMBER: u128 = 1 << 53;

pub struct Fields<'a, 'c> {
    pub list: &'a mut Vec<Attribute>,
    pub out: &'a mut Collector<'c>,
}

impl Fields<'_, '_> {
    fn add(&mut self, key: NameId, value: Value) {
        if self.list.len() < MAX_FIELDS && self.list.iter().all(|field| field.key != key) {
            self.list.push(Attribute::new(key, value));
        } else {
            self.out.lose(Loss::Payloads);
        }
    }

    fn text(&mut self, key: NameId, text: &str) {
        let name = self.out.name(text.as_bytes());
        self.add(key, Value::Text(name));
    }

    pub fn integer(&mut self, key: NameId, number: i128) {
        if number.unsigned_abs() < MAX_NUMBER {
            self.add(key, Value::Integer(number as i64));
        } else {
            self.text(key, &number.to_string());
        }
    }

    pub fn real(&mut self, key: NameId, number: f64) {
        self.add(key, Value::Real(number));
    }

    pub fn json(&mut self, json: &[u8]) {
        // serde_json refuses more than 128 levels, which bounds the recursion below.
        match serde_json::from_slice(json) {
            Ok(value) => self.flatten("", &value),
            Err(_) => self.out.lose(Loss::Payloads),
        }
    }

    fn flatten(&mut self, path: &str, value: &Json) {
        let mut key = || self.out.name(if path.is_empty() { "payload" } else { path }.as_bytes());
        match value {
            Json::Null => {}
            Json::Object(fields) => fields.iter().for_each(|(name, value)| match path {
                "" => self.flatten(name, value),
                _ => self.flatten(&format!("{path}.{name}"), value),
            }),
            Json::Array(items) if path.is_empty() && items.iter().all(Json::is_object) => {
                items.iter().for_each(|item| self.flatten(path, item));
            }
            scalar => {
                let (key, number) = (key(), scalar.as_number());
                match (scalar, number.and_then(|number| number.as_i128()), scalar.as_f64()) {
                    (_, Some(integer), _) => self.integer(key, integer),
                    (_, _, Some(real)) => self.real(key, real),
                    (Json::String(text), ..) => self.text(key, text),
                    _ => self.text(key, &scalar.to_string()),
                }
            }
        }
    }
}

/// Keyed by domain and schema id. Every process repeats its rows.
#[derive(Default)]
pub struct Schemas {
    sizes: BTreeMap<(u32, i64), usize>,
    entries: BTreeMap<(u32, i64), BTreeMap<i64, Entry>>,
    enums: BTreeMap<(u32, i64), BTreeMap<i128, String>>,
}

struct Entry {
    name: String,
    /// An `NVTX_PAYLOAD_ENTRY_TYPE_*`, or the id of an enum.
    layout: i64,
    offset: usize,
}

impl Schemas {
    pub fn load(database: &Database) -> Result<Self, Error> {
        let mut schemas = Self::default();
        let (names, c) = columns!(domainId, schemaId, payloadSize, idx, Type, name, offset, value);
        let key = |row: &wakeline_sqlite_scan::Row<'_>| {
            (row.int(c.domainId).unwrap_or(0) as u32, row.int(c.schemaId).unwrap_or(0))
        };
        each_row(database, "NVTX_PAYLOAD_SCHEMAS", names, |row| {
            schemas.sizes.extend(row.int(c.payloadSize).map(|size| (key(row), size as usize)));
        })?;
        each_row(database, "NVTX_PAYLOAD_SCHEMA_ENTRIES", names, |row| {
            let index = row.int(c.idx).unwrap_or(0);
            let entry = Entry {
                name: text(row, c.name).unwrap_or_else(|| format!("field {index}")),
                layout: row.int(c.Type).unwrap_or(0),
                offset: row.int(c.offset).unwrap_or(0) as usize,
            };
            schemas.entries.entry(key(row)).or_default().insert(index, entry);
        })?;
        each_row(database, "NVTX_PAYLOAD_ENUM_ENTRIES", names, |row| {
            let named = row.int(c.value).map(i128::from).zip(text(row, c.name));
            schemas.enums.entry(key(row)).or_default().extend(named);
        })?;
        Ok(schemas)
    }

    pub fn decode(&self, domain: u32, blob: &[u8], fields: &mut Fields<'_, '_>) {
        let found = self.locate(domain, blob);
        let Some((entries, bytes)) =
            found.and_then(|(id, bytes)| Some((self.entries.get(&(domain, id))?, bytes)))
        else {
            return fields.out.lose(Loss::Payloads);
        };
        for entry in entries.values() {
            if self.field(domain, entry, bytes, fields).is_none() {
                fields.out.lose(Loss::Payloads);
            }
        }
    }

    /// The framing of a blob is not documented, so one is decoded only when it leaves no doubt:
    /// it starts with its domain, a known schema and that schema's size, or it is bare and has
    /// the size of exactly one schema.
    fn locate<'a>(&self, domain: u32, blob: &'a [u8]) -> Option<(i64, &'a [u8])> {
        let word = |at: usize| Some(i64::from_le_bytes(*blob.get(at * 8..)?.first_chunk()?));
        if let (Some(owner), Some(id), Some(size)) = (word(0), word(1), word(2))
            && owner == i64::from(domain)
            && self.sizes.get(&(domain, id)) == Some(&(size as usize))
        {
            return Some((id, blob.get(32..)?.get(..size as usize)?));
        }
        let in_domain = self.sizes.range((domain, i64::MIN)..=(domain, i64::MAX));
        let mut fitting = in_domain.filter(|&(_, &size)| size == blob.len());
        let (&(_, id), _) = fitting.next()?;
        fitting.next().is_none().then_some((id, blob))
    }

    fn field(&self, domain: u32, entry: &Entry, bytes: &[u8], out: &mut Fields) -> Option<()> {
        let bytes = bytes.get(entry.offset..)?;
        let key = out.out.name(entry.name.as_bytes());
        macro_rules! read {
            ($type:ty) => {
                <$type>::from_le_bytes(*bytes.first_chunk()?).into()
            };
        }
        match entry.layout {
            1 | 11 => out.integer(key, read!(i8)),
            2 | 12 => out.integer(key, read!(u8)),
            3 | 13 => out.integer(key, read!(i16)),
            4 | 14 => out.integer(key, read!(u16)),
            5 | 15 => out.integer(key, read!(i32)),
            6 | 16 => out.integer(key, read!(u32)),
            7 | 9 | 17 => out.integer(key, read!(i64)),
            8 | 10 | 18 | 22 => out.integer(key, read!(u64)),
            19 => out.real(key, read!(f32)),
            20 => out.real(key, read!(f64)),
            id => out.text(key, self.enums.get(&(domain, id))?.get(&read!(i32))?),
        }
        Some(())
    }
}
