//! What is known of a process, and when it may be signalled.

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};
use std::time::Duration;

use crate::support::*;

fn with_pids(pids: &[u32]) -> Rig {
    let rig = Rig::with(&Machine::generated(1, pids));
    pids.iter().for_each(|&pid| _ = rig.process(pid, "train"));
    rig
}

fn commands(sample: &Sample) -> Vec<Option<String>> {
    each_process(sample, |process| process.command.clone())
}

/// A command line is read in the background, and may miss the first sample.
fn described(monitor: &mut Monitor) -> Sample {
    let is_described = |process: &Process| process.user.is_some() == process.command.is_some();
    until(monitor, |sample| {
        sample
            .devices
            .first()
            .is_some_and(|gpu| gpu.status == Status::Ok && gpu.processes.iter().all(is_described))
    })
}

#[test]
fn a_process_has_its_user_command_memory_and_cpu() {
    let rig = with_pids(&[50, 51]);
    rig.stat(50, "a) R (b", 100, 1000)
        .write("proc/50/cmdline", b"py\x1b[2J\0\xff x\0")
        .write("proc/51/cmdline", "");
    let mut monitor = rig.monitor();
    let pair = Pair::take(&mut monitor, || _ = rig.stat(50, "a) R (b", 100, 1500));
    assert_eq!(pair.first.devices[0].processes[0].cpu_percent, None);
    let process = &pair.second.devices[0].processes[0];
    pair.has_rate(
        process.cpu_percent.unwrap().into(),
        1000.0 / rustix::param::clock_ticks_per_second() as f64 * 100.0,
    );
    assert_eq!(process.host_memory_bytes, Some(256 * rustix::param::page_size() as u64));

    let sample = described(&mut monitor);
    assert_eq!(commands(&sample), [text("py\x1b[2J \u{fffd} x"), text("[train]")]);
    let id = String::from_utf8(
        Command::new("sh").args(["-c", "id -un 2>/dev/null || true"]).output().unwrap().stdout,
    )
    .unwrap();
    assert_eq!(sample.devices[0].processes[0].user, text(id.trim()));
}

#[test]
fn the_job_and_the_container_come_from_the_cgroup() {
    let id = "0123456789abcdef".repeat(4);
    let cgroups = [
        "5:cpuset:/\n4:memory:/slurm/uid_1000/job_11/step_0/task_0".into(),
        "0::/system.slice/slurmstepd.scope/job_12/step_batch/user/task_0".into(),
        "0::/system.slice/slurmstepd.scope/sEKNKTV3WPV500/step_0/user/task_0".into(),
        "0::/system.slice/node1_slurmstepd.scope/sEKNKTV3WPV500/step_0".into(),
        format!("0::/system.slice/docker-{id}.scope"),
        format!("0::/kubepods/burstable/pod1b2c/{id}"),
        "0::/user.slice/job_5/session-2.scope".into(),
    ];
    let rig = with_pids(&[50, 51, 52, 53, 54, 55, 56]);
    (50..).zip(cgroups).for_each(|(pid, cgroup): (u32, String)| {
        _ = rig.write(&format!("proc/{pid}/cgroup"), cgroup + "\n")
    });
    rig.write("proc/52/environ", "TOKEN=secret\0SLURM_JOB_ID=13\0");
    let seen = each_process(&described(&mut rig.monitor()), |process| {
        format!(
            "{}|{}",
            process.job.as_deref().unwrap_or(""),
            process.container.as_deref().unwrap_or("")
        )
    });
    assert_eq!(
        seen,
        ["11|", "12|", "13|", "sEKNKTV3WPV500|", "|0123456789ab", "|0123456789ab", "|"]
    );
}

#[test]
fn a_command_line_that_hangs_holds_up_nothing_else() {
    let rig = with_pids(&[50, 51]);
    let path = rig.place("proc/50/cmdline");
    std::fs::remove_file(&path).unwrap();
    rustix::fs::mkfifoat(rustix::fs::CWD, path, rustix::fs::Mode::RWXU).unwrap();
    let expected = [text("[train]"), text("train --flag")];
    until(&mut rig.monitor(), |sample| !sample.devices.is_empty() && commands(sample) == expected);
}

#[test]
fn a_new_title_is_read_again() {
    let rig = with_pids(&[50]);
    let mut monitor = rig.monitor();
    described(&mut monitor);
    rig.write("proc/50/cmdline", "ray::step").stat(50, "ray::step", 100, 0);
    until(&mut monitor, |sample| commands(sample) == [text("ray::step")]);
}

#[test]
fn a_reused_pid_is_named_only_if_its_new_process_uses_the_gpu() {
    let rig = with_pids(&[50, 51]);
    let mut monitor = rig.monitor();
    let before = monitor.sample(PATIENT);
    rig.process(50, "editor").stat(50, "editor", 900, 0);
    rig.process(51, "infer").stat(51, "infer", 900, 0).link("proc/51/fd/3", "/dev/nvidiactl");
    let after = until(&mut monitor, |sample| commands(sample) == [None, text("infer --flag")]);
    let [before, after] =
        [before, after].map(|sample| each_process(&sample, |process| process.identity));
    assert!(after[0].is_none() && after[1].is_some() && after[1] != before[1]);
}

#[test]
fn in_another_pid_namespace_a_number_is_no_proof() {
    let rig = with_pids(&[50, 51]);
    rig.link("proc/self/ns/pid", "pid:[4026532999]")
        .link("proc/50/fd/3", "/dev/null")
        .link("proc/51/fd/3", "/dev/nvidia0");
    let sample = described(&mut rig.monitor());
    assert_eq!(commands(&sample), [None, text("train --flag")]);
    for process in &sample.devices[0].processes {
        assert!(matches!(signal(process, Signal::CONT), Err(SignalError::Unproven(_))));
    }
}

#[test]
fn a_process_is_idle_once_it_has_held_memory_without_working() {
    let mut machine = Machine::generated(1, &[50, 51, 52, 53]);
    let clients = &mut machine.gpus[0].clients;
    (clients[1].percents, clients[2].percents) = ([0; 3], [0, 0, 9]);
    (clients[3].percents, clients[3].memory_bytes) = ([0; 3], 0);
    let mut rig = Rig::with(&machine);
    let idle = |rig: &Rig| each_process(&rig.sample(), |process| process.idle);
    assert_eq!(idle(&rig), [Some(false); 4]);
    rig.options.idle_after = Duration::ZERO;
    assert_eq!(idle(&rig), [false, true, false, false].map(Some));

    // No new sample while the GPU is busy says nothing about who works; at rest, nobody does.
    machine.gpus[0].set("process_util", 0);
    rig.update(&machine);
    assert_eq!(idle(&rig), [None; 4]);
    machine.gpus[0].set("gpu_util", 0).set("encoder_util", 0).set("decoder_util", 0);
    rig.update(&machine);
    assert_eq!(idle(&rig), [true, true, true, false].map(Some));
    machine.gpus[0].unset("process_util");
    rig.update(&machine);
    assert_eq!(idle(&rig), [None; 4]);
}

/// Real children, whose folders are linked into a `proc` that claims to have the host's pids.
struct Sleeper(Child);

impl Sleeper {
    fn on_gpu() -> (Self, Rig) {
        let child = Command::new("sleep").arg("600").spawn().unwrap();
        let rig = Rig::with(&Machine::generated(1, &[child.id()]));
        rig.link(&format!("proc/{}", child.id()), &format!("/proc/{}", child.id()));
        (Self(child), rig)
    }
}

impl Drop for Sleeper {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn a_real_process_is_signalled_and_once_it_has_ended_it_is_not_described() {
    let (mut sleeper, rig) = Sleeper::on_gpu();
    let mut monitor = rig.monitor();
    let sample = until(&mut monitor, |sample| {
        !sample.devices.is_empty() && commands(sample) == [text("sleep 600")]
    });
    let process = &sample.devices[0].processes[0];
    let replayed: Process = serde_json::from_str(&serde_json::to_string(process).unwrap()).unwrap();
    assert!(matches!(signal(&replayed, Signal::KILL), Err(SignalError::Unproven(_))));

    signal(process, Signal::TERM).unwrap();
    assert_eq!(sleeper.0.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
    assert!(matches!(signal(process, Signal::TERM), Err(SignalError::Ended(_))));
    let after = until(&mut monitor, |sample| commands(sample) == [None]);
    assert_eq!(
        each_process(&after, |process| (process.memory_used_bytes, process.identity)),
        [(Some(100 * MIB), None)]
    );
}

#[test]
fn a_process_that_took_over_the_pid_is_not_signalled() {
    let (mut sleeper, _) = Sleeper::on_gpu();
    // The process that was on the screen began at another time.
    let rig = with_pids(&[sleeper.0.id()]);
    let sample = rig.stat(sleeper.0.id(), "train", 0, 0).sample();
    assert!(matches!(
        signal(&sample.devices[0].processes[0], Signal::TERM),
        Err(SignalError::Ended(_))
    ));
    sleeper.0.kill().unwrap();
    assert_eq!(sleeper.0.wait().unwrap().signal(), Some(Signal::KILL.as_raw()));
}
