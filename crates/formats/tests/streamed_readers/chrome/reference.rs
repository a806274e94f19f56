//! Reads a whole, valid trace of one process with serde_json.

use serde_json::Value;
use wakeline_model::Kind;

use crate::read_everything::Seen;

/// The traces' times are small enough for `f64`.
pub fn nanoseconds(micros: &Value) -> i64 {
    let number = micros.as_f64().unwrap_or_else(|| micros.as_str().unwrap().parse().unwrap());
    (number * 1000.0).round() as i64
}

pub fn read(text: &[u8]) -> Vec<Seen> {
    let whole: Value = serde_json::from_slice(text).unwrap();
    let mut events = whole.as_array().or(whole["traceEvents"].as_array()).unwrap().clone();
    events.sort_by_key(|event| (nanoseconds(&event["ts"]), event["ph"] == "f"));
    let (mut all, mut open) = (Vec::new(), Vec::<(String, Seen)>::new());
    for event in &events {
        let (start, args) = (nanoseconds(&event["ts"]), &event["args"]);
        let number = |value: &Value| value.as_i64().unwrap();
        let (phase, tid) = (event["ph"].as_str().unwrap(), number(&event["tid"]));
        let (kind, numbers) = match (phase, event["cat"].as_str().unwrap()) {
            (_, "kernel") => (Kind::Kernel, vec![&args["correlation"], &args["grid"][0]]),
            (_, "gpu_memcpy") => (Kind::Memcpy, vec![&args["correlation"], &args["bytes"]]),
            (_, "cuda_runtime") => (Kind::CudaApi, vec![&args["correlation"]]),
            ("X" | "B" | "E", _) => (Kind::PushPop, vec![]),
            ("b" | "e", _) => (Kind::StartEnd, vec![]),
            ("s" | "f", _) => (Kind::Link, vec![]),
            ("i", _) => (Kind::Mark, vec![]),
            _ => (Kind::CpuCounter, vec![]),
        };
        let name = event["name"].as_str().filter(|_| kind != Kind::Memcpy);
        let mut seen = Seen {
            kind,
            place: (9, if kind == Kind::CpuCounter { 0 } else { tid as u32 }),
            span: (start, Some(start + if phase == "X" { nanoseconds(&event["dur"]) } else { 0 })),
            name: name.unwrap_or("CUDA memcpy Unknown").into(),
            numbers: numbers.into_iter().map(number).collect(),
        };
        let key = format!("{kind:?} {}", event[if kind == Kind::PushPop { "tid" } else { "id" }]);
        match phase {
            "B" | "b" | "s" => {
                seen.span.1 = None;
                open.push((key, seen));
            }
            "E" | "e" | "f" => {
                let own = || (0..open.len()).rev().filter(|&at| open[at].0 == key);
                let named = own().take(16).find(|&at| open[at].1.name == seen.name);
                let Some(at) = named.or(own().next()) else { continue };
                let mut span = open.remove(at).1;
                span.span.1 = Some(start);
                span.numbers.extend((kind == Kind::Link).then_some(tid));
                all.push(span);
            }
            _ => all.push(seen),
        }
    }
    all.extend(open.into_iter().map(|(_, seen)| seen).filter(|seen| seen.kind != Kind::Link));
    all.sort();
    all
}
