//! Finding an archive's files, and what is said about bad ones.

use std::fs;

use wakeline_synth::otf2::Field::Number;
use wakeline_synth::otf2::{CHUNK_BYTES, USER};

use crate::support::*;

fn three_ranks() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.otf2(3, |a| (0..3).for_each(|rank| _ = a.on(rank).span(10..20, "work", USER)));
    sandbox
}

#[test]
fn an_archive_is_named_by_its_anchor_or_a_folder() {
    let sandbox = three_ranks();
    for input in ["run", "run/traces.otf2", "run/traces", "."] {
        assert_eq!(sandbox.info(input)["events"]["nvtx"], 3, "{input}");
    }
    let hosts = sandbox.info("run")["ranks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|r| r["host"].to_string())
        .collect::<String>();
    assert_eq!(hosts, r#""node0""node0""node1""#);
    sandbox.refuses("run/traces.def", 1, &["part of an OTF2 archive", ".otf2"]);
    sandbox.export("a.sqlite", |e| _ = e.range(0..9, "a"));
    sandbox.refuses("run a.sqlite", 1, &["separate runs", "OTF2"]);
}

#[test]
fn a_missing_or_short_file_of_a_rank_is_named_and_can_be_skipped() {
    for (file, cause) in
        [("1.evt", "MPI Rank 1\" is missing"), ("1.def", "is missing"), ("1.evt", "cut short")]
    {
        let (sandbox, path) = (three_ranks(), format!("run/traces/{file}"));
        let bytes = sandbox.take(&path);
        if cause == "cut short" {
            sandbox.write(&path, &bytes[..bytes.len() - 4]);
        }
        sandbox.refuses("run", 1, &[&path, cause, "--skip-bad"]);
        sandbox
            .run("info run --skip-bad")
            .exits(0)
            .prints(&["2 ranks"])
            .says(&[&path, "missing: 1"]);
    }
}

#[test]
fn the_other_parts_are_named_when_they_are_missing() {
    let sandbox = three_ranks();
    (0..3).for_each(|rank| _ = sandbox.take(&format!("run/traces/{rank}.def")));
    assert_eq!(sandbox.info("run")["events"]["nvtx"], 3);
    fs::remove_dir_all(sandbox.path("run/traces")).unwrap();
    sandbox.refuses("run", 1, &["no folder", "run/traces\""]);
    sandbox.take("run/traces.def");
    sandbox.refuses("run", 1, &["no definitions", "run/traces.def"]);
}

#[test]
fn anchors_of_other_kinds_are_refused() {
    for (at, byte, cause) in
        [(1, b'#', "big-endian"), (8, 3, "format 3"), (28, 2, "SIONlib"), (14, 0, "damaged")]
    {
        let sandbox = three_ranks();
        let mut anchor = sandbox.read("run/traces.otf2");
        anchor[at] = byte;
        sandbox.write("run/traces.otf2", anchor).refuses("run", 1, &["traces.otf2", cause]);
    }
}

#[test]
fn a_hole_in_a_chunk_is_damage() {
    let sandbox = Sandbox::new();
    sandbox.otf2(1, |a| (0..30_000).for_each(|step| _ = a.span(step * 2..step * 2 + 1, "a", USER)));
    assert_eq!(
        sandbox.stats("run -r nvtx_sum --jobs 3").pick("Instances,Total Time"),
        ["30000,30000"]
    );
    let mut bytes = sandbox.read("run/traces/0.evt");
    bytes[CHUNK_BYTES + 18..2 * CHUNK_BYTES].fill(0);
    sandbox.write("run/traces/0.evt", bytes).refuses(
        "run",
        1,
        &["0.evt", "byte 262,162", "ends before"],
    );
}

#[test]
fn limits_are_stated() {
    let sandbox = Sandbox::new();
    sandbox.otf2(1, |a| {
        a.enter(0, "a", USER);
        (0..100_000).for_each(|_| _ = a.event(12, &[Number(0)]));
    });
    sandbox.refuses("run", 1, &["0.evt", "100,000 deep"]);
    sandbox.otf2(1, |a| _ = a.span(0..1 << 53, "a", USER)).refuses("run", 1, &["0.evt", "52 days"]);
    sandbox.otf2(1, |a| _ = a.clock(0, 0)).refuses("run", 1, &["traces.def", "no usable clock"]);
}

#[test]
fn many_ranks_need_few_open_files() {
    let sandbox = Sandbox::new();
    sandbox.otf2(300, |a| (0..300).for_each(|rank| _ = a.on(rank).span(0..7, "work", USER)));
    sandbox.run_after("ulimit -n 24", "stats -r nvtx_sum --jobs 2 run").exits(0).prints(&["2,100"]);
}
