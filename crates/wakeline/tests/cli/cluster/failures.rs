//! A failure anywhere ends all processes, with one message and nothing left behind.

use std::process::{Child, Stdio};

use super::*;
use crate::interrupts::{eventually, kill};

/// The lines that begin an error of ours. Launchers add their own words.
fn errors(outcome: &Outcome) -> Vec<&str> {
    outcome.stderr.lines().filter(|line| line.starts_with("error: ")).collect()
}

#[track_caller]
fn assert_nothing_is_left(sandbox: &Sandbox, before: &[String]) {
    let is_partial = |name: &String| name.contains(".part");
    let is_clean = || {
        sandbox.files(".") == before
            && std::fs::read_dir(sandbox.path("../tmp")).unwrap().next().is_none()
            && !sandbox.files("../cache").iter().any(is_partial)
    };
    assert!(eventually(is_clean), "{:?}", sandbox.files(".."));
}

/// The largest input goes to the leader, and the stand-in for `nsys` then holds process 1.
fn blocked_job() -> Sandbox {
    let sandbox = Sandbox::with_nsys();
    sandbox.report("job/a.nsys-rep", &"a".repeat(100_000), Behaviour::Export);
    sandbox.report("job/b.nsys-rep", "b", Behaviour::Block);
    sandbox
}

/// Gives the job once the leader's export is in the cache, with the pids of the stand-in and of
/// the process that waits for it.
fn start_blocked(sandbox: &Sandbox, mut job: Command) -> (Child, String, String) {
    let job = job.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let blocked = sandbox.path("../nsys.log.blocked");
    let is_kept = || sandbox.files("../cache").iter().any(|name| name.contains("export-"));
    assert!(eventually(|| blocked.exists() && sandbox.nsys_calls().len() == 2));
    // The listing would stumble over a folder that is being renamed.
    assert!(eventually(|| std::fs::read_dir(sandbox.path("../cache/wakeline")).unwrap().count()
        == 2
        && std::fs::read_dir(sandbox.path("../cache/wakeline"))
            .unwrap()
            .flatten()
            .any(|it| it.path().is_file())));
    assert!(is_kept());
    let nsys = std::fs::read_to_string(blocked).unwrap().trim().to_owned();
    let parent = status(&nsys, "PPid:").unwrap();
    (job, nsys, parent)
}

fn status(pid: &str, field: &str) -> Option<String> {
    let all = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    all.lines().find_map(|line| Some(line.strip_prefix(field)?.trim().to_owned()))
}

fn has_ended(pid: &str) -> bool {
    status(pid, "State:").is_none_or(|state| state.starts_with('Z'))
}

#[test]
fn a_killed_worker_ends_the_job_and_a_rerun_reuses_finished_exports() {
    for launcher in [OPEN_MPI, MPICH] {
        let (sandbox, line) = (blocked_job(), "convert -o run.prv job");
        let before = sandbox.files(".");
        let (job, nsys, worker) = start_blocked(&sandbox, sandbox.team((launcher, 3), line));
        assert!(kill("KILL", &worker));
        let outcome = Outcome::new(job.wait_with_output().unwrap());
        assert_ne!(outcome.code, Some(0));
        assert_eq!(errors(&outcome).len(), 1, "{launcher}: {}", outcome.stderr);
        outcome.says(&["one of its processes was killed"]);
        assert_nothing_is_left(&sandbox, &before);
        assert!(eventually(|| has_ended(&nsys)), "nsys was left running");

        sandbox.report("job/b.nsys-rep", "b", Behaviour::Export);
        sandbox.checked("run.prv", sandbox.run_team((launcher, 3), line));
        let calls = sandbox.nsys_calls();
        assert_eq!(calls.iter().filter(|call| call.ends_with("a.nsys-rep")).count(), 1);
    }
}

#[test]
fn a_silent_worker_is_given_up() {
    let sandbox = blocked_job();
    let (before, mut job) =
        (sandbox.files("."), sandbox.team((MPICH, 2), "report -o run.html job"));
    job.env("WAKELINE_MPI_PATIENCE", "5");
    let (job, _, worker) = start_blocked(&sandbox, job);
    assert!(kill("STOP", &worker));
    let outcome = Outcome::new(job.wait_with_output().unwrap()).exits(1);
    assert_eq!(errors(&outcome), ["error: process 1 of 2 has given no sign of life for 5 s"]);
    assert_nothing_is_left(&sandbox, &before);
}

#[test]
fn a_bad_input_does_not_wait_for_the_exports_of_others() {
    for launcher in [OPEN_MPI, MPICH] {
        let sandbox = blocked_job();
        sandbox.report("job/c.nsys-rep", "c", Behaviour::Fail);
        let before = sandbox.files(".");
        let outcome = sandbox.run_team((launcher, 3), "convert -o run.prv job").exits(1);
        assert_eq!(outcome.stderr.matches("c.nsys-rep\" was not exported").count(), 1);
        outcome.says(&["newer version", "--skip-bad"]);
        assert_nothing_is_left(&sandbox, &before);
    }
}

/// Only the last of three processes may write no more than 512 bytes to a file.
fn run_with_a_full_disk(sandbox: &Sandbox, launcher: &str, line: &str) -> Outcome {
    let mut job = sandbox.launcher(launcher, &format!("-n 2 {PROGRAM} {line} : -n 1 /bin/sh -c"));
    job.arg(format!("ulimit -f 1 && exec {PROGRAM} {line}"));
    // Shared memory is a file too.
    job.env("OMPI_MCA_btl", "self,tcp").env("OMPI_MCA_btl_tcp_if_include", "lo");
    Outcome::new(job.output().unwrap())
}

#[test]
fn a_full_disk_under_one_worker_is_named() {
    let sandbox = Sandbox::new();
    let before = sandbox.job(3, 700).files(".");
    for (line, what) in [
        ("convert -o run.prv job", "cannot write \"run.prv\""),
        ("report --memory 16M -o run.html job", "scratch"),
    ] {
        let outcome = run_with_a_full_disk(&sandbox, OPEN_MPI, line).exits(1);
        assert_eq!(errors(&outcome).len(), 1, "{}", outcome.stderr);
        outcome.says(&["process 2 on ", what, "help: free some space"]);
        assert_nothing_is_left(&sandbox, &before);
    }
}

#[test]
fn a_refusal_is_worded_and_numbered_as_by_one_process() {
    let sandbox = Sandbox::new();
    sandbox.job(3, 6).write("taken.prv", "mine");
    for line in [
        "stats --filter-nvtx step/99 job",
        "stats -r no_such_report job",
        "efficiency --by-range nothing job",
        "diff --ranges step/0,nothing job",
        "convert -o taken.prv job",
        "convert -o run.prv --ranks 7 job",
        "stragglers missing/",
    ] {
        let (alone, found) = (sandbox.run(line), sandbox.run_team((MPICH, 3), line));
        assert_ne!(alone.code, Some(0), "{line}");
        assert_eq!((found.code, found.stderr), (alone.code, alone.stderr), "{line}");
    }
}
