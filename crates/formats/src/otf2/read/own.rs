//! Reads what [`super::super::own`] adds to our own archives. Their MPI records are passed over,
//! as the attributes of each call say more.

use wakeline_model::detail::{
    AccClass, COPY_KINDS, FILE_OPERATIONS, Kernel, KernelNames, Link, MpiClass, OPENMP_CONSTRUCTS,
    Reading, Transfer, words,
};
use wakeline_model::{Event, Family, Flags, Kind, NameId};

use super::super::codes::{Mapping, value};
use super::super::own::{self, Type};
use super::chunks::Damage;
use super::clock::MAX_NS;
use super::decode::Decoder;
use super::fields::Fields;
use super::regions::Meaning;

const MISFIT: Damage = "an event does not fit what wakeline writes";

/// What an attribute of ours is called, in the words of [`own`].
pub fn key(name: &str) -> Option<&'static str> {
    let parts = Kind::ALL.iter().flat_map(|&kind| own::parts(kind)).map(|part| part.name);
    let others = [own::CORRELATION, own::CLASS].into_iter().chain(own::FLAGS.map(|(name, _)| name));
    parts.chain(others).chain(own::STATE).chain(own::LINE).find(|&known| known == name)
}

impl Decoder<'_, '_> {
    /// Takes one of our attributes out of the next event's.
    fn take(&mut self, name: &str) -> Option<(u8, u64)> {
        let (keys, attributes) = (&self.session.own_keys, &mut self.progress.attributes);
        let at = attributes.iter().position(|&(id, ..)| keys.get(id) == Some(&Some(name)))?;
        let (_, class, bits) = attributes.remove(at);
        Some((class, bits))
    }

    fn take_name(&mut self, name: &str) -> Option<NameId> {
        let (_, string) = self.take(name).filter(|&(class, _)| class == value::STRING)?;
        Some(self.output.out.name(self.archive.definitions.text(string as u32).as_bytes()))
    }

    fn take_time(&mut self, name: &str) -> Option<i64> {
        Some(self.take(name)?.1.min(MAX_NS) as i64)
    }

    fn take_detail(&mut self, kind: Kind, detail: &mut Vec<u64>) {
        let from = detail.len();
        own::add_blank(kind, detail);
        for part in own::parts(kind) {
            let bits = match part.class {
                Type::Name => self.take_name(part.name).map(|name| name.0.into()),
                _ => self.take(part.name).map(|(_, bits)| bits),
            };
            bits.into_iter().for_each(|bits| part.set(&mut detail[from..], bits));
        }
    }

    /// The event of a region that is entered.
    pub fn own_event(&mut self, meaning: &Meaning, detail: &mut Vec<u64>) -> Result<Event, Damage> {
        let kind = meaning.kind;
        let tag = match kind.family() {
            Family::Ranges => self.domain_tag(meaning.tag as usize),
            _ => self
                .take(own::CORRELATION)
                .or_else(|| self.take(own::CLASS))
                .map_or(0, |(_, tag)| tag as u32),
        };
        let mut event = self.event(kind, meaning.name, tag);
        self.take_detail(kind, detail);
        for (name, flag) in own::FLAGS {
            event = event.flagged(flag, self.take(name).is_some());
        }
        // Later stages use these as indexes.
        let fits = match kind {
            Kind::Mpi => tag <= MpiClass::Other as u32,
            Kind::OpenAcc => tag <= AccClass::Launch as u32,
            Kind::OpenMp => (tag as usize) < OPENMP_CONSTRUCTS.len(),
            Kind::FileAccess => (tag as usize) < FILE_OPERATIONS.len(),
            Kind::Memcpy | Kind::Memset => {
                usize::from(bytemuck::cast_slice::<_, Transfer>(detail)[0].copy_kind)
                    < COPY_KINDS.len()
            }
            _ => true,
        };
        if !fits || (kind.family() == Family::Gpu && self.seat.gpu.is_none()) {
            return Err(MISFIT);
        }
        if kind == Kind::Kernel && !self.output.out.wants_shapes {
            let Kernel { full_name: full, mangled_name: mangled, .. } =
                bytemuck::cast_slice(detail)[0];
            detail.splice(.., words(&KernelNames { full, mangled }).iter().copied());
        } else if kind == Kind::CudaApi && detail[0] == 0 {
            detail.clear();
        }
        Ok(event)
    }

    pub fn further_row(&mut self) -> Result<(), Damage> {
        let mut rows =
            std::mem::take(&mut self.progress.stack.top_of(Kind::Mpi).ok_or(MISFIT)?.detail);
        self.take_detail(Kind::Mpi, &mut rows);
        self.progress.stack.top_of(Kind::Mpi).ok_or(MISFIT)?.detail = rows;
        Ok(())
    }

    pub fn end_own(&mut self, slot: u32, mut event: Event, detail: &[u64]) {
        if event.has(Flags::UNFINISHED) {
            event = event.without(Flags::UNFINISHED);
            event.end = Event::NO_END;
        }
        let len =
            if event.kind() == Kind::Mpi { own::parts(Kind::Mpi).len() } else { detail.len() };
        self.output.fill(slot, event, &detail[..len]);
        for row in detail[len..].chunks(len.max(1)) {
            self.output.append(event.flagged(Flags::FURTHER_ROW, true), row);
        }
    }

    pub fn own_line(&mut self, fields: &mut Fields<'_>) -> Result<(), Damage> {
        let Some((_, location)) = self.take(own::LINE[0]) else { return Ok(()) };
        let (_peer, _communicator) = (fields.id(), self.global(Mapping::Communicator, fields));
        let mut event = self.event(Kind::Link, NameId::EMPTY, fields.id());
        let receiver =
            self.session.tracks[*self.archive.layout.seat_of.get(&location).ok_or(MISFIT)?].id;
        let requested = self.take_time(own::LINE[1]).ok_or(MISFIT)?;
        event.end = self.take_time(own::LINE[2]).ok_or(MISFIT)?.max(event.start);
        self.output
            .append(event, words(&Link { requested, bytes: fields.number(), receiver, launch: 0 }));
        Ok(())
    }

    /// A state is a metric of its number. The value that ends one has no attributes.
    pub fn own_state(&mut self, number: u64) {
        if let Some(name) = self.take_name(own::STATE[0]) {
            let mut event = self.event(Kind::State, name, number as u32);
            event.end += self.take_time(own::STATE[1]).unwrap_or(0);
            self.output.append(event, &[]);
        }
    }

    pub fn own_reading(&mut self, [instructions, cycles]: [Option<i64>; 2]) {
        let reading = Reading { instructions: instructions.into(), cycles: cycles.into() };
        self.output.append(self.event(Kind::Reading, NameId::EMPTY, 0), words(&reading));
    }
}
