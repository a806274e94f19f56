//! Makes an event and its detail from the types on one line: the reverse of the writer's `describe`.

use wakeline_model::detail::{
    Allocation, Attribute, CudaEvent, Graph, Kernel, KernelNames, MEMORY_KINDS, Maybe, Mpi,
    MpiClass, OpenAcc, Transfer, Value, words,
};
use wakeline_model::{Event, Flags, Kind, NameId, Place};

use super::super::fixed_values::UNKNOWN_KIND;
use super::super::types::{Fixed as F, Form};
use super::decode::{Decoder, event};
use super::lines::Line;
use super::meanings::{Field, IS_ROOT, Meaning, PAYLOAD};
use super::stitch::{Progress, Span};
use super::vocabulary::Word;

const MAX_PAYLOADS: usize = 256;

/// Where each field's value is on the current line.
pub struct Fields {
    /// Counted through all lines, so that no line has to clear those of the last.
    places: [u32; 256],
    line: std::ops::Range<u32>,
}

impl Default for Fields {
    fn default() -> Self {
        Self { places: [0; 256], line: 0..0 }
    }
}

impl Fields {
    #[inline(always)]
    pub fn begin_line(&mut self, line: &Line<'_>) {
        if self.line.end > 1 << 31 {
            *self = Self::default();
        }
        self.line = self.line.end..self.line.end + line.len() as u32;
    }

    #[inline(always)]
    pub fn note(&mut self, field: Field, place: usize) {
        self.places[usize::from(field)] = self.line.start + place as u32;
    }

    #[inline(always)]
    pub fn has(&self, field: Field) -> bool {
        self.places[usize::from(field)] > self.line.start
    }

    #[inline(always)]
    fn get(&self, line: &Line<'_>, field: Field) -> Option<u64> {
        let place = || (self.places[usize::from(field)] - self.line.start) as usize;
        self.has(field).then(|| line.number(place()))
    }

    #[inline(always)]
    pub fn maybe(&self, line: &Line<'_>, field: Field) -> Maybe {
        self.get(line, field).and_then(|value| value.try_into().ok()).into()
    }

    #[inline(always)]
    fn amount(&self, line: &Line<'_>, fixed: F) -> u64 {
        self.maybe(line, fixed as Field).unsigned().unwrap_or(0)
    }

    #[inline(always)]
    fn word(&self, line: &Line<'_>, fixed: F) -> u32 {
        self.get(line, fixed as Field).unwrap_or(0) as u32
    }
}

impl Decoder<'_, '_> {
    #[inline(always)]
    fn word(&mut self, pair: (u16, u64)) -> Word {
        self.output.session.vocabulary.word(&self.output.trace.types, pair, self.output.out)
    }

    #[inline(always)]
    fn label(&mut self, line: &Line<'_>, fixed: F) -> Option<NameId> {
        let value = self.fields.get(line, fixed as Field).filter(|&value| value != 0)?;
        Some(self.word((self.output.session.vocabulary.type_of(fixed as Field), value)).name)
    }

    #[inline(always)]
    fn keep<T: bytemuck::Pod>(&mut self, detail: &T) {
        self.draft.words.extend_from_slice(words(detail));
    }

    /// Adds the span that a value begins to the draft.
    #[inline(always)]
    pub fn begin(&mut self, line: &Line<'_>, (row, time): (u32, i64), (index, value): (u16, u64)) {
        let of_type = &self.output.trace.types.all[usize::from(index)];
        let Meaning::Span(about) = &of_type.meaning else { unreachable!("its role says so") };
        let (Word { mut name, extra }, from) = (self.word((index, value)), self.draft.words.len());
        let (mut kind, mut tag, mut flag) = (about.kind, about.tag, Flags::NONE);
        match kind {
            Kind::CudaApi => {
                tag = self.fields.word(line, F::Correlation);
                self.draft.words.extend(self.fields.get(line, F::CallResult as Field));
            }
            Kind::Kernel => {
                tag = self.fields.word(line, F::Correlation);
                flag = if extra == 1 { Flags::COMMUNICATION } else { Flags::NONE };
                self.kernel(line, name);
            }
            Kind::Memcpy => {
                tag = self.fields.word(line, F::Correlation);
                kind = if extra == Word::MEMSET { Kind::Memset } else { kind };
                self.transfer(line, if extra == Word::MEMSET { 0 } else { extra as u16 });
            }
            Kind::Graph => {
                tag = self.fields.word(line, F::Correlation);
                let id = |fixed| self.fields.amount(line, fixed);
                self.keep(&Graph { graph: id(F::GraphId), exec: id(F::GraphExec) });
            }
            Kind::PushPop | Kind::StartEnd => {
                let domain = self.label(line, F::StartEndDomain).filter(|_| kind == Kind::StartEnd);
                let domain = domain.unwrap_or(self.output.session.vocabulary.name(index));
                let seat = self.output.seat(row, kind);
                tag = self.output.domain_tag(seat, domain);
                if self.fields.has(F::ChangesThread as Field) {
                    flag = Flags::CHANGES_THREAD;
                }
                self.payloads(line);
            }
            Kind::Mpi => tag = self.mpi(line, row, extra),
            Kind::OsRuntime | Kind::Pthread => tag = self.fields.word(line, F::OsLevel),
            Kind::OpenAcc => name = self.openacc(line, tag, value),
            Kind::OpenMp => {
                // These values are kinds of one construct, and not names.
                if of_type.is_copied && about.tag != 1 || !of_type.is_copied && about.tag < 3 {
                    name = NameId::EMPTY;
                }
                let is_known = !of_type.is_copied && value != UNKNOWN_KIND;
                self.draft.words.push(if is_known { value } else { 0 });
            }
            _ => {}
        }
        let event = event(kind, name, (time, time), tag).flagged(flag, true);
        let event = event.flagged(Flags::UNFINISHED, self.fields.has(F::Unfinished as Field));
        let detail = (from as u32, self.draft.words.len() as u32);
        self.draft.spans.push(Span { event, row, index, progress: Progress::Open, detail });
    }

    #[inline(always)]
    fn kernel(&mut self, line: &Line<'_>, name: NameId) {
        let (full, mangled) = (self.label(line, F::KernelName).unwrap_or(name), NameId::EMPTY);
        if !self.output.out.wants_shapes {
            return self.keep(&KernelNames { full, mangled });
        }
        let fields = &self.fields;
        // Extrae records only how many blocks and threads there are.
        let shape = |all: [F; 3]| {
            let absent = u64::from(fields.has(all[0] as Field));
            all.map(|fixed| fields.get(line, fixed as Field).unwrap_or(absent) as u32)
        };
        self.keep(&Kernel {
            grid: shape([F::GridX, F::GridY, F::GridZ]),
            block: shape([F::BlockX, F::BlockY, F::BlockZ]),
            static_shared_bytes: fields.word(line, F::StaticShared),
            dynamic_shared_bytes: fields.word(line, F::DynamicShared),
            local_bytes: fields.amount(line, F::LocalMemory),
            graph_node: fields.amount(line, F::GraphNode),
            registers: fields.word(line, F::Registers),
            full_name: full,
            mangled_name: mangled,
            green_context: 0,
        });
    }

    #[inline(always)]
    fn transfer(&mut self, line: &Line<'_>, copy_kind: u16) {
        let memory = |fixed| match self.fields.amount(line, fixed) as usize {
            value if (1..=MEMORY_KINDS.len()).contains(&value) => value as u8 - 1,
            _ => u8::MAX,
        };
        self.keep(&Transfer {
            bytes: self.fields.amount(line, F::TransferBytes),
            graph_node: self.fields.amount(line, F::GraphNode),
            address: Maybe::UNKNOWN,
            green_context: 0,
            copy_kind,
            source: memory(F::SourceMemory),
            destination: memory(F::DestinationMemory),
        });
    }

    /// Gives the region's name.
    fn openacc(&mut self, line: &Line<'_>, class: u32, value: u64) -> NameId {
        let [source, function] = [
            [F::AccOtherSource, F::AccOtherFunction],
            [F::AccDataSource, F::AccDataFunction],
            [F::AccLaunchSource, F::AccLaunchFunction],
        ][class as usize]
            .map(|fixed| self.label(line, fixed).unwrap_or_default());
        let bytes = self.fields.maybe(line, F::AccBytes as Field);
        let event_kind = (value - 1) as u32 & 0xFFFF;
        self.keep(&OpenAcc { bytes, event_kind, source, function, line: 0 });
        source
    }

    /// Keeps one detail for each row that an export would have, and gives the call's class.
    #[inline(always)]
    fn mpi(&mut self, line: &Line<'_>, row: u32, class: u32) -> u32 {
        let (fields, layout) = (&self.fields, &self.output.trace.layout);
        let mut call = Mpi::UNKNOWN;
        if class == MpiClass::Collective as u32 || fields.has(F::SentBytes as Field) {
            call.communicator = fields.maybe(line, F::Communicator as Field);
            call.request = fields.maybe(line, F::Request as Field);
            call.bytes = fields.maybe(line, F::SentBytes as Field);
            call.received_bytes = fields.maybe(line, F::ReceivedBytes as Field);
            let own = || {
                let id = call.communicator.get()?.try_into().ok()?;
                let task = layout.rows[row as usize].task;
                layout.local_ranks.get(&(task, id)).map(|&local| i64::from(local))
            };
            let root = fields.maybe(line, F::Root as Field).get().map(|root| root - 1);
            call.peer = if fields.get(line, IS_ROOT) == Some(1) { own() } else { root }.into();
            self.keep(&call);
            return MpiClass::Collective as u32;
        }
        if self.output.trace.types.is_ours && line.len() > 8 {
            return self.envelopes(line, class);
        }
        self.keep(&call);
        class
    }

    /// A type that comes again begins the next row.
    fn envelopes(&mut self, line: &Line<'_>, class: u32) -> u32 {
        let (types, mut call, mut has_peer) = (&self.output.trace.types, Mpi::UNKNOWN, false);
        for (field, key) in line.keys(6) {
            let found = types.find(key, || line.number(field)).field;
            let value = (line.number(field + 1) & i64::MAX as u64) as i64;
            let (place, value): (fn(&mut Mpi) -> &mut Maybe, _) = match F::ALL.get(found as usize) {
                Some(F::Request) => (|call| &mut call.request, value),
                Some(F::MessageCommunicator) => (|call| &mut call.communicator, value),
                Some(F::MessageBytes) => (|call| &mut call.bytes, value),
                Some(F::MessagePeer) => (|call| &mut call.peer, value - 1),
                Some(F::NegativePeer) => (|call| &mut call.peer, -value),
                Some(F::MessageTag) => (|call| &mut call.tag, value - 1),
                Some(F::NegativeTag) => (|call| &mut call.tag, -value),
                _ => continue,
            };
            if place(&mut call).get().is_some() {
                self.keep(&std::mem::replace(&mut call, Mpi::UNKNOWN));
            }
            *place(&mut call) = Some(value).into();
            has_peer |= call.peer.get().is_some();
        }
        self.keep(&call);
        if has_peer && class == MpiClass::Other as u32 {
            MpiClass::PointToPoint as u32
        } else {
            class
        }
    }

    #[inline(always)]
    fn payloads(&mut self, line: &Line<'_>) {
        if !self.fields.has(PAYLOAD) {
            return;
        }
        let types = &self.output.trace.types;
        let found = line.keys(6).map(|(at, key)| (at, types.find(key, || line.number(at))));
        for (at, found) in found.filter(|(_, found)| found.field == PAYLOAD).take(MAX_PAYLOADS) {
            let attribute = self.attribute((found.index() as u16, line.number(at + 1)));
            self.keep(&attribute);
        }
    }

    fn attribute(&mut self, (index, number): (u16, u64)) -> Attribute {
        let about = &self.output.trace.types.all[usize::from(index)];
        let (Meaning::Payload { form, .. } | Meaning::Sample { form, .. }) = about.meaning else {
            unreachable!("only these have a form")
        };
        let value = match form {
            Form::Text => Value::Text(self.word((index, number)).name),
            Form::Number { is_real, is_negated } => {
                let number = if is_negated { number.wrapping_neg() } else { number } as i64;
                match about.precision {
                    0 if is_real => Value::Real(number as f64 / Form::REAL_SCALE),
                    0 => Value::Integer(number),
                    digits => Value::Real(number as f64 / 10f64.powi(digits.into())),
                }
            }
        };
        Attribute::new(self.output.session.vocabulary.name(index), value)
    }

    /// An event without length, which needs no other line.
    pub fn instant(
        &mut self,
        line: &Line<'_>,
        (row, time): (u32, i64),
        (index, value): (u16, u64),
    ) {
        let about = &self.output.trace.types.all[usize::from(index)];
        let unnamed = |kind, tag| -> Event { event(kind, NameId::EMPTY, (time, time), tag) };
        match about.meaning {
            Meaning::Sample { kind, id, .. } => {
                let shown = &self.output.trace.layout.rows[row as usize];
                let kind = match (shown.place, shown.name.as_deref()) {
                    (Place::GpuMetrics { .. }, _) => Kind::GpuMetric,
                    (Place::Counters { .. }, Some(name)) if name.starts_with("NIC ") => {
                        Kind::NicMetric
                    }
                    _ => kind,
                };
                let sample = self.attribute((index, value));
                self.output.push(row, event(kind, sample.key, (time, time), id), words(&sample));
            }
            Meaning::Instant(Kind::Sched) => {
                let kind = if value == 0 { Kind::SchedOut } else { Kind::Sched };
                self.output.push(row, unnamed(kind, value.saturating_sub(1) as u32), &[]);
            }
            Meaning::Instant(Kind::CudaEvent) => {
                let ids = [F::EventDevice, F::EventContext, F::EventStream];
                let [device, context, stream] = ids.map(|fixed| self.fields.word(line, fixed));
                let result = self.fields.maybe(line, F::EventResult as Field);
                if (value, device, context, stream) != (0, 0, 0, 0) {
                    let detail = CudaEvent { id: value as u32, device, context, stream, result };
                    self.output.push(row, unnamed(Kind::CudaEvent, 0), words(&detail));
                }
            }
            _ if value == 0 => {}
            Meaning::Instant(Kind::Allocation) => {
                // A trace has no addresses, so a release is matched by its size.
                let frees = about.number == F::Release.about().0;
                let event = unnamed(Kind::Allocation, 0).flagged(Flags::RELEASE, frees);
                self.output.push(row, event, words(&Allocation { bytes: value, address: value }));
            }
            _ => {
                let (Word { name, extra }, from) =
                    (self.word((index, value)), self.draft.words.len());
                let seat = self.output.seat(row, Kind::Mark);
                let tag = self.output.domain_tag(seat, NameId(extra));
                self.payloads(line);
                let mark = event(Kind::Mark, name, (time, time), tag);
                self.output.push(row, mark, &self.draft.words[from..]);
                self.draft.words.truncate(from);
            }
        }
    }
}
