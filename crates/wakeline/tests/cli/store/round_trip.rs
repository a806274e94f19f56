//! A store stands in for what it was made of.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::*;

fn info(sandbox: &Sandbox, input: &str) -> Value {
    let mut info = sandbox.info(input);
    info["unread_tables"].take();
    info["ranks"].as_array_mut().unwrap().iter_mut().for_each(|rank| _ = rank["file"].take());
    info
}

/// `trace` is the name of a timeline that must get the same bytes.
#[track_caller]
fn assert_stands_in(sandbox: &Sandbox, input: &str, trace: &str) {
    sandbox.store(input);
    assert_eq!(sandbox.numbers("out.parquet"), sandbox.numbers(input), "{input}");
    assert_eq!(info(sandbox, "out.parquet"), info(sandbox, input), "{input}");
    let [expected, found] = [input, "out.parquet"].map(|input| {
        sandbox.run(&format!("convert -f -o {trace} {input}")).exits(0);
        sandbox.text(trace)
    });
    assert_eq!(found, expected, "{input}");
}

#[test]
fn the_demo_gives_the_same_from_a_store_of_any_format() {
    let sandbox = Sandbox::new();
    sandbox.job(5, 2);
    assert_stands_in(&sandbox, "job", "t.prv");
    assert!(sandbox.numbers("job").iter().all(|text| text.len() > 1000));
    for command in ["stragglers -f json", "stats -q --spread --by host --align none"] {
        let [expected, found] = ["job", "out.parquet"].map(|input| {
            sandbox.run(&format!("{command} {input}")).exits(0).stdout.replace(input, "job")
        });
        assert_eq!(found, expected, "{command}");
    }
    for input in ["a.prv", "a.otf2", "a.json"] {
        sandbox.run(&format!("convert -o {input} job")).exits(0);
        assert_stands_in(&sandbox, input, "t.prv");
    }
    sandbox.run("diff --fail-above 0.1% a.json out.parquet").exits(0);
    sandbox.run("report -o a.html out.parquet").exits(0);
}

#[test]
fn a_paraver_trace_keeps_its_states_counters_lines_and_foreign_events() {
    let sandbox = Sandbox::new();
    let records = "#Paraver (01/01/2026 at 10:00):120_ns:1(2):1:2(1:1,1:1)\n\
        1:1:1:1:1:0:40:1\n1:2:1:2:1:0:10:1\n2:2:1:2:1:10:42000050:30:42000059:20:77:5\n\
        2:2:1:2:1:10:77:6\n3:1:1:1:1:40:40:2:1:2:1:10:60:64:7\n";
    sandbox.write("a.prv", records).write("a.pcf", "EVENT_TYPE\n9 77 Mine\nVALUES\n5 five\n");
    assert_stands_in(&sandbox, "a.prv", "t.prv");
    let rows = |query| sandbox.sql(query, "out.parquet");
    assert_eq!(rows("SELECT rank, to_rank, requested_ns, bytes, tag FROM link"), ["0,1,10,64,7"]);
    assert_eq!(rows("SELECT instructions, cycles FROM counter_reading"), ["30,20"]);
    assert_eq!(rows("SELECT value FROM other_events WHERE type = 77"), ["5", "6"]);
    assert!(sandbox.text("t.pcf").contains("five"));
}

#[test]
fn stats_chooses_the_reports_that_it_would_for_the_original() {
    let sandbox = Sandbox::new();
    sandbox.job(2, 1).run("convert -o a.otf2 job").exits(0);
    let recording = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/version-1.wakeline");
    std::os::unix::fs::symlink(recording, sandbox.path("a.wakeline")).unwrap();
    for input in ["job", "a.otf2", "a.wakeline"] {
        sandbox.store(input);
        let printed = |input| sandbox.run(&format!("stats -q {input}")).exits(0).stdout;
        assert_eq!(printed("out.parquet"), printed(input), "{input}");
    }
}

#[test]
fn what_was_wrong_with_the_inputs_is_still_said() {
    let sandbox = Sandbox::new();
    let events = json!([{"ph": "X", "name": "a", "pid": 1, "tid": 1, "ts": 5, "dur": 1},
        {"ph": "E", "pid": 1, "tid": 2, "ts": 9}]);
    sandbox.write("job/a.json", format!("{{\"traceEvents\": {events}").trim_end_matches(']'));
    sandbox.write("job/b.sqlite", "").store("job --skip-bad");
    let info = sandbox.info("out.parquet");
    assert_eq!(info["notes"]["no_begin"], 1);
    let warnings = info["warnings"].to_string();
    assert!(warnings.contains("a.json") && warnings.contains("b.sqlite"), "{warnings}");
}

#[test]
fn many_row_groups_give_the_same_bytes_on_any_threads_and_in_a_fifth_of_the_space() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        // Times that repeat would compress better than real ones.
        let noise = |row: i64| row * row % 4093;
        for row in 1..40_000 {
            e.kernel(row * 9000 + noise(row)..row * 9000 + 2 * noise(row), "gemm", row);
        }
    });
    let [one, two] = ["-j 1", "-j 2 --memory 16M"].map(|options| {
        sandbox.store(&format!("a.sqlite {options}"));
        ["kernel.parquet", "wakeline.json"].map(|name| sandbox.read(&format!("out.parquet/{name}")))
    });
    assert_eq!(one, two);
    assert!(String::from_utf8_lossy(&one[1]).contains("\"index\":2"));
    assert!(one.concat().len() * 5 < sandbox.read("a.sqlite").len());
    let table = |input| sandbox.stats(&format!("-r cuda_gpu_trace {input}"));
    assert_eq!(table("out.parquet"), table("a.sqlite"));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 20, ..Config::with_cases(8) })]

    #[test]
    fn random_jobs_give_the_same_numbers_and_traces(ranks in everything::ranks()) {
        let sandbox = Sandbox::new();
        assert_stands_in(sandbox.everything(&ranks), "job", "t.prv");
        // A store of the store has the same rows, down to those that no command shows.
        sandbox.run("convert -o again.parquet out.parquet").exits(0);
        for name in sandbox.files("out.parquet").iter().filter(|name| !name.starts_with(['r', 'w'])) {
            let [first, second] = ["out", "again"].map(|it| sandbox.read(&format!("{it}.parquet/{name}")));
            prop_assert!(first == second, "{name}");
        }
    }
}
