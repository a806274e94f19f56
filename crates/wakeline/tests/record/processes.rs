//! Threads, `fork` and `exec` are followed, and the program's streams and status pass through.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{Kind, Lab, Loss, Outcome, Recorded, build, script};

#[test]
fn a_forked_worker_has_its_own_events_and_none_of_its_parents() {
    let lab = Lab::new();
    let run = lab.record(&script("mark=before push=open fork=2 mark=child pop mark=after pop"));
    let (before, child) = (run.only("before"), run.only("child"));
    assert!(before.pid != child.pid && child.tid == child.pid);
    assert!(run.only("open").holds(run.only("after")) && !run.only("open").is_unfinished);
    assert_eq!(run.lost(Loss::NoBegin), 1);
    assert_eq!(lab.info()["ranks"].as_array().unwrap().len(), 2);
}

#[test]
fn exec_is_followed_with_a_cleared_environment_and_closed_files() {
    let run = Lab::new().record(&script(
        "push=first clearenv closeall execv push=second pop spawn=mark=third execl execle",
    ));
    assert!(run.only("first").is_unfinished && !run.only("second").is_unfinished);
    assert_eq!(run.only("first").pid, run.only("second").pid);
    assert_ne!(run.only("third").pid, run.only("second").pid);
    assert_eq!(run.names(Kind::Mark), ["third", "1", "2", "3", "4", "5", "6"]);
    let run = Lab::new().record(&format!("env -i {}", script("execl tell mark=last")));
    assert_eq!((run.outcome().stdout.as_str(), run.named("last").len()), ("-1\n0 signals\n", 1));
}

#[test]
fn more_threads_and_processes_than_blocks_lose_nothing() {
    let run = Lab::new().record(&format!(
        "--buffer 4M {}",
        script(&"threads=50 fork=1 pairs=1 sleep=20 ".repeat(20))
    ));
    let threads: BTreeSet<_> = run.named("inner").iter().map(|span| span.tid).collect();
    assert_eq!(
        (run.named("inner").len(), threads.len(), run.of(Kind::Loss).len()),
        (1020, 1020, 0)
    );
}

#[test]
fn streams_arguments_and_the_status_pass_through() {
    let lab = Lab::new();
    fs::write(lab.path("input"), "from stdin\n").unwrap();
    let mut command = lab.command("record -q -o run -e A=0,1,B=x sh -c");
    command.args([r#"cat; echo "$A $B $*" >&2; exit 7"#, "sh", "--force-overwrite", "true", "-o"]);
    command.stdin(fs::File::open(lab.path("input")).unwrap());
    let outcome = Outcome::new(command.output().unwrap()).exits(7);
    assert_eq!(
        (&*outcome.stdout, &*outcome.stderr),
        ("from stdin\n", "0,1 x --force-overwrite true -o\n")
    );
}

#[test]
fn ignored_and_blocked_signals_and_limits_reach_the_program_as_they_were() {
    let lab = Lab::new();
    let look = |prefix: &str| {
        let line = format!(
            "trap '' HUP CHLD; ulimit -S -f 5000; exec {prefix} grep -hE 'Sig(Ign|Blk)|Max' /proc/self/status /proc/self/limits"
        );
        Outcome::new(lab.command_of("bash", "-c").arg(line).output().unwrap()).exits(0).stdout
    };
    assert_eq!(look(&format!("{} record --", Lab::PROGRAM)), look(""));
}

#[test]
fn programs_that_take_no_probe_run_and_are_named() {
    let (lab, fixed) = (Lab::new(), build::with("cc", "hello.c", Some("fixed"), &["-static"]));
    for line in [fixed.clone(), format!("env {fixed}")] {
        lab.record(&line).outcome().prints(&["hello"]).says(&["fixed", "statically linked"]);
        lab.run("info run.wakeline").exits(0).prints(&["statically linked"]);
    }
    // Debian's has the group `shadow`, which is not that of root either.
    let special = ["/usr/bin/chage", "/usr/bin/expiry"].into_iter().find(|path| {
        fs::metadata(path).is_ok_and(|about| about.permissions().mode() & 0o6000 != 0)
    });
    lab.record(&format!("{} --help", special.expect("a setgid program")))
        .outcome()
        .says(&["setuid or setgid"]);
}

#[test]
fn a_missing_program_replaces_nothing() {
    let lab = Lab::new();
    lab.record(&script("mark=kept"));
    lab.run("record -f -o run no-such-program").exits(1).says(&["no-such-program", "PATH"]);
    assert_eq!(lab.read().names(Kind::Mark), ["kept"]);
}

#[test]
fn a_child_that_stays_behind_runs_on_and_is_mentioned() {
    let lab = Lab::new();
    let mut command = lab.command("record -o run sh -c");
    let child = script("touch=began await=go pairs=100000 execv touch=done");
    command.arg(format!("{child} >log 2>&1 & until [ -e began ]; do sleep 0.01; done"));
    lab.finish(command, Some(0)).outcome().says(&["1 process outlived"]);
    lab.touch("go");
    lab.expect("done");
    assert_eq!(fs::read_to_string(lab.path("log")).unwrap(), "");
}

#[test]
fn a_recorder_can_itself_be_recorded() {
    let lab = Lab::new();
    let inner = format!("{} record -q -o inner {}", Lab::PROGRAM, script("mark=deep"));
    let outer = lab.record(&inner);
    assert!(
        outer.of(Kind::Mark).is_empty()
            && outer.of(Kind::Message).iter().all(|said| !said.name.contains("outlived"))
    );
    assert_eq!(Recorded::read(&lab.path("inner.wakeline")).names(Kind::Mark), ["deep"]);
}
