//! Keeps totals by call path in the place of events, for `--mode profile`.

mod paths;
pub mod score;

use paths::{Key, MAX_PATHS, OTHERS, Paths, ROOT, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use wakeline_wire::events::{Encoder, Event, UNFINISHED, Value};
use wakeline_wire::{EVENTS, Kind, pack_records};

/// A batch is added up once it has so many spans.
const BATCH_SPANS: usize = 1 << 16;
/// Of a process. Later threads are summed up as one, with the id 0.
const MAX_THREADS: usize = 256;
const MAX_LABEL_BYTES: usize = 32 << 20;
/// So many events of each kind are packed as in a trace, to learn their size.
const WEIGHED_EVENTS: u32 = 8192;
const CHUNK_BYTES: usize = 1 << 20;

/// Tells an event that only counts from one that has a time, and from one that also nests.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Counted,
    Alone,
    Nests,
}

struct Label {
    kind: u8,
    role: Role,
    name: Box<[u8]>,
    variant: Value<Box<[u8]>>,
}

/// The role, and which value belongs to the name.
fn role(event: &Event<'_, &[u8]>) -> (Role, Option<usize>) {
    match Kind::of(event.kind) {
        Some(Kind::Mpi) if event.integer(7) == Some(1) => (Role::Counted, None),
        Some(Kind::Range | Kind::OpenMp) => (Role::Nests, Some(0)),
        Some(Kind::Function | Kind::OsCall | Kind::Mpi | Kind::OpenAcc) => (Role::Nests, None),
        Some(Kind::CudaCall | Kind::Cublas | Kind::Cudnn) => (Role::Nests, None),
        Some(Kind::Kernel | Kind::Memset) => (Role::Alone, None),
        Some(Kind::Copy) => (Role::Alone, Some(6)),
        Some(Kind::Graph) => (Role::Alone, Some(5)),
        _ => (Role::Counted, None),
    }
}

pub struct Profile {
    began: i64,
    labels: Vec<Label>,
    indexes: FxHashMap<Box<[u8]>, u32>,
    label_bytes: usize,
    key: Vec<u8>,
    batch: FxHashMap<(u32, u32), Vec<Span>>,
    batch_len: usize,
    /// By pid.
    threads: FxHashMap<u32, FxHashSet<u32>>,
    paths: Paths,
    /// By kind.
    weighed: Vec<(Encoder, u32, usize)>,
    /// Whether the events that come are still open.
    pub is_listing: bool,
    pub events: u64,
    pub unfinished: u64,
    pub merged_polls: u64,
}

impl Profile {
    pub fn new(began: i64) -> Self {
        let (name, variant) = (b"[other paths]"[..].into(), Value::Unknown);
        Self {
            began,
            labels: vec![Label { kind: Kind::Range as u8, role: Role::Nests, name, variant }],
            indexes: FxHashMap::default(),
            label_bytes: 0,
            key: Vec::new(),
            batch: FxHashMap::default(),
            batch_len: 0,
            threads: FxHashMap::default(),
            paths: Paths::default(),
            weighed: (0..=u8::MAX).map(|_| Default::default()).collect(),
            is_listing: false,
            events: 0,
            unfinished: 0,
            merged_polls: 0,
        }
    }

    #[inline]
    fn label(&mut self, event: &Event<'_, &[u8]>, role: Role, variant: Option<usize>) -> u32 {
        let name = if role == Role::Counted { &[] } else { event.name };
        let variant = variant.and_then(|at| event.values.get(at));
        self.key.clear();
        self.key.extend([event.kind, role as u8]);
        self.key.extend_from_slice(name);
        match variant {
            Some(Value::Text(text)) => self.key.extend([0].iter().chain(*text)),
            Some(Value::Integer(number)) => self.key.extend(number.to_le_bytes()),
            _ => {}
        }
        if let Some(&index) = self.indexes.get(&self.key[..]) {
            return index;
        } else if role != Role::Counted
            && (self.labels.len() > MAX_PATHS || self.label_bytes > MAX_LABEL_BYTES)
        {
            self.paths.is_full = true;
            return OTHERS;
        }
        let variant = match variant {
            Some(&Value::Text(text)) => Value::Text(text.into()),
            Some(&Value::Integer(number)) => Value::Integer(number),
            _ => Value::Unknown,
        };
        self.label_bytes += self.key.len();
        self.labels.push(Label { kind: event.kind, role, name: name.into(), variant });
        *self.indexes.entry(self.key[..].into()).or_insert(self.labels.len() as u32 - 1)
    }

    #[inline]
    pub fn add(&mut self, event: &Event<'_, &[u8]>) {
        let ((role, variant), is_open) = (role(event), self.is_listing);
        if !is_open {
            self.events += 1;
            let polls = event.integer(8).filter(|_| event.kind == Kind::Mpi as u8);
            self.merged_polls += polls.map_or(0, |polls| polls.max(1) as u64 - 1);
            self.unfinished += u64::from(event.flags & UNFINISHED != 0 && role == Role::Nests);
            let (encoder, count, _) = &mut self.weighed[usize::from(event.kind)];
            (*count + encoder.count() < WEIGHED_EVENTS).then(|| encoder.add(event));
        }
        let (label, &Event { pid, tid, start, end, .. }) =
            (self.label(event, role, variant), event);
        if role == Role::Nests {
            self.batch_len += usize::from(!is_open);
            self.batch.entry((pid, tid)).or_default().push(Span { label, start, end, is_open });
        } else if !is_open {
            self.paths.add_alone((pid, pid), label, end - start);
        }
    }

    pub fn is_batch_full(&self) -> bool {
        self.batch_len >= BATCH_SPANS
    }

    pub fn has_merged_paths(&self) -> bool {
        self.paths.is_full
    }

    /// To be called once the open spans have been added.
    pub fn end_batch(&mut self) {
        (self.is_listing, self.batch_len) = (false, 0);
        self.paths.begin_batch();
        for ((pid, tid), mut spans) in self.batch.drain() {
            let known = self.threads.entry(pid).or_default();
            let is_own = known.contains(&tid) || known.len() < MAX_THREADS && known.insert(tid);
            self.paths.add((pid, if is_own { tid } else { 0 }), &mut spans);
        }
    }

    /// The chunks that hold the totals.
    pub fn pack(&mut self, now: i64) -> std::io::Result<Vec<u8>> {
        for (encoder, count, bytes) in
            self.weighed.iter_mut().filter(|(encoder, ..)| encoder.count() > 0)
        {
            *count += encoder.count();
            *bytes += chunk(encoder)?.len();
        }
        let (mut encoder, mut chunks) = (Encoder::default(), Vec::new());
        for (id, (Key { thread: (pid, tid), parent, label }, totals)) in
            (0..).zip(self.paths.totals())
        {
            let label = &self.labels[label as usize];
            let (_, count, bytes) = self.weighed[usize::from(label.kind)];
            let number = |number: Option<i64>| number.map_or(Value::Unknown, Value::Integer);
            let time = |ns: i64| number((label.role != Role::Counted).then_some(ns));
            // A caller whose end was dropped has only its callees' time.
            let inclusive_ns = totals.inclusive_ns.max(totals.inner_ns);
            let values = &[
                Value::Integer(id + 1),
                number((parent != ROOT).then_some(i64::from(parent) + 1)),
                Value::Integer(label.kind.into()),
                match &label.variant {
                    Value::Text(text) => Value::Text(&**text),
                    Value::Integer(integer) => Value::Integer(*integer),
                    _ => Value::Unknown,
                },
                Value::Integer(totals.visits),
                time(inclusive_ns),
                time(inclusive_ns - totals.inner_ns),
                Value::Integer(
                    (totals.visits as f64 * bytes as f64 / f64::from(count.max(1))) as i64,
                ),
            ];
            let (kind, name) = (Kind::CallPath as u8, &*label.name);
            encoder.add(&Event {
                kind,
                pid,
                tid,
                name,
                start: self.began,
                end: now,
                flags: 0,
                values,
            });
            if encoder.byte_len() >= CHUNK_BYTES {
                chunks.extend(chunk(&mut encoder)?);
            }
        }
        if encoder.count() > 0 {
            chunks.extend(chunk(&mut encoder)?);
        }
        Ok(chunks)
    }
}

fn chunk(encoder: &mut Encoder) -> std::io::Result<Vec<u8>> {
    let records = encoder.count();
    let (plain, span) = encoder.take();
    pack_records(EVENTS, records, span, &plain)
}
