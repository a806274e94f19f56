//! The panels' figures, against the other commands and against plain loops over random traces.

use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::{Server, list, merged, number, serve};
use crate::support::Sandbox;

/// Runs the command that a panel says it equals.
fn output_of(sandbox: &Sandbox, panel: &Value, options: &str) -> String {
    let line = panel["command"].as_str().unwrap().strip_prefix("wakeline ").unwrap();
    sandbox.run(&format!("{line} -q {options}")).exits(0).stdout
}

#[test]
fn tables_and_efficiency_equal_their_commands_also_from_a_cached_index() {
    let sandbox = Sandbox::new();
    Server::start(sandbox.job(8, 6), "job").stop();
    let server = Server::start(&sandbox, "job");
    let step = &server.events(json!({ "name": "step", "kinds": ["nvtx_pushpop"] }))[20];
    for interval in [
        json!({ "from": step["start"], "to": step["end"] }),
        json!({}),
        json!({ "from": step["end"] }),
    ] {
        for (report, by) in
            [("cuda_api_sum", None), ("nvtx_sum", Some("rank")), ("mpi_event_sum", Some("host"))]
        {
            let table = server
                .ask("table", merged(interval.clone(), json!({ "report": report, "by": by })));
            let line = |row: &Value| {
                list(row)
                    .iter()
                    .map(|cell| cell.as_str().unwrap_or("n/a"))
                    .collect::<Vec<_>>()
                    .join("\t")
                    + "\n"
            };
            let shown: String =
                [&table["columns"]].into_iter().chain(list(&table["rows"])).map(line).collect();
            assert!(number(&table["total"]) > 1);
            assert_eq!(shown, output_of(&sandbox, &table, "-f tsv"));
        }
        let panel = server.ask("efficiency", interval);
        let printed = output_of(&sandbox, &panel, "--format json");
        let lines: Vec<_> =
            list(&panel["trees"]).iter().flat_map(|tree| list(&tree["lines"])).collect();
        assert!(lines.len() > 6);
        for line in lines {
            let wanted = format!("{}: {}", line["key"], line["value"]);
            // The last digit may differ once a number has been parsed here.
            assert!(printed.contains(&wanted[..wanted.len() - 2]), "{wanted}");
        }
    }
}

#[test]
fn a_straggler_leads_to_its_gpu_and_is_waited_for_in_the_matrix() {
    let sandbox = Sandbox::new();
    let server = Server::start(sandbox.job(8, 12), "job");
    let (nodes, all) = (server.run()["nodes"].take(), server.ask("findings", json!({})));
    let found =
        list(&all["findings"]).iter().find(|finding| finding["group"] == "straggler").unwrap();
    let device = &nodes[number(&found["target"]["node"]) as usize];
    assert_eq!(
        json!([device["type"], nodes[number(&device["parent"]) as usize]["label"]]),
        json!(["device", "Rank 5"])
    );
    assert!(
        list(&all["findings"])
            .iter()
            .all(|it| number(&it["target"]["from"]) < number(&it["target"]["to"]))
    );
    let waits = server.ask("matrix", json!({}))["waiting"]["amounts"].take();
    let awaited = |column: &usize| {
        (0..8).map(|row| waits[row * 8 + column].as_f64().unwrap() as i64).sum::<i64>()
    };
    assert_eq!((0..8).max_by_key(awaited), Some(5));
}

#[test]
fn samples_make_a_tree_of_their_stacks() {
    let (server, _sandbox) = serve(|export| {
        export.cpu_sample(10, 0, &["f", "main"]).cpu_sample(20, 0, &["g", "f", "main"]).cpu_sample(
            30,
            0,
            &["f", "main"],
        );
        export.cpu_sample(40, 0, &[]).cpu_sample(99, 0, &["late"]);
    });
    let paths = server.ask("calls", json!({ "to": 50, "source": "samples" }))["paths"].take();
    let paths: Vec<_> = list(&paths)
        .iter()
        .map(|it| json!([it["parent"], it["name"], it["inclusive"], it["exclusive"]]))
        .collect();
    assert_eq!(
        json!(paths),
        json!([[null, "main", 3, 0], [0, "f", 3, 2], [null, "(no stack)", 1, 1], [1, "g", 1, 1]])
    );
}

#[test]
fn ranges_that_differ_in_their_numbers_can_count_as_one() {
    let (server, _sandbox) = serve(|export| {
        _ = export.range(0..5, "step 1").range(5..9, "step 22").kernel(0..2, "k1", 1)
    });
    let merging = |more| merged(json!({ "merge_numbers": true, "source": "spans" }), more);
    let path = server.ask("calls", merging(json!({})))["paths"][0].take();
    assert_eq!(json!([path["name"], path["count"], path["inclusive"]]), json!(["step #", 2, 9]));
    let names = server.ask("histograms", merging(json!({})))["names"].take();
    assert_eq!(json!([names[0]["name"], names[1]["name"]]), json!(["step #", "k1"]));
    assert_eq!(server.events(merging(json!({ "name": "step #" })))[1]["name"], "step 22");
}

#[test]
fn a_kernel_is_found_by_the_arguments_of_its_template() {
    let (server, _sandbox) = serve(|export| {
        for (start, body) in [(0, "advect"), (10, "flux")] {
            let full = export.string(&format!("void forall<{body}>(int)"));
            export.kernel(start..start + 5, "forall", 1).with("demangledName", full);
        }
    });
    let found = server.events(json!({ "text": "Flux" }));
    assert_eq!(json!([found.len(), found[0]["name"], found[0]["start"]]), json!([1, "forall", 10]));
}

const NAMES: [&str; 3] = ["alpha", "Beta", "gamma"];

/// Ranges of two threads that nest properly: thread, start, end and the path of names down to each.
fn ranges() -> impl Strategy<Value = Vec<(i64, i64, i64, Vec<&'static str>)>> {
    vec(vec((any::<bool>(), 1..9i64, 0..3usize), 2..120), 2).prop_map(|threads| {
        let mut all = Vec::new();
        for (thread, steps) in (1..).zip(threads) {
            let (mut time, mut starts, mut path) = (0, Vec::new(), Vec::new());
            let closes = std::iter::repeat_n((false, 1, 0), steps.len() + 1);
            for (opens, ns, name) in [(true, 1, 0)].into_iter().chain(steps).chain(closes) {
                time += ns;
                if opens {
                    starts.push(time);
                    path.push(NAMES[name]);
                } else if let Some(start) = starts.pop() {
                    all.push((thread, start, time, path.clone()));
                    path.pop();
                }
            }
        }
        all
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 12, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn tables_searches_and_trees_equal_plain_loops(all in ranges(), from in 0..100i64, ns in 50..400i64) {
        let (server, _sandbox) = serve(|export| {
            all.iter().for_each(|(thread, start, end, path)| _ = export.on_thread(1, *thread).range(*start..*end, path[path.len() - 1]));
        });
        let (to, every) = (from + ns, server.events(json!({})));
        let (interval, ns_of) = (json!({ "from": from, "to": to }), |it: &Value| number(&it["end"]) - number(&it["start"]));
        let mut written: Vec<_> = all.iter().map(|it| (it.1, it.2, it.3[it.3.len() - 1])).collect();
        let mut listed: Vec<_> = every.iter().map(|it| (number(&it["start"]), number(&it["end"]), it["name"].as_str().unwrap())).collect();
        written.sort();
        listed.sort();
        prop_assert_eq!(listed, written);

        let mut inside: Vec<_> = every.iter().filter(|it| (from..to).contains(&number(&it["start"]))).cloned().collect();
        inside.sort_by_key(|it| -ns_of(it));
        for (at, anchor) in inside.iter().enumerate().step_by(7) {
            let request = json!({ "sort": "duration", "descending": true, "anchor": anchor, "before": 3, "after": 4 });
            let page = server.ask("events", merged(interval.clone(), request));
            prop_assert_eq!(list(&page["events"]), &inside[at.saturating_sub(3)..(at + 4).min(inside.len())]);
            prop_assert_eq!(json!([page["total"], page["position"]]), json!([inside.len(), at.saturating_sub(3)]));
        }

        let histograms = server.ask("histograms", interval.clone());
        prop_assert_eq!(list(&histograms["names"]).iter().map(|it| number(&it["count"])).sum::<i64>(), inside.len() as i64);
        for name in list(&histograms["names"]) {
            let count = |edges: &[Value]| inside.iter().filter(|it| it["name"] == name["name"] && (number(&edges[0])..number(&edges[1])).contains(&ns_of(it))).count();
            prop_assert_eq!(&name["bins"], &json!(list(&histograms["edges"]).windows(2).map(count).collect::<Vec<_>>()));
        }

        let matches: Vec<_> = every.iter().filter(|it| it["name"] == "alpha").collect();
        for (at, event) in matches.iter().enumerate() {
            for (backwards, next) in [(false, at + 1), (true, at + matches.len() - 1)] {
                let found = server.ask("search", json!({ "text": "LPH", "backwards": backwards, "time": 0, "after": event }));
                prop_assert_eq!(&found["event"], matches[next % matches.len()]);
                prop_assert_eq!(&found["wrapped"], &json!(at == if backwards { 0 } else { matches.len() - 1 }));
            }
        }

        let mut expected = BTreeMap::<Vec<&str>, [i64; 3]>::new();
        for (thread, start, end, path) in all.iter().filter(|it| it.1 < to && it.2 > from) {
            let is_inner = |time: &i64| all.iter().any(|it| it.0 == *thread && it.3.len() > path.len() && (it.1..it.2).contains(time));
            let (own, sums) = (from.max(*start)..to.min(*end), expected.entry(path.clone()).or_default());
            *sums = [sums[0] + 1, sums[1] + own.end - own.start, sums[2] + own.filter(|time| !is_inner(time)).count() as i64];
        }
        let calls = server.ask("calls", merged(interval, json!({ "source": "spans" })));
        let mut found = Vec::<(Vec<&str>, _)>::new();
        for it in list(&calls["paths"]) {
            let above = it["parent"].as_u64().map_or(Vec::new(), |parent| found[parent as usize].0.clone());
            found.push(([above, vec![it["name"].as_str().unwrap()]].concat(), ["count", "inclusive", "exclusive"].map(|key| number(&it[key]))));
        }
        prop_assert_eq!(BTreeMap::from_iter(found), expected);
    }
}
