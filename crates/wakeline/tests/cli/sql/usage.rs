//! Mistakes, outputs, and what a query cannot do.

use std::io::Read;
use std::process::Stdio;

use super::*;
use crate::interrupts::{eventually, kill};

fn with_export() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| tagged(e, "=evil\u{1b}[2J"));
    sandbox
}

#[test]
fn a_mistake_is_named_before_any_input_is_opened() {
    for (query, words) in [
        ("SELECT * FROM kernels", "did you mean `kernel`"),
        ("SELECT k.duration FROM kernel k", "duration_ns"),
        ("SELEKT 1", "syntax error"),
        ("SELECT ?", "parameter"),
        ("", "empty"),
    ] {
        Sandbox::new().ask(query, "", "missing").exits(2).says(&[words]);
    }
    for (query, words) in [
        ("SELECT median(name) FROM kernel", "numbers"),
        ("SELECT percentile(rank, 101) FROM kernel", "0 to 100"),
        ("SELECT zeroblob(900000000) || 'a'", "too big"),
    ] {
        with_export().ask(query, "", "a.sqlite").exits(1).says(&[words]);
    }
}

#[test]
fn a_query_changes_and_writes_nothing() {
    let sandbox = with_export();
    let before = sandbox.read("a.sqlite");
    for query in [
        "DELETE FROM kernel",
        "UPDATE ranks SET rank = 1 RETURNING rank",
        "CREATE TABLE t AS SELECT 1",
        "ATTACH 'new.db' AS other",
        "VACUUM INTO 'new.db'",
        "PRAGMA temp_store_directory = '.'",
        "SELECT 1; ATTACH 'new.db' AS other",
    ] {
        sandbox.ask(query, "", "a.sqlite").exits(2).says(&["can only read"]);
    }
    assert_ne!(sandbox.ask("SELECT load_extension('a')", "", "a.sqlite").code, Some(0));
    sandbox.ask("SELECT 1", "--force -o a.sqlite", "a.sqlite").exits(1).says(&["is an input"]);
    assert_eq!((sandbox.files("."), sandbox.files("../tmp")), (vec!["a.sqlite".into()], vec![]));
    assert_eq!(sandbox.read("a.sqlite"), before);
}

#[test]
fn the_formats_are_those_of_stats_and_names_stay_text() {
    let sandbox = with_export();
    let ask = |options| sandbox.ask("SELECT name, 1500, 2.5 AS r FROM kernel", options, "a.sqlite");
    assert!(!ask("").prints(&["1,500", "2.5"]).stdout.contains('\u{1b}'));
    ask("-f htable").prints(&["<table", "<td>2.5</td>"]);
    ask("-f yaml").exits(2).says(&["no format"]);
    ask("-o t.csv").exits(0);
    assert!(sandbox.text("t.csv").starts_with("name,1500,r\n'=evil"));
    ask("-o t.csv").exits(1).says(&["already exists"]);
    sandbox.ask("SELECT abs(-9223372036854775808)", "-o u.csv", "a.sqlite").exits(1);
    assert_eq!(sandbox.files("."), ["a.sqlite", "t.csv"]);
}

#[test]
fn the_schema_is_sql_and_needs_no_input() {
    let schema = Sandbox::new().run("sql --schema").exits(0).stdout;
    let database = rusqlite::Connection::open_in_memory().unwrap();
    database.execute_batch(&schema).unwrap();
    let columns: Vec<_> = database
        .prepare("SELECT * FROM kernel")
        .unwrap()
        .column_names()
        .map(String::from)
        .collect();
    let printed = with_export().ask("SELECT * FROM kernel", "-f csv", "a.sqlite").stdout;
    assert_eq!(printed.lines().next().unwrap(), columns.join(","));
}

#[test]
fn ctrl_c_ends_a_query_that_gives_no_more_rows() {
    let sandbox = with_export();
    let endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)
        SELECT hex(zeroblob(40000)) FROM n WHERE i < 2";
    let mut command = sandbox.command("sql -f csv");
    command.args([endless, "a.sqlite"]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // Its one row is larger than the buffer, so it has come once the query runs.
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 80_000]).unwrap();
    kill("INT", &child.id().to_string());
    if !eventually(|| child.try_wait().unwrap().is_some()) {
        child.kill().unwrap();
    }
    Outcome::new(child.wait_with_output().unwrap()).exits(130).says(&["interrupted"]);
}
