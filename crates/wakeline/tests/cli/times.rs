//! The times of one report, sound and unsound.

use crate::support::*;

#[test]
fn times_in_epoch_form_are_exact() {
    let trace = convert(|e| {
        e.export_setting("EXPORT_PARAM_TIME_NORMALIZE", "true");
        e.export_setting("EXPORT_CONFIG_TIME_SHIFT", &DEFAULT_EPOCH_NS.to_string());
        launch(e, DEFAULT_EPOCH_NS + 101, "gemm", 1);
        e.mark(DEFAULT_EPOCH_NS + 3, "early").allocation(DEFAULT_EPOCH_NS + 7, 0xA000, 8);
        e.gpu(0).gpu_metric(DEFAULT_EPOCH_NS + 9, 0, 0, 1).cuda_event(5, 1);
    });
    assert_eq!(trace.timeline(KERNEL), [("gemm", 121..151)]);
    assert_eq!(trace.times(MARK), [(3, 3)]);
    assert_eq!(trace.samples(MEMORY_IN_USE), [(7, 8)]);
    assert_eq!(trace.samples(GPU_METRIC), [(9, 1)]);
    assert_eq!(trace.samples(CUDA_EVENT), [(101, 5), (101, 0)]);
}

#[test]
fn the_order_of_rows_does_not_change_the_output() {
    let sandbox = Sandbox::new();
    let outputs = [1, 37, 100].map(|stride| {
        let name = format!("{stride}.sqlite");
        sandbox.export(&name, |e| {
            for step in (0..101).map(|n| n * stride % 101) {
                launch(e, 100 * step, &format!("kernel {}", step % 7), step + 1);
                e.range(100 * step..100 * step + 90, "step").running(100 * step..100 * step + 9, 0);
                e.on_thread(100, 101 + step % 3).os_call(100 * step..100 * step + 5, "read");
                e.on_thread(100, 100);
            }
        });
        assert_eq!(sandbox.convert(&name).messages.len(), 101);
        sandbox.trace_files("out")
    });
    assert!(outputs[0] == outputs[1] && outputs[0] == outputs[2]);
}

#[test]
fn a_negative_time_shifts_everything() {
    let trace = convert(|e| tagged(e.range(-500..-100, "before"), "gemm"));
    assert_eq!(trace.times(RANGE), [(0, 400)]);
    assert_eq!(trace.times(KERNEL), [(620, 650)]);
}

#[test]
fn the_session_length_does_not_bound_events() {
    let trace = convert(|e| {
        e.session_length(100).kernel(50..900, "late", 1);
    });
    assert_eq!(trace.times(KERNEL), [(50, 900)]);
    assert_eq!(trace.end_time, 900);
}

#[test]
fn a_span_that_ends_before_it_starts_gets_length_zero() {
    let trace = convert(|e| {
        e.kernel(50..60, "backwards", 1).with("end", 20);
    });
    assert_eq!(trace.times(KERNEL), [(50, 50)]);
    assert_eq!(trace.noted(Loss::Backwards), 1);
}

#[test]
fn a_row_whose_start_is_not_a_time_is_dropped_and_counted() {
    let trace = convert(|e| {
        e.kernel(10..20, "sound", 1).kernel(30..40, "text", 2).with("start", "soon");
    });
    assert_eq!(trace.timeline(KERNEL), [("sound", 10..20)]);
    assert_eq!(trace.noted(Loss::Untimed), 1);
}

#[test]
fn times_that_paraver_cannot_hold_never_give_an_invalid_trace() {
    for span in [0..i64::MAX, i64::MIN..0, i64::MIN..i64::MAX, 1 << 53..1 << 54] {
        let sandbox = Sandbox::new();
        sandbox.export("a.sqlite", |e| tagged(e.range(span, "damaged"), "gemm"));
        let outcome = sandbox.run("convert -o out.prv a.sqlite");
        if outcome.code == Some(1) {
            assert_eq!(sandbox.files("."), ["a.sqlite"]);
        } else {
            assert_eq!(sandbox.checked("out.prv", outcome).only(KERNEL).duration(), 30);
        }
    }
}
