//! Dumps of PyTorch's flight recorder, against `docs/stragglers.md`.

use serde_json::{Value, json};

use crate::support::*;

fn entry(group: &str, (sequence, is_done): (i64, bool), name: &str, size: u32) -> Value {
    let created = 1_724_779_239_000_000_000 + sequence * 1_000_000;
    json!({"collective_seq_id": sequence, "process_group": [group, "undefined"],
        "profiling_name": name, "time_created_ns": created, "retired": is_done,
        "time_discovered_completed_ns": if is_done { created + 500 } else { 0 },
        "state": if is_done { "completed" } else { "scheduled" },
        "input_sizes": [[size]], "input_dtypes": ["Float"], "is_p2p": name.contains('-')})
}

/// All-reduces of group 0 from `first` to `last`, of which those up to `done` are finished.
fn history((first, done, last): (i64, i64, i64)) -> Vec<Value> {
    (first..=last).map(|at| entry("0", (at, at <= done), "nccl:all_reduce", 8)).collect()
}

/// Group 0 has four ranks, and group 1 the last two.
fn job(dumps: impl IntoIterator<Item = Vec<Value>>) -> Sandbox {
    let sandbox = Sandbox::new();
    let groups =
        json!({"0": {"desc": "default_pg", "ranks": "[0, 1, 2, 3]"}, "1": {"ranks": "[2, 3]"}});
    for (rank, entries) in dumps.into_iter().enumerate() {
        let dump =
            json!({"entries": entries, "pg_config": groups, "pg_status": {}, "version": "2.5"});
        sandbox.write(&format!("job/trace_{rank}.json"), dump.to_string());
    }
    sandbox
}

fn hangs(sandbox: &Sandbox) -> Value {
    let printed = sandbox.run("stragglers --format json job").exits(0).stdout;
    serde_json::from_str::<Value>(&printed).unwrap()["hangs"].take()
}

fn said(sandbox: &Sandbox, command: &str) -> String {
    let printed = sandbox.run(&format!("{command} job")).exits(0).stdout;
    printed.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn the_rank_that_never_entered_is_named_wherever_the_buffers_begin() {
    // Rank 0 has not yet heard that number 40 is done.
    let sandbox = job([(30, 39, 43), (35, 40, 41), (1, 40, 40), (39, 40, 42)].map(history));
    let expected = json!([{"operation": "nccl:all_reduce", "completed": 40, "entered": [0, 1, 3],
        "missing": [2], "blocked": [], "since_ns": 40_000_000, "is_certain": true,
        "group": "0 (default_pg)", "without_dump": [], "variants": []}]);
    assert_eq!(hangs(&sandbox), expected);
    for command in ["stragglers", ""] {
        assert!(
            said(&sandbox, command).contains("The job hung: rank 2 never entered nccl:all_reduce")
        );
    }
    sandbox.convert("job");
    sandbox.run("report -o a.html job").exits(0);
    sandbox.run("convert -o a.parquet job").exits(0);
    assert_eq!(sandbox.json_of("stragglers a.parquet")["hangs"], expected);
    sandbox
        .run("convert -o a.sqlite job")
        .exits(0)
        .says(&["process groups of the flight recorder"]);
}

#[test]
fn a_rank_that_is_stuck_in_another_group_or_on_a_message_is_not_the_culprit() {
    for stuck in
        [entry("1", (1, false), "nccl:broadcast", 8), entry("1", (0, false), "nccl:recv 0<-1", 8)]
    {
        let mut dumps = [(1, 5, 6), (1, 5, 6), (1, 5, 5), (1, 5, 5)].map(history);
        dumps[2].push(stuck);
        let found = hangs(&job(dumps));
        let of =
            |group: &str| found.as_array().unwrap().iter().find(|it| it["group"] == group).unwrap();
        assert_eq!((&of("1")["entered"], &of("1")["missing"]), (&json!([2]), &json!([3])));
        assert_eq!(of("0 (default_pg)")["blocked"], json!([2]));
    }
}

#[test]
fn calls_that_differ_and_a_missing_dump_are_told() {
    let mut dumps = [(1, 5, 6); 4].map(history);
    assert!(said(&job(dumps.clone()), "stragglers").contains("nobody is missing"));
    assert!(said(&job(dumps[..3].to_vec()), "stragglers").contains("rank 3 left no dump"));
    dumps[1][5] = entry("0", (6, false), "nccl:all_reduce", 9);
    let text = said(&job(dumps), "stragglers");
    let both = "rank 0,2-3 called nccl:all_reduce Float[[8]], but rank 1 called nccl:all_reduce Float[[9]]";
    assert!(text.contains(both), "{text}");
}

#[test]
fn a_healthy_job_has_no_hang_and_a_cut_dump_accuses_nobody() {
    let sandbox = job([(1, 5, 5), (2, 4, 5), (1, 5, 5), (3, 5, 5)].map(history));
    assert_eq!(hangs(&sandbox), json!([]));
    let whole = sandbox.read("job/trace_2.json");
    sandbox.write("job/trace_2.json", &whole[..whole.len() / 2]);
    sandbox.refuses("job", 1, &["trace_2.json", "cut short", "--skip-bad"]);
}
