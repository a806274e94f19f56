//! Random kernels, written as rocprofv3's CSV and as its JSON.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;
use wakeline_formats::streamed::Streamed::{FlightRecorder, RocmCsv, RocmJson};
use wakeline_model::Kind;

use crate::damage::{apply, edits};
use crate::read_everything::{ROOMY, Seen, read_everything};
use crate::room;

const NAMES: &[&str] = &["k", "f<a, b>(c; d)", "\"quoted\"", "é\n}{"];

fn kernels() -> impl Strategy<Value = Vec<Seen>> {
    let kernel = (select(NAMES), (1..1000i64, 0..50i64), 1..4u32, (1..99i64, 1..9i64));
    let seen = |(name, (start, ns), stream, (id, groups)): (&str, (i64, i64), _, _)| Seen {
        kind: Kind::Kernel,
        place: (7, stream),
        span: ((1 << 53) + start, Some((1 << 53) + start + ns)),
        name: name.into(),
        numbers: vec![id, groups],
    };
    vec(kernel.prop_map(seen), 1..30)
}

fn as_csv(kernels: &[Seen]) -> Vec<u8> {
    let mut text = String::from(
        "Thread_Id,Queue_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp,\
        Workgroup_Size_X,Grid_Size_X\n",
    );
    for Seen { place: (tid, queue), span: (start, end), name, numbers, .. } in kernels {
        let (name, end, id, grid) =
            (name.replace('"', "\"\""), end.unwrap(), numbers[0], numbers[1] * 64);
        text += &format!("{tid},{queue},\"{name}\",{id},{start},{end},64,{grid}\n");
    }
    text.into()
}

fn as_json(kernels: &[Seen]) -> Vec<u8> {
    let symbols =
        (0..).zip(kernels).map(|(id, it)| json!({"kernel_id": id, "kernel_name": it.name}));
    let records = (0..).zip(kernels).map(|(id, it)| {
        json!({"kind": 0, "thread_id": 7, "correlation_id": {"internal": it.numbers[0]},
            "start_timestamp": it.span.0, "end_timestamp": it.span.1,
            "dispatch_info": {"kernel_id": id, "queue_id": {"handle": it.place.1},
                "workgroup_size": {"x": 64}, "grid_size": {"x": it.numbers[1] * 64}}})
    });
    let process = json!({"metadata": {"pid": 7}, "skipped": ["\\\"]", {"a": [1]}],
        "strings": {"buffer_records": [{"kind": "KERNEL_DISPATCH"}]},
        "kernel_symbols": Vec::from_iter(symbols),
        "buffer_records": {"kernel_dispatch": Vec::from_iter(records)}});
    json!({"rocprofiler-sdk-tool": [process]}).to_string().into()
}

fn as_dump(kernels: &[Seen]) -> Vec<u8> {
    let entries = kernels.iter().map(|it| {
        json!({"profiling_name": it.name, "collective_seq_id": it.numbers[0], "state": "completed",
            "process_group": ["0", ""], "time_created_ns": it.span.0, "input_sizes": [it.numbers]})
    });
    let groups = json!({"0": {"ranks": "[0, 1]"}});
    json!({"rank": 1, "entries": Vec::from_iter(entries), "pg_config": groups}).to_string().into()
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn what_was_written_is_read(mut kernels in kernels(), room in room()) {
        let texts = [(RocmCsv, as_csv(&kernels)), (RocmJson, as_json(&kernels))];
        kernels.sort();
        for (format, text) in texts {
            let found = read_everything(format, &text, room).unwrap();
            prop_assert_eq!((&found.events, found.warnings.len()), (&kernels, 0));
        }
    }

    #[test]
    fn damage_gives_one_outcome_however_the_text_is_cut(
        kernels in kernels(), edits in edits(), room in room(),
    ) {
        let all = [as_csv, as_json, as_dump].map(|write| write(&kernels));
        for (format, mut text) in [RocmCsv, RocmJson, FlightRecorder].into_iter().zip(all) {
            apply(&edits, &mut text);
            let found = read_everything(format, &text, room);
            prop_assert!(found.as_ref().err().is_none_or(|said| said.contains("/trace")));
            prop_assert_eq!(found, read_everything(format, &text, ROOMY));
        }
    }
}
