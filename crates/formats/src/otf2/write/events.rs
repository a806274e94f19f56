//! The records of each kind of event.

use std::cmp::Reverse;
use std::io;

use wakeline_model::detail::{self, Link, Mpi, MpiClass, OPENMP_CONSTRUCTS, Reading, Value};
use wakeline_model::mpi::Operation;
use wakeline_model::{Event, Family, Flags, Kind, NameId, Record, RowKind};

use super::super::codes::{event as id, paradigm, role, value};
use super::super::own::{self, Type};
use super::Writer;
use super::dictionary::{Member, Region};
use super::encode::Field::{Byte, Id, Number};
use super::lanes::{Due, Key, Open};
use super::messages::{Arrival, collective};

/// A metric's value holds from its time on, or counts since the one before.
const ABSOLUTE_NEXT: u8 = 0x31;
const RELATIVE_LAST: u8 = 0x22;
/// Indexes into `FILE_OPERATIONS`.
const READ_OR_WRITE: std::ops::RangeInclusive<u32> = 3..=4;

impl Writer<'_> {
    /// Events come by start; at one start, those of length 0, the longer before the shorter, and
    /// then lines.
    pub fn add(&mut self, record: Record<'_>) -> io::Result<()> {
        let (event, key) = (record.event, self.keys[record.event.track.0 as usize]);
        self.attributes.clear();
        match event.kind() {
            Kind::Link => self.line(key, event, record.detail()),
            Kind::Mpi if self.timeline.tasks[key.0 as usize].mpi_twice => Ok(()),
            Kind::FileAccess if READ_OR_WRITE.contains(&event.tag) => {
                self.file_operation(key, record)
            }
            Kind::State => self.state(key, event),
            Kind::Reading => self.reading(key, event, record.detail()),
            kind if kind.is_counter() => self.counter(key, record),
            kind if own::is_region(kind) => self.span(key, record),
            kind => {
                self.left_out[kind as usize] += 1;
                Ok(())
            }
        }
    }

    fn span(&mut self, mut key: Key, Record { event, words }: Record<'_>) -> io::Result<()> {
        let kind = event.kind();
        // These may cross anything, and must not push a call off its thread.
        key.2 += u32::from(kind == Kind::StartEnd);
        let index = self.lane_for(key, (event.start, event.end))?;
        let call = (kind == Kind::Mpi).then(|| {
            let text = self.names.text(event.name);
            *self
                .calls
                .entry(event.name)
                .or_insert_with(|| (Operation::of_call(text), collective(text)))
        });
        let region = self.region(event, call.and_then(|(_, collective)| collective));
        let rows: &[Mpi] = if call.is_some() { bytemuck::cast_slice(words) } else { &[] };
        match kind.family() {
            Family::Ranges => self.add_payload(bytemuck::cast_slice(words)),
            family => {
                let name = if matches!(family, Family::Gpu | Family::CudaApi) {
                    own::CORRELATION
                } else {
                    own::CLASS
                };
                let tag = (event.tag != 0)
                    .then(|| self.dictionary.own(name, value::U64, event.tag.into()));
                self.attributes.extend(tag);
                self.add_parts(kind, words);
            }
        }
        for (name, _) in own::FLAGS.into_iter().filter(|&(_, flag)| event.has(flag)) {
            self.attributes.push(self.dictionary.own(name, value::U64, 1));
        }
        self.lanes[index].stream.add(event.start, &self.attributes, id::ENTER, &[Id(region)])?;
        for (row, number) in rows.iter().zip(1..).skip(1) {
            self.attributes.clear();
            self.add_parts(kind, detail::words(row));
            let fields = [Id(0), Number(number)];
            self.lanes[index].stream.add(
                event.start,
                &self.attributes,
                id::PARAMETER_UNSIGNED,
                &fields,
            )?;
        }
        let lane = &mut self.lanes[index];
        let mut endings = Vec::new();
        if let Some((operation, collective)) = call {
            let about = (operation, collective, self.has_lines);
            endings = self.messages.begin((key.0, event, rows), about, &mut lane.stream)?;
            endings.retain(|_| !event.has(Flags::UNFINISHED));
        }
        lane.open.push(Open { end: event.end, region, endings });
        Ok(())
    }

    fn region(&mut self, event: &Event, collective: Option<usize>) -> u32 {
        let (kind, mut name, mut file) = (event.kind(), self.dictionary.name(event.name), 0);
        let (paradigm, role) = match kind {
            Kind::Kernel | Kind::Graph => (paradigm::CUDA, role::FUNCTION),
            Kind::Memcpy | Kind::Memset => (paradigm::CUDA, role::DATA_TRANSFER),
            Kind::CudaApi => (paradigm::CUDA, role::WRAPPER),
            Kind::PushPop | Kind::StartEnd | Kind::Mark => {
                let domain = self.timeline.domains[event.tag as usize].name();
                file = *self.domains[event.tag as usize]
                    .get_or_insert_with(|| self.dictionary.label(domain));
                match domain {
                    "MPI" => (paradigm::MPI, role::FUNCTION),
                    "Function" => (paradigm::COMPILER, role::FUNCTION),
                    _ => (paradigm::USER, role::CODE),
                }
            }
            Kind::Mpi => match collective {
                Some(0) => (paradigm::MPI, role::BARRIER),
                Some(1 | 4 | 5) => (paradigm::MPI, role::ONE_TO_ALL),
                Some(2 | 3 | 12) => (paradigm::MPI, role::ALL_TO_ONE),
                Some(14 | 15) => (paradigm::MPI, role::OTHER_COLLECTIVE),
                Some(_) => (paradigm::MPI, role::ALL_TO_ALL),
                None if event.tag == MpiClass::PointToPoint as u32 => {
                    (paradigm::MPI, role::POINT_TO_POINT)
                }
                None => (paradigm::MPI, role::FUNCTION),
            },
            Kind::OpenMp => {
                if event.name == NameId::EMPTY {
                    name = self.dictionary.string(OPENMP_CONSTRUCTS[event.tag as usize]);
                }
                let roles = [role::PARALLEL, role::TASK, role::BARRIER, role::BARRIER];
                (paradigm::OPENMP, roles.get(event.tag as usize).copied().unwrap_or(role::CODE))
            }
            Kind::OpenAcc => (paradigm::OPENACC, role::WRAPPER),
            Kind::Pthread => (paradigm::PTHREAD, role::WRAPPER),
            Kind::Overhead => (paradigm::MEASUREMENT, role::ARTIFICIAL),
            Kind::FileAccess => (paradigm::NONE, role::FILE_METADATA),
            _ => (paradigm::NONE, role::WRAPPER),
        };
        self.dictionary.region(Region { kind, name, file, role, paradigm })
    }

    fn add_parts(&mut self, kind: Kind, detail: &[u64]) {
        let blank = &self.blanks[kind as usize];
        // A number that is 0 is left out of its detail.
        for part in own::parts(kind).iter().filter(|_| detail.len() >= blank.len()) {
            let bits = part.get(detail);
            if bits != part.get(blank) {
                self.attributes.push(match part.class {
                    Type::Unsigned(_) => self.dictionary.own(part.name, value::U64, bits),
                    Type::Signed => self.dictionary.own(part.name, value::I64, bits),
                    Type::Name => self.dictionary.text_attribute(part.name, NameId(bits as u32)),
                });
            }
        }
    }

    /// The type and the bits.
    fn value(&mut self, value: Value) -> (u8, u64) {
        match value {
            Value::Integer(integer) => (value::I64, integer as u64),
            Value::Category(category) => (value::I64, category.into()),
            Value::Real(real) => (value::F64, real.to_bits()),
            Value::Text(name) => (value::STRING, self.dictionary.name(name).into()),
        }
    }

    fn add_payload(&mut self, payload: &[detail::Attribute]) {
        for field in payload {
            let ((class, bits), name) =
                (self.value(field.value()), self.dictionary.name(field.key));
            let mut keys =
                (0..).map(|occurrence| self.dictionary.attribute(name, class, Some(occurrence)));
            let free = keys.find(|&key| self.attributes.iter().all(|&(taken, ..)| taken != key));
            self.attributes.extend(free.map(|key| (key, class, bits)));
        }
    }

    fn line(&mut self, key: Key, event: &Event, link: &Link) -> io::Result<()> {
        let receiver = self.keys[link.receiver.0 as usize];
        if link.launch != 0 {
            // A launch and its work have one correlation id, which says the same.
            self.other_lines[usize::from(!matches!(link.launch, Link::KERNEL | Link::TRANSFER))] +=
                1;
            return Ok(());
        }
        if !self.has_lines {
            let arrival = Arrival { sender: key.0, tag: event.tag, time: event.end };
            self.messages.arrivals.entry((receiver.0, link.requested)).or_default().push(arrival);
            return Ok(());
        }
        let (from, to) = (self.lane(key), self.lane(receiver));
        self.advance(from, event.start, event.start - 1)?;
        let values = [self.lanes[to].id, link.requested.max(0) as u64, event.end as u64];
        let attributes =
            [0, 1, 2].map(|at| self.dictionary.own(own::LINE[at], value::U64, values[at]));
        let fields = [Id(receiver.0), Id(0), Id(event.tag), Number(link.bytes)];
        let receive = Due::Receive { sender: key.0, tag: event.tag, bytes: link.bytes };
        self.lanes[to].due.push(Reverse((event.end, receive)));
        self.lanes[from].stream.add(event.start, &attributes, id::SEND, &fields)
    }

    /// The lane of an event that need not nest, with its time at the event's start.
    fn lane_at(&mut self, key: Key, event: &Event) -> io::Result<usize> {
        let index = self.lane(key);
        self.advance(index, event.start, event.start).map(|()| index)
    }

    fn file_operation(&mut self, key: Key, record: Record<'_>) -> io::Result<()> {
        let (event, bytes) = (record.event, record.number());
        let (index, handle) =
            (self.lane_at((key.0, key.1, 0), event)?, self.dictionary.handle(event.name));
        let lane = &mut self.lanes[index];
        let (mode, number) = ((event.tag - READ_OR_WRITE.start()) as u8, lane.stream.events);
        if !event.has(Flags::UNFINISHED) {
            lane.due.push(Reverse((event.end, Due::FileDone { handle, bytes, number })));
        }
        lane.stream.add(
            event.start,
            &[],
            id::IO_BEGIN,
            &[Id(handle), Byte(mode), Id(0), Number(bytes), Number(number)],
        )
    }

    fn member(&mut self, name: &str, kind: Kind, mode: u8, unit: &str) -> Member {
        let [name, description, unit] =
            [name, kind.key(), unit].map(|text| self.dictionary.string(text));
        (name, description, mode, value::U64, unit)
    }

    fn state(&mut self, key: Key, event: &Event) -> io::Result<()> {
        let (index, member) =
            (self.lane_at(key, event)?, self.member("State", Kind::State, ABSOLUTE_NEXT, "#"));
        let metric = self.dictionary.metric(&[member], None);
        let duration =
            self.dictionary.own(own::STATE[1], value::U64, (event.end - event.start) as u64);
        let attributes = [self.dictionary.text_attribute(own::STATE[0], event.name), duration];
        let lane = &mut self.lanes[index];
        lane.state = Some((event.end, metric));
        let fields = [Id(metric), Byte(1), Byte(value::U64), Number(event.tag.into())];
        lane.stream.add(event.start, &attributes, id::METRIC, &fields)
    }

    fn reading(&mut self, key: Key, event: &Event, reading: &Reading) -> io::Result<()> {
        let (mut members, mut values) = (Vec::new(), Vec::new());
        for (name, count) in own::READING.into_iter().zip([reading.instructions, reading.cycles]) {
            let Some(count) = count.unsigned() else { continue };
            members.push(self.member(name, Kind::Reading, RELATIVE_LAST, "#"));
            values.extend([Byte(value::U64), Number(count)]);
        }
        if members.is_empty() {
            return Ok(());
        }
        let index = self.lane_at(key, event)?;
        values.splice(..0, [Id(self.dictionary.metric(&members, None)), Byte(members.len() as u8)]);
        self.lanes[index].stream.add(event.start, &[], id::METRIC, &values)
    }

    fn counter(&mut self, key: Key, record: Record<'_>) -> io::Result<()> {
        let (event, kind) = (record.event, record.event.kind());
        let index = self.lane_at(key, event)?;
        let (class, bits) = match kind {
            Kind::MemoryInUse => (value::U64, record.number()),
            _ => self.value(record.detail::<detail::Attribute>().value()),
        };
        let identity = (index, kind, event.name, event.tag, class);
        let metric = self.counters.get(&identity).copied().unwrap_or_else(|| {
            let member = if kind == Kind::MemoryInUse {
                self.member("Device memory in use", kind, ABSOLUTE_NEXT, "bytes")
            } else {
                let description = self.dictionary.string(&format!("{} {}", kind.key(), event.tag));
                (self.dictionary.name(event.name), description, ABSOLUTE_NEXT, class, 0)
            };
            let node = match self.row(key).kind {
                RowKind::Metrics { device } => {
                    Some(self.tree.device(self.host(key.0), device, &mut self.dictionary))
                }
                _ => None,
            };
            let metric =
                self.dictionary.metric(&[member], node.map(|node| (self.lanes[index].id, node)));
            *self.counters.entry(identity).or_insert(metric)
        });
        self.lanes[index].stream.add(
            event.start,
            &[],
            id::METRIC,
            &[Id(metric), Byte(1), Byte(class), Number(bits)],
        )
    }
}
