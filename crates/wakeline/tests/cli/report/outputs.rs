//! The file itself.

use super::*;

#[test]
fn it_loads_and_runs_nothing() {
    let page = Html::of(Sandbox::new().job(2, 3), "job").0;
    assert!(page.starts_with("<!DOCTYPE html>") && page.ends_with("</html>\n"));
    assert!(page.contains("content=\"default-src 'none'; style-src 'sha256-"));
    for outward in ["<script", "<link", " src=", " style=", "url(", "@import", "://", "unsafe-"] {
        assert!(!page.contains(outward), "{outward}");
    }
    for link in page.split(" href=\"").skip(1) {
        let id = link.strip_prefix('#').unwrap().split('"').next().unwrap();
        assert_eq!(page.matches(&format!(" id=\"{id}\"")).count(), 1, "{id}");
    }
}

#[test]
fn the_bytes_depend_on_neither_threads_nor_order() {
    let sandbox = Sandbox::new();
    let mut files: Vec<_> =
        sandbox.job(6, 8).files("job").iter().map(|file| format!("job/{file}")).collect();
    let first = Html::of(&sandbox, &format!("--jobs 1 {}", files.join(" ")));
    files.reverse();
    assert!(first.0 == Html::of(&sandbox, &format!("--jobs 5 {}", files.join(" "))).0);
    first.says(&["6 ranks on 2 hosts"]);
}

#[test]
fn an_existing_file_needs_force_and_an_input_is_never_replaced() {
    let sandbox = Sandbox::new();
    sandbox.job(2, 2).write("out.html", "old");
    sandbox.run("report -o out.html job").exits(1).says(&["already exists", "--force"]);
    assert_eq!(sandbox.read("out.html"), b"old");
    sandbox.run("report -o out.html --force job").exits(0).says(&["wrote out.html"]);
    assert!(sandbox.read("out.html").starts_with(b"<!DOCTYPE"));

    let before = sandbox.read("job/rank-0001.sqlite");
    for inputs in ["job", "--diff job/rank-0000.sqlite job"] {
        let line = format!("report --force -o job/rank-0001.sqlite {inputs}");
        sandbox.run(&line).exits(1).says(&["is an input"]);
    }
    assert!(sandbox.read("job/rank-0001.sqlite") == before);
}

#[test]
fn a_failure_leaves_no_file() {
    let sandbox = Sandbox::new();
    let before = sandbox.job(2, 2).write("bad.sqlite", "junk").files(".");
    sandbox.run("report -o out.html job bad.sqlite").exits(1).says(&["bad.sqlite", "--skip-bad"]);
    sandbox.run("report -o out.html --diff job bad.sqlite").exits(1).says(&["bad.sqlite"]);
    sandbox.run("report -o no/out.html job").exits(1).says(&["no/out.html", "folder"]);
    sandbox.run_after("ulimit -f 8", "report -o out.html job").exits(1).says(&["out.html"]);
    assert_eq!(sandbox.files("."), before);
    assert_eq!(sandbox.files("../tmp"), [""; 0]);
}

#[test]
fn compressed_inputs_survive_the_second_reading() {
    let sandbox = Sandbox::new();
    let plain = sandbox.job(1, 4).take("job/rank-0000.sqlite");
    sandbox.write("job/a.sqlite.zst", zstd::encode_all(&plain[..], 1).unwrap());
    Html::of(&sandbox, "job").part("findings").says(&["cuda_api_sync"]);
}
