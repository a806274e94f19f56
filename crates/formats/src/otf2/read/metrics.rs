//! Metrics become counters: of a GPU if they are about one, and else on a row of their process.

use wakeline_model::detail::{Attribute, Value, words};
use wakeline_model::{Event, Kind, Loss, NameId, Names, Place, ProcessKey};

use super::super::codes::{Mapping, event, value};
use super::Archive;
use super::by_id::ById;
use super::decode::Decoder;
use super::definitions::{Definitions, Member, Metric};
use super::fields::Fields;
use super::session::Track;

#[derive(Clone, Copy)]
struct Counter {
    id: u32,
    name: NameId,
    factor: f64,
    /// What it was in the source of an archive of ours.
    kind: Option<Kind>,
    /// 0 for instructions, 1 for cycles.
    reading: Option<usize>,
}

struct Class {
    counters: Vec<Option<Counter>>,
    /// Where its values belong, unless that is with the location that records them.
    place: Option<Place>,
}

pub struct Metrics(ById<Class>);

/// Whether it counts instructions (0) or cycles (1) since the start.
fn reading(definitions: &Definitions, member: &Member) -> Option<usize> {
    match definitions.text(member.name) {
        _ if member.mode != 0 && !definitions.is_ours => None,
        "PAPI_TOT_INS" | "instructions" => Some(0),
        "PAPI_TOT_CYC" | "cycles" | "cpu-cycles" => Some(1),
        _ => None,
    }
}

fn label(names: &mut Names, owner: &str) -> Place {
    let text = if owner.is_empty() { "Counters".into() } else { format!("Counters of {owner}") };
    Place::Counters { label: names.intern(&text) }
}

impl Metrics {
    pub fn new(archive: &Archive, names: &mut Names) -> Self {
        let (definitions, layout) = (&archive.definitions, &archive.layout);
        let mut counter = |(id, member): (u32, &Member)| {
            let name = match (definitions.text(member.name), definitions.text(member.unit)) {
                (name, "" | "#") => names.intern(name),
                (name, unit) => names.intern(&format!("{name} [{unit}]")),
            };
            let description =
                Some(definitions.text(member.description)).filter(|_| definitions.is_ours);
            let mut words = description.unwrap_or_default().split(' ');
            let kind = words
                .next()
                .and_then(|key| Kind::ALL.iter().copied().find(|kind| kind.key() == key));
            (
                id,
                Counter {
                    id: words.next().and_then(|tag| tag.parse().ok()).unwrap_or(id),
                    kind,
                    name,
                    factor: member.factor,
                    reading: reading(definitions, member),
                },
            )
        };
        let counters: ById<_> = definitions.members.iter().map(&mut counter).collect();
        let streams = layout.seats.iter().filter_map(|seat| Some((seat.location, seat.gpu?)));
        let streams: rustc_hash::FxHashMap<_, _> = streams.collect();
        let mut place = |(class, id): (u8, u64)| {
            let (gpu, name) = match class {
                0 => (streams.get(&id), definitions.locations.get(&id)?.name),
                1 => {
                    let group = definitions.location_groups.get(id as u32)?;
                    (layout.gpus.get(&group.node), group.name)
                }
                2 => (layout.gpus.get(&(id as u32)), definitions.nodes.get(id as u32)?.name),
                _ => return None,
            };
            let row = || label(names, definitions.text(name));
            Some(gpu.map_or_else(row, |&gpu| Place::GpuMetrics { gpu }))
        };
        Self(definitions.metrics.map(|metric| {
            let (class, place) = match *metric {
                Metric::Instance { class, scope } => (definitions.metrics.get(class), place(scope)),
                _ => (Some(metric), None),
            };
            let members = if let Some(Metric::Class(members)) = class { &members[..] } else { &[] };
            Class { counters: members.iter().map(|&id| counters.get(id).copied()).collect(), place }
        }))
    }
}

impl Decoder<'_, '_> {
    pub fn metric(&mut self, fields: &mut Fields<'_>) {
        let (id, count) = (self.global(Mapping::Metric, fields), fields.byte());
        let Some(class) = self.session.metrics.0.get(id) else {
            return self.output.out.tally.add(Loss::MissingName, count.into());
        };
        let on_gpu = matches!(
            (class.place, self.seat.gpu),
            (Some(Place::GpuMetrics { .. }), _) | (None, Some(_))
        );
        let kind = match class.counters.first().and_then(|first| first.as_ref()?.kind) {
            Some(Kind::State) => return self.own_state((fields.byte(), fields.number()).1),
            Some(Kind::Reading) => {
                let mut counts = [None; 2];
                for which in class.counters.iter().map(|counter| counter.as_ref()?.reading) {
                    let count = (fields.byte(), fields.number()).1.try_into().ok();
                    which.into_iter().for_each(|which| counts[which] = count);
                }
                return self.own_reading(counts);
            }
            Some(Kind::MemoryInUse) => return self.unread[usize::from(event::METRIC)] += 1,
            _ if on_gpu => Kind::GpuMetric,
            Some(Kind::NicMetric) => Kind::NicMetric,
            _ => Kind::CpuCounter,
        };
        let is_wanted = self.session.wanted.contains(kind);
        if !is_wanted && self.progress.states.is_none() {
            return;
        }
        let track = is_wanted.then(|| {
            self.progress.counters.get(&id).copied().unwrap_or_else(|| self.add_track(id, class))
        });
        let now = self.progress.now;
        for index in 0..fields.count(count.into()) {
            let (class_of_value, bits) = (fields.byte(), fields.number());
            let Some(Some(counter)) = class.counters.get(index) else {
                self.output.out.lose(Loss::MissingName);
                continue;
            };
            if let (Some(states), Some(which), None) =
                (&mut self.progress.states, counter.reading, class.place)
            {
                states.count(which, bits);
            }
            let Some(track) = track else { continue };
            let value = match class_of_value {
                value::F64 => Value::Real(f64::from_bits(bits) * counter.factor),
                value::U64 if (bits as i64) < 0 => Value::Real(bits as f64 * counter.factor),
                _ if counter.factor == 1.0 => Value::Integer(bits as i64),
                _ => Value::Real(bits as i64 as f64 * counter.factor),
            };
            let event = Event::new(kind, track.id, counter.name, (now, now), counter.id);
            self.output.push(track, event, words(&Attribute::new(counter.name, value)));
        }
    }

    #[cold]
    fn add_track(&mut self, id: u32, class: &Class) -> Track {
        let (definitions, out) = (&self.archive.definitions, &self.output.out);
        let mut catalog = out.catalog();
        let place = class.place.or(self.seat.gpu.map(|gpu| Place::GpuMetrics { gpu }));
        let own = definitions.text(definitions.locations[&self.seat.location].name);
        let place = place.unwrap_or_else(|| match definitions.is_ours {
            true => Place::Counters { label: catalog.names.intern(own) },
            false => label(&mut catalog.names, own),
        });
        let pid =
            if let Place::GpuMetrics { .. } = place { ProcessKey::NO_PID } else { self.seat.pid };
        let track = Track::new(&mut catalog, out.process(pid), place);
        *self.progress.counters.entry(id).or_insert(track)
    }
}
