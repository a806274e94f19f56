//! F5 and F6, `--record` and `--replay`.

use super::*;

fn utilizations(rig: &Rig, recording: &str) -> Vec<Value> {
    let samples = rig.samples(&format!("--replay {recording}"));
    let mut all: Vec<_> =
        samples.iter().map(|s| s["devices"][0]["utilization_percent"].clone()).collect();
    all.dedup();
    all
}

#[test]
fn f5_saves_the_dip_that_was_seen_before_it() {
    let mut rig = Rig::new(1, &[]);
    let tmux = rig.screen((80, 24), "");
    let mut reach = |percent: u32| {
        rig.change(|machine| _ = machine.gpus[0].set("gpu_util", percent));
        tmux.sees_line(&["SM", &format!(" {percent}%")]);
    };
    [80, 7, 91].into_iter().for_each(&mut reach);
    tmux.press("F5").sees(&["REC"]);
    reach(92);
    tmux.press("F6").sees(&["recorded", "!REC"]);
    reach(93);
    tmux.press("q").sees(&["ready$", "!Quit", "samples in top-"]);

    let files = rig.sandbox.files(".");
    let recording = files[0].split_once('/').unwrap().0;
    assert_eq!(utilizations(&rig, recording), [80, 7, 91, 92]);
    rig.sandbox.run(&format!("info {recording}")).exits(0).prints(&["Stand-in GPU"]);
    rig.sandbox.run(&format!("stats {recording}")).exits(0).prints(&["92"]);
    rig.sandbox.convert(recording);
}

#[test]
fn a_replay_gives_the_samples_that_were_recorded() {
    let process = Running::sleeper("train");
    let rig = Rig::new(2, &[&process]);
    let live = rig.run("--record run.wakeline --format json -d 1 -n 3").exits(0);
    live.says(&["recorded 3 samples in run.wakeline"]);
    assert_eq!(rig.run("--replay run.wakeline --format json").exits(0).stdout, live.stdout);
    rig.run("--replay run.wakeline").exits(0).prints(&["81%", "train"]);
    rig.run("--record absent/run.wakeline").exits(1).says(&["absent/run.wakeline", "help:"]);
}

#[test]
fn a_batch_recording_survives_any_signal() {
    for signal in [Signal::TERM, Signal::KILL] {
        let rig = Rig::new(1, &[]);
        let mut command = rig.command("--record run.wakeline -d 1");
        let mut recorder = Running(command.stderr(Stdio::null()).spawn().unwrap());
        until_true("a first sample", || rig.run("--replay run.wakeline").code == Some(0));
        send(&recorder.pid(), signal);
        assert_eq!(recorder.0.wait().unwrap().success(), signal == Signal::TERM);
        assert_eq!(utilizations(&rig, "run.wakeline"), [80]);
    }
    Rig::new(1, &[]).run("--record run.wakeline --duration 3s").exits(0).says(&["recorded"]);
}

#[test]
fn a_replay_runs_pauses_and_goes_back() {
    let rig = Rig::new(0, &[]);
    rig.record_demo(1);
    let tmux = rig.screen((80, 24), "--replay demo.wakeline");
    tmux.sees(&["REPLAY x1"]);
    tmux.press("> > > > > >").sees(&["REPLAY ENDED", "00:01:00"]);
    tmux.press("Space , ,").sees(&["REPLAY PAUSED", "00:00:40"]);
    tmux.press(".").sees(&["00:00:50"]);
    tmux.press(", , , , , , , ,").sees(&["00:00:00"]);
    tmux.press("F5").sees(&["a recording already"]);
    tmux.press("Space").sees(&["REPLAY ENDED"]);
}

#[test]
fn a_host_that_was_down_or_stopped_recording_is_down_in_the_replay() {
    let rig = Rig::new(1, &[]);
    rig.run("--hosts n1,dead --record run.wakeline -n 1").exits(0);
    rig.screen((100, 24), "--replay run.wakeline").sees(&["1 down", "DOWN", "No route", "80%"]);

    rig.record_demo(1);
    let at = |second: i64| Sample {
        host: "short".into(),
        time_unix_ns: (1_767_225_600 + second) * 1_000_000_000,
        ..Demo::new(1).sample()
    };
    let mut writer = wakeline_wire::Writer::join(&rig.sandbox.path("demo.wakeline")).unwrap();
    writer.append((0..=20).map(at)).unwrap();
    let tmux = rig.screen((100, 24), "--replay demo.wakeline");
    tmux.press(". . . . . .").sees(&["1 down", "nothing recorded since 00:00:20"]);
    tmux.press("Space , , , , ,").sees(&["2 GPUs", "!DOWN"]);
}

#[test]
fn damage_is_told_and_other_files_are_refused() {
    let rig = Rig::new(1, &[]);
    rig.run("--record run.wakeline -d 1 -n 3").exits(0);
    let part = &rig.sandbox.files(".")[0];
    let bytes = rig.sandbox.read(part);
    rig.sandbox.write(part, &bytes[..bytes.len() - 5]).write("notes.txt", "hello");
    let outcome = rig.run("--replay run.wakeline --format json").exits(0);
    assert_eq!(outcome.says(&["warning: run.wakeline"]).stdout.lines().count(), 2);
    for name in ["notes.txt", "absent"] {
        rig.run(&format!("--replay {name}")).exits(1).says(&[name, "help:"]);
    }
}
