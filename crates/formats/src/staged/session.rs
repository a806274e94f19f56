//! One reading of a staged source: turns its own ids and times into the job's.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use wakeline_model::detail::{Attribute, Kernel, KernelNames, Link, Transfer, Value, words};
use wakeline_model::{
    Collector, DomainKey, Event, Kind, KindSet, Loss, NameId, Place, Record, Records, Result,
    TrackId,
};

use super::origin::MAX_TIME;
use super::store::{Block, Store};
use super::{Launch, Staged};

pub struct Session {
    store: Store,
    /// By the source's own id.
    names: Vec<NameId>,
}

/// By pid and correlation id.
type Launches = FxHashMap<(u32, u32), Launch>;

pub fn ids(records: &Records) -> RangeInclusive<u32> {
    let tags = || records.iter().map(|record| record.event.tag).filter(|&tag| tag != 0);
    tags().min().unwrap_or(1)..=tags().max().unwrap_or(0)
}

impl Session {
    pub fn new(source: &Staged, out: &mut Collector<'_>) -> Result<Self> {
        let store = Store::open(&source.scratch)?;
        let (text, mut names, mut catalog) = (store.get(source.names)?, Vec::new(), out.catalog());
        let mut rest = &text[..];
        while let Some((len, after)) = rest.split_first_chunk() {
            let name;
            (name, rest) = after.split_at(u32::from_le_bytes(*len) as usize);
            names.push(catalog.names.intern(&String::from_utf8_lossy(name)));
        }
        for (&(pid, tid), name) in &source.thread_names {
            catalog.name_thread(out.process(pid), tid, None, names[name.0 as usize]);
        }
        Ok(Self { store, names })
    }

    #[inline]
    fn name(&self, own: NameId) -> NameId {
        self.names[own.0 as usize]
    }

    #[inline]
    fn track(&self, source: &Staged, own: TrackId, out: &mut Collector<'_>) -> (u32, TrackId) {
        let (pid, mut place) = source.tracks[own.0 as usize];
        if let Place::Counters { label } = &mut place {
            *label = self.name(*label);
        }
        (pid, out.track(pid, place))
    }

    pub fn read(&self, source: &Staged, block: Block, out: &mut Collector<'_>) -> Result<()> {
        let records = self.store.records(block)?;
        let launches = self.launches(source, &records, out.wants_shapes)?;
        let (mut attributes, mut domains) = (Vec::new(), FxHashMap::default());
        let time = |raw: i64| raw.checked_sub(source.origin).filter(|t| (0..MAX_TIME).contains(t));
        for record in records.iter() {
            let mut event = *record.event;
            let Some(start) = time(event.start) else {
                out.lose(Loss::Untimed);
                continue;
            };
            let end = Some(event.end).filter(|&end| end != Event::NO_END).and_then(time);
            (event.start, event.end) = (start, end.unwrap_or(Event::NO_END));
            let receiver = (event.kind() == Kind::Link)
                .then(|| self.track(source, record.detail::<Link>().receiver, out).1);
            let pid;
            (pid, event.track) = self.track(source, event.track, out);
            event.name = self.name(event.name);
            let launch = || launches.get(&(pid, event.tag));
            match (event.kind(), receiver) {
                (Kind::Kernel, _) => self.kernel(event, *record.detail(), launch(), out),
                (Kind::Memcpy | Kind::Memset, _) => {
                    let mut transfer: Transfer = *record.detail();
                    if transfer.bytes == Transfer::NO_SIZE {
                        let told = launch().map(|launch| launch.bytes).filter(|&bytes| bytes > 0);
                        out.tally.add(Loss::NoSize, u64::from(told.is_none()));
                        transfer.bytes = told.unwrap_or(Transfer::NO_SIZE);
                    }
                    out.push(event, words(&transfer));
                }
                (_, Some(receiver)) => {
                    event.end = end.unwrap_or(start);
                    let link = Link { requested: event.end, receiver, ..*record.detail() };
                    out.push(event, words(&link));
                }
                (kind, _) if KindSet::NVTX.contains(kind) || kind.is_counter() => {
                    if !kind.is_counter() {
                        let known = domains.entry((pid, event.tag));
                        event.tag = *known.or_insert_with(|| self.domain(pid, event.tag, out));
                    }
                    attributes.clear();
                    attributes.extend(record.details().iter().map(|own| self.attribute(own)));
                    out.push(event, bytemuck::cast_slice(&attributes));
                }
                _ => out.push(event, record.words),
            }
        }
        Ok(())
    }

    fn kernel(&self, event: Event, own: Kernel, launch: Option<&Launch>, out: &mut Collector<'_>) {
        let (full, mangled) = (self.name(own.full_name), self.name(own.mangled_name));
        if !out.wants_shapes {
            return out.push(event, words(&KernelNames { full, mangled }));
        }
        let mut kernel = Kernel { full_name: full, mangled_name: mangled, ..own };
        if let Some(launch) = launch.filter(|_| own.block == [0; 3]) {
            (kernel.grid, kernel.block) = (launch.grid, launch.block);
            kernel.dynamic_shared_bytes = launch.shared_bytes as u32;
        }
        out.push(event, words(&kernel));
    }

    /// Those that may tell what the GPU work among `records` lacks.
    fn launches(&self, source: &Staged, records: &Records, wants_shapes: bool) -> Result<Launches> {
        let lacks = |record: Record<'_>| match record.event.kind() {
            Kind::Kernel => wants_shapes && record.detail::<Kernel>().block == [0; 3],
            Kind::Memcpy | Kind::Memset => record.detail::<Transfer>().bytes == Transfer::NO_SIZE,
            _ => false,
        };
        let mut found = Launches::default();
        if source.launches.is_empty() || !records.iter().any(lacks) {
            return Ok(found);
        }
        let wanted = ids(records);
        for (held, block) in &source.launches {
            if held.start() <= wanted.end() && wanted.start() <= held.end() {
                let calls = self.store.records(*block)?;
                found.extend(calls.iter().filter(|call| wanted.contains(&call.event.tag)).map(
                    |call| {
                        let (pid, _) = source.tracks[call.event.track.0 as usize];
                        ((pid, call.event.tag), *call.detail::<Launch>())
                    },
                ));
            }
        }
        Ok(found)
    }

    fn domain(&self, pid: u32, id: u32, out: &mut Collector<'_>) -> u32 {
        if id != 0 {
            let key = DomainKey { process: out.process(pid), id };
            out.catalog().name_domain(key, 0, self.name(NameId(id)));
        }
        out.domain_tag(pid, id)
    }

    #[inline]
    fn attribute(&self, own: &Attribute) -> Attribute {
        let value = match own.value() {
            Value::Text(text) => Value::Text(self.name(text)),
            number => number,
        };
        Attribute::new(self.name(own.key), value)
    }
}
