//! `wakeline top`, on the stand-in for NVML and in a real terminal. Other hosts are played by
//! `cluster.sh`.

mod faults;
mod hosts;
mod keys;
mod looks;
mod outputs;
mod recordings;
mod terminal;
mod tmux;

use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use wakeline_gpu::{Demo, Sample};
use wakeline_nvml_stand_in::{Machine, StandIn};

use crate::support::*;
use tmux::Tmux;

/// A machine with stand-ins for its GPUs and for the cluster around it.
struct Rig {
    sandbox: Sandbox,
    machine: Machine,
    library: StandIn,
}

impl Rig {
    fn new(gpus: usize, processes: &[&Running]) -> Self {
        let pids: Vec<_> = processes.iter().map(|process| process.0.id()).collect();
        let (sandbox, machine) = (Sandbox::new(), Machine::generated(gpus, &pids));
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/top/cluster.sh");
        for name in ["../bin/ssh", "../bin/srun", "../bin/squeue"] {
            symlink(script, sandbox.path(name)).unwrap();
        }
        Self { sandbox, library: StandIn::new(&machine).unwrap(), machine }
    }

    fn change(&mut self, change: impl FnOnce(&mut Machine)) {
        change(&mut self.machine);
        self.library.update(&self.machine).unwrap();
    }

    fn command(&self, options: &str) -> Command {
        let mut command = self.sandbox.command(&format!("top {options}"));
        command.env("LD_LIBRARY_PATH", self.library.folder());
        command
    }

    fn run(&self, options: &str) -> Outcome {
        Outcome::new(self.command(options).output().unwrap())
    }

    #[track_caller]
    fn samples(&self, options: &str) -> Vec<Value> {
        let outcome = self.run(&format!("--format json {options}")).exits(0);
        outcome.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Refreshes ten times a second.
    fn screen(&self, size: (u16, u16), options: &str) -> Tmux {
        let tmux = Tmux::start(self, size);
        tmux.enter(&format!("wakeline top -d 1 {options}"));
        tmux.sees(&["Quit"]);
        tmux
    }

    /// A minute of the demo that is the same in every run, in `demo.wakeline`.
    fn record_demo(&self, devices: u32) {
        let sample = |second| Sample {
            time_unix_ns: (1_767_225_600 + second as i64) * 1_000_000_000,
            ..Demo::new(devices).sample_at(Duration::from_secs(second))
        };
        let mut writer =
            wakeline_wire::Writer::create(&self.sandbox.path("demo.wakeline")).unwrap();
        writer.append((0..=60).map(sample)).unwrap();
    }
}

/// A process of the test's own, which ends with it.
struct Running(Child);

impl Running {
    /// Its command line starts with `name`.
    fn sleeper(name: &str) -> Self {
        Self(Command::new("sleep").arg0(name).arg("600").stdin(Stdio::null()).spawn().unwrap())
    }

    fn pid(&self) -> String {
        self.0.id().to_string()
    }

    fn has_ended(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn send(pid: &str, signal: Signal) {
    kill_process(Pid::from_raw(pid.trim().parse().unwrap()).unwrap(), signal).unwrap();
}

/// A zombie has ended too: not every container has a process that reaps orphans.
fn is_alive(pid: &str) -> bool {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", pid.trim()));
    stat.is_ok_and(|stat| !stat.contains(") Z "))
}

/// The limit only turns a hang into a failure, with what `look` saw last.
#[track_caller]
fn until<T>(mut look: impl FnMut() -> Result<T, String>) -> T {
    let began = Instant::now();
    loop {
        match look() {
            Ok(found) => return found,
            Err(seen) => assert!(began.elapsed() < Duration::from_secs(60), "{seen}"),
        }
        std::thread::sleep(Duration::from_millis(25));
    }
}

#[track_caller]
fn until_true(what: &str, mut is_so: impl FnMut() -> bool) {
    until(|| is_so().then_some(()).ok_or_else(|| format!("never happened: {what}")));
}
