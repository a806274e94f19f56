//! Ctrl-C, sent while a stand-in for `nsys` holds the run at a known point.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::support::*;

/// Returns whether `target`, a pid or a negated process group, exists.
pub fn kill(signal: &str, target: &str) -> bool {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", "kill -s \"$0\" -- \"$1\"", signal, target]).stderr(Stdio::null());
    shell.status().unwrap().success()
}

/// Waits for something that is sure to happen if the program is right. The limit is only
/// there so that a wrong program fails the test instead of hanging it.
pub fn eventually(mut done: impl FnMut() -> bool) -> bool {
    (0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        done()
    })
}

#[track_caller]
fn assert_interrupt_is_clean(whole_group: bool, options: &str) {
    let sandbox = Sandbox::with_nsys();
    sandbox.export("job/a.sqlite", |e| tagged(e, "a"));
    sandbox.report("job/b.nsys-rep", "b", Behaviour::Block).write("out.prv", "mine");
    let before = sandbox.files(".");

    let mut command = sandbox.command(&format!("convert --force -o out.prv job {options}"));
    command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let (pid, group) = (child.id().to_string(), format!("-{}", child.id()));
    let blocked = sandbox.path("../nsys.log.blocked");
    eventually(|| blocked.exists() || child.try_wait().unwrap().is_some());
    if child.try_wait().unwrap().is_none() {
        kill("INT", if whole_group { &group } else { &pid });
    }
    if !eventually(|| child.try_wait().unwrap().is_some()) {
        kill("KILL", &group);
    }

    Outcome::new(child.wait_with_output().unwrap()).exits(130).says(&["interrupted"]);
    let nsys = std::fs::read_to_string(blocked).unwrap();
    assert!(!kill("KILL", nsys.trim()), "nsys was left running");
    assert_eq!(sandbox.files("."), before);
    assert_eq!(sandbox.read("out.prv"), b"mine");
    assert_eq!(sandbox.files("../tmp"), [""; 0]);
    for name in sandbox.files("../cache") {
        assert_ne!(sandbox.read(&format!("../cache/{name}")), b"partial\n");
    }
}

#[test]
fn ctrl_c_at_a_terminal_leaves_nothing_behind() {
    assert_interrupt_is_clean(true, "");
}

#[test]
fn an_interrupt_for_the_program_alone_stops_nsys_too() {
    assert_interrupt_is_clean(false, "");
}

#[test]
fn an_interrupted_export_is_not_a_bad_rank_to_skip() {
    assert_interrupt_is_clean(true, "--skip-bad");
}
