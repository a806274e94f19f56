//! Instrumented functions, their filters and counters, and the links between threads.

use std::fs;

use crate::support::{Kind, Lab, Loss, build};

const FLAGS: [&str; 4] = ["-g", "-finstrument-functions", "-pthread", "-ldl"];

pub fn calls(words: &str) -> String {
    format!("{} {words}", build::with("cc", "cpu/calls.c", None, &FLAGS))
}

/// Each path with its visits, in the order of the alphabet.
pub fn tree(lab: &Lab) -> Vec<String> {
    let rows = lab.table("call_tree:full");
    let rows = rows.iter().filter(|row| row["Type"] == "Function");
    let mut paths: Vec<_> = rows
        .map(|row| format!("{}: {}", row["Call Path"].as_str().unwrap(), row["Visits"]))
        .collect();
    paths.sort();
    paths
}

#[test]
fn c_gives_its_call_tree_with_either_compiler() {
    for (compiler, level) in
        [("cc", "-O0"), ("cc", "-O3"), ("clang-15", "-O0"), ("clang-15", "-O2")]
    {
        let lab = Lab::new();
        let program = build::with(compiler, "cpu/calls.c", None, &[&FLAGS[..], &[level]].concat());
        let run = lab.record(&format!("{program} tree thread"));
        let expected = [
            "main > branch > leaf: 6",
            "main > branch: 2",
            "main > fibonacci > fibonacci > fibonacci > fibonacci: 2",
            "main > fibonacci > fibonacci > fibonacci: 4",
            "main > fibonacci > fibonacci: 2",
            "main > fibonacci: 1",
            "main: 1",
            "worker > branch > leaf: 3",
            "worker > branch: 1",
            "worker: 1",
        ];
        assert_eq!(tree(&lab), expected, "{compiler} {level}");
        assert!(run.of(Kind::Loss).is_empty());
    }
    let lab = Lab::new();
    assert!(lab.record(&format!("-t osrt {}", calls("tree"))).of(Kind::Function).is_empty());
}

#[test]
fn cpp_and_fortran_have_their_names() {
    let lab = Lab::new();
    fs::write(
        lab.path("filter"),
        "SCOREP_REGION_NAMES_BEGIN EXCLUDE *std::* SCOREP_REGION_NAMES_END",
    )
    .unwrap();
    let program = build::with("c++", "cpu/calls.cpp", None, &FLAGS);
    lab.record(&format!("--function-filter filter {program}"));
    assert_eq!(
        tree(&lab),
        ["main > int shapes::twice<int>(int): 1", "main > shapes::fail(): 1", "main: 1"]
    );
    for output in ["run.prv", "run.otf2"] {
        lab.run(&format!("convert -o {output} run.wakeline")).exits(0);
    }
    assert!(fs::read_to_string(lab.path("run.pcf")).unwrap().contains("shapes::fail()"));
    lab.record(&build::with("gfortran", "cpu/calls.f90", None, &FLAGS));
    assert_eq!(tree(&lab)[0], "main > MAIN__ > __solver_MOD_step: 5");
}

#[test]
fn jumps_crashes_and_reloaded_libraries_keep_the_paths_right() {
    let lab = Lab::new();
    let run = lab.record(&calls("jump jump jump"));
    assert_eq!(tree(&lab), ["main > attempt > jump: 3", "main > attempt: 3", "main: 1"]);
    assert!(run.lost(Loss::Unwound) >= 3);

    let run = lab.finish(lab.command(&format!("record -f -o run {}", calls("crash"))), None);
    assert!(run.only("crash").is_unfinished && run.only("main").is_unfinished);

    let [one, two] = ["one", "two"].map(|name| {
        let flags = ["-finstrument-functions", "-shared", "-fPIC", &format!("-DLIBRARY={name}")];
        build::with("cc", "cpu/calls.c", Some("library.so"), &flags)
    });
    let run = lab.record(&calls(&format!("{one} {two}")));
    assert_eq!(run.names(Kind::Function), ["main", "entry", "one", "leaf", "entry", "two", "leaf"]);
}

#[test]
fn only_short_and_frequent_functions_are_throttled_and_all_calls_are_counted() {
    let lab = Lab::new();
    let run = lab.record(&calls("tiny slow"));
    let kept = run.named("tiny").len() as i64;
    assert!(kept < 100_000 && kept % 10_000 == 0, "{kept}");
    assert_eq!((kept + run.lost(Loss::Throttled), run.named("slow").len()), (300_000, 10_500));
    run.outcome().says(&["were throttled: tiny\n"]);
    let run = lab.record(&format!("--throttle=false {}", calls("tiny")));
    assert_eq!(run.named("tiny").len(), 300_000);
}

#[test]
fn a_filter_leaves_out_functions_by_name_and_by_file() {
    let lab = Lab::new();
    let record = |text: &str, program: &str| {
        fs::write(lab.path("filter"), text).unwrap();
        lab.record(&format!("--function-filter filter {program}"))
    };
    record(
        "SCOREP_REGION_NAMES_BEGIN EXCLUDE * INCLUDE main l??f SCOREP_REGION_NAMES_END",
        &calls("tree"),
    );
    assert_eq!(tree(&lab), ["main > leaf: 6", "main: 1"]);
    let by_file = "SCOREP_FILE_NAMES_BEGIN EXCLUDE * INCLUDE */calls.cpp SCOREP_FILE_NAMES_END";
    let run = record(by_file, &build::with("c++", "cpu/calls.cpp", None, &FLAGS));
    assert_eq!(
        run.names(Kind::Function),
        ["main", "_ZN6shapes4failEv", "_ZN6shapes5twiceIiEET_S1_"]
    );
    let run = record(by_file, &build::with("c++", "cpu/calls.cpp", None, &FLAGS[1..]));
    run.outcome().says(&["file rules do not apply", "-g"]);
    assert_eq!(run.of(Kind::Function).len(), 4);

    fs::write(lab.path("filter"), "\n\nEXCLUDE main").unwrap();
    lab.run("record --function-filter filter true").exits(1).says(&["filter", "line 3", "SCOREP"]);
    lab.run("record --function-filter absent true").exits(1).says(&["absent"]);
}

#[test]
fn a_region_has_the_counts_of_what_it_did() {
    let lab = Lab::new();
    lab.record(&format!(
        "--counters page-faults,task-clock {}",
        calls("touch descriptors naps touch")
    ));
    let rows = lab.table("region_counter_sum");
    let row = |counter: &str, name: &str| {
        let row = rows
            .iter()
            .find(|row| row["Counter"] == counter && row["Range"] == format!("Function:{name}"));
        ["Total", "Instances"].map(|column| row.expect(name)[column].as_u64().unwrap())
    };
    assert!(matches!(row("page-faults", "touch"), [400..430, 2]), "{rows:?}");
    // Of 600 ms that it sleeps.
    assert!(matches!(row("task-clock", "nap"), [1..300_000_000, 300]));

    let line = format!("{} record -f -o run -t functions,counters {}", Lab::PROGRAM, calls("tree"));
    let run = lab.finish(lab.command_of(&build::program("cpu/no_perf.c"), &line), Some(0));
    run.outcome().says(&["forbids these counters: cycles, instructions, task-clock, page-faults"]);
    assert_eq!(run.named("leaf").len(), 6);
}

#[test]
fn a_wait_is_linked_to_the_thread_that_ended_it() {
    let (lab, program) = (Lab::new(), build::program("cpu/threads.cpp"));
    for (case, wait) in [("conditions", "pthread_cond_wait"), ("locks", "pthread_mutex_lock")] {
        let run = lab.record(&format!("-t pthread {program} {case}"));
        assert!(run.names(Kind::OsCall).iter().all(|name| name.starts_with("pthread_")));
        let links = run.of(Kind::Wakeup);
        assert_eq!(run.names(Kind::Wakeup), ["pthread_create", wait, "pthread_join"]);
        let (main, other) = (links[0].pid, links[0].tid);
        let ends: Vec<_> =
            links.iter().map(|link| (link.values[0].as_u64().unwrap() as u32, link.tid)).collect();
        assert_eq!(ends, [(main, other), (main, other), (other, main)]);
        assert!(run.of(Kind::OsCall).iter().any(|call| call.name == wait && call.holds(links[1])));
    }
    lab.run("convert -o run.prv run.wakeline").exits(0);
    let trace = fs::read_to_string(lab.path("run.prv")).unwrap();
    assert_eq!(trace.lines().filter(|line| line.starts_with("3:")).count(), 3);
    lab.record(&format!("-t pthread {program} unwinding")).outcome().prints(&["done"]);
}
