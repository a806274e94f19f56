//! The payload of a chunk of events or definitions.

use rustc_hash::FxHashMap;

/// Of one text; the writer cuts longer ones.
pub const MAX_TEXT_LEN: usize = 1 << 20;
/// In the place of a kind: the next events are another thread's.
const THREAD: u8 = 0;
/// Likewise: the next events had not ended when the chunk was written.
const STILL_OPEN: u8 = 255;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<T> {
    Unknown,
    Integer(i64),
    Real(f64),
    Text(T),
}

/// `T` is a text when it is written, and an index into [`Payload::texts`] when it is read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event<'a, T> {
    /// A [`crate::Kind`], or one that a later version knows.
    pub kind: u8,
    pub pid: u32,
    pub tid: u32,
    pub name: T,
    /// Nanoseconds since 1970.
    pub start: i64,
    /// Of an unfinished span: when it was last known to be open.
    pub end: i64,
    pub flags: u8,
    pub values: &'a [Value<T>],
}

pub const UNFINISHED: u8 = 1;
pub const CHANGES_THREAD: u8 = 2;

impl<T: Copy> Event<'_, T> {
    #[inline]
    pub fn integer(&self, index: usize) -> Option<i64> {
        if let Some(&Value::Integer(number)) = self.values.get(index) { Some(number) } else { None }
    }

    #[inline]
    pub fn text(&self, index: usize) -> Option<T> {
        if let Some(&Value::Text(text)) = self.values.get(index) { Some(text) } else { None }
    }
}

#[derive(Default)]
pub struct Encoder {
    ids: FxHashMap<Box<[u8]>, u32>,
    texts: Vec<u8>,
    events: Vec<u8>,
    thread: (u32, u32),
    last_end: i64,
    count: u32,
    span: Option<(i64, i64)>,
}

#[inline(always)]
fn put(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

#[inline(always)]
fn put_signed(out: &mut Vec<u8>, number: i64) {
    put(out, ((number << 1) ^ (number >> 63)) as u64);
}

impl Encoder {
    #[inline]
    pub fn add(&mut self, event: &Event<'_, &[u8]>) {
        if self.thread != (event.pid, event.tid) {
            self.thread = (event.pid, event.tid);
            self.events.push(THREAD);
            put(&mut self.events, event.pid.into());
            put(&mut self.events, event.tid.into());
        }
        self.events.push(event.kind);
        self.text(event.name);
        put_signed(&mut self.events, event.end.wrapping_sub(self.last_end));
        put(&mut self.events, event.end.wrapping_sub(event.start) as u64);
        put(&mut self.events, (event.values.len() as u64) << 3 | u64::from(event.flags & 7));
        for value in event.values {
            match *value {
                Value::Unknown => self.events.push(0),
                Value::Integer(number) => {
                    self.events.push(1);
                    put_signed(&mut self.events, number);
                }
                Value::Real(number) => {
                    self.events.push(2);
                    self.events.extend(number.to_le_bytes());
                }
                Value::Text(text) => {
                    self.events.push(3);
                    self.text(text);
                }
            }
        }
        let (first, last) = self.span.unwrap_or((event.start, event.end));
        self.span = Some((first.min(event.start), last.max(event.end)));
        (self.last_end, self.count) = (event.end, self.count + 1);
    }

    /// The events that are added from here on count only if this stays the file's last chunk.
    pub fn begin_open_spans(&mut self) {
        self.events.push(STILL_OPEN);
    }

    #[inline]
    fn text(&mut self, text: &[u8]) {
        let text = &text[..text.len().min(MAX_TEXT_LEN)];
        let id = self.ids.get(text).copied().unwrap_or_else(|| {
            put(&mut self.texts, text.len() as u64);
            self.texts.extend_from_slice(text);
            self.ids.insert(text.into(), self.ids.len() as u32);
            self.ids.len() as u32 - 1
        });
        put(&mut self.events, id.into());
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn byte_len(&self) -> usize {
        self.texts.len() + self.events.len()
    }

    /// Gives the payload and the times of its earliest and latest event, and starts afresh.
    pub fn take(&mut self) -> (Vec<u8>, (i64, i64)) {
        let mut plain = Vec::with_capacity(self.byte_len() + 5);
        put(&mut plain, self.ids.len() as u64);
        plain.append(&mut self.texts);
        plain.append(&mut self.events);
        self.ids.clear();
        (self.thread, self.last_end, self.count) = ((0, 0), 0, 0);
        (plain, self.span.take().unwrap_or_default())
    }
}

pub struct Payload<'a> {
    pub texts: Vec<&'a [u8]>,
    events: &'a [u8],
}

#[inline(always)]
fn take(bytes: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.split_off_first()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

#[inline(always)]
fn take_signed(bytes: &mut &[u8]) -> Option<i64> {
    take(bytes).map(|number| (number >> 1) as i64 ^ -((number & 1) as i64))
}

impl<'a> Payload<'a> {
    /// Of one event.
    pub const MAX_VALUES: usize = 4096;
    const MAX_TEXTS: u64 = 1 << 21;

    pub fn parse(mut plain: &'a [u8]) -> Option<Self> {
        let count = take(&mut plain).filter(|&count| count <= Self::MAX_TEXTS)?;
        let text = |_| {
            let len = usize::try_from(take(&mut plain)?).ok().filter(|&len| len <= MAX_TEXT_LEN)?;
            plain.split_off(..len)
        };
        let texts = (0..count).map(text).collect::<Option<_>>()?;
        Some(Self { texts, events: plain })
    }

    /// Gives `None` at the first event that cannot be decoded.
    #[inline]
    pub fn each(&self, is_last: bool, mut visit: impl FnMut(&Event<'_, u32>)) -> Option<()> {
        let (mut bytes, mut values) = (self.events, Vec::new());
        let (mut pid, mut tid, mut end) = (0, 0, 0i64);
        let text = |bytes: &mut &[u8]| {
            take(bytes).filter(|&id| id < self.texts.len() as u64).map(|id| id as u32)
        };
        while let Some(&kind) = bytes.split_off_first() {
            if kind == THREAD {
                (pid, tid) =
                    (take(&mut bytes)?.try_into().ok()?, take(&mut bytes)?.try_into().ok()?);
                continue;
            } else if kind == STILL_OPEN && is_last {
                continue;
            } else if kind == STILL_OPEN {
                break;
            }
            let name = text(&mut bytes)?;
            end = end.wrapping_add(take_signed(&mut bytes)?);
            let start = end.wrapping_sub(take(&mut bytes)? as i64);
            let head = take(&mut bytes).filter(|head| head >> 3 <= Self::MAX_VALUES as u64)?;
            values.clear();
            for _ in 0..head >> 3 {
                values.push(match *bytes.split_off_first()? {
                    0 => Value::Unknown,
                    1 => Value::Integer(take_signed(&mut bytes)?),
                    2 => Value::Real(f64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?)),
                    3 => Value::Text(text(&mut bytes)?),
                    _ => return None,
                });
            }
            let flags = head as u8 & 7;
            visit(&Event { kind, pid, tid, name, start, end, flags, values: &values });
        }
        Some(())
    }
}
