//! Perfetto's protobuf, Chrome's JSON and folded stacks, against `docs/reference/outputs.md`.

use std::collections::BTreeMap;
use std::io::Read;

use serde_json::Value;

use crate::support::*;

fn varint(bytes: &mut &[u8]) -> u64 {
    let len = bytes.iter().position(|&byte| byte < 0x80).unwrap() + 1;
    let own = bytes.split_off(..len).unwrap();
    own.iter().rev().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f))
}

/// The number or the bytes of each field with this id.
fn fields(mut message: &[u8], id: u64) -> Vec<(u64, &[u8])> {
    let mut found = Vec::new();
    while !message.is_empty() {
        let key = varint(&mut message);
        let number = if key & 7 == 1 { 8 } else { varint(&mut message) };
        let bytes = message.split_off(..if key & 7 == 0 { 0 } else { number as usize }).unwrap();
        found.extend((key >> 3 == id).then_some((number, bytes)));
    }
    found
}

/// Each slice's category, name and length, as Perfetto pairs them.
fn protobuf_slices(trace: &[u8]) -> Vec<(String, String, u64)> {
    let (mut names, mut open, mut all) =
        (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new(), Vec::new());
    let text = |bytes: &[u8]| String::from_utf8(bytes.into()).unwrap();
    for (_, packet) in fields(trace, 1) {
        for (_, entry) in fields(packet, 12).into_iter().flat_map(|(_, data)| fields(data, 2)) {
            names.insert(fields(entry, 1)[0].0, text(fields(entry, 2)[0].1));
        }
        for (_, event) in fields(packet, 11) {
            let (time, stack) =
                (fields(packet, 8)[0].0, open.entry(fields(event, 11)[0].0).or_default());
            let own = |id| fields(event, id).first().map_or(String::new(), |it| text(it.1));
            let name = fields(event, 10).first().map_or(own(23), |(id, _)| names[id].clone());
            match fields(event, 9)[0].0 {
                1 => stack.push((own(22), name, time)),
                2 => {
                    all.extend([stack.pop().unwrap()].map(|(cat, name, at)| (cat, name, time - at)))
                }
                3 => all.push((own(22), name, 0)),
                _ => {}
            }
        }
    }
    assert!(open.values().all(Vec::is_empty));
    all.sort();
    all
}

fn json_slices(trace: &[u8]) -> Vec<(String, String, u64)> {
    let whole: Value = serde_json::from_slice(trace).unwrap();
    let (mut open, mut all) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for event in whole["traceEvents"].as_array().unwrap() {
        let ns = |key: &str| (event[key].as_f64().unwrap_or(0.0) * 1000.0).round() as u64;
        let stack = open.entry(event["id"].as_u64()).or_default();
        let length = match event["ph"].as_str().unwrap() {
            "X" | "i" => ns("dur"),
            "e" => ns("ts") - stack.pop().unwrap(),
            phase => {
                stack.extend((phase == "b").then(|| ns("ts")));
                continue;
            }
        };
        let [cat, name] = ["cat", "name"].map(|key| event[key].as_str().unwrap().to_owned());
        all.push((cat, name, length));
    }
    all.sort();
    all
}

#[test]
fn both_encodings_hold_the_same_slices_for_any_threads_and_compression() {
    let sandbox = Sandbox::new();
    sandbox.job(3, 40);
    let [protobuf, json] = ["pftrace", "json"].map(|ending| {
        sandbox.run(&format!("convert -o a.{ending} --jobs 1 job")).exits(0);
        sandbox.run(&format!("convert -o a.{ending}.gz --jobs 3 --memory 32M job")).exits(0);
        let (plain, mut unpacked) = (sandbox.read(&format!("a.{ending}")), Vec::new());
        let packed = sandbox.read(&format!("a.{ending}.gz"));
        flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut unpacked).unwrap();
        assert!(plain == unpacked);
        plain
    });
    let slices = protobuf_slices(&protobuf);
    assert!(slices == json_slices(&json));
    let events = &sandbox.info("job")["events"];
    for (cat, kind) in
        [("kernel", "kernel"), ("cuda_runtime", "cuda_api"), ("gpu_memcpy", "memcpy")]
    {
        let graphs = if kind == "kernel" { events["graph"].as_u64().unwrap() } else { 0 };
        let count = slices.iter().filter(|slice| slice.0 == cat).count() as u64;
        assert_eq!(count, events[kind].as_u64().unwrap() + graphs, "{kind}");
    }
}

#[test]
fn json_gives_the_same_tables_and_efficiency_when_it_is_read_back() {
    let sandbox = Sandbox::new();
    for rank in 0..4 {
        sandbox.export(&format!("job/{rank}.sqlite"), |e| {
            e.host(&format!("node{}", rank / 2)).gpu(rank % 2);
            e.on_stream(rank % 2, 7).mpi_rank(rank, 4);
            for at in (0..20).map(|step| step * 10_000) {
                e.range(at..at + 9000, "step \"a\"\n");
                e.cuda_call(at + 10..at + 500, "cudaLaunchKernel", at + 1);
                e.kernel(at + 600..at + 2001 + rank * 997, "k", at + 1);
                e.cuda_call(at + 5000..at + 5500, "cudaGraphLaunch", at + 2);
                e.graph(at + 6000..at + 8000, 3, 4, at + 2);
            }
        });
    }
    sandbox.run("convert -o a.json job").exits(0);
    let graphs = "SELECT count(*), sum(duration_ns), min(graph_id), max(exec_id) FROM graph";
    let found = sandbox.command("sql -f csv:nohdr").args([graphs, "a.json"]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&found.stdout), "80,160000,3,4\n");
    for report in
        ["cuda_gpu_kern_gb_sum", "cuda_api_sum", "nvtx_gpu_proj_sum", "cuda_kern_exec_sum"]
    {
        let [before, after] =
            ["job", "a.json"].map(|input| sandbox.stats(&format!("-r {report} {input}")));
        let columns =
            before.header.iter().filter(|name| name.contains("ns") || name.contains("Name"));
        let columns = columns.cloned().collect::<Vec<_>>().join(",");
        assert_eq!(before.pick_sorted(&columns), after.pick_sorted(&columns), "{report}");
        assert!(!before.rows.is_empty());
    }
    let [before, after] = ["job", "a.json"].map(|input| {
        let printed = sandbox.run(&format!("efficiency --format json {input}")).exits(0).stdout;
        serde_json::from_str::<Value>(&printed).unwrap()["runs"][0]["metrics"].take()
    });
    assert_eq!(before, after);
}

#[test]
fn folded_stacks_sum_the_samples_of_all_ranks() {
    let sandbox = Sandbox::new();
    for rank in 0..2 {
        sandbox.export(&format!("job/{rank}.sqlite"), |e| {
            e.cpu_sample(10, 0, &["dot", "a;b\n", "main"]).cpu_sample(
                20,
                0,
                &[["x", "y"][rank], "main"],
            );
        });
    }
    sandbox.run("convert -o a.folded job").exits(0).says(&["4 CPU samples"]);
    assert_eq!(sandbox.read("a.folded"), b"main;a:b\\n;dot 2\nmain;x 1\nmain;y 1\n");
    sandbox.run("convert -o b.folded --ranks 0 job").exits(2).says(&["no selection"]);
    sandbox.export("none.sqlite", |e| _ = e.range(0..1, "a"));
    sandbox.run("convert -o b.folded none.sqlite").exits(1).says(&["no CPU samples"]);
    assert!(!sandbox.path("b.folded").exists());
}
