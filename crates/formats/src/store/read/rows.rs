//! Turns a row group's columns back into events.

use rustc_hash::FxHashMap;
use wakeline_model::detail::{Attribute, Kernel, KernelNames, Link, Value, words};
use wakeline_model::{
    Catalog, Collector, DomainKey, Event, Family, Flags, Kind, KindSet, NameId, ProcessId, TrackId,
};

use super::MAX_TIME;
use super::columns::{Columns, NULL};
use super::file::GroupBytes;
use super::pages::Decoded;
use crate::store::Origin;
use crate::tables::Table;

const BAD_TIME: &str = "a time is out of range";
/// Marks the ids that named domains get here, to keep them apart from those without a name.
const NAMED_DOMAIN: u32 = 1 << 31;

#[derive(Clone, Copy)]
struct Seated {
    track: TrackId,
    pid: u32,
    batch: usize,
}

struct Rows<'a, 'c> {
    origin: &'a Origin,
    kinds: KindSet,
    out: &'a mut Collector<'c>,
    /// By their number in the store.
    tracks: FxHashMap<u64, Seated>,
    batches: FxHashMap<ProcessId, usize>,
    /// The tags of ranges, by their pid and the columns of their domain and category.
    domains: FxHashMap<(u32, [u64; 4]), u32>,
}

pub fn read(
    (table, kinds): (&Table, KindSet),
    group: &GroupBytes,
    origin: &Origin,
    out: &mut Collector<'_>,
) -> Decoded<()> {
    let columns = Columns::decode(table, group, out)?;
    let category_key = out.name(b"category");
    let (tracks, batches, domains) = Default::default();
    let mut rows = Rows { origin, kinds, out, tracks, batches, domains };
    let (mut latest, mut extra, mut further) = (None, Vec::<u64>::new(), 0);
    for row in 0..group.rows {
        let seat = match latest {
            Some((number, seat)) if number == columns.tracks[row] => seat,
            _ => latest.insert((columns.tracks[row], rows.seat(columns.tracks[row])?)).1,
        };
        let cell = |column: &[u64]| column.get(row).copied().unwrap_or(0);
        let kind = columns.kinds.get(row).map_or(table.kind, |&kind| Kind::ALL[kind as usize]);
        let (name, tag) = (NameId(cell(&columns.names) as u32), cell(&columns.tags) as u32);
        let mut event = Event::new(kind, seat.track, name, (0, 0), tag);
        event.flags = bytemuck::cast(cell(&columns.flags) as u8);
        let mut detail = columns.detail(row);
        match kind {
            Kind::Kernel if !rows.out.wants_shapes => {
                let kernel: &Kernel = &bytemuck::cast_slice(detail)[0];
                let names = KernelNames { full: kernel.full_name, mangled: kernel.mangled_name };
                detail = replace(&mut extra, words(&names));
            }
            Kind::CudaApi | Kind::Sync if detail == [0] => detail = &[],
            Kind::Link => {
                let mut link: Link = bytemuck::cast_slice(detail)[0];
                link.receiver = rows.seat(link.receiver.0.into())?.track;
                link.requested = rows.time(link.requested as u64)?;
                detail = replace(&mut extra, words(&link));
            }
            Kind::Foreign if further > 0 => {
                further -= 1;
                continue;
            }
            Kind::Foreign => {
                let flags = columns.flags[row + 1..].iter().take(usize::from(u16::MAX / 2) - 1);
                further = flags.take_while(|&&flags| flags != 0).count();
                (event.flags, detail) =
                    (Flags::NONE, &columns.details[2 * row..][..2 * (further + 1)]);
            }
            _ if kind.family() == Family::Ranges => {
                let [.., category, _] = columns.scopes.each_ref().map(|column| column[row]);
                event.tag = rows.domain(seat.pid, columns.scopes.each_ref().map(|it| it[row]));
                detail = columns.payload(row);
                if category != 0 {
                    let first = Attribute::new(category_key, Value::Category(category as u32));
                    replace(&mut extra, words(&first));
                    extra.extend(detail);
                    detail = &extra;
                }
            }
            _ if kind.is_counter() => {
                let value = match columns.readings.each_ref().map(|column| column[row]) {
                    [real, NULL] => Value::Real(f64::from_bits(real)),
                    [_, whole] => Value::Integer(whole as i64),
                };
                detail = replace(&mut extra, words(&Attribute::new(name, value)));
            }
            _ => {}
        }
        match columns.starts.get(row) {
            Some(&NULL) | None if matches!(kind, Kind::CudaEvent | Kind::Frame) => {
                rows.out.push_untimed_to(seat.batch, event, detail);
            }
            _ => {
                event.start = rows.time(cell(&columns.starts))?;
                event.end = match cell(&columns.durations) {
                    NULL => Event::NO_END,
                    ns if ns <= (MAX_TIME - event.start) as u64 => event.start + ns as i64,
                    _ => return Err(BAD_TIME),
                };
                rows.out.push_to(seat.batch, event, detail);
            }
        }
    }
    Ok(())
}

#[inline]
fn replace<'a>(buffer: &'a mut Vec<u64>, words: &[u64]) -> &'a [u64] {
    buffer.clear();
    buffer.extend_from_slice(words);
    buffer
}

impl Rows<'_, '_> {
    /// On the source's own clock.
    #[inline]
    fn time(&self, bits: u64) -> Decoded<i64> {
        let time = (bits as i64).wrapping_sub(self.origin.offset_ns);
        if (-MAX_TIME..=MAX_TIME).contains(&time) { Ok(time) } else { Err(BAD_TIME) }
    }

    #[inline]
    fn seat(&mut self, number: u64) -> Decoded<Seated> {
        self.tracks.get(&number).copied().map_or_else(|| self.add_seat(number), Ok)
    }

    #[cold]
    fn add_seat(&mut self, number: u64) -> Decoded<Seated> {
        let index = number.wrapping_sub(self.origin.first_track.into()) as usize;
        let (pid, spot) = self.origin.tracks.get(index).ok_or("a row is on an unknown track")?;
        let place = spot.place(&mut self.out.catalog());
        let (track, process) = self.out.find_track(*pid, place);
        let kinds = self.origin.is_mixed.then_some(self.kinds);
        let batch = self.batches.entry(process);
        let batch = *batch.or_insert_with(|| self.out.add_batch(process, *pid, kinds));
        Ok(*self.tracks.entry(number).or_insert(Seated { track, pid: *pid, batch }))
    }

    /// Gives a range's tag, and makes its domain and its category known.
    #[inline]
    fn domain(&mut self, pid: u32, scope: [u64; 4]) -> u32 {
        if scope == [0; 4] {
            return Catalog::DEFAULT_DOMAIN;
        }
        *self.domains.entry((pid, scope)).or_insert_with(|| {
            let [name, id, category, category_name] = scope.map(|bits| bits as u32);
            let id = if name == 0 { id } else { name | NAMED_DOMAIN };
            let (key, mut catalog) =
                (DomainKey { process: self.out.process(pid), id }, self.out.catalog());
            if name != 0 {
                catalog.name_domain(key, 0, NameId(name));
            }
            if category != 0 {
                catalog.name_category(key, category, 0, NameId(category_name));
            }
            catalog.domain_tag(key)
        })
    }
}
