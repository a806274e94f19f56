//! The terminal is as it was, however the program ends.

use wakeline_top::source::{Live, Report};
use wakeline_top::{Limits, Recorder, Screen, Settings};

use super::*;

const TAKEN: &str = "101";
const GIVEN_BACK: &str = "010";

/// Bash would hide a fault by restoring the modes itself, so a plain `sh` compares them.
fn compare_modes_around(rig: &Rig, program: &str) -> Tmux {
    let script = format!(
        "before=$(/bin/stty -g)\n/bin/sh -c 'echo $$ >pid; exec {program}'\nstatus=$?\n\
         [ \"$before\" = \"$(/bin/stty -g)\" ] && echo restored with $status\n"
    );
    rig.sandbox.write("compare.sh", script);
    let tmux = Tmux::start(rig, (100, 40));
    tmux.enter("/bin/sh compare.sh");
    tmux.sees(&["Quit"]);
    assert_eq!(tmux.modes(), TAKEN);
    tmux
}

fn pid(rig: &Rig) -> String {
    String::from_utf8(rig.sandbox.read("pid")).unwrap()
}

#[test]
fn after_each_key_and_signal_that_ends_it() {
    let rig = Rig::new(1, &[]);
    let keys = ["q", "F10", "Escape", "C-c", "C-\\"].map(Ok);
    let signals = [Signal::TERM, Signal::INT, Signal::HUP, Signal::QUIT, Signal::USR1].map(Err);
    for way in keys.into_iter().chain(signals) {
        let tmux = compare_modes_around(&rig, "wakeline top");
        match way {
            Ok(key) => _ = tmux.press(key),
            Err(signal) => send(&pid(&rig), signal),
        }
        tmux.sees(&["restored with 0"]);
        assert_eq!(tmux.modes(), GIVEN_BACK, "{way:?}");
    }
}

/// The test runs itself in the terminal, with a recorder that panics.
#[test]
fn after_a_panic_whose_message_stays_readable() {
    struct Faulty;
    impl Recorder for Faulty {
        fn start(&mut self) -> wakeline_model::Result<std::path::PathBuf> {
            panic!("a planted fault")
        }
        fn append(&mut self, _: &[&Report]) -> wakeline_model::Result<()> {
            Ok(())
        }
    }
    if std::env::var_os("IN_TERMINAL").is_some() {
        let source = Box::new(Live::new(|_| Demo::new(1).sample(), Duration::from_secs(1)));
        let (settings, recorder) = (Settings::default(), Box::new(Faulty));
        let screen =
            Screen { settings, settings_path: None, no_color: false, only_ascii: false, recorder };
        wakeline_top::show(source, screen, &Limits::default()).unwrap();
        return;
    }
    let (rig, this) = (Rig::new(0, &[]), std::env::current_exe().unwrap());
    let test = "after_a_panic_whose_message_stays_readable --nocapture";
    let tmux = compare_modes_around(&rig, &format!("/usr/bin/env IN_TERMINAL=1 {this:?} {test}"));
    tmux.press("F5").sees(&["a planted fault", "restored with 101"]);
    assert_eq!(tmux.modes(), GIVEN_BACK);
}

#[test]
fn while_it_is_suspended_and_when_it_is_continued() {
    let rig = Rig::new(1, &[]);
    let tmux = rig.screen((80, 24), "");
    for stop in [None, Some(Signal::TSTP), Some(Signal::STOP)] {
        match stop {
            None => _ = tmux.press("C-z"),
            Some(signal) => send(&tmux.job_pid(), signal),
        }
        tmux.sees(&["Stopped"]);
        // SIGSTOP cannot be caught.
        assert_eq!(tmux.modes(), if stop == Some(Signal::STOP) { TAKEN } else { GIVEN_BACK });
        tmux.enter("fg");
        tmux.sees(&["Stand-in GPU", "!Stopped"]);
        tmux.press("g").sees(&["MC "]);
        tmux.press("c").sees(&["!MC "]);
        assert_eq!(tmux.modes(), TAKEN);
    }
    let pid = tmux.job_pid();
    tmux.press("C-z").sees(&["Stopped"]);
    tmux.enter("kill %1");
    until_true("the end of the stopped job", || !is_alive(&pid));
    assert_eq!(tmux.modes(), GIVEN_BACK);
}

#[test]
fn a_hang_up_ends_it_even_if_sighup_is_ignored() {
    for before in ["", "trap '' HUP; "] {
        let rig = Rig::new(1, &[]);
        let tmux = Tmux::start(&rig, (80, 24));
        tmux.enter(&format!("{before}wakeline top --hosts n1 2>errors"));
        tmux.sees(&["Stand-in GPU"]);
        let pids = [tmux.job_pid(), String::from_utf8(rig.sandbox.read("n1.pid")).unwrap()];
        drop(tmux);
        until_true("the end of the monitor and its connection", || {
            !pids.iter().any(|p| is_alive(p))
        });
        assert!(!String::from_utf8_lossy(&rig.sandbox.read("errors")).contains("panicked"));
    }
}

#[test]
fn a_hang_up_ends_a_replay_that_is_over_and_one_whose_terminal_takes_no_more() {
    let rig = Rig::new(1, &[]);
    rig.sandbox.run("top --demo 1 -d 1ms -n 2 --record a.wakeline").exits(0);
    let ended = || {
        let tmux = rig.screen((80, 24), "--replay a.wakeline");
        tmux.sees(&["REPLAY ENDED"]);
        (tmux.job_pid(), tmux)
    };
    let (pid, tmux) = ended();
    drop(tmux);
    until_true("the end of the replay", || !is_alive(&pid));

    let (pid, tmux) = ended();
    let name = tmux.ask(&["display", "-p", "#{pane_tty}"]);
    let flags = rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY;
    let terminal = rustix::fs::open(name.trim(), flags, rustix::fs::Mode::empty()).unwrap();
    rustix::termios::tcflow(&terminal, rustix::termios::Action::OOff).unwrap();
    let process = rustix::process::Pid::from_raw(pid.trim().parse().unwrap()).unwrap();
    rustix::process::kill_process(process, Signal::HUP).unwrap();
    until_true("the end of the replay that cannot write", || !is_alive(&pid));
}
