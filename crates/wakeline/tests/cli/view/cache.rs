//! The index is kept, and never shown for other data than it was made of.

use std::os::unix::fs::{FileExt, PermissionsExt};

use serde_json::json;

use super::{Server, serve};
use crate::support::{Sandbox, tagged};

const CACHED: &str = "opened from the cache";

fn index_file(sandbox: &Sandbox) -> std::path::PathBuf {
    let files = sandbox.files("../cache");
    assert_eq!(files.len(), 1, "{files:?}");
    sandbox.path("../cache").join(&files[0])
}

#[test]
fn a_second_start_shows_the_same_without_reading_whatever_the_threads() {
    let sandbox = Sandbox::new();
    let shown = |options: &str, how: &str| {
        let server = Server::start(&sandbox, &format!("job {options}"));
        let lanes: Vec<_> = (0..100).map(|lane| [lane, 0]).collect();
        let tiles = server.post("tiles", &json!({ "run": 0, "level": 20, "tiles": lanes }));
        let all =
            (server.run(), server.events(json!({ "from": 50_000_000 })), tiles.status, tiles.body);
        server.stop().says(&[how]);
        all
    };
    sandbox.job(4, 5);
    let first = shown("--no-cache -j 1", "indexed");
    assert_eq!((first.2, sandbox.files("../cache").len()), (200, 0));
    assert!(first == shown("-j 3 --memory 24M", "indexed") && first == shown("", CACHED));
    assert_eq!(index_file(&sandbox).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(first != shown("--align none", "indexed"));
}

#[test]
fn an_input_that_changes_is_refused_by_the_panels_and_then_read_again() {
    let (server, sandbox) = serve(|export| tagged(export, "old"));
    let time = sandbox.path("a.sqlite").metadata().unwrap().modified().unwrap();
    let bytes = sandbox.export("b.sqlite", |export| tagged(export, "new")).take("b.sqlite");
    sandbox.write("a.sqlite", bytes);
    std::fs::File::open(sandbox.path("a.sqlite")).unwrap().set_modified(time).unwrap();
    let refusal = server.post("table", &json!({ "run": 0, "report": "cuda_gpu_kern_sum" }));
    assert!(refusal.status == 422 && refusal.text().contains("changed"));
    server.stop();
    assert_eq!(Server::start(&sandbox, "a.sqlite").event("new")["start"], 120);
    index_file(&sandbox);
}

#[test]
fn a_damaged_index_is_never_shown_and_is_made_again() {
    let (server, sandbox) = serve(|export| tagged(export, "k"));
    server.stop();
    let file = || std::fs::File::options().write(true).open(index_file(&sandbox)).unwrap();
    file().set_len(5000).unwrap();
    Server::start(&sandbox, "a.sqlite").stop().says(&["indexed"]);

    file().write_all_at(&[0; 4096], 0).unwrap();
    let server = Server::start(&sandbox, "a.sqlite");
    let refusal = server.post("nearest", &json!({ "run": 0, "lane": 0, "time": 0 }));
    assert!(refusal.status == 500 && refusal.text().contains("damaged"));
    server.stop().says(&[CACHED]);
    assert_eq!(Server::start(&sandbox, "a.sqlite").event("k")["end"], 150);
}

#[test]
fn what_a_killed_start_left_long_ago_is_removed() {
    let sandbox = Sandbox::new();
    let [old, new] = ["old", "new"].map(|name| format!("../cache/wakeline/.part-{name}/index.bin"));
    sandbox
        .export("a.sqlite", |export| tagged(export, "k"))
        .write(&old, "half")
        .write(&new, "half");
    std::fs::File::open(sandbox.path(&old)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    Server::start(&sandbox, "a.sqlite").stop();
    assert_eq!([old, new].map(|name| sandbox.path(&name).exists()), [false, true]);
}

#[test]
fn it_works_where_no_index_can_be_kept() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |export| tagged(export, "k")).write("file", "");
    let server = Server::start(&sandbox, "a.sqlite --cache-dir file/below");
    assert_eq!(server.event("k")["end"], 150);
    server.stop().exits(0).says(&["warning: indexes cannot be kept", "--cache-dir"]);
}

#[test]
fn a_store_shows_what_its_reports_do_until_it_is_replaced() {
    let sandbox = Sandbox::new();
    let events = |input: &str| {
        let server = Server::start(&sandbox, input);
        let lanes: Vec<_> = (0..100).map(|lane| [lane, 0]).collect();
        let tiles = server.post("tiles", &json!({ "run": 0, "level": 20, "tiles": lanes }));
        let shown = (server.events(json!({})), tiles.body);
        server.stop();
        shown
    };
    sandbox.job(2, 2).export("a.sqlite", |e| tagged(e, "a"));
    for input in ["job", "a.sqlite"] {
        sandbox.run(&format!("convert -f -o a.parquet {input}")).exits(0);
        assert_eq!(events("a.parquet"), events(input), "{input}");
    }
}
