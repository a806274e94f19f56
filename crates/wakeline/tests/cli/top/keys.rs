//! Keys, the mouse and saved settings.

use std::os::unix::process::ExitStatusExt;

use super::*;

/// Their GPU memory rises in this order.
fn three() -> ([Running; 3], Rig) {
    let processes = ["beta", "gamma", "alpha"].map(Running::sleeper);
    let rig = Rig::new(2, &processes.each_ref());
    (processes, rig)
}

#[test]
fn processes_are_sorted_searched_and_filtered() {
    let (processes, rig) = three();
    let tmux = rig.screen((100, 30), "");
    tmux.sees_line(&[&processes[2].pid(), "3%", "102M", "alpha 600"]);
    tmux.sees_in_order(&["FB▼", "alpha", "gamma", "beta"]);
    tmux.press("+").sees_in_order(&["FB▲", "beta", "gamma", "alpha"]);
    tmux.press("F7 End Enter").sees_in_order(&["COMMAND▲", "alpha", "beta", "gamma"]);

    tmux.press("F3 GAM").sees_line(&["▸", "gamma 600"]);
    tmux.press("x").sees(&["no match"]);
    tmux.press("BSpace Enter k").sees_line(&["▸", "beta 600"]);
    tmux.press("F4 gpu:0 Enter").sees(&["filter: gpu:0", "alpha", "beta", "!gamma"]);
    tmux.press("F4 Space alp Enter").sees(&["alpha", "!beta"]);
    tmux.press("Escape").sees(&["alpha", "beta", "gamma", "!filter:"]);
    tmux.press("Escape").sees(&["ready$", "!Quit"]);
}

#[test]
fn the_mouse_sorts_selects_and_presses_keys() {
    let (_processes, rig) = three();
    let tmux = rig.screen((100, 30), "");
    tmux.click(0, "COMMAND").sees_in_order(&["COMMAND▲", "alpha", "beta", "gamma"]);
    tmux.click(0, "COMMAND").sees_in_order(&["COMMAND▼", "gamma", "beta", "alpha"]);
    tmux.click(0, "beta").sees_line(&["▸", "beta"]);
    tmux.click(65, "beta").sees_line(&["▸", "alpha"]);
    tmux.click(0, "graphics").sees(&["MC "]);
    tmux.click(0, "Setup").click(0, "Fahrenheit").sees(&["[x]  Fahrenheit"]);
    tmux.click(0, "Close").sees(&["140°F"]);
    tmux.click(0, "Quit").sees(&["ready$", "!Quit"]);
}

#[test]
fn a_signal_is_sent_only_after_a_yes_and_only_to_the_chosen_process() {
    let ([mut beta, mut gamma, mut alpha], rig) = three();
    let tmux = rig.screen((100, 30), "");
    tmux.sees(&["gamma"]);
    tmux.press("F9").sees(&["select a process first"]);
    let question = format!("Send SIGTERM to process {}?", gamma.pid());
    for refusal in ["Enter", "n"] {
        tmux.press("F3 gamma Enter F9 Enter").sees(&[&question]);
        tmux.press(refusal).sees(&["!Send", "Quit"]);
    }
    tmux.press("F9 Down Enter y").sees(&[&format!("sent SIGKILL to {}", gamma.pid())]);
    assert_eq!(gamma.0.wait().unwrap().signal(), Some(9));
    assert!(!alpha.has_ended() && !beta.has_ended());

    tmux.press("F3 beta Enter F9 Enter").sees(&["Send SIGTERM"]);
    drop(beta);
    tmux.press("y").sees(&["has ended"]);
}

#[test]
fn a_process_of_another_host_is_never_signalled_here() {
    let (_processes, rig) = three();
    let tmux = rig.screen((100, 30), "--hosts n1");
    tmux.sees(&["alpha"]);
    tmux.press("Down F9").sees(&["only a live process of this machine"]);
}

#[test]
fn settings_last_only_if_they_are_saved() {
    let rig = Rig::new(2, &[]);
    let tmux = rig.screen((100, 50), "-f");
    tmux.press("g q").sees(&["!Quit"]);
    tmux.enter("NO_COLOR=1 wakeline top");
    tmux.sees(&["60°C", "!MC ", "GPU 1"]);
    tmux.press("g F2 End Space F12").sees(&["saved the settings"]);
    tmux.press("F10").sees(&["ready$", "!Set-up"]);
    let saved = String::from_utf8(rig.sandbox.read("../home/.config/wakeline/top.toml")).unwrap();
    assert!(saved.starts_with("version = 1\n") && saved.contains("color = true"), "{saved}");
    tmux.enter("wakeline top");
    tmux.sees(&["MC ", "1 hidden", "GPU 0", "!GPU 1"]);
}

#[test]
fn bad_settings_are_named_and_left_alone() {
    let rig = Rig::new(1, &[]);
    rig.sandbox.write("my.toml", "view = \"both\"\n");
    rig.run("--once -c my.toml").exits(1).says(&["my.toml", "line 1", "compute", "help:"]);
    let tmux = rig.screen((100, 30), "-c /dev/null");
    tmux.press("F12").sees(&["not saved", "not a plain file"]);
}

#[test]
fn f5_and_f6_start_and_stop_the_trace_of_the_selected_process() {
    let mut rig = Rig::new(1, &[]);
    let mut record = rig.sandbox.command("record --paused -o traced -- /bin/sh -c");
    record.arg("echo $$ >pid; read line").stdin(Stdio::piped()).stderr(Stdio::null());
    let mut recorder = Running(record.spawn().unwrap());
    let pid: u32 = until(|| {
        let text = std::fs::read_to_string(rig.sandbox.path("pid")).unwrap_or_default();
        text.trim().parse().map_err(|_| "no pid".into())
    });
    rig.change(|machine| *machine = Machine::generated(1, &[pid]));
    let tmux = rig.screen((140, 30), "");
    tmux.sees(&["read line"]);
    tmux.press("Down F5").sees(&[&format!("tracing process {pid} to"), "traced.wakeline"]);
    tmux.press("F5").sees(&["is traced already"]);
    tmux.press("F6").sees(&["stopped tracing"]);
    tmux.press("Escape").sees(&["!▸"]);
    tmux.press("F5").sees(&["recording to top-"]);
    recorder.0.wait().unwrap();
}
