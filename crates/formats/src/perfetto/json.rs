//! Chrome's JSON, an event on each line.

use std::io::Write;

use serde_json::json;
use wakeline_model::{Edge, Kind, Phase, Record, RowKind};

use super::Writer;
use super::lanes::{Lane, is_message};
use super::slice::Argument;

/// Writing to a vector cannot fail.
macro_rules! put {
    ($($part:tt)*) => { _ = write!($($part)*) };
}

fn string(text: &str, out: &mut Vec<u8>) {
    _ = serde_json::to_writer(out, text);
}

fn time(key: &str, ns: i64, out: &mut Vec<u8>) {
    put!(out, ",\"{key}\":{}.{:03}", ns / 1000, ns % 1000);
}

/// Leaves the event open.
fn begin(phase: char, (cat, name): (&str, &str), (ns, lane): (i64, &Lane), out: &mut Vec<u8>) {
    put!(out, ",\n{{\"ph\":\"{phase}\",\"cat\":");
    string(cat, out);
    out.extend(b",\"name\":");
    string(name, out);
    put!(out, ",\"pid\":{},\"tid\":{}", lane.pid(), tid(lane));
    time("ts", ns, out);
}

/// Above every pid: Perfetto takes a thread with a process's number for that process.
fn tid(lane: &Lane) -> u32 {
    1_000_000 + lane.number
}

fn value(argument: Argument<'_>, out: &mut Vec<u8>) {
    match argument {
        Argument::Integer(integer) => put!(out, "{integer}"),
        Argument::Real(real) => _ = serde_json::to_writer(out, &real),
        Argument::Text(text) => string(text, out),
        Argument::Triple([x, y, z]) => put!(out, "[{x},{y},{z}]"),
    }
}

pub fn head(writer: &Writer<'_>, out: &mut Vec<u8>) {
    out.push(b'{');
    writer.job.start_utc_ns.into_iter().for_each(|ns| put!(out, "\"baseTimeNanoseconds\":{ns},"));
    out.extend(b"\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    for (pid, rank, label) in writer.processes() {
        let host = writer.job.ranks[writer.timeline.tasks[pid as usize - 1].rank].host;
        let args = json!({"name": label, "rank": rank, "host": writer.job.host_label(host)});
        let event = json!({"ph": "M", "name": "process_name", "pid": pid, "args": args});
        put!(out, "{}\n{event}", if pid == 1 { "" } else { "," });
    }
    for lane in writer.lanes.all.iter().filter(|lane| !lane.kind.is_counter()) {
        // Our reader puts the lanes of a thread together again.
        let mut args = json!({"name": lane.label});
        if let RowKind::Thread { tid, .. } = lane.row(writer.timeline).kind {
            args["lane_of"] = tid.into();
        }
        let (pid, tid) = (lane.pid(), tid(lane));
        let event = json!({"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": args});
        put!(out, ",\n{event}");
    }
}

#[inline]
pub fn edge(writer: &Writer<'_>, Edge { time: ns, phase, record }: Edge<'_>, out: &mut Vec<u8>) {
    let (event, kind) = (record.event, record.event.kind());
    if phase == Phase::Link {
        return line(writer, record, out);
    } else if phase == Phase::End && kind != Kind::StartEnd {
        return;
    }
    let (lane, name) = (writer.lanes.of(event), writer.name(record));
    let (called, place) = ((writer.category(event), &*name), (ns, lane));
    if kind.is_counter() {
        begin('C', (called.0, &lane.label), place, out);
        out.extend(b",\"args\":{\"value\":");
        value(writer.reading(record), out);
        return out.extend(b"}}");
    }
    if phase != Phase::End {
        match kind {
            Kind::StartEnd => {
                begin('b', called, place, out);
                put!(out, ",\"id\":{}", lane.number);
            }
            Kind::Mark => begin('i', called, place, out),
            _ => {
                begin('X', called, place, out);
                time("dur", event.end - event.start, out);
            }
        }
        out.extend(b",\"args\":{");
        writer.arguments((record, lane), |key, argument| {
            string(key, out);
            out.push(b':');
            value(argument, out);
            out.push(b',');
        });
        out.pop_if(|last| *last == b',');
        out.extend(b"}}");
    }
    if kind == Kind::StartEnd && phase != Phase::Begin {
        begin('e', called, place, out);
        put!(out, ",\"id\":{}}}", lane.number);
    }
}

/// A flow joins slices, so each end of a message gets an instant.
fn line(writer: &Writer<'_>, record: Record<'_>, out: &mut Vec<u8>) {
    let Some(([from, to], id)) = writer.lanes.ends(record) else { return };
    let (event, is_message) = (record.event, is_message(record.detail()));
    let cat = if is_message { "message" } else { "ac2g" };
    for (phase, name, place) in
        [('s', "send", (event.start, from)), ('f', "receive", (event.end, to))]
    {
        if is_message {
            begin('i', (cat, name), place, out);
            out.push(b'}');
        }
        begin(phase, (cat, cat), place, out);
        put!(out, ",\"id\":{id},\"bp\":\"e\"}}");
    }
}
