//! The lines of the `.prv`. This is the hottest code of a conversion.

use wakeline_model::detail::Link;
use wakeline_model::{Edge, Phase, Record};

use super::Writer;
use super::describe::{EXACT, Sink, describe};
use super::dictionary::Dictionary;
use super::text::{Cursor, Text};
use super::types::Slot;

const KERNEL_TAG: u32 = 55001;
const TRANSFER_TAG: u32 = 55002;

/// Writes `:type:value` pairs; with `OPENS` false, every value is 0.
struct Pairs<'a, 'c, const OPENS: bool>(&'a Dictionary<'a>, &'a mut Cursor<'c>);

impl<const OPENS: bool> Sink for Pairs<'_, '_, OPENS> {
    #[inline(always)]
    fn labelled(&mut self, slot: Slot, key: u64) {
        let entry = self.0.entry(slot);
        let value = if OPENS { entry.values.get(key).expect("the census saw it") } else { 0 };
        let slot = if let Slot::Mpi(_) = slot { Slot::Fixed(entry.types[&key]) } else { slot };
        self.number(slot, value.into());
    }

    #[inline(always)]
    fn number(&mut self, slot: Slot, number: u64) {
        self.1.snippet(&self.0.entry(slot).prefix);
        if OPENS { self.1.number(number) } else { self.1.byte(b'0') }
    }
}

impl Writer<'_> {
    #[inline(always)]
    pub fn record(&self, Edge { time, phase, record }: Edge<'_>, text: &mut Text<'_>) {
        if phase == Phase::Link {
            return text.append(|out| self.link(record, out));
        }
        if phase != Phase::End {
            text.append(|out| self.events::<true>(time, record, out));
        }
        if phase != Phase::Begin && !record.event.kind().is_counter() {
            text.append(|out| self.events::<false>(time, record, out));
        }
    }

    #[inline(always)]
    fn events<const OPENS: bool>(&self, time: i64, record: Record<'_>, out: &mut Cursor<'_>) {
        out.byte(b'2');
        out.snippet(&self.objects[record.event.track.0 as usize]);
        out.number(time as u64);
        let head = out.len;
        describe(record, &mut Pairs::<OPENS>(&self.dictionary, out));
        // A sample whose value cannot be written leaves no pair.
        if out.len == head { out.len = 0 } else { out.byte(b'\n') }
    }

    #[inline(always)]
    fn link(&self, record: Record<'_>, out: &mut Cursor<'_>) {
        let (event, link) = (record.event, record.detail::<Link>());
        let tag = match link.launch {
            Link::KERNEL => KERNEL_TAG,
            Link::TRANSFER => TRANSFER_TAG,
            _ => event.tag,
        };
        out.byte(b'3');
        for (track, logical, physical) in
            [(event.track, event.start, event.start), (link.receiver, link.requested, event.end)]
        {
            out.snippet(&self.objects[track.0 as usize]);
            out.number(logical as u64);
            out.byte(b':');
            out.number(physical as u64);
        }
        // A size that is too large was counted with its own event.
        for number in [if link.bytes < EXACT { link.bytes } else { 0 }, tag.into()] {
            out.byte(b':');
            out.number(number);
        }
        out.byte(b'\n');
    }
}
