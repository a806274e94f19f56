//! Samples, marks and the other events that need only one line.

use wakeline_model::detail::{Allocation, CudaEvent, words};
use wakeline_model::{Event, Flags, Kind, NameId, Place};

use super::super::types::Fixed as F;
use super::decode::{Decoder, event};
use super::lines::Line;
use super::meanings::{Field, Meaning};
use super::vocabulary::Word;

impl Decoder<'_, '_> {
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
