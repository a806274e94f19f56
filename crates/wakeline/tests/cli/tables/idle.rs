//! gpu_gaps and gpu_time_util.

use super::support::*;

/// Gaps of 500 ms, 500 ms and 1 ns, and 2 s, between the four kinds of operation.
fn gaps(e: &mut Export) {
    e.cuda_call(0..10, "cuInit", 9).kernel(900 * MS..1000 * MS, "gemm", 1);
    e.memcpy(1500 * MS..1600 * MS - 1, 1, 8, 2).memset(2100 * MS..2200 * MS, 8, 3);
    e.graph(4200 * MS..4300 * MS, 1, 1, 4).sync(2200 * MS..9000 * MS, 3, 5);
}

#[test]
fn gpu_gaps_finds_stretches_longer_than_half_a_second() {
    analyze("gpu_gaps", gaps)
        .has_header("Row#,Duration (ns),Start (ns),PID,Device ID,Context ID")
        .has_rows(&["1,2000000000,2200000000,100,0,1", "2,500000001,1599999999,100,0,1"]);
}

#[test]
fn gpu_gaps_takes_a_fraction_of_a_millisecond_and_a_limit() {
    assert_eq!(analyze("gpu_gaps:gap=499.9", gaps).rows.len(), 3);
    assert_eq!(analyze("gpu_gaps:rows=1:gap=0.2", gaps).pick("Duration"), ["2000000000"]);
    analyze("gpu_gaps:gap=2000", gaps).finds_nothing();
}

#[test]
fn gaps_are_per_process_and_device() {
    let table = analyze("gpu_gaps:gap=1", |e| {
        e.on_stream(1, 7).kernel(0..MS, "a", 1).with("contextId", 5);
        e.on_stream(1, 8).kernel(9 * MS..10 * MS, "b", 2).with("contextId", 3);
        e.on_stream(0, 7).kernel(0..10 * MS, "another device", 3);
        e.on_thread(200, 200).on_stream(1, 7).kernel(0..10 * MS, "another process", 1);
    });
    table.has_rows(&["1,8000000,1000000,100,1,3"]);
}

#[test]
fn the_profilers_overhead_in_the_process_counts_as_busy() {
    let build = |e: &mut Export| {
        e.kernel(10 * MS..11 * MS, "a", 1).kernel(19 * MS..20 * MS, "b", 2);
        e.overhead(0..MS, "start").overhead(13 * MS..16 * MS, "flush");
        e.overhead(30 * MS..31 * MS, "end").on_thread(200, 200).overhead(0..99 * MS, "other");
    };
    let gaps = analyze("gpu_gaps:gap=1", build);
    assert_eq!(gaps.pick("Duration,Start"), ["3000000,16000000", "2000000,11000000"]);
    analyze("gpu_time_util:chunks=1:threshold=60", build)
        .has_rows(&["1,50.0,10000000,10000000,100,0,1"]);
}

/// Five chunks of 100 ns, in use for 100, 10, 40, 50 and 5 per cent.
fn chunks(e: &mut Export) {
    e.kernel(1000..1110, "a", 1).memcpy(1260..1350, 1, 8, 2).kernel(1495..1500, "b", 3);
}

#[test]
fn gpu_time_util_joins_low_neighbours_and_shows_the_lowest_first() {
    analyze("gpu_time_util:chunks=5", chunks)
        .has_header("Row#,In-Use (%),Duration (ns),Start (ns),PID,Device ID,Context ID")
        .has_rows(&["1,5.0,100,1400,100,0,1", "2,25.0,200,1100,100,0,1"]);
    analyze("gpu_time_util:threshold=51:chunks=5", chunks).has_rows(&["1,26.3,400,1100,100,0,1"]);
    analyze("gpu_time_util:threshold=5:chunks=5", chunks).finds_nothing();
}

#[test]
fn gpu_time_util_adds_concurrent_work() {
    let table = analyze("gpu_time_util:chunks=1:threshold=100", |e| {
        e.kernel(0..30, "a", 1).kernel(90..100, "b", 2).on_stream(0, 8).kernel(0..30, "c", 3);
    });
    assert_eq!(table.pick("In-Use"), ["70.0"]);
}

#[test]
fn gpu_time_util_has_thirty_chunks_rounded_up() {
    const CHUNK: i64 = 169_086;
    let table = analyze("gpu_time_util", |e| {
        e.kernel(0..3 * CHUNK + 69_207, "a", 1).kernel(4 * CHUNK..5_072_552, "b", 2);
    });
    table.has_rows(&["1,40.9,169086,507258,100,0,1"]);
}

#[test]
fn a_span_of_no_length_has_no_chunks() {
    analyze("gpu_time_util", |e| _ = e.kernel(5..5, "a", 1)).finds_nothing();
}
