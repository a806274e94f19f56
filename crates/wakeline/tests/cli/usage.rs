//! Help, completions, exit codes, and what goes to which stream.

use crate::support::*;

#[test]
fn help_lists_the_commands_and_gives_examples() {
    let sandbox = Sandbox::new();
    sandbox.run("--help").exits(0).prints(&["convert", "info", "demo", "nsys2prv", "completions"]);
    for command in ["convert", "info", "demo", "nsys2prv", "completions"] {
        sandbox.run(&format!("{command} --help")).exits(0).prints(&["example"]);
    }
}

#[test]
fn the_help_of_convert_names_every_option_and_type() {
    let options = "--types --filter-time --filter-nvtx --ranks --align --force --skip-bad --nsys \
        --force-export --cache-dir --jobs --memory --scratch";
    let help = Sandbox::new().run("convert --help").exits(0);
    help.prints(&options.split(' ').collect::<Vec<_>>());
    help.prints(&wakeline_model::KindSet::TIMELINE.iter().map(|k| k.key()).collect::<Vec<_>>());
}

#[test]
fn the_version_is_printed() {
    Sandbox::new().run("--version").exits(0).prints(&["wakeline", env!("CARGO_PKG_VERSION")]);
}

#[test]
fn each_shell_has_completions() {
    for shell in ["bash", "zsh", "fish"] {
        let outcome = Sandbox::new().run(&format!("completions {shell}")).exits(0);
        outcome.prints(&["wakeline", "convert", "filter-nvtx"]);
    }
}

#[test]
fn bad_usage_exits_with_2_before_any_input_is_read() {
    let sandbox = Sandbox::new();
    for line in [
        "",
        "transmogrify",
        "convert -o out.prv",
        "convert absent.sqlite",
        "convert -o out.prv absent.sqlite --bogus",
        "convert -o out.prv absent.sqlite --align sundial",
        "convert -o out.prv absent.sqlite --jobs many",
        "convert -o out.prv absent.sqlite --memory lots",
        "convert -o out.prv absent.sqlite --memory 99999999999999999G",
        "convert -o out.prv absent.sqlite --types bogus",
        "info",
        "info absent.sqlite --format xml",
        "completions cmd.exe",
        "nsys2prv",
    ] {
        let outcome = sandbox.run(line);
        assert_eq!((outcome.code, outcome.stdout.as_str()), (Some(2), ""), "{line}");
        assert_ne!(outcome.stderr, "", "{line}");
    }
    assert_eq!(sandbox.files("."), [""; 0]);
}

#[test]
fn a_pipe_gets_the_summary_on_stderr_and_no_progress() {
    let outcome = Sandbox::new().job(3, 20).convert("job").outcome;
    outcome.says(&["out.prv", "3 ranks", "events"]);
    assert_eq!(outcome.stdout, "");
    assert!(!outcome.stderr.contains(['\r', '\x1b']), "{:?}", outcome.stderr);
}

#[test]
fn quiet_hides_the_summary_but_not_errors() {
    assert_eq!(convert_with("-q", |e| tagged(e, "gemm")).outcome.stderr, "");
    Sandbox::new().refuses("-q absent.sqlite", 1, &["absent.sqlite"]);
}

#[test]
fn a_sound_report_has_no_losses() {
    let trace = convert(|e| tagged(e.host("node").gpu(0).range(0..200, "step"), "gemm"));
    assert!(Loss::ALL.iter().all(|&loss| trace.noted(loss) == 0), "{}", trace.outcome.stderr);
}

#[test]
fn a_closed_stderr_does_not_fail_the_conversion() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| tagged(e, "gemm"));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = sandbox.command("convert -o out.prv a.sqlite").stderr(writer).output().unwrap();
    assert_eq!(sandbox.checked("out.prv", Outcome::new(output)).labels(KERNEL), ["gemm"]);
}
