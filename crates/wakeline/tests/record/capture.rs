//! When capture is on: by the clock, by ranges, by request, and in a ring.

use rustix::process::Signal;

use crate::support::{Kind, Lab, Loss, script, until};

#[test]
fn after_the_duration_the_program_runs_on_unrecorded() {
    let lab = Lab::new();
    let running = lab.start(&format!(
        "--duration 1 {}",
        script("push=open mark=early await=go mark=late pairs=300000 pop tell")
    ));
    until("the stop", || lab.read().of(Kind::Capture).first().map(drop));
    lab.touch("go");
    running.wait().exits(0).prints(&["0 signals"]);
    let run = lab.read();
    assert_eq!((run.names(Kind::Mark), run.names(Kind::Range)), (vec!["early"], vec!["open"]));
    assert!(run.only("open").is_unfinished && run.only("open").end == run.of(Kind::Capture)[0].end);
    assert_eq!(run.lost(Loss::BufferFull), 0);
}

#[test]
fn the_program_is_ended_only_when_that_is_asked_for() {
    let lab = Lab::new();
    for options in ["-d 0.1 --kill sigterm", "-c nvtx -p a --capture-range-end stop-shutdown"] {
        let command = lab.command(&format!(
            "profile -f true -o run {options} {}",
            script("push=a pop sleep=600000")
        ));
        lab.finish(command, None).outcome().says(&["ended by SIGTERM"]);
    }
}

#[test]
fn a_delay_leaves_out_the_start() {
    let lab = Lab::new();
    let running = lab.start(&format!(
        "--delay 1 {}",
        script("push=before mark=early touch=began await=go mark=late pop")
    ));
    lab.expect("began");
    until("the start", || (lab.read().of(Kind::Capture).len() == 2).then_some(()));
    lab.touch("go");
    assert_eq!(running.wait().exits(0).noted(Loss::NoBegin), 1);
    assert_eq!(lab.read().names(Kind::Mark), ["late"]);
    Lab::new()
        .record(&format!("--delay 100 {}", script("mark=a")))
        .outcome()
        .says(&["ended within --delay"]);
}

#[test]
fn a_plain_string_starts_the_capture_range() {
    let words = script(
        "mark=0 push=it mark=1 push=it pop fork=1 mark=child mark=2 pop mark=3 push=it mark=4 pop mark=5 push=it mark=6 pop",
    );
    for (ending, expected) in [
        ("stop", "1 child 2"),
        ("repeat:2", "1 child 2 4"),
        ("repeat", "1 child 2 4 6"),
        ("none", "1 child 2 3 4 5 6"),
    ] {
        let run = Lab::new().record(&format!("-c nvtx -p it --capture-range-end {ending} {words}"));
        assert_eq!(run.names(Kind::Mark).join(" "), expected);
        assert!(run.named("it").iter().all(|range| !range.is_unfinished));
    }
}

#[test]
fn a_capture_range_that_never_comes_lists_the_names_seen() {
    let lab = Lab::new();
    for wanted in ["missing", "alpha@elsewhere"] {
        let run = lab.record(&format!(
            "-c nvtx -p {wanted} {}",
            script("push=alpha push=beta pop pop push=alpha")
        ));
        run.outcome().says(&["capture never began", wanted, r#""alpha", "beta""#]);
        assert!(run.spans.iter().all(|span| span.kind.is_definition()));
        lab.run("info run.wakeline").exits(0).prints(&["capture never began"]);
    }
}

#[test]
fn each_process_gives_the_same_steps() {
    let lab = Lab::new();
    let mut command = lab.command("record -o run --steps 2-4 sh -c");
    command.arg(format!("{} & {}; wait", script("steps=9"), script("sleep=20 steps=9")));
    let run = lab.finish(command, Some(0));
    let mut steps = run.names(Kind::Range);
    steps.sort();
    assert_eq!(steps, ["step 2", "step 2", "step 3", "step 3", "step 4", "step 4"]);
    assert_eq!((run.named("in a step").len(), run.named("between").len()), (6, 4));
    lab.record(&format!("--steps 9 {}", script("steps=9")))
        .outcome()
        .says(&["ended before step 9"]);
}

#[test]
fn a_paused_recording_is_started_and_stopped_from_outside() {
    let lab = Lab::new();
    let words = (0..4)
        .map(|number| format!("mark={number} touch=did{number} await=go{number} "))
        .collect::<String>();
    let running = lab.start(&format!("--paused {}", script(&words)));
    for (number, request) in ["start", "stop", "start", "stop"].into_iter().enumerate() {
        lab.expect(&format!("did{number}"));
        lab.run(&format!("record --{request} {}", running.1.as_raw_nonzero()))
            .exits(0)
            .prints(&["run.wakeline"]);
        lab.touch(&format!("go{number}"));
    }
    running.wait().exits(0);
    assert_eq!(lab.read().names(Kind::Mark), ["1", "3"]);
    lab.run(&format!("record --start {}", std::process::id())).exits(1).says(&["--paused"]);
}

#[test]
fn a_ring_saves_its_latest_stretch_on_a_signal_and_on_a_crash() {
    let lab = Lab::new();
    let words = script(
        "push=all mark=old sleep=2500 mark=recent touch=began await=go mark=older sleep=2500 mark=last tell segfault",
    );
    let running = lab.start(&format!("-t nvtx -s none --ring 1.5s {words}"));
    lab.expect("began");
    assert!(lab.read().of(Kind::Mark).is_empty());
    running.signal(Signal::USR2);
    until("the save", || lab.read().named("recent").first().map(drop));
    assert!(lab.read().only("all").is_unfinished);
    lab.touch("go");
    let outcome = running.wait();
    assert_eq!(
        (outcome.code, outcome.noted(Loss::OutsideRing), &*outcome.stdout),
        (None, 2, "0 signals\n")
    );
    assert_eq!(lab.read().names(Kind::Mark), ["recent", "last"]);
    assert!(lab.read().only("all").is_unfinished);
}
