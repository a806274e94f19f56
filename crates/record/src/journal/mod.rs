//! Gathers events and definitions into chunks, and counts those that cannot be kept.

mod totals;

use std::collections::BTreeMap;

use totals::Totals;
use wakeline_model::Loss;
use wakeline_wire::events::{Encoder, Event, UNFINISHED, Value};
use wakeline_wire::{EVENTS, GPU_SAMPLES, Kind, pack, pack_records};

use crate::ring::{Packed, Ring};
use crate::sink::{RESERVE, Sink};

/// A chunk is closed once it holds this much, which bounds what one damaged byte can cost.
const CHUNK_BYTES: u64 = 1 << 20;
/// Spans that are still open are listed until a chunk holds this much.
const MAX_CHUNK_BYTES: usize = 8 << 20;
const MAX_MESSAGES: usize = 64;

pub type Text<'a> = Value<&'a [u8]>;

pub struct Journal {
    pub sink: Sink,
    ring: Option<Ring>,
    /// With these, no event is written.
    totals: Option<Box<Totals>>,
    max_bytes: u64,
    is_at_limit: bool,
    events: Encoder,
    definitions: Encoder,
    /// Chunks of definitions that could not be written yet.
    waiting: Vec<u8>,
    is_announced: [bool; 256],
    had_open_spans: bool,
    /// By pid: the latest end of the unfinished spans in this chunk.
    open_until: BTreeMap<u32, i64>,
    /// By key: the count, and how much of it the recording has.
    pub losses: BTreeMap<String, (i64, i64)>,
    pub messages: Vec<String>,
    pub written: u64,
    /// The time that the recorder's own definitions get.
    pub now: i64,
}

impl Journal {
    pub fn new(sink: Sink, ring_ns: Option<i64>, max_bytes: Option<u64>, now: i64) -> Self {
        Self {
            sink,
            ring: ring_ns
                .map(|ns| Ring::new(ns, max_bytes.map(|bytes| bytes.saturating_sub(2 * RESERVE)))),
            max_bytes: max_bytes.unwrap_or(u64::MAX),
            totals: None,
            is_at_limit: false,
            events: Encoder::default(),
            definitions: Encoder::default(),
            waiting: Vec::new(),
            is_announced: [false; 256],
            had_open_spans: false,
            open_until: BTreeMap::new(),
            losses: BTreeMap::new(),
            messages: Vec::new(),
            written: 0,
            now,
        }
    }

    #[inline]
    pub fn event(&mut self, event: &Event<'_, &[u8]>) {
        if let Some(totals) = &mut self.totals {
            return totals.profile.add(event);
        } else if !self.is_announced[usize::from(event.kind)] {
            self.is_announced[usize::from(event.kind)] = true;
            self.define(Kind::Holds, b"", &[Value::Integer(event.kind.into())]);
        }
        if event.flags & UNFINISHED != 0 {
            self.open_until.insert(event.pid, event.end);
        }
        self.events.add(event);
    }

    pub fn definition(&mut self, event: &Event<'_, &[u8]>) {
        if !self.is_at_limit {
            self.definitions.add(event);
        }
    }

    pub fn define(&mut self, kind: Kind, name: &[u8], values: &[Text<'_>]) {
        let (kind, time) = (kind as u8, self.now);
        self.definitions.add(&Event {
            kind,
            pid: 0,
            tid: 0,
            name,
            start: time,
            end: time,
            flags: 0,
            values,
        });
    }

    pub fn property(&mut self, key: &str, value: &[u8]) {
        self.define(Kind::Property, key.as_bytes(), &[Value::Text(value)]);
    }

    pub fn warn(&mut self, sentence: String) {
        if self.messages.len() < MAX_MESSAGES && !self.messages.contains(&sentence) {
            self.define(Kind::Message, sentence.as_bytes(), &[]);
            self.messages.push(sentence);
        }
    }

    pub fn lose(&mut self, loss: Loss, count: u64) {
        self.lose_by_key(loss.key(), count as i64);
    }

    pub fn lose_by_key(&mut self, key: &str, count: i64) {
        match self.losses.get_mut(key) {
            Some((total, _)) => *total = total.saturating_add(count),
            None if count != 0 => _ = self.losses.insert(key.into(), (count, 0)),
            None => {}
        }
    }

    /// Chunks get smaller near `--max-size`, so that the last one fits.
    #[inline]
    pub fn is_full(&self) -> bool {
        if let Some(totals) = &self.totals {
            return totals.profile.is_batch_full();
        }
        let room = if self.is_at_limit {
            CHUNK_BYTES
        } else {
            self.max_bytes.saturating_sub(self.sink.len() + RESERVE) / 2
        };
        self.events.byte_len().max(self.definitions.byte_len()) as u64
            >= room.clamp(4096, CHUNK_BYTES)
    }

    pub fn has_events(&self) -> bool {
        self.events.count() > 0 || self.totals.is_some()
    }

    /// Ends the chunks. `list_open` adds the spans that are still open.
    pub fn flush(&mut self, list_open: impl FnOnce(&mut Self)) {
        if let Some(totals) = &mut self.totals {
            totals.profile.is_listing = true;
            let is_due = self.now >= totals.due;
            list_open(self);
            self.totals.iter_mut().for_each(|totals| totals.profile.end_batch());
            if is_due {
                self.write_totals();
            }
            return;
        }
        let records = self.events.count();
        for (pid, end) in std::mem::take(&mut self.open_until) {
            let (kind, name) = (Kind::OpenUntil as u8, &b""[..]);
            self.definition(&Event {
                kind,
                pid,
                tid: 0,
                name,
                start: end,
                end,
                flags: 0,
                values: &[],
            });
        }
        self.events.begin_open_spans();
        list_open(self);
        self.open_until.clear();
        let has_open_spans = self.events.count() > records;
        let (plain, span) = self.events.take();
        // A reader must know of a kind before it meets it.
        self.write_definitions(false);
        if std::mem::replace(&mut self.had_open_spans, has_open_spans)
            || has_open_spans
            || records > 0
        {
            let span = if span == (0, 0) { (self.now, self.now) } else { span };
            self.keep(pack_records(EVENTS, records, span, &plain), records);
        }
    }

    pub fn has_room_for_open_spans(&self) -> bool {
        self.events.byte_len() < MAX_CHUNK_BYTES
    }

    pub fn gpu_samples(&mut self, times: &[i64], lines: &[u8]) {
        self.keep(pack(GPU_SAMPLES, times, lines), times.len() as u32);
    }

    fn keep(&mut self, packed: std::io::Result<Vec<u8>>, records: u32) {
        match (packed, &mut self.ring) {
            (Ok(bytes), Some(ring)) => {
                let gone = ring.add(self.now, Packed { bytes, records });
                self.lose(Loss::OutsideRing, gone);
            }
            (Ok(bytes), None) => self.write(Packed { bytes, records }),
            (Err(_), _) => self.lose(Loss::DiskFull, records.into()),
        }
    }

    fn write(&mut self, Packed { bytes, records }: Packed) {
        self.is_at_limit |= self.sink.len() + bytes.len() as u64 + RESERVE > self.max_bytes;
        if self.is_at_limit {
            return self.lose(Loss::OverMaxSize, records.into());
        }
        match self.waiting.is_empty().then(|| self.sink.append(&bytes, false)) {
            Some(Ok(())) => self.written += u64::from(records),
            failure => {
                self.lose(Loss::DiskFull, records.into());
                failure.into_iter().filter_map(Result::err).for_each(|cause| self.warn(cause));
            }
        }
    }

    fn write_definitions(&mut self, is_last: bool) {
        if self.totals.is_some() {
            return self.write_totals();
        }
        // Counts change with every chunk, and must not use up the reserve before the last.
        let has_room =
            self.sink.len().saturating_add(RESERVE / 2) < self.max_bytes && self.waiting.is_empty();
        if is_last || has_room {
            let mut losses = std::mem::take(&mut self.losses);
            for (key, (total, stored)) in
                losses.iter_mut().filter(|(_, (total, stored))| total != stored)
            {
                let more = total.wrapping_sub(std::mem::replace(stored, *total));
                self.define(Kind::Loss, key.as_bytes(), &[Value::Integer(more)]);
            }
            self.losses = losses;
        }
        let chunk = self.pack_definitions();
        self.waiting.extend(chunk);
        let is_first = self.sink.len() == 0;
        if !self.waiting.is_empty() && self.sink.append(&self.waiting, is_last || is_first).is_ok()
        {
            self.waiting.clear();
        }
    }

    /// Brings all that has been flushed to the recording's folder.
    pub fn save(&mut self) {
        self.ring
            .as_mut()
            .map(Ring::take)
            .into_iter()
            .flatten()
            .for_each(|chunk| self.write(chunk));
        self.write_definitions(false);
        self.sink.publish().unwrap_or_else(|cause| self.warn(cause));
    }

    pub fn finish(&mut self, ending: &str) {
        self.save();
        self.property("ended", ending.as_bytes());
        self.write_definitions(true);
        self.sink.finish().unwrap_or_else(|cause| self.warn(cause));
    }
}
