//! Bad usage, the order of inputs, and hostile names.

use super::*;

#[test]
fn bad_usage_is_refused_before_anything_is_read() {
    let cases = [
        ("", "<RUN>"),
        ("a", "nothing to compare"),
        ("a --ranks 1", "nothing to compare"),
        ("a b c", "quoted glob"),
        ("a --ranks 0,1,2", "3 values"),
        ("a --ranks 0,x", "--ranks"),
        ("a --ranges f,g,h", "names hold commas"),
        ("a --ranges f,", "empty name"),
        ("a --ranges f,g --iteration step", "cannot be used with"),
        ("a b --also-a c a", "given twice"),
        ("a b --fail-above 0.05", "with its sign"),
        ("a b --fail-above -5%", "0 or more"),
        ("a b --fail-above NaN%", "percentage"),
        ("a b --judge step", "--fail-above"),
        ("a b --confidence 100%", "99.99%"),
        ("a b --top 0", "--top"),
    ];
    let sandbox = Sandbox::new();
    for (arguments, words) in cases {
        assert_eq!(sandbox.run(&format!("diff {arguments}")).exits(2).says(&[words]).stdout, "");
    }
}

#[test]
fn a_glob_is_one_run_of_many_ranks() {
    let sandbox = Sandbox::new();
    let diff = sandbox.job(4, 4).diff("job/*.sqlite job");
    assert_eq!((list(&diff["a"]["runs"]).len(), &diff["a"]["workers"]), (1, &4.into()));
    assert_eq!(diff["wall"]["verdict"], "same");
}

#[test]
fn neither_threads_nor_the_order_of_repeats_matter() {
    let sandbox = Sandbox::new();
    sandbox.job(6, 5).stepping("x.sqlite", 5, &[91, 87, 99]).stepping("y.sqlite", 9, &[83, 80, 85]);
    sandbox.stepping("z.sqlite", 7, &[70, 75, 71]);
    let first = sandbox.diff("job x.sqlite --also-b y.sqlite z.sqlite --jobs 1");
    assert_eq!(first, sandbox.diff("job z.sqlite --also-b y.sqlite --also-b x.sqlite --jobs 5"));
}

#[test]
fn names_stay_text() {
    let sandbox = Sandbox::new();
    let evil = "a\x1b[2J\nFAIL\u{202e}\u{9b}\r";
    for (name, scale) in [("a", 1), ("b\x1b", 3)] {
        sandbox.export(&format!("{name}.sqlite"), |export| {
            let own = format!("{evil}{scale}");
            export.host(&own).gpu(0).gpu(1).system_setting("CpuDescription", &own);
            for at in (0..6).map(|step| step * 1000 * scale) {
                export
                    .range(at..at + 1000 * scale, &format!("step{evil}"))
                    .range(at..at + 500, evil);
                export.on_stream(0, 7).kernel(at..at + 900 * scale, evil, 0).with("gridX", scale);
                export
                    .on_stream(1, 7)
                    .kernel(at..at + 100 + scale, &"長".repeat(50_000), 0)
                    .with("gridX", scale);
            }
        });
    }
    for options in ["", "--format json", "--ranges a,b", "--ranges step*", "--iteration x"] {
        let outcome = sandbox.run(&format!("diff a.sqlite b\x1b.sqlite {options}"));
        let all = outcome.stdout + &outcome.stderr;
        assert!(
            all.contains("sqlite") && !all.contains(['\x1b', '\r', '\u{202e}', '\u{9b}']),
            "{all}"
        );
        assert!(!all.contains("\nFAIL"), "{all}");
    }
    let text = sandbox.run("diff b\x1b.sqlite a.sqlite").exits(0).stdout;
    assert!(text.len() < 5000 && text.contains(r"a\u{1b}[2J"), "{text}");
}
