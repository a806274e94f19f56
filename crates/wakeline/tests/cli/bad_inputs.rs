//! Damaged, foreign and unfinished files.

use rusqlite::Connection;

use crate::support::*;

const PAGE: usize = 4096;

/// `a.sqlite`, which ends with many pages of kernels and calls.
fn sound() -> (Sandbox, Vec<u8>) {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| (1..500).for_each(|n| launch(e, 100 * n, "gemm", n)));
    let bytes = sandbox.read("a.sqlite");
    (sandbox, bytes)
}

#[test]
fn a_truncated_export_is_refused() {
    let (sandbox, bytes) = sound();
    for length in [10, 16, 99, 100, PAGE, bytes.len() - PAGE, bytes.len() - 1] {
        sandbox.write("cut.sqlite", &bytes[..length]);
        sandbox.refuses("cut.sqlite", 1, &["cut.sqlite", "help:"]);
        sandbox.run("info cut.sqlite").exits(1).says(&["cut.sqlite"]);
    }
}

#[test]
fn a_truncated_compressed_export_is_refused() {
    let (sandbox, bytes) = sound();
    for (extension, pack) in pack::FORMATS {
        let (name, packed) = (format!("cut.sqlite.{extension}"), pack(&bytes));
        for length in [8, packed.len() / 2, packed.len() - 1] {
            sandbox.write(&name, &packed[..length]).refuses(&name, 1, &[&name]);
        }
    }
}

#[test]
fn an_empty_file_is_called_empty() {
    Sandbox::new().write("a.sqlite", "").refuses("a.sqlite", 1, &["a.sqlite", "empty"]);
}

#[test]
fn foreign_files_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("text.sqlite", "start,end\n1,2\n").write("text.gz", pack::gzip(b"start,end\n"));
    for (name, table) in [("shop.sqlite", "orders"), ("nvprof.nvvp", "CUPTI_ACTIVITY_KIND_KERNEL")]
    {
        let database = Connection::open(sandbox.path(name)).unwrap();
        database.execute_batch(&format!("CREATE TABLE {table} (start, end)")).unwrap();
    }
    for name in ["text.sqlite", "text.gz", "shop.sqlite", "nvprof.nvvp"] {
        sandbox.refuses(name, 1, &[name, "help:"]);
    }
}

#[test]
fn an_export_that_is_still_being_written_is_refused() {
    for journal in ["DELETE", "OFF"] {
        let (sandbox, _) = sound();
        let exporter = Connection::open(sandbox.path("a.sqlite")).unwrap();
        // A small cache makes it write pages before it commits.
        let start = format!("PRAGMA journal_mode = {journal}; PRAGMA cache_size = 2; BEGIN");
        exporter.execute_batch(&start).unwrap();
        for _ in 0..3 {
            let table = "CUPTI_ACTIVITY_KIND_KERNEL";
            exporter.execute_batch(&format!("INSERT INTO {table} SELECT * FROM {table}")).unwrap();
        }
        sandbox.refuses("a.sqlite", 1, &["a.sqlite", "help:"]);
    }
}

#[test]
fn a_copy_that_has_its_length_but_not_yet_its_bytes_is_refused() {
    let (sandbox, mut bytes) = sound();
    let copied = bytes.len() - 3 * PAGE;
    bytes[copied..].fill(0);
    sandbox.write("a.sqlite", bytes).refuses("a.sqlite", 1, &["a.sqlite"]);
}

#[test]
fn a_damaged_byte_gives_a_valid_trace_or_an_error() {
    let (sandbox, bytes) = sound();
    for page in 0..bytes.len() / PAGE {
        // The page's type, cell count, cell pointers, and cells.
        for offset in [0, 3, 9, PAGE - 1 - page * 7] {
            let mut damaged = bytes.clone();
            damaged[page * PAGE + offset] ^= 0xA5;
            let outcome = sandbox.write("a.sqlite", damaged).run("convert -o out.prv a.sqlite");
            if outcome.code == Some(1) {
                assert_eq!(sandbox.files("."), ["a.sqlite"], "page {page}, byte {offset}");
            } else {
                sandbox.checked("out.prv", outcome);
                for name in ["out.prv", "out.pcf", "out.row"] {
                    sandbox.take(name);
                }
            }
        }
    }
}

/// Ranks 0 and 2 are sound.
fn job_with(name: &str, bytes: &[u8]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.export("job/r0.sqlite", |e| tagged(e, "r0"));
    sandbox.export("job/r2.sqlite", |e| tagged(e, "r2"));
    sandbox.write(&format!("job/{name}"), bytes);
    sandbox
}

#[test]
fn one_bad_rank_is_named_and_can_be_skipped() {
    let (_, bytes) = sound();
    let mut damaged_late = bytes.clone();
    damaged_late[bytes.len() - PAGE..].fill(0xFF);
    for bad in [&bytes[..2 * PAGE], &[], b"quota exceeded", &damaged_late] {
        let sandbox = job_with("r1.sqlite", bad);
        let refusal = sandbox.refuses("job", 1, &["r1.sqlite", "--skip-bad"]);
        assert!(!refusal.stderr.contains("r0.sqlite"), "{}", refusal.stderr);

        let trace = sandbox.convert("job --skip-bad");
        assert_eq!((trace.tasks.len(), trace.kernels()), (2, vec![(1, "r0"), (2, "r2")]));
        trace.outcome.says(&["r1.sqlite"]);
    }
}

#[test]
fn every_bad_rank_is_named_at_once() {
    let sandbox = job_with("r1.sqlite", b"");
    sandbox.write("job/r3.sqlite", "").refuses("job", 1, &["r1.sqlite", "r3.sqlite"]);
}

#[test]
fn skipping_every_input_is_an_error() {
    Sandbox::new().write("a.sqlite", "").refuses("a.sqlite --skip-bad", 1, &["a.sqlite"]);
}

#[test]
fn a_rank_that_left_only_a_qdstrm_is_an_unfinished_capture() {
    let sandbox = job_with("r1.qdstrm", b"\x01\x02 raw stream");
    sandbox.refuses("job", 1, &["r1.qdstrm", "unfinished"]);
    sandbox.convert("job --skip-bad").outcome.says(&["r1.qdstrm"]);
}

#[test]
fn a_qdstrm_beside_its_export_is_no_loss() {
    assert_eq!(job_with("r0.qdstrm", b"\x01\x02 raw stream").convert("job").tasks.len(), 2);
}

#[test]
fn an_export_without_events_is_refused_with_the_profilers_reason() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| _ = e.diagnostic(3, "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"));
    sandbox.refuses("a.sqlite", 1, &["no events", "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"]);
}

#[test]
fn a_rank_without_events_is_kept_or_named() {
    let hollow = Sandbox::new().export("a.sqlite", |_| ()).read("a.sqlite");
    let trace = job_with("r1.sqlite", &hollow).convert("job --skip-bad");
    let summary = &trace.outcome.stderr;
    assert!(trace.tasks.len() == 3 || summary.contains("r1.sqlite"), "{summary}");
}
