//! The rules for calls that block the host.

use super::support::*;

const PAGEABLE: i64 = 0;
const PINNED: i64 = 1;
const DEVICE: i64 = 2;

const COPY_COLUMNS: &str = "Duration (ns),Start (ns),Src Kind,Dst Kind,Bytes (MB),PID,Device ID,\
                            Context ID,Green Context ID,Stream ID,API Name";

/// A call at `at`, whose copy starts 10 ns later and takes `at / 10`.
fn copy(e: &mut Export, at: i64, call: &str, kind: i64, ends: [i64; 2], bytes: i64) {
    e.cuda_call(at..at + 5, call, at).memcpy(at + 10..at + 10 + at / 10, kind, bytes, at);
    e.with("srcKind", ends[0]).with("dstKind", ends[1]);
}

#[test]
fn cuda_memcpy_async_finds_pageable_memory_at_either_end() {
    let table = analyze("cuda_memcpy_async", |e| {
        copy(e, 100, "cudaMemcpyAsync_v3020", 1, [PAGEABLE, DEVICE], 1000);
        copy(e.on_stream(1, 9), 200, "cuMemcpyDtoHAsync_v2", 2, [DEVICE, PAGEABLE], 2000);
    });
    table.has_header(COPY_COLUMNS).has_rows(&[
        "20,210,Device,Pageable,0.002,100,1,1,,9,cuMemcpyDtoHAsync_v2",
        "10,110,Pageable,Device,0.001,100,0,1,,7,cudaMemcpyAsync_v3020",
    ]);
}

#[test]
fn cuda_memcpy_async_passes_pinned_blocking_and_unknown_copies() {
    let table = analyze("cuda_memcpy_async", |e| {
        copy(e, 100, "cudaMemcpyAsync_v3020", 1, [PINNED, DEVICE], 1000);
        copy(e, 200, "cudaMemcpy_v3020", 1, [PAGEABLE, DEVICE], 1000);
        copy(e, 300, "cudaGraphLaunch_v10000", 1, [PAGEABLE, DEVICE], 1000);
        e.cuda_call(400..405, "cudaMemcpyAsync_v3020", 4).memcpy(410..420, 1, 1000, 4);
    });
    table.finds_nothing();
}

#[test]
fn cuda_memcpy_sync_finds_large_uploads_and_any_download() {
    let table = analyze("cuda_memcpy_sync", |e| {
        copy(e, 100, "cudaMemcpy_v3020", 1, [PINNED, DEVICE], 65_537);
        copy(e, 200, "cudaMemcpy2D_v3020", 2, [DEVICE, PAGEABLE], 4);
    });
    table.has_header(COPY_COLUMNS).has_rows(&[
        "20,210,Device,Pageable,0.000,100,0,1,,7,cudaMemcpy2D_v3020",
        "10,110,Pinned,Device,0.066,100,0,1,,7,cudaMemcpy_v3020",
    ]);
}

#[test]
fn cuda_memcpy_sync_passes_copies_that_do_not_block() {
    let table = analyze("cuda_memcpy_sync", |e| {
        copy(e, 100, "cudaMemcpy_v3020", 1, [PAGEABLE, DEVICE], 65_536);
        copy(e, 200, "cudaMemcpy_v3020", 8, [DEVICE, DEVICE], 1 << 20);
        copy(e, 300, "cudaMemcpyPeer_v4000", 10, [DEVICE, DEVICE], 1 << 20);
        copy(e, 400, "cudaMemcpyAsync_v3020", 2, [DEVICE, PAGEABLE], 1 << 20);
    });
    table.finds_nothing();
}

#[test]
fn cuda_memset_sync_finds_pinned_and_managed_memory() {
    let table = analyze("cuda_memset_sync", |e| {
        for kind in 0..8 {
            let at = 100 * kind;
            e.cuda_call(at..at + 5, "cudaMemset_v3020", at + 1);
            e.memset(at + 10..at + 20, 3000, at + 1).with("memKind", kind);
            e.cuda_call(at + 50..at + 55, "cudaMemsetAsync_v3020", at + 2);
            e.memset(at + 60..at + 90, 3000, at + 2).with("memKind", kind);
        }
    });
    table.has_header(
        "Duration (ns),Start (ns),Memory Kind,Bytes (MB),PID,Device ID,Context ID,\
         Green Context ID,Stream ID,API Name",
    );
    assert_eq!(table.pick("Start"), ["110", "410", "610"]);
    assert_eq!(table.rows[1].join(","), "10,410,Managed,0.003,100,0,1,,7,cudaMemset_v3020");
}

#[test]
fn cuda_api_sync_is_sorted_by_duration_and_then_by_start() {
    let table = analyze("cuda_api_sync", |e| {
        e.cuda_call(500..510, "cudaStreamSynchronize_ptsz_v7000", 1);
        e.cuda_call(400..410, "cudaThreadSynchronize_v3020", 2);
        e.cuda_call(300..330, "cuCtxSynchronize", 3).cuda_call(200..205, "cuStreamSynchronize", 4);
        e.on_thread(100, 101).cuda_call(600..690, "cudaDeviceSynchronize_v3020", 5);
    });
    table.has_header("Duration (ns),Start (ns),PID,TID,API Name").has_rows(&[
        "90,600,100,101,cudaDeviceSynchronize_v3020",
        "30,300,100,100,cuCtxSynchronize",
        "10,400,100,100,cudaThreadSynchronize_v3020",
        "10,500,100,100,cudaStreamSynchronize_ptsz_v7000",
        "5,200,100,100,cuStreamSynchronize",
    ]);
}

#[test]
fn cuda_api_sync_passes_waits_for_events() {
    let table = analyze("cuda_api_sync", |e| {
        e.cuda_call(0..90, "cudaEventSynchronize_v3020", 1);
        e.cuda_call(100..190, "cudaStreamWaitEvent_v3020", 2);
    });
    table.finds_nothing();
}

#[test]
fn a_rule_shows_its_top_fifty_rows_unless_told() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        (1..=60).for_each(|n| _ = e.cuda_call(100 * n..101 * n, "cuCtxSynchronize", n));
    });
    for (arguments, rows) in [("", 50), (":rows=3", 3), (":rows=99", 60), (":rows=-1", 60)] {
        let expected: Vec<_> = (1..=60).rev().take(rows).map(f64::from).collect();
        let table = sandbox.analyze(&format!("a.sqlite --rule cuda_api_sync{arguments}"));
        assert_eq!(table.numbers("Duration"), expected);
    }
}
