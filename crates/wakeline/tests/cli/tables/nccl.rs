//! NCCL kernels, and the sizes in the payloads of their ranges.

use super::support::*;

const DOMAIN: i64 = 1;
const SCHEMA: i64 = 1 << 24;
const ALL_REDUCE: &str = "ncclDevKernel_AllReduce_Sum_f32_RING_LL";
const SEND_RECV: &str = "ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_t";

/// Declares NCCL's domain, and a payload of a `uint64_t` and a `size_t`.
fn declare(e: &mut Export) {
    let key = [("domainId", DOMAIN.into()), ("schemaId", SCHEMA.into())];
    e.domain(DOMAIN, "NCCL").row("NVTX_PAYLOAD_SCHEMAS", &key);
    e.with("numEntries", 2).with("payloadSize", 16);
    e.row("NVTX_PAYLOAD_SCHEMA_ENTRIES", &key).with("idx", 0).with("type", 18);
    e.with("name", "NCCL communicator ID");
    e.row("NVTX_PAYLOAD_SCHEMA_ENTRIES", &key).with("idx", 1).with("type", 22);
    e.with("name", "Message size [bytes]").with("offset", 8);
}

fn blob(communicator: i64, bytes: i64) -> Vec<u8> {
    [DOMAIN, SCHEMA, 16, 0, communicator, bytes].map(i64::to_le_bytes).concat()
}

fn call(e: &mut Export, span: Span, communicator: i64, bytes: i64) -> &mut Export {
    e.registered_range(span, "ncclCall").with("domainId", DOMAIN);
    e.with("binaryData", Cell::Blob(&blob(communicator, bytes)))
}

fn sizes(build: impl FnOnce(&mut Export)) -> Vec<String> {
    let table = stats("nccl_op_sum", |e| {
        declare(e);
        build(e);
    });
    table.pick("Volume,Bandwidth,Operation")
}

#[test]
fn nccl_op_sum_groups_kernels_by_the_second_word_of_their_name() {
    let table = stats("nccl_op_sum", |e| {
        three_and_one([ALL_REDUCE, SEND_RECV], |span, name| _ = e.kernel(span, name, 1));
        e.kernel(0..900, "gemm", 2);
    });
    table
        .has_header("H,Instances,S,Volume (MB),Bandwidth (MB/s),Operation")
        .has_rows(&[format!("{THREE},n/a,n/a,AllReduce"), format!("{ONE},n/a,n/a,SendRecv")]);
}

#[test]
fn parameters_are_no_part_of_the_operation() {
    let rows = sizes(|e| {
        e.kernel(0..10, "ncclDevKernel_Generic", 1);
        e.with("demangledName", Cell::Name("ncclDevKernel_Generic(ncclDevKernelArgs_t<4096ul>)"));
    });
    assert_eq!(rows, ["n/a,n/a,Generic"]);
}

#[test]
fn a_binary_payload_gives_the_size() {
    let rows =
        sizes(|e| _ = launched(call(e, 0..50, -7, 4_000_000), 10..20, MS..3 * MS, ALL_REDUCE));
    assert_eq!(rows, ["4.000,2000.000,AllReduce"]);
}

#[test]
fn a_json_payload_gives_the_size() {
    let rows = sizes(|e| {
        e.range(0..50, "ncclAllReduce").with("domainId", DOMAIN);
        e.with("jsonText", r#"{"NCCL communicator ID": 7, "Message size [bytes]": 4000000}"#);
        launched(e, 10..20, MS..3 * MS, ALL_REDUCE);
    });
    assert_eq!(rows, ["4.000,2000.000,AllReduce"]);
}

#[test]
fn convert_reads_a_binary_payload_too() {
    let trace = convert(|e| {
        declare(e);
        call(e, 10..20, 7, 4096);
    });
    let range = trace.only(NCCL_RANGE);
    assert_eq!(range.other(NCCL_RANGE + 2), Some(4096));
    assert_eq!(trace.noted(Loss::Payloads), 0);
}

#[test]
fn a_payload_that_is_cut_short_leaves_the_size_unknown() {
    let rows = sizes(|e| {
        call(e, 0..50, 7, 8).with("binaryData", Cell::Blob(&blob(7, 4_000_000)[..44]));
        launched(e, 10..20, MS..3 * MS, ALL_REDUCE);
    });
    assert_eq!(rows, ["n/a,n/a,AllReduce"]);
}

#[test]
fn grouped_calls_add_up_since_the_previous_nccl_launch() {
    let rows = sizes(|e| {
        launched(call(e, 0..50, 7, 9_000_000), 10..20, MS..4 * MS, ALL_REDUCE);
        launched(call(e, 100..110, 7, 1_000_000), 112..115, 500..600, "gemm");
        launched(call(e, 120..130, 7, 2_000_000), 140..150, 4 * MS..6 * MS, SEND_RECV);
        call(e.on_thread(100, 101), 125..135, 7, 50_000_000);
    });
    assert_eq!(rows, ["9.000,3000.000,AllReduce", "3.000,1500.000,SendRecv"]);
}

#[test]
fn a_group_over_two_communicators_has_no_size() {
    let rows = sizes(|e| {
        // Ids this large are equal once they have been through an `f64`.
        call(call(e, 0..10, i64::MAX, 1000), 20..30, i64::MAX - 1, 1000);
        launched(e, 40..50, MS..2 * MS, SEND_RECV);
    });
    assert_eq!(rows, ["n/a,n/a,SendRecv"]);
}

/// Three kernels with a size, and a long one without.
fn of_several_sizes(e: &mut Export) {
    declare(e);
    for (at, bytes) in [(0, 4_000_000), (100, 1_000_000), (200, 3_000_000)] {
        launched(call(e, at..at + 50, 7, bytes), at + 10..at + 20, MS..2 * MS, ALL_REDUCE);
    }
    launched(e, 400..410, 2 * MS..90 * MS, ALL_REDUCE);
}

#[test]
fn bandwidth_counts_the_time_of_kernels_with_a_size_only() {
    let table = stats("nccl_op_sum", of_several_sizes);
    assert_eq!(table.pick("Instances,Volume,Bandwidth"), ["4,8.000,2666.667"]);
}

#[test]
fn nccl_bandwidth_sum_splits_sizes_at_powers_of_two() {
    let table = stats("nccl_bandwidth_sum", of_several_sizes);
    table.has_header(
        "H,Instances,S,Volume (MB),Bandwidth (MB/s),Operation,Size From (B),Size To (B)",
    );
    let expected = ["33.3,1,1.000,1000.000,524288", "66.7,2,7.000,3500.000,2097152"];
    assert_eq!(table.pick("Time (%),Instances,Volume,Bandwidth,Size From"), expected);
}

#[test]
fn ranges_without_payloads_give_the_export_command() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        e.domain(DOMAIN, "NCCL").range(0..50, "ncclAllReduce").with("domainId", DOMAIN);
        launched(e, 10..20, 100..200, ALL_REDUCE);
    });
    sandbox.run("stats a.sqlite -r nccl_op_sum").exits(0).says(&["--include-blobs=true"]);
}
