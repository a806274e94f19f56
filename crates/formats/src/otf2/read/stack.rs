//! The regions that a location is in, and the spans that they become.

use bytemuck::Zeroable;
use wakeline_model::detail::{Attribute, Kernel, Maybe, OpenAcc, Transfer, Value, words};
use wakeline_model::mpi::Operation;
use wakeline_model::{DomainKey, Event, Flags, Kind, KindSet, Loss, NameId};

use super::super::codes::{Mapping, event as id, value};
use super::super::own::transfer;
use super::chunks::Damage;
use super::decode::Decoder;
use super::fields::Fields;
use super::regions::Meaning;

const MAX_DEPTH: usize = 100_000;
/// A leave looks for its region among this many of the innermost.
const MAX_SEARCH: usize = 256;
const MAX_FIELDS: usize = 256;

pub struct Frame {
    /// `None` if its region is left out.
    pub event: Option<Event>,
    region: u32,
    pub slot: u32,
    pub operation: Operation,
    pub is_useful: bool,
    /// Of an MPI call, its rows.
    pub detail: Vec<u64>,
    /// A file that it opens, closes or changes, and which of those.
    pub file: Option<(NameId, u32)>,
}

/// Frames beyond the depth are kept for their buffers.
#[derive(Default)]
pub struct Stack {
    frames: Vec<Frame>,
    depth: usize,
    /// How many of them are calls of the operating system.
    os_calls: u32,
}

impl Stack {
    #[inline(always)]
    pub fn frames_mut(&mut self) -> &mut [Frame] {
        &mut self.frames[..self.depth]
    }

    fn top_range(&mut self) -> Option<&mut Frame> {
        let is_range =
            |top: &&mut Frame| top.event.is_some_and(|own| KindSet::NVTX.contains(own.kind()));
        self.frames_mut().last_mut().filter(is_range)
    }

    /// The innermost frame with its event, if that is of this kind.
    #[inline]
    pub fn top_of(&mut self, kind: Kind) -> Option<&mut Frame> {
        self.frames_mut().last_mut().filter(|top| top.event.is_some_and(|own| own.kind() == kind))
    }
}

impl Decoder<'_, '_> {
    #[inline(always)]
    pub fn enter(&mut self, region: u32) -> Result<(), Damage> {
        let regions = &self.session.regions;
        let meaning = regions.all.get(region).unwrap_or_else(|| {
            self.output.out.lose(Loss::MissingName);
            &regions.undefined
        });
        let (slot, Meaning { operation, is_useful, .. }) = (self.output.reserve(), *meaning);
        let stack = &mut self.progress.stack;
        if stack.depth == stack.frames.len() {
            if stack.depth == MAX_DEPTH {
                return Err("regions nest more than 100,000 deep");
            }
            let detail = Vec::new();
            stack.frames.push(Frame {
                event: None,
                region,
                slot,
                operation,
                is_useful,
                detail,
                file: None,
            });
        }
        let event = match meaning.kind {
            _ if self.seat.gpu.is_some() || self.archive.definitions.is_ours => None,
            Kind::PushPop => {
                let tag = self.domain_tag(meaning.tag as usize);
                Some(self.event(Kind::PushPop, meaning.name, tag))
            }
            Kind::OsRuntime | Kind::Pthread | Kind::OpenAcc => None,
            kind => Some(self.event(kind, meaning.name, meaning.tag)),
        };
        let stack = &mut self.progress.stack;
        let frame = &mut stack.frames[stack.depth];
        (frame.event, frame.region, frame.slot) = (event, region, slot);
        (frame.operation, frame.is_useful) = (operation, is_useful);
        frame.detail.clear();
        stack.depth += 1;
        if event.is_none() {
            self.describe(meaning)?;
        }
        if !self.progress.attributes.is_empty() {
            self.take_attributes();
        }
        self.change_state();
        Ok(())
    }

    /// Gives the newest frame its event, for the kinds that need more than a name.
    fn describe(&mut self, meaning: &Meaning) -> Result<(), Damage> {
        if self.archive.definitions.is_ours {
            let top = self.progress.stack.depth - 1;
            let mut detail = std::mem::take(&mut self.progress.stack.frames[top].detail);
            let event = Some(self.own_event(meaning, &mut detail)?);
            let frame = &mut self.progress.stack.frames[top];
            (frame.event, frame.detail) = (event, detail);
            return Ok(());
        }
        let kind = if self.seat.gpu.is_some() { meaning.on_stream } else { Some(meaning.kind) };
        let Some(kind) = kind else {
            self.unread[usize::from(id::ENTER)] += 1;
            return Ok(());
        };
        let mut event = self.event(kind, meaning.name, 0);
        let stack = &mut self.progress.stack;
        let frame = &mut stack.frames[stack.depth - 1];
        match kind {
            Kind::Kernel => {
                event.name = meaning.short_name;
                event = event.flagged(Flags::COMMUNICATION, meaning.is_communication);
                let (full_name, mangled_name) = (meaning.kernel.full, meaning.kernel.mangled);
                let whole = Kernel { full_name, mangled_name, ..Kernel::zeroed() };
                let wants_all = self.output.out.wants_shapes;
                frame.detail.extend(if wants_all { words(&whole) } else { words(&meaning.kernel) });
            }
            Kind::Memcpy => frame.detail.extend(words(&transfer(Transfer::NO_SIZE, 0))),
            Kind::OpenAcc => {
                let (bytes, source, line) = (Maybe::UNKNOWN, meaning.name, meaning.line);
                frame.detail.extend(words(&OpenAcc { bytes, source, line, ..OpenAcc::zeroed() }));
            }
            _ => (event.tag, stack.os_calls) = (stack.os_calls, stack.os_calls + 1),
        }
        frame.event = Some(event);
        Ok(())
    }

    #[inline(always)]
    pub fn domain_tag(&mut self, index: usize) -> u32 {
        self.progress
            .domains
            .get(index)
            .copied()
            .flatten()
            .unwrap_or_else(|| self.add_domain(index))
    }

    #[cold]
    fn add_domain(&mut self, index: usize) -> u32 {
        let (names, out) = (&self.session.regions.domains, &self.output.out);
        let id = if names[index] == NameId::EMPTY { 0 } else { index as u32 + 1 };
        let (key, mut catalog) =
            (DomainKey { process: out.process(self.seat.pid), id }, out.catalog());
        catalog.name_domain(key, 0, names[index]);
        self.progress.domains.resize(names.len(), None);
        *self.progress.domains[index].insert(catalog.domain_tag(key))
    }

    /// Regions may cross where a user's own do, or where measurement was off. Each keeps its times.
    #[inline(always)]
    pub fn leave(&mut self, region: u32) {
        let frames = self.progress.stack.frames_mut();
        if frames.last().is_none_or(|top| top.region != region) {
            let from = frames.len().saturating_sub(MAX_SEARCH);
            match frames[from..].iter().rposition(|frame| frame.region == region) {
                Some(at) => frames[from + at..].rotate_left(1),
                None => return self.output.out.lose(Loss::NoBegin),
            }
        }
        if !self.progress.attributes.is_empty() {
            self.take_attributes();
        }
        self.pop(self.progress.now);
        self.change_state();
    }

    pub fn leave_all(&mut self) {
        (0..self.progress.stack.depth).for_each(|_| self.pop(Event::NO_END));
    }

    #[inline(always)]
    fn pop(&mut self, end: i64) {
        let stack = &mut self.progress.stack;
        stack.depth -= 1;
        let frame = &mut stack.frames[stack.depth];
        let Some(mut event) = frame.event else { return };
        event.end = end;
        let is_ours = self.archive.definitions.is_ours;
        if event.kind() == Kind::Mpi || is_ours {
            let (slot, operation, mut rows) =
                (frame.slot, frame.operation, std::mem::take(&mut frame.detail));
            if is_ours {
                self.end_own(slot, event, &rows)
            } else {
                self.end_call((slot, event, operation), &mut rows)
            }
            let stack = &mut self.progress.stack;
            stack.frames[stack.depth].detail = rows;
        } else {
            stack.os_calls -= u32::from(matches!(event.kind(), Kind::OsRuntime | Kind::Pthread));
            self.output.fill(frame.slot, event, &frame.detail);
        }
        let stack = &mut self.progress.stack;
        if let Some((name, operation)) = stack.frames[stack.depth].file.take() {
            let access =
                Event::new(Kind::FileAccess, event.track, name, (event.start, end), operation);
            self.output.append(access, &[0]);
        }
    }

    /// A range keeps the attributes of its enter and its leave as its payload.
    fn take_attributes(&mut self) {
        if self.progress.stack.top_range().is_some() {
            let mut attributes = std::mem::take(&mut self.progress.attributes);
            for (key, class, bits) in attributes.drain(..) {
                self.add_field(self.session.attributes.get(key), class, bits);
            }
            self.progress.attributes = attributes;
        }
    }

    pub fn parameter(&mut self, record: u8, fields: &mut Fields<'_>) {
        let key = self.global(Mapping::Parameter, fields);
        let class =
            [value::STRING, value::I64, value::U64][usize::from(record - id::PARAMETER_STRING)];
        if class == value::U64 && Some(key) == self.archive.call_site {
            let correlation = self.progress.correlations.next().unwrap_or(0);
            let top =
                self.progress.stack.frames_mut().last_mut().and_then(|top| top.event.as_mut());
            let top = top.filter(|top| matches!(top.kind(), Kind::CudaApi | Kind::Kernel));
            top.into_iter().for_each(|top| top.tag = correlation);
        } else if self.progress.stack.top_range().is_some() {
            self.add_field(self.session.parameters.get(key), class, fields.number());
        } else {
            self.unread[usize::from(record)] += 1;
        }
    }

    fn add_field(&mut self, key: Option<&NameId>, class: u8, bits: u64) {
        let value = match class {
            value::U64 | value::I64 => Some(Value::Integer(bits as i64)),
            value::F64 => Some(Value::Real(f64::from_bits(bits))),
            value::STRING => {
                let string = self.progress.local.global(Mapping::String, bits as u32);
                Some(Value::Text(
                    self.output.out.name(self.archive.definitions.text(string).as_bytes()),
                ))
            }
            _ => None,
        };
        let detail = &mut self.progress.stack.top_range().expect("it is a range").detail;
        match key
            .zip(value)
            .filter(|_| size_of_val(&detail[..]) < MAX_FIELDS * size_of::<Attribute>())
        {
            Some((&key, value)) => detail.extend(words(&Attribute::new(key, value))),
            None => self.unread[usize::from(id::ATTRIBUTES)] += 1,
        }
    }
}
