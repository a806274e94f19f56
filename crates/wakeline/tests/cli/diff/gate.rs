//! `--fail-above`.

use serde_json::json;

use super::*;

#[test]
fn a_slowdown_of_single_runs_fails_although_noise_is_unknown() {
    let sandbox = Sandbox::new();
    sandbox.lasting("a.sqlite", 1000).lasting("b.sqlite", 1500);
    let outcome = sandbox.run("diff a.sqlite b.sqlite --fail-above 5%").exits(3);
    outcome.says(&["wall time +50.0% is above the limit of 5%"]).prints(&["FAIL"]);
    let outcome = sandbox.run("diff a.sqlite b.sqlite --fail-above 5% -f json").exits(3);
    let checks = json!([{"measure": "wall", "change": 0.5, "outcome": "above"}]);
    let gate = json!({"limit": 0.05, "passed": false, "checks": checks});
    assert_eq!(serde_json::from_str::<Value>(&outcome.stdout).unwrap()["gate"], gate);
    sandbox.tells("b.sqlite a.sqlite --fail-above 5%", &["PASS"]);
    assert_eq!(sandbox.diff("a.sqlite b.sqlite")["gate"], Value::Null);
}

#[test]
fn the_limit_itself_passes() {
    let sandbox = Sandbox::new();
    sandbox.lasting("a.sqlite", 1000).lasting("b.sqlite", 1070).lasting("c.sqlite", 1071);
    sandbox.run("diff a.sqlite b.sqlite --fail-above 7%").exits(0);
    sandbox.run("diff a.sqlite c.sqlite --fail-above 7%").exits(3);
}

#[test]
fn uneven_steps_excuse_nothing() {
    let sandbox = Sandbox::new();
    sandbox.stepping("a.sqlite", 0, &[100; 5]).stepping("b.sqlite", 0, &[100, 100, 350, 100, 100]);
    assert_eq!(sandbox.diff("a.sqlite b.sqlite")["wall"]["verdict"], "noise");
    sandbox.run("diff a.sqlite b.sqlite --fail-above 5%").exits(3);
}

#[test]
fn repeated_runs_excuse_a_change_unless_the_sides_lie_apart() {
    let sandbox = Sandbox::new();
    for (name, ns) in
        [("a", 900), ("a2", 1100), ("b", 1000), ("b2", 1200), ("c", 1400), ("c2", 1600)]
    {
        sandbox.lasting(&format!("{name}/run.sqlite"), ns);
    }
    let outcome = sandbox.run("diff a b --also-a a2 --also-b b2 --fail-above 5%").exits(0);
    outcome.says(&["warning", "+10.0%", "vary by as much"]).prints(&["PASS"]);
    assert_eq!(sandbox.diff("a c --also-a a2 --also-b c2")["wall"]["verdict"], "noise");
    sandbox.run("diff a c --also-a a2 --also-b c2 --fail-above 5%").exits(3);
}

#[test]
fn with_different_step_counts_both_times_are_judged() {
    let sandbox = Sandbox::new();
    sandbox.stepping("a.sqlite", 0, &[100; 6]).stepping("slower.sqlite", 0, &[150; 4]);
    sandbox.stepping("longer.sqlite", 0, &[100; 9]);
    let gate = |rest: &str| sandbox.run(&format!("diff --fail-above 5% a.sqlite {rest}"));
    gate("slower.sqlite").exits(3).says(&["time per step +50.0%"]);
    gate("slower.sqlite --judge wall").exits(0);
    gate("longer.sqlite").exits(3).says(&["wall time +50.0%", "--judge step"]);
    gate("longer.sqlite --judge step").exits(0);
}

#[test]
fn what_cannot_be_judged_does_not_pass() {
    let sandbox = Sandbox::new();
    sandbox.lasting("a.sqlite", 1000).export("empty.sqlite", |_| {});
    let gate = |rest: &str| sandbox.run(&format!("diff --fail-above 5% a.sqlite {rest}"));
    gate("a.sqlite --judge step").exits(1).says(&["no steps", "--iteration"]);
    gate("empty.sqlite").exits(1).says(&["empty.sqlite"]);
    gate("absent.sqlite").exits(1).says(&["absent.sqlite"]);
}
