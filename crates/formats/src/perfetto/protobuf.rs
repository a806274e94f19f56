//! Perfetto's `Trace`. The numbers are those of its `.proto` files, with the field's name beside.
//!
//! Encoding in place takes less code than declaring the messages for a library would.

use wakeline_model::detail::Link;
use wakeline_model::{Edge, Kind, Phase, Record};

use super::Writer;
use super::lanes::{Lane, is_message};
use super::slice::{Argument, own_name};

const BEGIN: u64 = 1;
const END: u64 = 2;
const INSTANT: u64 = 3;
const COUNTER: u64 = 4;
/// A process's track is this plus its pid, and so no lane's.
const PROCESS: u64 = 1 << 32;

struct Message<'a>(&'a mut Vec<u8>);

impl Message<'_> {
    #[inline]
    fn varint(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    #[inline]
    fn number(&mut self, field: u64, number: impl Into<u64>) {
        self.varint(field << 3);
        self.varint(number.into());
    }

    fn fixed(&mut self, field: u64, bits: u64) {
        self.varint(field << 3 | 1);
        self.0.extend(bits.to_le_bytes());
    }

    #[inline]
    fn text(&mut self, field: u64, text: &str) {
        self.varint(field << 3 | 2);
        self.varint(text.len() as u64);
        self.0.extend(text.as_bytes());
    }

    #[inline]
    fn nested(&mut self, field: u64, fill: impl FnOnce(&mut Self)) {
        self.varint(field << 3 | 2);
        self.0.push(0);
        let from = self.0.len();
        fill(self);
        match self.0.len() - from {
            len @ ..0x80 => self.0[from - 1] = len as u8,
            len => {
                let mut prefix = Vec::new();
                Message(&mut prefix).varint(len as u64);
                self.0.splice(from - 1..from, prefix);
            }
        }
    }

    #[inline]
    fn packet(&mut self, fill: impl FnOnce(&mut Self)) {
        self.nested(1, |packet| {
            packet.number(10, 1u64); // trusted_packet_sequence_id
            fill(packet);
        });
    }

    #[inline]
    fn event(&mut self, (time, lane): (i64, &Lane), kind: u64, fill: impl FnOnce(&mut Self)) {
        self.packet(|packet| {
            packet.number(8, time as u64); // timestamp
            packet.number(13, 2u64); // sequence_flags: it needs the interned names
            packet.nested(11, |event| {
                event.number(9, kind); // type
                event.number(11, lane.number); // track_uuid
                fill(event);
            });
        });
    }

    fn annotation(&mut self, key: &str, value: Argument<'_>) {
        self.nested(4, |annotation| {
            annotation.text(10, key); // name
            match value {
                Argument::Integer(integer) => annotation.number(4, integer as u64),
                Argument::Real(real) => annotation.fixed(5, real.to_bits()),
                Argument::Text(text) => annotation.text(6, text),
                Argument::Triple([x, y, z]) => annotation.text(6, &format!("{x} {y} {z}")),
            }
        });
    }
}

pub fn head(writer: &Writer<'_>, out: &mut Vec<u8>) {
    let mut trace = Message(out);
    trace.packet(|packet| packet.number(13, 1u64)); // sequence_flags: nothing is interned yet
    for (pid, _, label) in writer.processes() {
        trace.packet(|packet| {
            packet.nested(60, |track| {
                track.number(1, PROCESS + u64::from(pid)); // uuid
                track.nested(3, |process| {
                    process.number(1, pid);
                    process.text(6, &label); // process_name
                });
            });
        });
    }
    for lane in &writer.lanes.all {
        trace.packet(|packet| {
            packet.nested(60, |track| {
                track.number(1, lane.number); // uuid
                track.text(2, &lane.label); // name
                track.number(5, PROCESS + u64::from(lane.pid())); // parent_uuid
                if lane.kind.is_counter() {
                    track.nested(8, |_| {}); // counter
                }
            });
        });
    }
    for names in writer.lanes.names.chunks(256) {
        trace.packet(|packet| {
            packet.nested(12, |interned| {
                for &name in names {
                    interned.nested(2, |entry| {
                        entry.number(1, writer.lanes.name(name)); // iid
                        entry.text(2, writer.names.text(name));
                    });
                }
            });
        });
    }
}

#[inline]
pub fn edge(writer: &Writer<'_>, Edge { time, phase, record }: Edge<'_>, out: &mut Vec<u8>) {
    let mut trace = Message(out);
    if phase == Phase::Link {
        return message(writer, record, &mut trace);
    }
    let (own, lane) = (record.event, writer.lanes.of(record.event));
    match phase {
        Phase::End => trace.event((time, lane), END, |_| {}),
        _ if lane.kind.is_counter() => trace.event((time, lane), COUNTER, |event| {
            match writer.reading(record) {
                Argument::Integer(integer) => event.number(30, integer as u64), // counter_value
                Argument::Real(real) => event.fixed(44, real.to_bits()), // double_counter_value
                _ => event.number(30, 0u64),
            }
        }),
        _ => trace.event(
            (time, lane),
            if phase == Phase::Begin { BEGIN } else { INSTANT },
            |event| {
                match own_name(record) {
                    Some(name) => event.number(10, writer.lanes.name(name)), // name_iid
                    None => event.text(23, &writer.name(record)),
                }
                let category = Some(writer.category(own)).filter(|it| !it.is_empty());
                category.into_iter().for_each(|category| event.text(22, category));
                writer.arguments((record, lane), |key, value| event.annotation(key, value));
                // Slices with one id are joined in the order of their times.
                if own.tag != 0 && matches!(lane.kind, Kind::CudaApi | Kind::Kernel) {
                    let id = 1 << 63 | u64::from(lane.pid()) << 32 | u64::from(own.tag);
                    event.fixed(47, id); // flow_ids
                }
            },
        ),
    }
}

/// A flow joins slices, so each end gets an instant.
fn message(writer: &Writer<'_>, record: Record<'_>, trace: &mut Message<'_>) {
    let link = record.detail::<Link>();
    let Some(([from, to], id)) = writer.lanes.ends(record).filter(|_| is_message(link)) else {
        return;
    };
    // The fields are flow_ids and terminating_flow_ids.
    for (place, name, field) in
        [((record.event.start, from), "send", 47), ((record.event.end, to), "receive", 48)]
    {
        trace.event(place, INSTANT, |event| {
            event.text(23, name);
            event.text(22, "message");
            event.annotation("bytes", Argument::Integer(link.bytes as i64));
            event.fixed(field, id);
        });
    }
}
