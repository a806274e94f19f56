//! However a program or its recorder ends, the recording opens.

use std::os::unix::process::ExitStatusExt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::process::{Resource, Rlimit, Signal, prlimit};

use crate::support::{Kind, Lab, Loss, Running, script, until};

#[test]
fn every_event_outlives_a_crash_and_open_ranges_are_unfinished() {
    for (ending, signal) in
        [("segfault", 11), ("abort", 6), ("raise=15", 15), ("raise=9", 9), ("exit=3", 0)]
    {
        let lab = Lab::new();
        let words = script(&format!("push=outer start=free pairs=500 push=inmost {ending}"));
        let status = lab.command(&format!("record -o run {words}")).output().unwrap().status;
        assert_eq!(
            (status.signal(), status.code()),
            if signal == 0 { (None, Some(3)) } else { (Some(signal), None) }
        );
        let run = lab.read();
        let ranges =
            run.spans.iter().filter(|span| span.is_unfinished && span.kind != Kind::OsCall);
        assert_eq!(
            ranges.map(|span| &span.name).collect::<Vec<_>>(),
            ["outer", "free", "inmost"],
            "{ending}"
        );
        assert_eq!(run.named("inner").len(), 500);
        lab.run("convert -o run.prv run.wakeline").exits(0).says(&["unfinished spans were closed"]);
    }
}

#[test]
fn an_unfinished_range_lasts_as_long_as_its_process() {
    let lab = Lab::new();
    let run = lab.record(&format!(
        "-t nvtx -s none {}",
        script("push=hangs fork=2 push=dies raise=9 sleep=1500")
    ));
    lab.run("convert -o run.json run.wakeline").exits(0);
    let trace: serde_json::Value =
        serde_json::from_slice(&std::fs::read(lab.path("run.json")).unwrap()).unwrap();
    for name in ["hangs", "dies"] {
        let drawn = trace["traceEvents"]
            .as_array()
            .unwrap()
            .iter()
            .find(|event| event["name"] == name)
            .unwrap();
        let stored = run.only(name).end - run.only(name).start;
        assert_eq!((drawn["dur"].as_f64().unwrap() * 1000.0).round() as i64, stored);
    }
    assert!(
        run.only("hangs").end - run.only("hangs").start > 1_500_000_000
            && run.only("dies").end < run.only("hangs").end
    );
}

#[test]
fn killing_the_recorder_too_loses_a_second_at_most() {
    const MOMENTS: u64 = 200;
    const AT_ONCE: u64 = 20;
    let try_one = |number: u64| {
        let lab = Lab::new();
        let running = lab.start(&format!("-t nvtx {}", script("push=all touch=began ticks")));
        lab.expect("began");
        let began = SystemTime::now();
        std::thread::sleep(Duration::from_micros(
            number.wrapping_mul(0x9e37_79b9_7f4a_7c15) % 1_600_000,
        ));
        let killed = SystemTime::now();
        running.signal_all(Signal::KILL);
        running.wait();

        let run = lab.read();
        let ticks = run.of(Kind::Mark);
        assert!(ticks.iter().zip(0..).all(|(tick, number)| tick.name == number.to_string()));
        let last =
            ticks.last().map_or(began, |tick| UNIX_EPOCH + Duration::from_nanos(tick.end as u64));
        let lost = killed.duration_since(last).unwrap_or_default();
        assert!(lost <= Duration::from_secs(1), "moment {number} lost {lost:?}");
        assert!(ticks.is_empty() || run.only("all").is_unfinished);
        let info = lab.info();
        assert_eq!(info["events"]["nvtx_mark"], ticks.len());
        assert!(info["warnings"].to_string().contains("has no end"));
    };
    std::thread::scope(|threads| {
        for first in 0..AT_ONCE {
            threads.spawn(move || (first..MOMENTS).step_by(AT_ONCE as usize).for_each(try_one));
        }
    });
}

#[test]
fn a_program_runs_on_without_its_recorder() {
    let lab = Lab::new();
    let running = lab
        .start(&format!("--buffer 1M {}", script("touch=began await=go pairs=100000 execv tell")));
    lab.expect("began");
    running.signal(Signal::KILL);
    lab.touch("go");
    let outcome = running.wait();
    assert_eq!((&*outcome.stdout, &*outcome.stderr), ("0 signals\n", ""));
}

#[test]
fn a_signal_reaches_the_program_once_whether_the_recorder_or_the_group_gets_it() {
    for to_all in [false, true] {
        let lab = Lab::new();
        let running = lab.start(&script("catch=15 touch=began caught sleep=500 tell"));
        lab.expect("began");
        if to_all {
            running.signal_all(Signal::TERM)
        } else {
            running.signal(Signal::TERM)
        }
        assert_eq!(running.wait().exits(0).stdout, "1 signals\n");
    }
}

#[test]
fn every_rank_opens_after_sigterm_and_then_sigkill_also_from_a_stage_or_a_ring() {
    let lab = Lab::new();
    let start = |(rank, options): (usize, &str)| {
        let words =
            script(&format!("catch=15 push=rank{rank} touch=began{rank} caught tell sleep=600000"));
        let mut command = lab.command(&format!("record -o run {options} {words}"));
        Running::spawn(
            command.env("SLURM_PROCID", rank.to_string()).env("SLURM_STEP_NUM_TASKS", "3"),
        )
    };
    let ranks: Vec<_> =
        ["", "--stage local", "--ring 1h"].into_iter().enumerate().map(start).collect();
    (0..3).for_each(|rank| lab.expect(&format!("began{rank}")));
    ranks.iter().for_each(|rank| rank.signal_all(Signal::TERM));
    std::thread::sleep(Duration::from_secs(2));
    ranks.iter().for_each(|rank| rank.signal_all(Signal::KILL));
    ranks.into_iter().for_each(|rank| assert_eq!(rank.wait().stdout, "1 signals\n"));
    assert!((0..3).all(|rank| lab.read().only(&format!("rank{rank}")).is_unfinished));
    let info = lab.info();
    assert_eq!(info["ranks"].as_array().unwrap().len(), 3);
    assert!(info["warnings"].to_string().contains("local/wakeline-"));
}

#[test]
fn a_full_buffer_drops_and_counts_and_never_pairs_the_wrong_ends() {
    let lab = Lab::new();
    let words = script(
        "push=whole push=ends-unseen touch=began await=go pairs=20000 pop push=begins-unseen touch=full await=more pop pop",
    );
    let running = lab.start(&format!("-t nvtx --buffer 256K {words}"));
    lab.expect("began");
    running.signal(Signal::STOP);
    lab.touch("go");
    lab.expect("full");
    running.signal(Signal::CONT);
    until("room", || (lab.read().lost(Loss::BufferFull) > 0).then_some(()));
    lab.touch("more");
    let outcome = running.wait().exits(0);

    let run = lab.read();
    assert!(
        run.named("ends-unseen").is_empty()
            && run.named("begins-unseen").is_empty()
            && !run.only("whole").is_unfinished
    );
    let halves = run.lost(Loss::BufferFull) + run.lost(Loss::EndUnseen) + run.lost(Loss::NoBegin);
    assert_eq!(2 * run.of(Kind::Range).len() as i64 + halves, 4 * 20_000 + 6);
    assert_eq!(outcome.noted(Loss::BufferFull) as i64, run.lost(Loss::BufferFull));
    assert_eq!(lab.info()["notes"]["buffer_full"], run.lost(Loss::BufferFull));
}

#[test]
fn a_full_disk_drops_and_counts_while_the_program_runs_on() {
    let lab = Lab::new();
    let words = script(
        "mark=first touch=began await=go pairs=50000 sleep=600 touch=full await=more mark=last tell",
    );
    let running = lab.start(&format!("-t nvtx -s none {words}"));
    lab.expect("began");
    until("the first chunk", || lab.read().named("first").first().map(drop));
    let limit = |current| {
        prlimit(Some(running.1), Resource::Fsize, Rlimit { current, maximum: None }).unwrap()
    };
    limit(Some(8000));
    lab.touch("go");
    lab.expect("full");
    until("the count", || (lab.read().lost(Loss::DiskFull) > 0).then_some(()));
    limit(None);
    lab.touch("more");
    running.wait().exits(0).prints(&["0 signals"]).says(&["cannot be written", "run.wakeline"]);
    let run = lab.read();
    assert_eq!(run.names(Kind::Mark), ["first", "last"]);
    assert_eq!(run.of(Kind::Range).len() as i64 + run.lost(Loss::DiskFull), 100_000);
    assert_eq!(lab.info()["warnings"].as_array().unwrap().len(), 0);
}
