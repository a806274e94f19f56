//! The flags of `profile`, names, `doctor`, GPU metrics and `--ssh`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use wakeline_nvml_stand_in::{Machine, StandIn};

use crate::support::{Kind, Lab, Outcome, build, script};

#[test]
fn a_command_line_of_nsys_works_and_what_is_not_honoured_is_named() {
    let lab = Lab::new();
    let flags = "-t nvtx,vulkan -s none -w true --stats=true -f true --nic-metrics true -o r_%q{TAG}_%h_%p_100%%";
    let mut command = lab.command(&format!("profile {flags} {}", script("push=shown pop")));
    let child = command
        .env("TAG", "x")
        .stdout(std::process::Stdio::piped())
        .stderr(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let name = format!(
        "r_x_{}_{}_100%.wakeline",
        rustix::system::uname().nodename().to_str().unwrap(),
        child.id()
    );
    let outcome = Outcome::new(child.wait_with_output().unwrap()).exits(0);
    outcome
        .prints(&[":shown"])
        .says(&["--trace=vulkan is not honoured", "--nic-metrics=true is not honoured"]);
    assert!(!outcome.stderr.contains("show-output"));
    lab.run(&format!("info {name}")).exits(0).prints(&["--trace=vulkan is not honoured"]);
}

#[test]
fn wrong_flags_are_named_before_anything_runs() {
    let lab = Lab::new();
    for (flags, word) in [
        ("--no-such-flag=1", "--no-such-flag"),
        ("-t nvxt", "`nvtx`"),
        ("-o %q{UNSET}", "UNSET"),
        ("-o 50%", "%%"),
        ("-o folder/", "names no recording"),
        ("-c nvtx", "--nvtx-capture"),
        ("-t none -c nvtx -p a", "add nvtx"),
        ("--capture-range-end repeat:0", "repeat:N"),
        ("-d soon", "seconds"),
        ("-e NOVALUE", "NAME=VALUE"),
        ("--gpu-metrics-device first", "all, none"),
    ] {
        lab.run(&format!("profile {flags} touch ran")).exits(2).says(&[word]);
    }
    lab.run("record").exits(2).says(&["no program"]);
    lab.run("record -o missing/run touch ran").exits(1).says(&["missing/run.wakeline"]);
    assert_eq!(fs::read_dir(lab.path("")).unwrap().count(), 0);
}

#[test]
fn recordings_without_a_name_are_numbered() {
    let lab = Lab::new();
    for (line, name) in
        [("record true", "run1"), ("record -f true", "run2"), ("profile true", "report1")]
    {
        lab.run(line).exits(0).says(&[name]);
        lab.run(&format!("info {name}.wakeline")).exits(0);
    }
}

#[test]
fn the_probe_finds_a_private_folder_when_the_cache_will_not_do() {
    let lab = Lab::new();
    let shared = lab.path("cache/wakeline/probes");
    fs::create_dir_all(&shared).unwrap();
    fs::set_permissions(&shared, fs::Permissions::from_mode(0o777)).unwrap();
    let temporary = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    for cache in ["cache", "with space"] {
        let mut command = lab.command(&format!("record -f -o run {}", script("mark=seen")));
        command.env("XDG_CACHE_HOME", lab.path(cache)).env("TMPDIR", temporary.path());
        assert_eq!(lab.finish(command, Some(0)).names(Kind::Mark), ["seen"]);
    }
    assert_eq!(
        [shared.as_path(), temporary.path()].map(|folder| fs::read_dir(folder).unwrap().count()),
        [0, 1]
    );
}

#[test]
fn gpu_metrics_lie_on_the_clock_of_the_events() {
    let mut machine = Machine::generated(3, &[]);
    machine.gpus[2].set("gpm", 1).set("gpm_sm", 70).set("gpm_tensor", 30);
    let (lab, library) = (Lab::new(), StandIn::new(&machine).unwrap());
    let line = format!(
        "profile -o run --gpu-metrics-devices 0,2 --gpu-metrics-frequency 50 {}",
        script("push=all await=go pop")
    );
    let running =
        crate::support::Running::spawn(lab.command(&line).env("LD_LIBRARY_PATH", library.folder()));
    let samples =
        || wakeline_wire::Recording::open(&lab.path("run.wakeline")).map(|all| all.span_unix_ns());
    crate::support::until("samples", || {
        samples().ok().filter(|(first, last)| last - first > 200_000_000)
    });
    lab.touch("go");
    running.wait().exits(0);
    let (run, (_, last)) = (lab.read(), samples().unwrap());
    assert!(run.only("all").start < last && last < run.of(Kind::Property).last().unwrap().end);
    assert_eq!(lab.info()["hosts"][0]["devices"].as_array().unwrap().len(), 2);
    lab.run("stats -r gpu_metric_sum,nvtx_sum run.wakeline").exits(0).prints(&[
        "SMs Active",
        "Tensor Active",
        ":all",
    ]);
}

#[test]
fn doctor_says_what_works_and_how_to_get_the_rest() {
    let (lab, library) = (Lab::new(), StandIn::new(&Machine::generated(2, &[])).unwrap());
    let with_gpus =
        lab.command("doctor").env("LD_LIBRARY_PATH", library.folder()).output().unwrap();
    Outcome::new(with_gpus).exits(0).prints(&["a trial was recorded", "2 GPUs"]);
    let report = lab.json("doctor --format json");
    let findings = report["findings"].as_array().unwrap();
    assert!(
        findings.iter().all(|finding| (finding["state"] == "works") == finding["remedy"].is_null())
    );
    assert_eq!((&findings[0]["topic"], &findings[0]["state"]), (&"probe".into(), &"works".into()));
}

#[test]
fn a_recording_on_another_host_comes_here() {
    let lab = Lab::new();
    for folder in ["bin", "there"] {
        fs::create_dir(lab.path(folder)).unwrap();
    }
    symlink(build::source("ssh.sh"), lab.path("bin/ssh")).unwrap();
    let over_ssh = |host: &str, line: &str| {
        let mut command = lab.command(&format!("record --ssh {host} -o run {line}"));
        command
            .env("PATH", format!("{}:/usr/bin:/bin", lab.path("bin").display()))
            .env("THERE", lab.path("there"));
        command
    };
    let mut command = over_ssh("far", &format!("--stats -- {}", script("push=a pop")));
    command.args(["mark=it's $HOME\n\"here\"", "tell", "exit=4"]);
    let run = lab.finish(command, Some(4));
    assert_eq!(run.names(Kind::Mark), ["it's $HOME\n\"here\""]);
    run.outcome().prints(&["0 signals", ":a"]).says(&["recorded on far"]);
    assert_eq!(lab.info()["warnings"].as_array().unwrap().len(), 0);
    assert_eq!(fs::read_dir(lab.path("there")).unwrap().count(), 0);

    lab.finish(over_ssh("far", "true"), Some(1)).outcome().says(&["already exists"]);
    let kept = lab.finish(over_ssh("dead", "-f true"), Some(1));
    assert_eq!(kept.names(Kind::Mark).len(), 1);
    kept.outcome().says(&["no recording came from \"dead\""]);
}

#[test]
fn the_verdict_on_a_plain_program_lists_its_hot_spots() {
    let lab = Lab::new();
    let mut command = lab.command("record -o run sh -c");
    command.arg("head -c 200000000 /dev/zero | sha256sum; sleep 0.1");
    lab.finish(command, Some(0));
    let verdict = lab.run("run.wakeline").exits(0);
    assert!(verdict.prints(&["by samples", "%", "nanosleep"]).stdout.lines().count() < 24);
    lab.run("stats run.wakeline")
        .exits(0)
        .prints(&["CPU Samples by Function", "OS Runtime Summary"]);
}
