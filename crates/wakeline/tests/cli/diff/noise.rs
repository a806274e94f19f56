//! Real changes and noise.

use super::*;

fn judged(change: &Value) -> (&str, Option<&str>, Option<i64>) {
    (change["verdict"].as_str().unwrap(), change["basis"].as_str(), change["noise_ns"].as_i64())
}

#[test]
fn without_anything_to_go_by_noise_is_unknown() {
    let sandbox = Sandbox::new();
    sandbox.lasting("a.sqlite", 1000).lasting("b.sqlite", 1500);
    assert_eq!(judged(&sandbox.diff("a.sqlite b.sqlite")["wall"]), ("unknown", None, None));
    sandbox.tells("a.sqlite b.sqlite", &["noise is unknown", "repeated runs"]);
}

#[test]
fn repeated_runs_are_judged_by_welchs_test() {
    let sandbox = Sandbox::new();
    for (name, ns) in [("a", 1000), ("b", 1020), ("c", 1030)] {
        for (run, by) in [-10, 0, 10].into_iter().enumerate() {
            sandbox.lasting(&format!("{name}{run}.sqlite"), ns + by);
        }
    }
    let against = |side: &str, options: &str| {
        let runs = format!("a0.sqlite {side}0.sqlite --also-a a1.sqlite a2.sqlite");
        sandbox.diff(&format!("{runs} --also-b {side}1.sqlite {side}2.sqlite {options}"))["wall"]
            .take()
    };
    // The error is sqrt(100/3 + 100/3) = 8.165; with 4 degrees of freedom t is 2.776, or 4.604.
    assert_eq!(times(&against("b", "")), (1000, 1020));
    assert_eq!(judged(&against("b", "")), ("noise", Some("runs"), Some(23)));
    assert_eq!(judged(&against("c", "")), ("real", Some("runs"), Some(23)));
    assert_eq!(judged(&against("c", "--confidence 99%")), ("noise", Some("runs"), Some(38)));
    // One new run against three: sqrt(100 (1 + 1/3)) = 11.55, and t is 4.303.
    let single = sandbox.diff("a0.sqlite c2.sqlite --also-a a1.sqlite a2.sqlite");
    assert_eq!(judged(&single["wall"]), ("noise", Some("runs"), Some(50)));
}

#[test]
fn single_runs_go_by_their_steps() {
    let sandbox = Sandbox::new();
    sandbox.stepping("a.sqlite", 0, &[900, 1100, 900, 1100]);
    sandbox.stepping("b.sqlite", 0, &[1122, 918, 1122, 918]);
    sandbox.stepping("c.sqlite", 0, &[918, 1122, 918, 1122]);
    // The gaps between like steps are 0.2 of a step either way: 3.182 * 230.9 / sqrt(4).
    let diff = sandbox.diff("a.sqlite b.sqlite");
    assert_eq!(judged(&diff["step"]), ("noise", Some("steps"), Some(367)));
    assert_eq!(judged(&diff["wall"]), ("noise", Some("steps"), Some(1470)));
    // What both runs do is no noise, which leaves the floor of 1%.
    assert_eq!(
        judged(&sandbox.diff("a.sqlite c.sqlite")["wall"]),
        ("real", Some("steps"), Some(40))
    );
}

#[test]
fn steps_do_not_vouch_for_the_start_up() {
    let sandbox = Sandbox::new();
    sandbox.stepping("a.sqlite", 1000, &[1000; 5]).stepping("b.sqlite", 3000, &[1000; 5]);
    let diff = sandbox.diff("a.sqlite b.sqlite");
    assert_eq!(judged(&diff["wall"]), ("unknown", None, None));
    assert_eq!(diff["step"]["verdict"], "same");
}

#[test]
fn without_steps_it_goes_by_the_kernels() {
    let sandbox = Sandbox::new();
    for (name, scale) in [("a.sqlite", 1), ("b.sqlite", 2)] {
        sandbox.export(name, |export| {
            // All at once, so nothing repeats.
            for (stream, ns) in (7..).zip([80, 90, 100, 110, 120]) {
                export.on_stream(0, stream).kernel(0..ns * scale * 1000, "gemm", 0);
            }
            (0..20).for_each(|at| _ = export.kernel(at..at + 1, &format!("k{at}"), 0));
        });
    }
    // Variances of 5 * 250 and 5 * 1000 square microseconds, and 5 degrees of freedom: t is 2.571.
    let wall = &sandbox.diff("a.sqlite b.sqlite")["wall"];
    assert_eq!(judged(wall), ("noise", Some("instances"), Some(203_222)));
}
