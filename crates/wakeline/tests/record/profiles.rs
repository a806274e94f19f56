//! `--mode profile` gives the call tree of the trace that it does not keep, and `score` its size.

use std::fs;

use rustix::process::Signal;
use serde_json::Value;

use crate::cuda::toolkit::traced;
use crate::functions::{calls, tree};
use crate::support::{Kind, Lab, Loss, script, until};

fn bytes(lab: &Lab) -> u64 {
    let files = fs::read_dir(lab.path("run.wakeline")).unwrap();
    files.map(|file| file.unwrap().metadata().unwrap().len()).sum()
}

fn row<'a>(rows: &'a [Value], column: &str, name: &str) -> &'a Value {
    rows.iter().find(|row| row[column] == name).expect(name)
}

#[test]
fn a_profile_has_the_paths_of_a_trace_across_runtimes_and_stays_small() {
    let lab = Lab::new();
    let visits = |line: &str| {
        lab.record(line);
        let text = |row: &Value| format!("{} {} {}", row["Type"], row["Call Path"], row["Visits"]);
        let mut rows: Vec<_> = lab.table("call_tree:full").iter().map(text).collect();
        rows.sort();
        rows
    };
    let (nested, functions) =
        (script("push=all pairs=3000 sleep=5 pop"), calls("tree thread naps tiny"));
    let on_gpu = traced("-t cuda", "everything");
    assert_eq!(visits(&on_gpu), visits(&format!("--mode profile {on_gpu}")));
    for program in [nested, functions] {
        let line = format!("--throttle=false --osrt-threshold 0 {program}");
        assert_eq!(visits(&line), visits(&format!("--mode profile {line}")));
    }
    assert!(bytes(&lab) < 3000);

    let (paths, flat) = (lab.table("call_tree:full"), lab.table("flat_profile"));
    let ns = |row: &Value, which: &str| row[format!("{which} (ns)")].as_u64().unwrap();
    let (nap, sleep) = (row(&paths, "Call Path", "main > nap"), row(&flat, "Name", "usleep"));
    assert!(ns(sleep, "Exclusive") >= 600_000_000);
    assert_eq!(ns(nap, "Inclusive"), ns(nap, "Exclusive") + ns(sleep, "Inclusive"));
    let roots = paths.iter().filter(|row| row["Lvl"] == 0).map(|row| ns(row, "Inclusive"));
    assert_eq!(roots.sum::<u64>(), flat.iter().map(|row| ns(row, "Exclusive")).sum::<u64>());
    lab.run("info run.wakeline").exits(0).prints(&["is a profile"]);
    lab.run("run.wakeline").exits(0).prints(&["A profile has no timeline", "usleep"]);
    lab.run("stats run.wakeline").exits(0).prints(&["Flat Profile", "fibonacci"]);
    lab.run("convert -o run.parquet run.wakeline").exits(0);
    assert_eq!(lab.json("stats -q -f json -r flat_profile run.parquet"), Value::from(flat));
    lab.run("record --mode profile --ring 1 true").exits(2).says(&["--ring"]);
}

#[test]
fn a_profile_survives_the_program_and_the_recorder() {
    let lab = Lab::new();
    let run = lab.finish(
        lab.command(&format!("record --mode profile -o run {}", calls("tree crash"))),
        None,
    );
    assert_eq!(run.lost(Loss::Unfinished), 2);
    assert!(tree(&lab).contains(&"main > crash: 1".into()));

    let lab = Lab::new();
    let running = lab.start(&format!("--mode profile {}", calls("tree wait")));
    // The file may be replaced while it is read.
    let has_path = || lab.run("stats -r call_tree run.wakeline").stdout.contains("pause");
    until("the open call", || has_path().then_some(()));
    running.signal_all(Signal::KILL);
    running.wait();
    let paths = tree(&lab);
    assert!(
        paths.contains(&"main > wait_for_ever: 1".into())
            && paths.contains(&"main > branch > leaf: 6".into())
    );
}

#[test]
fn score_estimates_the_trace_and_its_filter_shrinks_it() {
    let lab = Lab::new();
    let line = format!("--throttle=false -s none {}", calls("tree tiny naps"));
    lab.record(&format!("--mode profile {line}"));
    let score = lab.json("score -f json -o filter run.wakeline");
    assert_eq!(score["excluded"].as_array().unwrap().len(), 1);
    assert_eq!(score, lab.json("score -f json --function-filter filter run.wakeline"));
    lab.run("score run.wakeline").exits(0).prints(&["300,000", "tiny"]);
    lab.run("score -o filter run.wakeline").exits(1).says(&["already exists", "--force"]);
    assert_eq!(score, lab.json("score -f json -o filter --force run.wakeline"));

    lab.record(&line);
    let (estimate, whole) = (score["trace_bytes"].as_u64().unwrap(), bytes(&lab));
    assert!((whole / 3..whole * 3).contains(&estimate), "{estimate} for {whole}");
    lab.run("score run.wakeline").exits(1).says(&["holds no profile", "--mode profile"]);
    let run = lab.record(&format!("--function-filter filter {line}"));
    assert!(!run.names(Kind::Function).contains(&"tiny") && run.named("nap").len() == 300);
    assert!(bytes(&lab) < whole / 5);
}
