//! Which rows and lanes a trace gets, and how its events are linked.

use serde_json::{Value, json};

use super::{Server, list, number, serve};
use crate::support::{DEFAULT_EPOCH_NS, Sandbox, launch, message};

fn row(run: &Value, label: &str) -> Value {
    list(&run["nodes"]).iter().find(|node| node["label"] == label).expect(label).clone()
}

fn lanes(run: &Value, label: &str) -> Vec<(String, i64, i64)> {
    let lane = |lane: &Value| {
        (lane["type"].as_str().unwrap().into(), number(&lane["depth"]), number(&lane["count"]))
    };
    list(&row(run, label)["lanes"]).iter().map(lane).collect()
}

fn links(server: &Server, event: &Value) -> Vec<String> {
    let link = |link: &Value| {
        format!("{} {} at {}", link["label"], link["event"]["name"], link["event"]["start"])
            .replace('"', "")
    };
    list(&server.details(event)["links"]).iter().map(link).collect()
}

#[test]
fn every_event_that_info_counts_is_on_a_row() {
    let sandbox = Sandbox::new();
    let (server, info) = (Server::start(sandbox.job(2, 3), "job"), sandbox.info("job"));
    let run = server.run();
    let all_lanes = list(&run["nodes"]).iter().flat_map(|node| node["lanes"].as_array()).flatten();
    let samples: i64 =
        all_lanes.filter(|lane| lane["type"] == "counter").map(|lane| number(&lane["count"])).sum();
    let counters = ["memory_usage", "gpu_metrics", "nic_metrics", "cpu_counters"];
    assert_eq!(samples, counters.iter().map(|kind| number(&info["events"][kind])).sum::<i64>());
    for (kind, count) in info["events"].as_object().unwrap() {
        if !counters.contains(&kind.as_str())
            && !["sync", "cuda_event", "nvtx"].contains(&kind.as_str())
        {
            assert_eq!(
                server.events(json!({ "kinds": [kind] })).len() as i64,
                number(count),
                "{kind}"
            );
        }
    }
    assert!(run["notes"].to_string().contains("SYNCHRONIZATION"));
}

#[test]
fn overlapping_kernels_get_two_lanes_and_their_union_is_busy() {
    let (server, _sandbox) = serve(|export| _ = export.kernel(0..10, "a", 1).kernel(8..20, "b", 2));
    let run = server.run();
    assert_eq!(lanes(&run, "Stream 7"), [("spans".into(), 0, 1), ("spans".into(), 1, 1)]);
    let heat =
        &list(&run["nodes"]).iter().find(|node| node["type"] == "device").unwrap()["lanes"][0];
    let tile =
        server.post("tiles", &json!({ "run": 0, "level": 0, "tiles": [[heat["id"], 0]] })).body;
    assert_eq!(tile[24..24 + 256], [&[255; 20][..], &[0; 236]].concat());
    assert!(run["notes"].to_string().contains("2 GPU operations have no recorded launch"));
}

#[test]
fn a_kernel_of_length_zero_shares_its_line_and_can_be_found() {
    let (server, _sandbox) =
        serve(|export| _ = export.kernel(5..5, "empty", 1).kernel(5..9, "full", 2));
    assert_eq!(
        lanes(&server.run(), "Stream 7"),
        [("spans".into(), 0, 1), ("instants".into(), 0, 1)]
    );
    let found = server.ask("search", json!({ "text": "EMP", "backwards": false, "time": 0 }));
    assert_eq!((&found["event"]["start"], &found["event"]["end"]), (&json!(5), &json!(5)));
}

#[test]
fn ranges_that_never_end_are_unfinished_and_those_past_the_limit_are_counted() {
    let (server, _sandbox) = serve(|export| {
        (0..1030).for_each(|start| _ = export.unclosed_range(start, "open"));
        launch(export, 2000, "k", 1);
    });
    let (run, first) = (server.run(), server.event("open"));
    assert_eq!(
        (lanes(&run, "NVTX").len(), &first["unfinished"], &first["end"]),
        (1024, &json!(true), &json!(2050))
    );
    assert!(run["warnings"][0].as_str().unwrap().starts_with("6 spans are not drawn"));
}

#[test]
fn launches_stay_in_their_process_and_a_graph_has_many() {
    let (server, _sandbox) = serve(|export| {
        launch(export.on_thread(10, 10), 100, "first", 7);
        export.on_thread(20, 20).cuda_call(200..210, "cudaGraphLaunch", 7).cuda_call(
            201..205,
            "cuGraphLaunch",
            7,
        );
        (0..100).for_each(|at| _ = export.kernel(300 + at..301 + at, "node", 7));
    });
    assert_eq!(links(&server, &server.event("first")), ["Launched by cudaLaunchKernel at 100"]);
    assert_eq!(links(&server, &server.event("node")), ["Launched by cudaGraphLaunch at 200"]);
    let graph = server.details(&server.event("cudaGraphLaunch"));
    assert_eq!((list(&graph["links"]).len(), number(&graph["more_links"])), (64, 36));
}

#[test]
fn a_range_is_projected_onto_each_gpu_that_it_used() {
    let (server, _sandbox) = serve(|export| {
        export
            .range(0..500, "outer")
            .range(90..115, "inner")
            .range(195..205, "too short")
            .range(600..700, "idle");
        launch(export, 100, "a", 1);
        launch(export.on_stream(0, 9), 200, "b", 2);
        launch(export.on_stream(1, 7), 300, "c", 3);
    });
    let projected = server.events(json!({ "kinds": ["nvtx_projected"] }));
    let spans: Vec<_> =
        projected.iter().map(|it| json!([it["name"], it["start"], it["end"]])).collect();
    assert_eq!(
        json!(spans),
        json!([["outer", 120, 250], ["inner", 120, 150], ["outer", 320, 350]])
    );
    assert_eq!(links(&server, &projected[1]), ["Range on the CPU inner at 90"]);
    assert!(
        projected[0]["node"] == projected[1]["node"]
            && projected[0]["node"] != projected[2]["node"]
    );
}

#[test]
fn a_send_leads_to_the_wait_that_receives_it() {
    let sandbox = Sandbox::new();
    sandbox.export("job/0.sqlite", |export| {
        export.mpi_rank(0, 2).mpi_p2p(300..320, "MPI_Send", message(1, 5, 64)).mpi_collective(
            900..1000,
            "MPI_Barrier",
            0,
        );
    });
    sandbox.export("job/1.sqlite", |export| {
        export
            .mpi_rank(1, 2)
            .mpi_p2p(100..110, "MPI_Irecv", message(0, 5, 64))
            .with("requestHandle", 8);
        export.mpi_wait(200..400, "MPI_Waitall", &[8, 9]).mpi_collective(
            500..1000,
            "MPI_Barrier",
            0,
        );
    });
    let server = Server::start(&sandbox, "job");
    let (send, wait) = (server.event("MPI_Send"), server.event("MPI_Waitall"));
    assert_eq!(server.events(json!({})).len(), 5);
    assert_eq!(
        links(&server, &send),
        ["Received by MPI_Waitall at 200", "Receive posted by MPI_Irecv at 100"]
    );
    assert_eq!(links(&server, &server.event("MPI_Barrier")), ["Last to arrive MPI_Barrier at 900"]);
    let arrow = json!([{ "kind": "message", "from": { "lane": send["lane"], "time": 300 }, "to": { "lane": wait["lane"], "time": 400 } }]);
    for lanes in [json!([wait["lane"]]), json!([send["lane"], wait["lane"]])] {
        assert_eq!(
            server.ask("arrows", json!({ "from": 310, "to": 350, "lanes": lanes }))["arrows"],
            arrow
        );
    }
}

#[test]
fn a_column_tells_its_rare_long_event_and_its_gap() {
    let (server, _sandbox) = serve(|export| {
        for at in 0..2000 {
            let start = at * 1000 + if at >= 1500 { 70_000 } else { 0 };
            export.kernel(
                start..start + if at == 777 { 990 } else { 100 },
                if at == 777 { "rare" } else { "usual" },
                0,
            );
        }
    });
    let column = server
        .ask("column", json!({ "lane": server.event("rare")["lane"], "level": 30, "column": 0 }));
    let found = json!([
        column["count"],
        column["busy_ns"],
        column["gap_ns"],
        column["name"],
        column["longest"]["name"]
    ]);
    assert_eq!(found, json!([2000, 200_890, 70_900, "usual", "rare"]));
}

#[test]
fn the_heat_map_knows_a_long_kernel_among_others_that_touch_it() {
    let (server, _sandbox) = serve(|export| {
        _ = export.kernel(0..10, "a", 1).kernel(10..74, "b", 2).kernel(74..90, "c", 3)
    });
    let run = server.run();
    let heat =
        &list(&run["nodes"]).iter().find(|node| node["type"] == "device").unwrap()["lanes"][0];
    let tile =
        server.post("tiles", &json!({ "run": 0, "level": 20, "tiles": [[heat["id"], 0]] })).body;
    assert_eq!(tile[24 + 3 * 256], 1 + 4 * 64u8.ilog2() as u8);
}

#[test]
fn a_report_with_events_before_time_0_keeps_the_times_of_its_tables() {
    let (server, sandbox) =
        serve(|export| _ = export.kernel(-900..-897, "k", 1).kernel(100..150, "l", 2));
    assert_eq!(server.event("k")["start"], -900);
    for (from, ns) in [(-900, "3"), (100, "50")] {
        let table = server
            .ask("table", json!({ "from": from, "to": from + 100, "report": "cuda_gpu_kern_sum" }));
        assert_eq!((&table["total"], &table["rows"][0][1]), (&json!(1), &json!(ns)));
        let line = table["command"].as_str().unwrap().strip_prefix("wakeline ").unwrap();
        sandbox.run(&format!("{line} -f csv")).exits(0).prints(&[&format!("100.0,{ns},1,")]);
    }
    let tree = server.ask("efficiency", json!({ "from": 50, "to": 150 }))["trees"][1].take();
    assert_eq!(tree["lines"][0]["value"], 0.5);
}

#[test]
fn reports_too_far_apart_for_a_page_are_refused() {
    let sandbox = Sandbox::new();
    for (name, days) in [("a", 0), ("b", 60)] {
        let start = DEFAULT_EPOCH_NS + days * 86_400_000_000_000;
        sandbox.export(&format!("job/{name}.sqlite"), |export| {
            launch(export.session_start(start), 0, "k", 1)
        });
    }
    sandbox.run("view --port 0 job").exits(1).says(&["a.sqlite", "52 days", "--align none"]);
}
