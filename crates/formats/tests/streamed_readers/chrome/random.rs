//! Traces of one process with a GPU, in any order and any layout.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

const NAMES: &[&str] = &["a", "b", "é\n😀", "}, {\"ph\": \"X\"}, {", "c:\\", "void f<g>(h)", "]}"];

/// Times are few, so that they often tie. None is 0, which has a meaning of its own.
fn event() -> impl Strategy<Value = Value> {
    let parts = (0..14, select(NAMES), (1..40i64, 0..9000i64), (1..3, 1..6), any::<bool>());
    parts.prop_map(|(choice, name, (step, ns), (tid, id), is_quoted)| {
        let micros = |ns: i64| match format!("{}.{:03}", ns / 1000, ns % 1000) {
            text if is_quoted => json!(text),
            text => serde_json::from_str(&text).unwrap(),
        };
        let mut event = json!({"name": name, "pid": 9, "tid": tid, "ts": micros(step * 777)});
        let nested = json!([{"ph": "X", "ts": 1}, {"b": [[], {}]}]);
        let (phase, cat, args) = match choice {
            0 | 1 => ("X", "cpu_op", json!({"Input Dims": [[1, 2], []], "x": nested})),
            2 => ("X", "cuda_runtime", json!({"correlation": id})),
            3 => ("X", "kernel", json!({"correlation": id, "stream": tid, "grid": [ns, 1, 1]})),
            4 => ("X", "gpu_memcpy", json!({"correlation": id, "stream": tid, "bytes": ns})),
            5 | 6 => ("B", "own", json!({"n": 1.5, "x": nested})),
            7 | 8 => ("E", "own", json!({})),
            9 => (if ns % 2 == 0 { "b" } else { "e" }, "own", json!({})),
            10 | 11 => (if ns % 2 == 0 { "s" } else { "f" }, "fwdbwd", Value::Null),
            12 => ("i", "own", json!({"text": name})),
            _ => ("C", "own", json!({"value": ns})),
        };
        event["pid"] = json!(if matches!(choice, 3 | 4) { 0 } else { 9 });
        (event["args"], event["id"], event["dur"]) = (args, json!(id % 2), micros(ns));
        (event["ph"], event["cat"]) = (json!(phase), json!(cat));
        event
    })
}

/// Its head, its events, and its tail.
#[derive(Clone, Debug)]
pub struct Trace(pub &'static str, pub Vec<Vec<u8>>, pub &'static str);

impl Trace {
    pub fn text(&self) -> Vec<u8> {
        [self.0.as_bytes(), &self.1.join(&b",\n"[..]), self.2.as_bytes()].concat()
    }
}

pub fn trace() -> impl Strategy<Value = Trace> {
    let frames = select(
        &[
            ("[", "]"),
            (r#"{"traceEvents":["#, r#"],"samples":[{"a":"]\""},{}],"traceName":"x"}"#),
            (r#" {"a": [{"ph": "X", "ts": 1}, {"b": 2}], "traceEvents" : [ "#, "\n]\n}\n"),
        ][..],
    );
    (frames, vec((event(), any::<bool>()), 0..60), any::<bool>()).prop_map(
        |((head, tail), mut events, is_sorted)| {
            if is_sorted {
                events.sort_by_key(|(event, _)| super::reference::nanoseconds(&event["ts"]));
            }
            let call = json!({"ph": "X", "cat": "cuda_runtime", "name": "first", "pid": 9,
                "tid": 1, "ts": 0.5, "dur": 1, "args": {"correlation": 77}});
            let write = |(event, is_wide): (Value, bool)| match is_wide {
                true => format!("{event:#}").into_bytes(),
                false => event.to_string().into_bytes(),
            };
            let all = [(call.clone(), false), (call, true)].into_iter().chain(events);
            Trace(head, all.map(write).collect(), tail)
        },
    )
}
