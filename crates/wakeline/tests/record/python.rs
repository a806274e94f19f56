//! Python's functions and ranges.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::support::{Kind, Lab, Recorded, build};

/// One on this machine if there is one, or else conda-forge's.
fn interpreter(version: &str) -> String {
    let mut ask = Command::new(format!("python{version}"));
    ask.args(["-c", "import sys; print(sys.executable, end='')"]).env("PYENV_VERSION", version);
    if let Some(found) = ask.output().ok().filter(|found| found.status.success()) {
        return String::from_utf8(found.stdout).unwrap();
    }
    let folder = build::cached("python", version, |path| {
        let mut create = Command::new("micromamba");
        build::run(
            create
                .args(["create", "-qy", "-c", "conda-forge", &format!("python={version}"), "-p"])
                .arg(path),
        );
    });
    folder.join("bin/python").to_str().unwrap().into()
}

fn calls(lab: &Lab, python: &str, options: &str) -> Recorded {
    let script = build::source("python/calls.py");
    lab.record(&format!("{options} -e PYTHONDONTWRITEBYTECODE=1 {python} {}", script.display()))
}

fn count(run: &Recorded, function: &str) -> usize {
    let is_named = |name: &&str| name.split(' ').next().unwrap().ends_with(&format!(".{function}"));
    run.names(Kind::Range).into_iter().filter(is_named).count()
}

#[test]
fn every_call_is_paired_in_each_version() {
    for version in ["3.10", "3.11", "3.12", "3.13"] {
        let lab = Lab::new();
        let run = calls(&lab, &interpreter(version), "-t python");
        assert_eq!(run.outcome().stdout, "89\n1 3 []\nNone []\n", "{}", run.outcome().stderr);
        let counts = ["fibonacci", "leaf", "fails", "counts", "naps", "run", "assist"]
            .map(|name| count(&run, name));
        assert_eq!(counts, [177, 91, 1, 3, 2, 1, 2], "{version}");
        assert!(
            count(&run, "bottomless") > 900 && run.spans.iter().all(|span| !span.is_unfinished),
            "{version}"
        );
        assert!(run.of(Kind::Loss).is_empty() && run.of(Kind::Message).is_empty(), "{version}");

        let (main, decorated) = (run.only("__main__.main (calls.py:46)"), run.only("decorated"));
        assert!(decorated.holds(main) && main.holds(run.only("__main__.fails (calls.py:21)")));
        assert!(run.named("renamed.assist (helper.py:6)").iter().all(|call| main.holds(call)));
        assert_eq!(
            (&main.values, &decorated.values),
            (&json!(["Python"]), &json!(["mine", null, "size", 3, "label", "x"]))
        );
        assert_eq!(run.names(Kind::Mark), ["done ?"]);
        assert!(run.names(Kind::Range).iter().all(|name| !name.contains("asyncio")));
        lab.run("stats -r call_tree run.wakeline")
            .exits(0)
            .prints(&["__main__.fibonacci (calls.py:17)"]);
    }
}

#[test]
fn modules_are_filtered() {
    let lab = Lab::new();
    for (list, expected) in [
        ("renamed", [0, 1, 0]),
        ("-renamed", [1, 0, 0]),
        ("*,-__main__", [0, 1, 1]),
        ("asyncio", [0, 0, 1]),
    ] {
        let run = calls(&lab, build::python(), &format!("--python-modules {list}"));
        assert_eq!(
            ["fails", "assist", "new_event_loop"].map(|name| count(&run, name).min(1)),
            expected,
            "{list}"
        );
    }
}

#[test]
fn by_default_only_the_programs_own_ranges_are_kept_and_its_sitecustomize_runs() {
    let lab = Lab::new();
    fs::write(lab.path("sitecustomize.py"), "import sys; sys.customised = 'yes'").unwrap();
    let run = calls(
        &lab,
        build::python(),
        &format!("-c nvtx -p decorated -e PYTHONPATH={}", lab.path("").display()),
    );
    assert!(run.outcome().stdout.ends_with("yes []\n"));
    assert_eq!(
        (run.names(Kind::Range), run.names(Kind::Mark)),
        (vec!["decorated"], vec!["done ?"])
    );
}

#[test]
fn a_profiler_that_displaces_ours_is_named() {
    let lab = Lab::new();
    fs::write(lab.path("a.py"), "import cProfile\ncProfile.run('1', 'out')").unwrap();
    lab.record(&format!("-t python {} a.py", interpreter("3.11"))).outcome().says(&["cProfile"]);
    assert!(
        lab.record(&format!("-t python {} a.py", interpreter("3.12"))).of(Kind::Message).is_empty()
    );
}
