//! NVTX categories and payloads, NCCL's among them.

use crate::support::*;

/// The type and value of the one field of a range.
#[track_caller]
fn field(range: &wakeline_prv_check::Span) -> (u32, u64) {
    assert_eq!(range.others.len(), 1, "{range:?}");
    range.others[0]
}

#[test]
fn each_integer_column_is_a_payload() {
    let trace = convert(|e| {
        e.range(10..20, "a").with("uint64Value", 1 << 40).range(20..30, "b").with("int64Value", 2);
        e.range(30..40, "c").with("uint32Value", 3).range(40..50, "d").with("int32Value", 4);
    });
    assert_eq!(trace.map(RANGE, field), [1 << 40, 2, 3, 4].map(|value| (RANGE + 1, value)));
}

#[test]
fn a_fraction_is_written_in_millionths() {
    let trace = convert(|e| {
        e.range(10..20, "a").with("doubleValue", 1.5).range(30..40, "b").with("floatValue", 0.25);
    });
    for ((event_type, value), expected) in
        trace.map(RANGE, field).into_iter().zip([1_500_000, 250_000])
    {
        assert!(trace.type_label(event_type).unwrap().ends_with("(millionths)"));
        assert_eq!(value, expected);
    }
    assert_eq!(trace.times(RANGE).len(), 2);
}

#[test]
fn a_negative_number_goes_to_a_negated_type() {
    let trace = convert(|e| {
        e.range(10..20, "up").with("int64Value", 7).range(30..40, "down").with("int64Value", -5);
    });
    let fields = trace.map(RANGE, field);
    assert_eq!(fields[1], (trace.type_with(&["(negated)"]), 5));
    assert_eq!(fields[0].1, 7);
    assert_ne!(fields[0].0, fields[1].0);
}

#[test]
fn a_number_that_paraver_would_round_becomes_a_label() {
    let trace = convert(|e| {
        e.range(10..20, "a").with("int64Value", (1 << 53) + 1);
        // SQLite stores an unsigned number above 2^63 as a negative one.
        e.range(30..40, "b").with("uint64Value", -1);
    });
    let labels = trace.map(RANGE, |range| trace.other_label(range, field(range).0));
    assert_eq!(labels, [Some("9007199254740993"), Some("18446744073709551615")]);
}

#[test]
fn a_payload_that_is_not_finite_costs_only_itself() {
    let trace = convert(|e| {
        e.range(10..20, "loss").with("doubleValue", f64::INFINITY);
    });
    assert_eq!(trace.timeline(RANGE), [(":loss", 10..20)]);
}

#[test]
fn a_mark_keeps_its_payload() {
    let trace = convert(|e| {
        e.mark(10, "epoch").with("int64Value", 12);
    });
    assert_eq!(field(trace.only(MARK)).1, 12);
}

#[test]
fn a_category_is_shown_by_name() {
    let trace = convert(|e| {
        e.category(3, "input").range(10..20, "read").with("category", 3);
    });
    assert_eq!(trace.other_label(trace.only(RANGE), RANGE + 1), Some("input"));
}

#[test]
fn json_fields_get_types_in_order_of_first_appearance() {
    let trace = convert(|e| {
        e.range(10..20, "a").with("jsonText", r#"{"size": 64, "algorithm": "ring"}"#);
        e.range(30..40, "b").with("jsonText", r#"{"depth": 2, "size": 128}"#);
    });
    let types = ["size", "algorithm", "depth"].map(|name| trace.type_with(&[name]));
    assert_eq!(types, [RANGE + 1, RANGE + 2, RANGE + 3]);
    assert_eq!(trace.map(RANGE, |range| range.other(RANGE + 1)), [Some(64), Some(128)]);
    assert_eq!(trace.timeline(RANGE + 2), [("ring", 10..20)]);
    assert_eq!(trace.map(RANGE, |range| range.other(RANGE + 3)), [None, Some(2)]);
}

#[test]
fn a_domain_with_over_99_fields_does_not_run_into_the_next() {
    let fields: Vec<_> = (1..=120).map(|n| format!("\"field {n:03}\": {n}")).collect();
    let trace = convert(|e| {
        e.range(10..20, "wide").with("jsonText", format!("{{{}}}", fields.join(",")).as_str());
        e.domain(1, "next").range(30..40, "x").with("domainId", 1);
    });
    assert_eq!(trace.timeline(RANGE + 100), [("next:x", 30..40)]);
    let last = trace.type_with(&["field 120"]);
    assert!(last >= SPARE, "{last}");
    assert_eq!(trace.only(RANGE).other(last), Some(120));
}

#[test]
fn a_payload_that_cannot_be_decoded_is_counted() {
    let trace = convert(|e| {
        e.range(10..20, "a").with("jsonText", r#"{"size": "#);
        e.range(30..40, "b").with("binaryData", Cell::Blob(&[1, 2, 3]));
    });
    assert_eq!(trace.labels(RANGE), [":a", ":b"]);
    assert_eq!(trace.noted(Loss::Payloads), 2);
}

#[test]
fn nccl_ranges_carry_their_communicator_and_bytes() {
    let payload = r#"{"NCCL communicator ID": 17311984265108843127, "Message size [bytes]": 4096}"#;
    let trace = convert(|e| {
        e.domain(1, "NCCL").range(10..20, "ncclAllReduce");
        e.with("domainId", 1).with("jsonText", payload);
    });
    let range = trace.only(NCCL_RANGE);
    assert_eq!(trace.other_label(range, NCCL_RANGE + 1), Some("17311984265108843127"));
    assert_eq!(range.other(NCCL_RANGE + 2), Some(4096));
    assert_eq!(trace.noted(Loss::NcclPayloads), 0);
}

#[test]
fn nccl_ranges_without_payloads_convert_and_the_export_command_is_given() {
    let trace = convert(|e| {
        e.domain(1, "NCCL").registered_range(10..20, "ncclAllReduce").with("domainId", 1);
    });
    assert_eq!(trace.only(NCCL_RANGE).others, []);
    trace.outcome.says(&["nsys export", "--include-blobs=true"]);
}
