//! Makes a span and its detail from the types on one line: the reverse of the writer's `describe`.

use wakeline_model::detail::{
    Attribute, Graph, Kernel, KernelNames, MEMORY_KINDS, Maybe, OPENMP_RECORDED, OpenAcc, Transfer,
    Value, words,
};
use wakeline_model::{Flags, Kind, NameId};

use super::super::fixed_values::{EXTRAE_OPENMP, UNKNOWN_KIND};
use super::super::types::{Fixed as F, Form};
use super::decode::{Decoder, event};
use super::lines::Line;
use super::meanings::{Field, Meaning, PAYLOAD};
use super::stitch::{Progress, Span};
use super::vocabulary::Word;

const MAX_PAYLOADS: usize = 256;

impl Decoder<'_, '_> {
    #[inline(always)]
    pub fn word(&mut self, pair: (u16, u64)) -> Word {
        self.output.session.vocabulary.word(&self.output.trace.types, pair, self.output.out)
    }

    #[inline(always)]
    fn label(&mut self, line: &Line<'_>, fixed: F) -> Option<NameId> {
        let value = self.fields.get(line, fixed as Field).filter(|&value| value != 0)?;
        Some(self.word((self.output.session.vocabulary.type_of(fixed as Field), value)).name)
    }

    #[inline(always)]
    pub fn keep<T: bytemuck::Pod>(&mut self, detail: &T) {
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
            Kind::OpenMp
                if let Some(&((construct, own), _, fixed)) = EXTRAE_OPENMP.iter().find(|row| {
                    let (number, label, _) = row.1.about();
                    number == of_type.number
                        && !of_type.is_copied
                        && label == of_type.label
                        && row.2.is_none_or(|own| own == value)
                }) =>
            {
                name = fixed
                    .map_or(Some(name), |_| self.label(line, F::OmpName))
                    .unwrap_or(NameId::EMPTY);
                tag = construct;
                self.draft.words.push(OPENMP_RECORDED | own);
            }
            Kind::OpenMp => {
                // These values are kinds of one construct, and not names.
                if of_type.is_copied && about.tag != 1 || !of_type.is_copied && about.tag < 3 {
                    name = self.label(line, F::OmpName).unwrap_or(NameId::EMPTY);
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
            bytes: self
                .fields
                .maybe(line, F::TransferBytes as Field)
                .unsigned()
                .unwrap_or(Transfer::NO_SIZE),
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

    #[inline(always)]
    pub fn payloads(&mut self, line: &Line<'_>) {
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

    pub fn attribute(&mut self, (index, number): (u16, u64)) -> Attribute {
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
}
