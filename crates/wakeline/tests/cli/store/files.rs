//! Finding a store, replacing one, and its lasting form.

use std::collections::BTreeSet;

use serde_json::Value;

use super::*;

/// Written by the first version from the demo's job of two ranks and one step, and from a Paraver
/// trace of two tasks. Never to be written again.
const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

fn with_fixtures() -> Sandbox {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink(FIXTURES, sandbox.path("old")).unwrap();
    sandbox
}

/// The paths of a manifest's fields, less those that are keyed by data.
fn fields(value: &Value, path: &str, all: &mut BTreeSet<String>) {
    let items = value.as_array().into_iter().flatten();
    items.for_each(|item| fields(item, path, all));
    for (key, value) in value.as_object().into_iter().flatten() {
        all.insert(format!("{path}.{key}"));
        fields(value, &format!("{path}.{key}"), all);
    }
}

#[test]
fn stores_of_version_1_open_and_lose_no_field() {
    let sandbox = with_fixtures();
    let (job, merged) = ("old/version-1.parquet", "old/version-1-merged.parquet");
    assert_eq!(
        sandbox.sql("SELECT count(*), sum(duration_ns), max(grid_x) FROM kernel", job),
        ["28,24506000,512"]
    );
    assert_eq!(
        sandbox.sql("SELECT rank, to_rank, duration_ns, bytes FROM link", merged),
        ["0,1,20,64"]
    );
    let efficiency = sandbox.json_of(&format!("efficiency {merged}"));
    assert_eq!(efficiency["runs"][0]["runtime_ns"], 120);
    assert_eq!(sandbox.sql("SELECT instructions, cycles FROM counter_reading", merged), ["30,20"]);
    // A field that was renamed would be read as its default, and written under its new name.
    for old in [job, merged] {
        sandbox.store(old);
        let [before, after] = [old, "out.parquet"].map(|store| {
            let (manifest, mut all) =
                (sandbox.read(&format!("{store}/wakeline.json")), BTreeSet::new());
            fields(&serde_json::from_slice(&manifest).unwrap(), "", &mut all);
            all
        });
        assert_eq!(before.difference(&after).collect::<Vec<_>>(), [""; 0]);
        assert_eq!(sandbox.files("out.parquet"), sandbox.files(old));
    }
}

#[test]
fn the_manual_names_every_table_with_its_columns() {
    let manual = include_str!("../../../../../docs/reference/store.md");
    let (shared, _) = manual.split_once("## Tables of events").unwrap();
    for row in Sandbox::new().table("sql --schema").rows {
        let line = manual.lines().find(|line| {
            line.split(" | ").next().unwrap().contains(&format!("`{}`", row[0]))
                && line.starts_with('|')
        });
        let column = format!("`{}`", row[1]);
        let is_shared = shared.lines().any(|line| {
            line.starts_with("| ") && line.split(" | ").next().unwrap().contains(&column)
        });
        assert!(line.expect(&row[0]).contains(&column) || is_shared, "{row:?}");
    }
}

#[test]
fn a_store_is_found_by_its_folder_its_files_or_the_folder_above() {
    let sandbox = Sandbox::new();
    sandbox.export("job/a.sqlite", |e| tagged(e, "a")).store("job");
    std::fs::rename(sandbox.path("out.parquet"), sandbox.place("runs/first")).unwrap();
    for input in ["runs/first", "runs/first/", "runs/first/wakeline.json", "runs/first/*", "runs"] {
        assert_eq!(sandbox.info(input)["ranks"][0]["file"], "runs/first", "{input}");
    }
    sandbox.refuses("runs/first/kernel.parquet", 1, &["single Parquet file", "folder"]);
    sandbox.refuses("runs job", 1, &["separate runs", "a store"]);
    // Beside its reports it is what they were converted to.
    sandbox.run("convert -o job/all.parquet job").exits(0);
    assert_eq!(sandbox.info("job")["ranks"][0]["file"], "job/a.sqlite");
}

#[test]
fn it_appears_whole_and_replaces_only_another_store() {
    let sandbox = Sandbox::new();
    sandbox.job(2, 1).write("theirs.parquet/part-0.parquet", "PAR1").write("file.parquet", "PAR1");
    sandbox.store("job").says(&["rows of events", "kernel", "wrote out.parquet"]);
    let before = sandbox.files(".");
    for (line, code, words) in [
        ("-o out.parquet job", 1, "already exists"),
        ("-f -o out.parquet out.parquet", 1, "is an input"),
        ("-f -o theirs.parquet job", 1, "not a store's"),
        ("-f -o file.parquet job", 1, "holds something else"),
        ("-o new.parquet job --ranks 0", 2, "no selection"),
    ] {
        sandbox.run(&format!("convert {line}")).exits(code).says(&[words]);
    }
    let full = sandbox.run_after("ulimit -f 4", "convert -f -o out.parquet job");
    full.exits(1).says(&["cannot write", "out.parquet", "free some space"]);
    assert_eq!(sandbox.files("."), before);
    // No table of the old one stays.
    sandbox.export("a.sqlite", |e| _ = e.kernel(0..1, "a", 1)).store("a.sqlite");
    assert_eq!(sandbox.files("out.parquet").len(), 5);
}
