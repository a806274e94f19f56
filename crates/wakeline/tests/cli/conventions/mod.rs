//! What `docs/reference/commands.md` and `docs/reference/json.md` promise of every command.

mod examples;
mod options;

use serde_json::Value;

use crate::support::*;

/// Each command that reads traces, with `IN` for them.
const READERS: [&str; 12] = [
    "verdict IN",
    "efficiency IN",
    "stragglers IN",
    "diff IN IN",
    "info IN",
    "stats -r cuda_api_sum IN",
    "analyze -r cuda_api_sync IN",
    "sql SELECT(1) IN",
    "report -o out.html IN",
    "convert -o out.prv IN",
    "nsys2prv IN out",
    "view --no-open --socket socket IN",
];
const OTHERS: [&str; 9] =
    ["top", "record", "profile", "score", "doctor", "demo", "completions", "manpages", "help"];

fn commands() -> Vec<String> {
    let help = Sandbox::new().run("--help").exits(0).stdout;
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = lines.map_while(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !name.is_empty()).map(String::from).collect()
}

#[test]
fn every_command_is_held_to_these_conventions() {
    let (all, sandbox) = (commands(), Sandbox::new());
    assert!(all.len() > READERS.len());
    for name in all {
        let is_reader = READERS.iter().any(|line| line.starts_with(&format!("{name} ")));
        assert!(is_reader || OTHERS.contains(&&*name), "add {name} to one of the lists");
        let outcome = sandbox.run(&format!("{name} --no-such-option")).exits(2);
        assert!(outcome.stdout.is_empty() && outcome.stderr.starts_with("error: "), "{name}");
    }
}

#[test]
fn a_bad_input_gives_status_1_with_its_name_and_a_remedy_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("empty.sqlite", "").write("run.wakeline/a.chunks", "");
    let before = sandbox.files(".");
    for line in READERS.into_iter().chain(["score IN", "top --once --replay IN"]) {
        for input in ["absent.sqlite", "empty.sqlite"] {
            let outcome = sandbox.run(&line.replace("IN", input)).exits(1);
            let error = outcome.stderr.lines().skip_while(|line| !line.starts_with("error: "));
            let error: Vec<_> = error.collect();
            assert!(
                error[0].contains(input) && error[1].starts_with("help: "),
                "{line}: {error:?}"
            );
            // The viewer prints its address before it reads.
            assert!(outcome.stdout.is_empty() || line.starts_with("view"), "{line}");
            assert_eq!(sandbox.files("."), before, "{line}");
        }
    }
    for line in ["run", "stats run"] {
        sandbox.run(line).exits(1).says(&["\"run.wakeline\""]);
    }
    sandbox.run("run.wakeline stats").exits(2).says(&["`wakeline stats INPUT...`"]);
    let swapped = sandbox.command("sql run.wakeline").arg("select 1").output().unwrap();
    Outcome::new(swapped).exits(2).says(&["query first"]);
}

#[test]
fn an_output_is_replaced_only_by_force_and_quiet_is_silent() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| tagged(e, "gemm"));
    for (line, file) in [
        ("convert -o out.json", "out.json"),
        ("report -o out.html", "out.html"),
        ("sql -o out.csv SELECT(1)", "out.csv"),
        ("stats -r cuda_gpu_kern_sum -o out", "out_cuda_gpu_kern_sum.csv"),
    ] {
        for flag in ["--force", "--force-overwrite", "--force-overwrite true"] {
            sandbox.write(file, "old");
            let kept = sandbox.run(&format!("{line} a.sqlite --force-overwrite=false")).exits(1);
            kept.says(&[file, "already exists", "--force"]);
            assert_eq!(sandbox.read(file), b"old");
            let outcome = sandbox.run(&format!("{line} -q {flag} a.sqlite")).exits(0);
            assert_eq!((outcome.stdout + &outcome.stderr), "", "{line}");
            assert_ne!(sandbox.read(file), b"old");
        }
    }
    assert_eq!(sandbox.run("top -q --demo -n 1 --record a.wakeline").exits(0).stderr, "");
}

#[test]
fn text_is_what_a_command_prints_by_default() {
    let sandbox = Sandbox::new();
    sandbox.job(2, 4).run("top --demo -n 1 --record a.wakeline").exits(0);
    for line in READERS[..8].iter().chain(&["top --replay a.wakeline"]) {
        let [plain, text] = ["", "--format text"].map(|format| {
            sandbox.run(&format!("{} {format}", line.replace("IN", "job"))).exits(0).stdout
        });
        assert!(plain == text && !text.is_empty(), "{line}");
    }
}

fn check_fields(value: &Value, key: &str, manual: &str, faults: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            for (name, value) in fields {
                let is_plain = name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_'));
                if !is_plain || !manual.contains(&format!("`{name}`")) {
                    faults.push(format!("{key}.{name} is not in the manual"));
                }
                check_fields(value, name, manual, faults);
            }
        }
        Value::Array(items) => {
            items.iter().for_each(|item| check_fields(item, key, manual, faults))
        }
        Value::Null => {}
        _ if (key.ends_with("_ns") || key.ends_with("_bytes")) && !value.is_i64() => {
            faults.push(format!("{key} is {value}, not a whole number"));
        }
        Value::String(text) if text == "n/a" => faults.push(format!("{key} is n/a, not null")),
        _ => {}
    }
}

#[test]
fn json_is_one_object_of_documented_fields_with_the_warnings_of_standard_error() {
    let manual = [
        include_str!("../../../../../docs/reference/json.md"),
        include_str!("../../../../../docs/efficiency.md"),
        include_str!("../../../../../docs/convert.md"),
    ]
    .concat();
    let sandbox = Sandbox::new();
    sandbox.job(8, 8);
    let first = sandbox.files("job").remove(0);
    std::os::unix::fs::symlink(first, sandbox.path("job/twice.sqlite")).unwrap();
    let mut faults = Vec::new();
    for line in READERS[..5].iter().chain(&["doctor", "top --demo --once"]) {
        let outcome = sandbox.run(&format!("{} --format json", line.replace("IN", "job"))).exits(0);
        let value: Value = serde_json::from_str(&outcome.stdout).expect(line);
        assert!(value.is_object(), "{line}");
        check_fields(&value, line, &manual, &mut faults);
        if line.ends_with("IN") {
            let said = outcome.stderr.lines().filter_map(|line| line.strip_prefix("warning: "));
            assert_eq!(value["warnings"], Value::from_iter(said), "{line}");
            outcome.says(&["given twice"]);
        }
    }
    faults.sort();
    faults.dedup();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
