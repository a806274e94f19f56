//! Decodes structured payloads by the schemas that a program has registered.
//!
//! Numbers, enums and strings at fixed offsets become values. Any other field is counted.

use std::ffi::c_char;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicU64};

use wakeline_probe::{Name, Value, intern, is_on, lose};

use super::attributes::{Domain, Message, integer};

const MAX_FIELDS: usize = 256;
const MAX_PAYLOADS: usize = 64;

// Of an entry.
const POINTER: u64 = 1 << 1;
const FIXED_ARRAY: u64 = 1 << 4;
const HIDDEN: u64 = 1 << 9;
const MESSAGE: u64 = 1 << 10;
/// Offsets to data elsewhere, and arrays of other lengths.
const INDIRECT: u64 = 0b110_1100;

#[repr(C)]
pub struct Payload {
    schema: u64,
    size: usize,
    bytes: *const u8,
}

#[repr(C)]
struct RawEntry {
    flags: u64,
    layout: u64,
    name: *const c_char,
    description: usize,
    length: u64,
    offset: u64,
    unused: [usize; 2],
}

#[repr(C)]
pub struct RawSchema {
    fields: u64,
    name: usize,
    class: u64,
    flags: u64,
    entries: *const RawEntry,
    count: usize,
    size: usize,
    packing: usize,
    id: u64,
}

#[repr(C)]
struct RawChoice {
    name: *const c_char,
    value: u64,
    is_flag: i8,
}

#[repr(C)]
pub struct RawEnum {
    fields: u64,
    name: usize,
    choices: *const RawChoice,
    count: usize,
    size: usize,
    id: u64,
}

#[derive(Clone, Copy)]
enum Layout {
    Signed,
    Unsigned,
    Real,
    Characters,
    String,
    Registered,
    Enum(&'static Schema),
}

struct Entry {
    key: Name,
    flags: u64,
    /// `None` for what we cannot decode.
    place: Option<(Layout, usize, usize)>,
}

#[derive(Default)]
struct Schema {
    key: (u64, u64),
    entries: Vec<Entry>,
    /// Of an enum.
    choices: Vec<(u64, Name)>,
    enum_size: usize,
    earlier: Option<&'static Schema>,
}

/// A list without a lock, which a thread could hold across `fork`.
static LATEST: AtomicPtr<Schema> = AtomicPtr::new(std::ptr::null_mut());
static NEXT_ID: AtomicU64 = AtomicU64::new(1 << 32);

fn find(domain: Domain, id: u64) -> Option<&'static Schema> {
    // SAFETY: schemas are never freed or changed.
    let latest = unsafe { LATEST.load(Acquire).as_ref() };
    std::iter::successors(latest, |schema| schema.earlier)
        .find(|schema| schema.key == (domain.0, id))
}

fn add(domain: Domain, id: Option<u64>, schema: Schema) -> u64 {
    let id = id.filter(|&id| id != 0).unwrap_or_else(|| NEXT_ID.fetch_add(1, Relaxed));
    let own = Box::into_raw(Box::new(Schema { key: (domain.0, id), ..schema }));
    _ = LATEST.fetch_update(AcqRel, Acquire, |latest| {
        // SAFETY: nobody else has it yet.
        unsafe { (*own).earlier = latest.as_ref() };
        Some(own)
    });
    id
}

/// How a field is read, its size and its alignment.
fn shape(domain: Domain, entry: &RawEntry) -> Option<(Layout, usize, usize)> {
    let (layout, size) = match entry.layout {
        75 | 76 if entry.flags & POINTER != 0 => return Some((Layout::String, 8, 8)),
        _ if entry.flags & (INDIRECT | POINTER) != 0 => return None,
        75 | 76 => return Some((Layout::Characters, usize::try_from(entry.length).ok()?, 1)),
        _ if entry.flags & FIXED_ARRAY != 0 => return None,
        1 | 11 => (Layout::Signed, 1),
        3 | 13 => (Layout::Signed, 2),
        5 | 15 => (Layout::Signed, 4),
        7 | 9 | 17 => (Layout::Signed, 8),
        2 | 12 | 32 => (Layout::Unsigned, 1),
        4 | 14 => (Layout::Unsigned, 2),
        6 | 16 | 68 | 69 | 71 | 73 => (Layout::Unsigned, 4),
        8 | 10 | 18 | 22 | 23 | 67 | 70 | 72 | 74 => (Layout::Unsigned, 8),
        19 | 43 => (Layout::Real, 4),
        20 | 44 => (Layout::Real, 8),
        80 => (Layout::Registered, 8),
        id => find(domain, id)
            .filter(|known| known.enum_size > 0)
            .map(|known| (Layout::Enum(known), known.enum_size))?,
    };
    Some((layout, size, size))
}

pub unsafe extern "C" fn register(domain: Domain, raw: Option<&RawSchema>) -> u64 {
    let Some(raw) = raw.filter(|raw| !raw.entries.is_null()) else { return 0 };
    let has = |bit: u32| raw.fields >> bit & 1 == 1;
    let packing = if has(7) && raw.packing > 0 { raw.packing } else { usize::MAX };
    let is_struct = matches!(raw.class, 1 | 2);
    // Without a count, the entries end with one of type 0.
    let count = if has(5) && raw.count > 0 { raw.count } else { usize::MAX };
    // SAFETY: the caller's array, and its strings.
    let listed =
        (0..count.min(MAX_FIELDS)).map(|index| (index, unsafe { &*raw.entries.add(index) }));
    let mut next = Some(0usize);
    let entries = listed.take_while(|(_, entry)| entry.layout != 0).map(|(index, entry)| {
        let place =
            shape(domain, entry).filter(|_| is_struct).and_then(|(layout, size, alignment)| {
                let implied = || next?.checked_next_multiple_of(alignment.min(packing));
                let offset = if entry.offset > 0 { entry.offset as usize } else { implied()? };
                Some((layout, offset, offset.checked_add(size)?))
            });
        next = place.map(|(.., end)| end);
        // SAFETY: as above.
        let key = Some(unsafe { entry.name.with_text(intern) }).filter(|&key| key != Name::EMPTY);
        Entry {
            key: key.unwrap_or_else(|| intern(format!("field {index}").as_bytes())),
            flags: entry.flags,
            place,
        }
    });
    add(
        domain,
        has(8).then_some(raw.id),
        Schema { entries: entries.collect(), ..Schema::default() },
    )
}

pub unsafe extern "C" fn register_enum(domain: Domain, raw: Option<&RawEnum>) -> u64 {
    let Some(raw) = raw.filter(|raw| !raw.choices.is_null() && (1..=8).contains(&raw.size)) else {
        return 0;
    };
    // SAFETY: the caller's array, and its strings.
    let choice = |index| unsafe {
        let RawChoice { name, value, .. } = raw.choices.add(index).read();
        (value, name.with_text(intern))
    };
    let schema = Schema {
        choices: (0..raw.count).map(choice).collect(),
        enum_size: raw.size,
        ..Schema::default()
    };
    add(domain, (raw.fields >> 5 & 1 == 1).then_some(raw.id), schema)
}

pub fn count_undecoded(count: usize) {
    if count > 0 && is_on() {
        lose("unreadable_payloads", count as i64);
    }
}

pub struct Fields {
    pub values: Vec<Value>,
    /// The field that names the event.
    pub message: Option<Name>,
}

impl Fields {
    /// The values are `first`, and then pairs of a key and a value.
    #[inline(never)]
    pub unsafe fn of(
        domain: Domain,
        first: &[Value],
        payloads: *const Payload,
        count: usize,
    ) -> Self {
        let (mut fields, mut undecoded) = (Self { values: first.into(), message: None }, 0);
        for index in (0..count.min(MAX_PAYLOADS)).filter(|_| !payloads.is_null()) {
            // SAFETY: the caller's array.
            let payload = unsafe { &*payloads.add(index) };
            let Some(schema) = find(domain, payload.schema).filter(|_| !payload.bytes.is_null())
            else {
                undecoded += 1;
                continue;
            };
            for entry in schema.entries.iter().filter(|entry| entry.flags & HIDDEN == 0) {
                // SAFETY: the payload has the size that it says.
                match unsafe { decode(entry, payload) } {
                    Some(Value::Text(name)) if entry.flags & MESSAGE != 0 => {
                        fields.message = Some(name)
                    }
                    Some(value) if fields.values.len() < 2 * MAX_FIELDS => {
                        fields.values.extend([entry.key.into(), value])
                    }
                    _ => undecoded += 1,
                }
            }
        }
        count_undecoded(undecoded);
        fields
    }
}

unsafe fn decode(entry: &Entry, payload: &Payload) -> Option<Value> {
    let (layout, start, end) = entry.place.filter(|&(.., end)| end <= payload.size)?;
    // SAFETY: it lies within the payload.
    let bytes = unsafe { std::slice::from_raw_parts(payload.bytes.add(start), end - start) };
    let bits = bytes.iter().take(8).rev().fold(0u64, |bits, &byte| bits << 8 | u64::from(byte));
    let spare = 64 - 8 * bytes.len().clamp(1, 8) as u32;
    Some(match layout {
        Layout::Signed => integer(((bits << spare) as i64 >> spare).into()),
        Layout::Unsigned => integer(bits.into()),
        Layout::Real if bytes.len() == 4 => Value::Real(f32::from_bits(bits as u32).into()),
        Layout::Real => Value::Real(f64::from_bits(bits)),
        Layout::Characters => intern(bytes.split(|&byte| byte == 0).next()?).into(),
        // SAFETY: the schema says that it points to a string.
        Layout::String => unsafe { (bits as *const c_char).with_text(intern) }.into(),
        Layout::Registered => Name(bits as u32).into(),
        Layout::Enum(known) => {
            let choice = known.choices.iter().find(|(value, _)| value << spare == bits << spare);
            choice.map_or_else(|| integer(bits.into()), |&(_, name)| name.into())
        }
    })
}
