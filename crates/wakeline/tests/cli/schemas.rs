//! Exports of other versions, and exports that other tools have changed.

use rusqlite::Connection;

use crate::support::*;

#[track_caller]
fn assert_tagged(trace: &Converted, name: &str) {
    assert_eq!(trace.timeline(KERNEL), [(name, 120..150)]);
    assert_eq!(trace.timeline(CUDA_CALL), [("cudaLaunchKernel", 100..110)]);
    assert_eq!(trace.messages.len(), 1);
}

#[test]
fn the_oldest_exports_have_no_version_host_or_start_time() {
    let trace = convert(|e| {
        tagged(e, "gemm");
        e.sql("DROP TABLE META_DATA_EXPORT; DROP TABLE TARGET_INFO_SESSION_START_TIME");
    });
    assert_tagged(&trace, "gemm");
}

#[test]
fn the_settings_table_has_an_older_name() {
    let trace = convert(|e| {
        e.exporter("2023.2.1.0", "3.2.0").export_setting("EXPORT_PARAM_TIME_NORMALIZE", "true");
        e.export_setting("EXPORT_CONFIG_TIME_SHIFT", &DEFAULT_EPOCH_NS.to_string());
        launch(e, DEFAULT_EPOCH_NS + 100, "gemm", 1);
        e.sql("ALTER TABLE META_DATA_EXPORT RENAME TO EXPORT_META_DATA");
    });
    assert_tagged(&trace, "gemm");
}

#[test]
fn empty_tables_are_harmless() {
    let trace = convert(|e| {
        tagged(e, "gemm");
        let tables = "NVTX_EVENTS MPI_P2P_EVENTS MPI_RANKS TARGET_INFO_GPU GPU_METRICS \
            SCHED_EVENTS CUPTI_ACTIVITY_KIND_MEMCPY TARGET_INFO_CUDA_DEVICE ENUM_CUDA_MEMCPY_OPER";
        tables.split(' ').for_each(|table| _ = e.table(table));
    });
    assert_tagged(&trace, "gemm");
}

#[test]
fn an_export_of_nothing_but_the_profilers_overhead_converts() {
    assert_eq!(convert(|e| _ = e.overhead(10..20, "Flush")).times(OVERHEAD), [(10, 20)]);
}

#[test]
fn newer_columns_may_be_missing() {
    let trace = convert(|e| {
        tagged(e.range(0..200, "step"), "gemm");
        for column in ["greenContextId", "mangledName", "graphNodeId", "graphId"] {
            e.sql(&format!("ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL DROP COLUMN {column}"));
        }
        for column in ["textId", "jsonText", "jsonTextId", "binaryData", "int64Value"] {
            e.sql(&format!("ALTER TABLE NVTX_EVENTS DROP COLUMN {column}"));
        }
    });
    assert_tagged(&trace, "gemm");
    assert_eq!(trace.timeline(RANGE), [(":step", 0..200)]);
}

#[test]
fn a_table_without_its_start_column_is_not_passed_over_in_silence() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        tagged(e, "gemm");
        e.sql("ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL DROP COLUMN start");
    });
    let outcome = sandbox.run("convert -o out.prv a.sqlite");
    let named = outcome.stderr.contains("CUPTI_ACTIVITY_KIND_KERNEL");
    assert!(named || outcome.noted(Loss::Untimed) == 1, "{outcome:?}");
}

#[test]
fn columns_are_found_by_name_among_comments() {
    let trace = convert(|e| {
        tagged(e, "gemm");
        e.sql(
            "ALTER TABLE CUPTI_ACTIVITY_KIND_RUNTIME RENAME TO old;
             CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (
                 -- The calls (start, end), 'quoted, \"unbalanced [ (
                 nameId INTEGER NOT NULL, -- REFERENCES StringIds(id), it's a name)
                 future TEXT DEFAULT 'a, b',
                 \"end\" INTEGER NOT NULL, correlationId INTEGER, globalTid INTEGER,
                 [start] INTEGER NOT NULL, eventClass INTEGER, returnValue INTEGER
             );
             INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME
                 SELECT nameId, 'x', end, correlationId, globalTid, start, 0, 0 FROM old;
             DROP TABLE old",
        );
    });
    assert_tagged(&trace, "gemm");
}

#[test]
fn indexes_views_and_columns_of_other_tools_are_harmless() {
    let trace = convert(|e| {
        tagged(e, "gemm");
        e.sql(
            "CREATE INDEX by_start ON CUPTI_ACTIVITY_KIND_KERNEL (start);
             CREATE VIEW kernels AS SELECT * FROM CUPTI_ACTIVITY_KIND_KERNEL;
             CREATE TABLE notes (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
             INSERT INTO notes VALUES ('a', 1);
             ALTER TABLE CUPTI_ACTIVITY_KIND_RUNTIME ADD COLUMN name TEXT;
             ANALYZE",
        );
    });
    assert_tagged(&trace, "gemm");
}

#[test]
fn a_table_that_is_not_converted_is_named_with_its_row_count() {
    let trace = convert(|e| {
        tagged(e, "gemm");
        e.sql("CREATE TABLE VULKAN_API (start, end)");
        (0..321).for_each(|_| _ = e.sql("INSERT INTO VULKAN_API VALUES (1, 2)"));
        e.sql("CREATE TABLE DX12_API (start, end)");
    });
    trace.outcome.says(&["VULKAN_API", "321"]);
    assert!(!trace.outcome.stderr.contains("DX12_API"), "an empty table is no loss");
}

#[test]
fn a_name_missing_from_the_string_table_is_counted() {
    let trace = convert(|e| {
        e.os_call(10..20, "read").with("nameId", 123_456);
    });
    assert_eq!(trace.times(OS_CALL), [(10, 20)]);
    assert_eq!(trace.noted(Loss::MissingName), 1);
}

#[test]
fn a_row_without_a_process_goes_to_the_first_rank() {
    let trace = convert(|e| {
        tagged(e, "owned");
        e.kernel(200..210, "stray", 9).with("globalPid", Cell::Null);
    });
    assert_eq!(trace.kernels(), [(1, "owned"), (1, "stray")]);
    assert_eq!(trace.noted(Loss::NoProcess), 1);
}

#[test]
fn a_wait_is_named_by_its_call_whatever_its_sync_type() {
    let calls = ["cudaDeviceSynchronize", "cudaEventSynchronize", "cudaStreamSynchronize"];
    let labels = |product: &str, sync_types: [i64; 3]| {
        let trace = convert(|e| {
            e.exporter(product, "3.0.0");
            for ((id, call), sync_type) in (1..).zip(calls).zip(sync_types) {
                let span = 100 * id..100 * id + 50;
                e.cuda_call(span.clone(), &format!("{call}_v3020"), id).sync(span, sync_type, id);
            }
        });
        trace.map(SYNC, |wait| wait.label.to_lowercase())
    };
    let right = labels("2026.2.1.0", [4, 1, 3]);
    assert!(right[0].contains("device") || right[0].contains("context"), "{right:?}");
    assert!(right[1].contains("event") && right[2].contains("stream"), "{right:?}");
    assert_eq!(labels("2024.4.1.0", [1, 2, 3]), right);
    assert_eq!(labels("2024.6.1.0", [1, 1, 2]), right);
    assert_eq!(labels("2025.5.1.0", [0, 1, 0]), right);
}

#[test]
fn any_page_size_and_text_encoding_is_read() {
    let name = "größe 行列 ".repeat(60) + "end";
    for pragma in
        ["page_size = 512", "page_size = 65536", "auto_vacuum = FULL", "encoding = 'UTF-16le'"]
    {
        let sandbox = Sandbox::new();
        let path = sandbox.path("a.sqlite");
        let mut export = Export::create_with(&path, &format!("PRAGMA {pragma}")).unwrap();
        tagged(export.host("nœud").range(0..200, "étape"), &name);
        export.finish().unwrap();
        let trace = sandbox.convert("a.sqlite");
        assert_tagged(&trace, &name);
        assert_eq!(trace.labels(RANGE), [":étape"], "{pragma}");
        assert_eq!(trace.labels_at("NODE"), ["nœud"], "{pragma}");
    }
}

#[test]
fn changes_still_in_a_write_ahead_log_are_seen() {
    let sandbox = Sandbox::new();
    sandbox.export("in/a.sqlite", |e| tagged(e, "before"));
    let other_tool = Connection::open(sandbox.path("in/a.sqlite")).unwrap();
    other_tool
        .execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0;
             UPDATE StringIds SET value = 'after' WHERE value = 'before'",
        )
        .unwrap();
    assert_tagged(&sandbox.convert("in"), "after");

    drop(other_tool);
    assert_tagged(&sandbox.convert("in"), "after");
    assert_eq!(sandbox.files("in"), ["a.sqlite"]);
}
