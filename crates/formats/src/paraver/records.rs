//! The lines of the `.prv`. This is the hottest code of a conversion.

use wakeline_model::detail::{Link, Mpi};
use wakeline_model::{Edge, Event, Kind, Phase, Record};

use super::Writer;
use super::describe::{EXACT, Sink, describe, envelopes};
use super::dictionary::Dictionary;
use super::text::{Cursor, Text};
use super::types::Slot;

pub const KERNEL_TAG: u32 = 55001;
pub const TRANSFER_TAG: u32 = 55002;
const WORDS_AT_ONCE: usize = 64 * size_of::<Mpi>() / 8;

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
        let kind = record.event.kind();
        match kind {
            Kind::State if phase == Phase::End => return,
            Kind::State => return text.append(|out| self.state(record.event, out)),
            Kind::Mpi if record.words.len() > WORDS_AT_ONCE => {
                return self.long_call(Edge { time, phase, record }, text);
            }
            _ => {}
        }
        if phase != Phase::End {
            text.append(|out| self.events::<true>(time, record, out));
        }
        if phase != Phase::Begin && !kind.is_counter() && kind != Kind::Foreign {
            text.append(|out| self.events::<false>(time, record, out));
        }
    }

    /// A wait for many requests, whose line is longer than one append may be.
    #[cold]
    fn long_call(&self, Edge { time, phase, record }: Edge<'_>, text: &mut Text<'_>) {
        if phase != Phase::End {
            self.long_line::<true>(time, record, text);
        }
        if phase != Phase::Begin {
            self.long_line::<false>(time, record, text);
        }
    }

    fn long_line<const OPENS: bool>(&self, time: i64, record: Record<'_>, text: &mut Text<'_>) {
        let (words, rest) = record.words.split_at(WORDS_AT_ONCE);
        text.append(|out| {
            self.events::<OPENS>(time, Record { words, ..record }, out);
            out.len -= 1;
        });
        for rows in rest.chunks(WORDS_AT_ONCE).map(bytemuck::cast_slice) {
            text.append(|out| envelopes(rows, &mut Pairs::<OPENS>(&self.dictionary, out)));
        }
        text.append(|out| out.byte(b'\n'));
    }

    fn state(&self, event: &Event, out: &mut Cursor<'_>) {
        out.byte(b'1');
        out.snippet(&self.objects[event.track.0 as usize]);
        for (number, end) in [(event.start, b':'), (event.end, b':'), (event.tag.into(), b'\n')] {
            out.number(number as u64);
            out.byte(end);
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
