//! What threads do.

use wakeline_model::detail::{
    Attribute, FILE_OPERATIONS, Frame, Mpi, OPENMP_CONSTRUCTS, OPENMP_RECORDED, OpenAcc, Value,
    words,
};
use wakeline_model::{Flags, Kind, Loss, NameId, Place, ProcessKey};
use wakeline_wire::Kind as Stored;
use wakeline_wire::events::Value as StoredValue;

use super::{Chunk, Raw, amount, event, word};

const MAX_ATTRIBUTES: usize = 256;

/// A number that indexes a table, or `other` if it does not.
fn index(raw: &Raw<'_>, at: usize, len: usize, other: u32) -> u32 {
    Some(word(raw, at)).filter(|&index| (index as usize) < len).unwrap_or(other)
}

impl Chunk<'_, '_, '_> {
    fn value(&mut self, stored: StoredValue<u32>) -> Option<Value> {
        match stored {
            StoredValue::Unknown => None,
            StoredValue::Integer(number) => Some(Value::Integer(number)),
            StoredValue::Real(number) => Some(Value::Real(number)),
            StoredValue::Text(text) => Some(Value::Text(self.name(text))),
        }
    }

    #[inline]
    pub fn range(&mut self, raw: &Raw<'_>, kind: Kind, span: (i64, i64)) {
        let is_function = raw.kind == Stored::Function as u8;
        let tag = if is_function || raw.text(0).is_some() {
            self.domain_tag(raw.pid, raw.text(0))
        } else {
            0
        };
        let mut detail = std::mem::take(&mut self.reader.words);
        detail.clear();
        if let Some(number) = raw.integer(1) {
            let domain = raw.text(0).map_or(&b""[..], |domain| self.texts[domain as usize]);
            let name = match self.reader.definitions.category(raw.pid, domain, number) {
                Some(name) => self.out.name(name),
                None => self.out.name(number.to_string().as_bytes()),
            };
            detail.extend(words(&Attribute::new(self.out.name(b"category"), Value::Text(name))));
        }
        for &[key, value] in raw.values.get(2..).unwrap_or_default().as_chunks().0 {
            let (StoredValue::Text(key), Some(value)) = (key, self.value(value)) else { continue };
            let (key, known) = (self.name(key), bytemuck::cast_slice::<_, Attribute>(&detail));
            match known.len() < MAX_ATTRIBUTES && known.iter().all(|other| other.key != key) {
                true => detail.extend(words(&Attribute::new(key, value))),
                false => self.out.lose(Loss::Payloads),
            }
        }
        let name = if is_function { self.symbol(raw.name).full } else { self.name(raw.name) };
        self.push(raw, Place::Thread { tid: raw.tid }, event(kind, name, span, tag), &detail);
        self.reader.words = detail;
    }

    pub fn sample(&mut self, raw: &Raw<'_>, (time, _): (i64, i64)) {
        let id = self.reader.position;
        self.push(
            raw,
            Place::Thread { tid: raw.tid },
            event(Kind::Sample, NameId::EMPTY, (time, time), id),
            &[],
        );
        for depth in 0..raw.values.len() / 2 {
            let name = raw.text(2 * depth).map_or(NameId::EMPTY, |text| self.symbol(text).full);
            let module = raw.text(2 * depth + 1).map_or(NameId::EMPTY, |text| self.name(text));
            let mut frame = event(Kind::Frame, name, (0, 0), id);
            let batch;
            (frame.track, batch) =
                self.place(ProcessKey::NO_PID, Place::UnknownThread, Kind::Frame);
            self.out.push_untimed_to(batch, frame, words(&Frame { module, depth: depth as u32 }));
        }
    }

    pub fn on_thread(&mut self, raw: &Raw<'_>, stored: Stored, span: (i64, i64)) {
        let (name, thread, instant) =
            (self.name(raw.name), Place::Thread { tid: raw.tid }, (span.0, span.0));
        let mut push = |kind, span, tag, detail: &[u64]| {
            self.push(raw, thread, event(kind, name, span, tag), detail)
        };
        match stored {
            Stored::OsCall => {
                let is_pthread = self.texts[raw.name as usize].starts_with(b"pthread_");
                let kind = if is_pthread { Kind::Pthread } else { Kind::OsRuntime };
                self.push(raw, thread, event(kind, name, span, word(raw, 0)), &[]);
            }
            Stored::FileAccess => push(
                Kind::FileAccess,
                span,
                index(raw, 0, FILE_OPERATIONS.len(), 0),
                &[amount(raw, 1)],
            ),
            Stored::CudaCall => {
                let result = [u64::from(word(raw, 1))];
                push(Kind::CudaApi, span, word(raw, 0), if result == [0] { &[] } else { &result });
            }
            Stored::Cublas => push(Kind::Cublas, span, 0, &[]),
            Stored::Cudnn => push(Kind::Cudnn, span, 0, &[]),
            Stored::Overhead => push(Kind::Overhead, span, 0, &[]),
            Stored::SwitchIn => push(Kind::Sched, instant, word(raw, 0), &[]),
            Stored::SwitchOut => push(Kind::SchedOut, instant, word(raw, 0), &[]),
            Stored::OpenMp => {
                let (name, construct) =
                    (self.symbol(raw.name).full, index(raw, 0, OPENMP_CONSTRUCTS.len(), 0));
                let kind = OPENMP_RECORDED | u64::from(word(raw, 1));
                self.push(raw, thread, event(Kind::OpenMp, name, span, construct), &[kind]);
            }
            Stored::Mpi => {
                let [communicator, request, peer, tag, bytes, received_bytes] =
                    [1, 2, 3, 4, 5, 6].map(|at| raw.integer(at).into());
                let call = event(Kind::Mpi, name, span, index(raw, 0, 4, 3))
                    .flagged(Flags::FURTHER_ROW, word(raw, 7) == 1);
                self.out.tally.add(Loss::MergedPolls, word(raw, 8).saturating_sub(1).into());
                self.push(
                    raw,
                    thread,
                    call,
                    words(&Mpi { communicator, request, peer, tag, bytes, received_bytes }),
                );
            }
            Stored::OpenAcc => {
                let [source, function] = [3, 4].map(|at| raw.text(at).map(|text| self.name(text)));
                let (bytes, event_kind, line) =
                    (raw.integer(2).into(), word(raw, 1) & 0xFFFF, word(raw, 5));
                let detail = OpenAcc {
                    bytes,
                    event_kind,
                    source: source.unwrap_or(name),
                    function: function.unwrap_or(NameId::EMPTY),
                    line,
                };
                self.push(
                    raw,
                    thread,
                    event(Kind::OpenAcc, name, span, index(raw, 0, 3, 0)),
                    words(&detail),
                );
            }
            _ => {
                let value = raw.values.first().and_then(|&value| self.value(value));
                let Some(value @ (Value::Integer(_) | Value::Real(_))) = value else {
                    return self.out.lose(Loss::NoValue);
                };
                let place = Place::Counters { label: self.out.name(b"Counters") };
                self.push(
                    raw,
                    place,
                    event(Kind::CpuCounter, name, instant, u32::MAX),
                    words(&Attribute::new(name, value)),
                );
            }
        }
    }
}
