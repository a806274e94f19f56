//! What the screen looks like. `UPDATE_SNAPSHOTS=1` writes the snapshots anew.

use super::*;

#[track_caller]
fn matches_snapshot(tmux: &Tmux, name: &str) {
    let path = format!("{}/tests/cli/top/snapshots/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        let mut last = String::new();
        until_true("a still screen", || {
            std::thread::sleep(Duration::from_millis(500));
            std::mem::replace(&mut last, tmux.text()) == last
        });
        std::fs::write(&path, last).unwrap();
    }
    let expected = std::fs::read_to_string(&path).unwrap();
    tmux.until(&format!("\n{expected}"), |screen| screen == expected);
}

fn played(devices: u32, size: (u16, u16), options: &str) -> (Tmux, Rig) {
    let rig = Rig::new(0, &[]);
    rig.record_demo(devices);
    let tmux = rig.screen(size, &format!("--replay demo.wakeline {options}"));
    tmux.press(". . . . . . .").sees(&["REPLAY ENDED", "00:01:00"]);
    (tmux, rig)
}

#[test]
fn one_gpu_at_80x24_in_both_views_and_with_help() {
    let (tmux, _rig) = played(1, (80, 24), "");
    matches_snapshot(&tmux, "1-gpu-compute");
    matches_snapshot(tmux.press("g"), "1-gpu-graphics");
    matches_snapshot(tmux.press("c h"), "help");
    matches_snapshot(tmux.press("Enter"), "1-gpu-compute");
    matches_snapshot(tmux.press("F1"), "help");
}

#[test]
fn sixteen_gpus_follow_the_size_of_the_window() {
    let (tmux, _rig) = played(16, (80, 24), "");
    matches_snapshot(&tmux, "16-gpus-80x24");
    for (width, height) in [("160", "42"), ("240", "60"), ("80", "24")] {
        tmux.ask(&["resize-window", "-x", width, "-y", height]);
        matches_snapshot(&tmux, &format!("16-gpus-{width}x{height}"));
    }
}

#[test]
fn nvtops_flags_and_ascii() {
    let (tmux, _rig) = played(4, (80, 24), "--ascii -r -f -i -P -E -1");
    matches_snapshot(&tmux, "4-gpus-ascii-flags");
    assert!(tmux.text().is_ascii());
    let (tmux, _rig) = played(4, (80, 36), "-p");
    matches_snapshot(&tmux, "4-gpus-no-plots");
}

#[test]
fn colour_and_unicode_follow_the_environment() {
    let rig = Rig::new(0, &[]);
    let has_colour = |tmux: &Tmux| {
        let codes = tmux.ask(&["capture-pane", "-p", "-e"]);
        codes.contains("[38;5;") || (31..=36).any(|code| codes.contains(&format!("[{code}m")))
    };
    for (line, colour, ascii) in [
        ("NO_COLOR= wakeline top --demo", true, false),
        ("NO_COLOR=1 wakeline top --demo", false, false),
        ("wakeline top --demo -C", false, false),
        ("LC_ALL=C wakeline top --demo", true, true),
    ] {
        let tmux = Tmux::start(&rig, (80, 24));
        tmux.enter(line);
        let screen = tmux.sees(&["SIMULATED", "idle", "Quit"]);
        assert_eq!((has_colour(&tmux), screen.is_ascii()), (colour, ascii), "{line}");
    }
}
