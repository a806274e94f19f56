//! Whatever the driver does, the screen stays live and true.

use wakeline_nvml_stand_in::{Node, code};

use super::*;

#[test]
fn a_lost_a_refused_and_a_hung_gpu_are_marked_while_the_other_goes_on() {
    let mut rig = Rig::new(4, &[]);
    rig.change(|machine| _ = machine.gpus[0].fail("handle", code::UNKNOWN));
    let tmux = rig.screen((100, 24), "");
    tmux.sees_line(&[" 1 Stand-in GPU", "81%"]);
    tmux.sees_line(&[" 0 ", "failed", "!%"]);
    rig.change(|machine| {
        machine.gpus[1].fail("all", code::GPU_LOST);
        machine.gpus[2].hang("power");
    });
    tmux.sees_line(&[" 1 Stand-in GPU", "failed", "!%"]);
    tmux.sees_line(&[" 2 Stand-in GPU", "unresponsive", "!%"]);
    rig.change(|machine| _ = machine.gpus[3].set("gpu_util", 17).unset("fan"));
    tmux.sees_line(&[" 3 Stand-in GPU", "17%", "n/a"]);
    tmux.press("q").sees(&["ready$", "!Quit"]);
}

#[test]
fn a_driver_that_hangs_at_the_start_leaves_the_keys_working() {
    let mut rig = Rig::new(1, &[]);
    rig.change(|machine| _ = machine.system.hang("init"));
    let tmux = rig.screen((80, 24), "");
    tmux.sees(&["has not answered yet"]);
    tmux.press("h").sees(&["the compute view"]);
    rig.change(|machine| _ = machine.system.unset("init"));
    tmux.press("q").sees(&["Stand-in GPU", "80%"]);
}

#[test]
fn a_mismatch_of_driver_and_library_is_explained() {
    let mut rig = Rig::new(1, &[]);
    rig.change(|machine| _ = machine.system.fail("init", code::VERSION_MISMATCH));
    rig.screen((200, 24), "").sees(&["version", "!Stand-in"]);
}

/// This holds only on a machine that has no GPU of its own.
#[test]
fn with_no_gpu_it_says_what_it_looked_for() {
    let outcome = Sandbox::new().run("top");
    if outcome.code != Some(0) {
        outcome.exits(1).says(&["libnvidia-ml.so.1", "/sys/class/drm", "no GPU", "--demo"]);
        Rig::new(0, &[]).screen((200, 24), "").sees(&["No GPU", "/sys/class/drm", "--demo"]);
    } else {
        outcome.prints(&["NAME"]);
    }
}

#[test]
fn throttling_errors_and_unified_memory_are_put_in_words() {
    let process = Running::sleeper("train");
    let mut rig = Rig::new(3, &[&process]);
    let tmux = rig.screen((120, 50), "");
    tmux.sees(&["train"]);
    rig.change(|machine| {
        machine.gpus[0].unset("memory_used").unset("memory_total");
        machine.gpus[1].set("clock_reasons", 4);
        machine.gpus[2].set("ecc_uncorrected", 2).xids.push(79);
    });
    tmux.sees_line(&["GPU 0", "FB is the sum over processes"]);
    tmux.sees_line(&["FB", "100M+"]);
    tmux.sees_line(&["GPU 1", "power"]);
    tmux.sees_line(&["GPU 2", "Xid 79", "2 uncorrected ECC"]);
}

#[test]
fn mig_instances_have_lines_of_their_own() {
    let process = Running::sleeper("train");
    let mut rig = Rig::new(1, &[&process]);
    rig.change(|machine| {
        let mut mig = Node::default();
        mig.set("slot", 2).set("gpu_instance", 5).set("compute_instance", 0);
        mig.set("name", "Stand-in GPU MIG 1g.10gb").set("uuid", "MIG-2");
        mig.set("memory_total", 10u64 << 30).set("memory_used", 3u64 << 30);
        let gpu = machine.gpus[0].set("mig_mode", 1).unset("gpu_util").unset("process_util");
        gpu.clients[0].instance = Some((5, 0));
        mig.clients = gpu.clients.clone();
        gpu.migs.push(mig);
    });
    let tmux = rig.screen((100, 24), "");
    tmux.sees_line(&["0.2", "MIG 1g.10gb", "SM n/a", "3.0/10.0 GiB"]);
    tmux.sees_line(&[&process.pid(), "0.2", "train"]);
    tmux.press("v v").sees_line(&["0.2 MIG 1g.10gb", "n/a", "3.0G"]);
    rig.run("--once").exits(0).prints(&["0.2  MIG 1g.10gb", "3.0/10.0 GiB"]);
}

#[test]
fn escape_codes_in_names_stay_text_and_an_ended_process_leaves_the_screen_live() {
    let process = Running::sleeper("a\x1b]2;title\x07\x1b[2J\nb");
    let mut rig = Rig::new(1, &[&process]);
    rig.change(|machine| _ = machine.gpus[0].set_bytes("name", b"\xf8X\x1b[31m"));
    let tmux = rig.screen((140, 24), "");
    tmux.sees(&["\u{fffd}X\\u{1b}[31m", r"a\u{1b}]2;title\u{7}\u{1b}[2J\nb 600"]);
    tmux.press("Down Enter").sees_line(&["command", r"title\u{7}"]);
    assert_ne!(tmux.ask(&["display", "-p", "#{pane_title}"]).trim(), "title");
    drop(process);
    rig.change(|machine| _ = machine.gpus[0].set("gpu_util", 17));
    tmux.press("q").sees(&["17%", "!title"]);
}
