//! CPU samples and scheduling, through the kernel and by timers. The programs count CPU time, so
//! the numbers of samples do not depend on the machine's load.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{Kind, Lab, Loss, Recorded, build};

fn busy(output: &str, more: &[&str]) -> String {
    let nvtx = build::nvtx();
    let flags = [&[nvtx.as_str(), "-pthread", "-ldl", "-fomit-frame-pointer"], more].concat();
    build::with("cc", "cpu/busy.c", Some(output), &flags)
}

/// Each from the outermost function in.
fn stacks(run: &Recorded) -> Vec<String> {
    let stack = |values: &Vec<serde_json::Value>| {
        let names = values.iter().step_by(2).rev().map(|name| name.as_str().unwrap());
        names.collect::<Vec<_>>().join(";")
    };
    run.of(Kind::Sample).iter().map(|sample| stack(sample.values.as_array().unwrap())).collect()
}

fn count(run: &Recorded, part: &str) -> usize {
    stacks(run).iter().filter(|stack| stack.contains(part)).count()
}

/// A virtual machine's clock also counts the time in which its host runs others.
#[track_caller]
fn assert_about(run: &Recorded, part: &str, expected: usize) {
    let found = count(run, part);
    assert!(
        (expected * 6 / 10..expected * 2).contains(&found),
        "{part}: {found} in {:?}",
        stacks(run)
    );
}

fn follows_everything(lab: &Lab, prefix: &str) -> Recorded {
    let (program, library) = (busy("busy", &[]), busy("libbusy.so", &["-shared", "-fPIC"]));
    let line = format!(
        "{prefix} {} record -o run {program} long thread fork {library} exec",
        Lab::PROGRAM
    );
    let run = lab.finish(lab.command_of("env", &line), Some(0));
    assert_about(&run, "main;long_phase;burn", 60);
    for part in
        ["in_thread;burn", "main;in_child;burn", "main;in_library;burn", "main;after_exec;burn"]
    {
        assert_about(&run, part, 20);
    }
    let rows = lab.table("cpu_sample_sum");
    let module = |name| rows.iter().find(|row| row["Function"] == name).unwrap()["Module"].clone();
    assert_eq!((&rows[0]["Function"], module("in_library")), (&"burn".into(), library.into()));
    run
}

#[test]
fn stacks_without_frame_pointers_follow_threads_fork_dlopen_and_exec() {
    let lab = Lab::new();
    let run = follows_everything(&lab, "");
    assert!(!run.outcome().stderr.contains("timers") && count(&run, "[incomplete") < 3);
    assert_eq!(lab.info()["ranks"].as_array().unwrap().len(), 1);
    lab.run("convert -o run.folded run.wakeline").exits(0);
    let folded = fs::read_to_string(lab.path("run.folded")).unwrap();
    assert!(
        folded.lines().any(|line| line.starts_with("_start;") && line.contains("long_phase;burn "))
    );
}

#[test]
fn timers_take_over_where_perf_event_is_forbidden() {
    let (lab, forbid) = (Lab::new(), build::program("cpu/no_perf.c"));
    let run = follows_everything(&lab, &forbid);
    run.outcome().says(&["samples come from timers", "scheduling is not recorded"]);
    assert!(run.of(Kind::SwitchIn).is_empty());
    lab.run("info run.wakeline").exits(0).prints(&["timers"]);
    // A new thread then starts in the probe, which it must be able to unwind through.
    let line = format!(
        "{} record -f -t none -o run {} unwinding",
        Lab::PROGRAM,
        build::program("cpu/threads.cpp")
    );
    lab.finish(lab.command_of(&forbid, &line), Some(0)).outcome().prints(&["done"]);
}

#[test]
fn timers_count_the_samples_that_fall_between_ticks() {
    let (lab, forbid) = (Lab::new(), build::program("cpu/no_perf.c"));
    let line = format!(
        "{} record -o run --sampling-frequency 4000 {} long",
        Lab::PROGRAM,
        busy("busy", &[])
    );
    let run = lab.finish(lab.command_of(&forbid, &line), Some(0));
    let (kept, lost) = (count(&run, "burn"), run.lost(Loss::SamplesLost) as usize);
    assert!(kept < 600 && (720..2400).contains(&(kept + lost)), "{kept} and {lost}");
}

#[test]
fn flags_choose_the_rate_and_the_callers() {
    let (lab, program) = (Lab::new(), busy("busy", &[]));
    let run =
        lab.record(&format!("--sampling-frequency 1000 -b none --cpuctxsw none {program} short"));
    assert_about(&run, "burn", 100);
    assert_eq!((count(&run, "main"), run.of(Kind::SwitchIn).len()), (0, 0));
    let run =
        lab.record(&format!("-b fp {} short", busy("framed", &["-O0", "-fno-omit-frame-pointer"])));
    assert_about(&run, "main;short_phase;burn", 20);
    let run = lab.record(&format!("-s none --cpuctxsw process-tree {program} short"));
    assert!(run.of(Kind::Sample).is_empty() && !run.of(Kind::SwitchIn).is_empty());
    lab.run("profile -s system-wide -b lbr true")
        .exits(0)
        .says(&["system-wide is not", "lbr is not"]);
}

#[test]
fn stripped_static_and_deep_programs_say_what_is_unknown() {
    let lab = Lab::new();
    let run = lab.record(&format!("{} short", busy("bare", &["-s"])));
    let in_burn = stacks(&run).iter().filter(|stack| stack.matches("bare+0x").count() == 4).count();
    assert!(in_burn >= 12, "{:?}", stacks(&run));
    let run = lab.record(&format!("{} short deep", busy("fixed", &["-static"])));
    assert_about(&run, "main;short_phase;burn", 20);
    assert_about(&run, "[incomplete stack];deep;deep", 10);
}

#[test]
fn samples_and_scheduling_keep_to_the_capture_range() {
    let (lab, program) = (Lab::new(), busy("busy", &[]));
    let range = "--capture-range nvtx --nvtx-capture window --capture-range-end stop";
    let run = lab.record(&format!("{range} {program} after push short sleep pop after"));
    assert_about(&run, "short_phase", 20);
    assert_eq!(count(&run, "after_exec"), 0);
    let (ins, outs) = (run.of(Kind::SwitchIn), run.of(Kind::SwitchOut));
    let (running, window) = (ins.iter().zip(&outs), run.of(Kind::Capture));
    let running_ns: i64 = running.map(|(first, last)| last.start - first.start).sum();
    assert_eq!((ins.len(), ins[0].start), (outs.len(), window[0].start));
    assert_eq!(outs.last().unwrap().start, window[1].start);
    assert!((95_000_000..window[1].start - window[0].start - 190_000_000).contains(&running_ns));
    let converted = lab.run("convert -o run.prv run.wakeline").exits(0);
    assert_eq!([Loss::SchedOut, Loss::StillRunning].map(|loss| converted.noted(loss)), [0, 0]);
}

#[test]
fn only_the_chosen_ranks_are_sampled() {
    let (lab, program) = (Lab::new(), busy("busy", &[]));
    let mut command = lab.command("record -o run --ranks 1 sh -c");
    command.arg(format!("RANK=0 {program} short; RANK=1 {program} after"));
    let run = lab.finish(command, Some(0));
    assert_about(&run, "after_exec", 20);
    assert_eq!(count(&run, "short_phase"), 0);
}

#[test]
fn what_the_kernel_drops_is_counted() {
    let (lab, program) = (Lab::new(), busy("busy", &[]));
    let mut command = lab.command("record -o run --cpuctxsw none sh -c");
    // The kernel tells of a loss once the ring has room again.
    let pinned = format!(
        "taskset -c $(cut -d' ' -f39 /proc/self/stat) sh -c '{program} long long; kill -CONT '$PPID'; {program} sleep short'"
    );
    command.arg(format!("kill -STOP $PPID; {pinned}"));
    let run = lab.finish(command, Some(0));
    let (kept, lost) = (count(&run, "long_phase"), run.lost(Loss::SamplesLost) as usize);
    assert!(kept < 40 && kept + lost > 80, "{kept} and {lost}");
}

#[test]
fn many_ranks_of_an_ordinary_user_share_the_memory_that_may_be_locked() {
    let lab = Lab::new();
    fs::set_permissions(lab.path(""), fs::Permissions::from_mode(0o777)).unwrap();
    // That user may not be able to reach the build's folder.
    for (from, to) in [(Lab::PROGRAM, "wakeline"), (&busy("busy", &[]), "busy")] {
        build::run(lab.command_of("cp", "--").args([from, to]));
    }
    let is_root = build::run(&mut lab.command_of("id", "-u")) == "0\n";
    let user = if is_root { "setpriv --reuid 54321 --regid 54321 --clear-groups" } else { "" };
    let mut command = lab.command_of("env", &format!("-u XDG_CACHE_HOME {user} bash -c"));
    command.arg(
        "ulimit -l 256; for rank in 0 1 2 3 4 5 6 7; do
            PMI_RANK=$rank PMI_SIZE=8 ./wakeline record -o run ./busy short sleep &
        done; wait",
    );
    let run = lab.finish(command, Some(0));
    assert!(!run.outcome().stderr.contains("timers"), "{}", run.outcome().stderr);
    assert_about(&run, "main;short_phase;burn", 160);
}
