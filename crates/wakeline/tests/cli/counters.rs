//! Sampled counters of GPUs, NICs and CPUs.

use crate::support::*;

#[test]
fn gpu_metrics_are_samples_on_their_device() {
    let trace = convert(|e| {
        e.gpu(0).gpu(1).on_stream(1, 7).kernel(0..50, "gemm", 1);
        e.gpu_metric_name(1, 0, "SMs Active").gpu_metric_name(1, 3, "DRAM Read");
        e.gpu_metric(30, 1, 0, 0).gpu_metric(10, 1, 0, 88).gpu_metric(20, 1, 0, 88);
        e.gpu_metric(10, 1, 3, 45);
    });
    assert_eq!(trace.samples(GPU_METRIC), [(10, 88), (20, 88), (30, 0)]);
    assert_eq!(trace.samples(GPU_METRIC + 3), [(10, 45)]);
    assert_eq!(trace.type_with(&["DRAM Read"]), GPU_METRIC + 3);
    assert_eq!(trace.row_with(GPU_METRIC), "Metrics GPU1");
}

#[test]
fn a_metric_id_with_two_meanings_gets_two_types() {
    let sandbox = Sandbox::new();
    for (host, name, value) in [("a", "SMs Active", 11), ("b", "Tensor Active", 22)] {
        sandbox.export(&format!("job/{host}.sqlite"), |e| {
            tagged(e.host(host).gpu(0), "gemm");
            e.gpu_metric_name(0, 4, name).gpu_metric(10, 0, 4, value);
        });
    }
    let trace = sandbox.convert("job");
    let types = ["SMs Active", "Tensor Active"].map(|name| trace.type_with(&[name]));
    assert_eq!(types.map(|metric| trace.samples(metric)), [[(10, 11)], [(10, 22)]]);
    assert!(types.contains(&(GPU_METRIC + 4)) && types.iter().any(|&t| t >= SPARE), "{types:?}");
}

#[test]
fn samples_after_the_last_kernel_lie_within_the_trace() {
    let trace = convert(|e| {
        tagged(e.gpu(0).gpu_metric_name(0, 0, "SMs Active"), "gemm");
        e.gpu_metric(2_000_000_150, 0, 0, 1);
    });
    assert_eq!(trace.samples(GPU_METRIC), [(2_000_000_150, 1)]);
    assert!(trace.end_time >= 2_000_000_150);
}

#[test]
fn a_report_of_metrics_alone_converts() {
    let trace = convert(|e| {
        e.gpu(0).gpu_metric_name(0, 0, "SMs Active").gpu_metric(10, 0, 0, 5);
    });
    assert_eq!(trace.samples(GPU_METRIC), [(10, 5)]);
}

#[test]
fn a_metric_without_a_name_is_kept() {
    let trace = convert(|e| tagged(e.gpu(0).gpu_metric(10, 0, 2, 5), "gemm"));
    assert_eq!(trace.samples(GPU_METRIC + 2), [(10, 5)]);
}

#[test]
fn a_negative_sample_goes_to_a_negated_type() {
    let trace = convert(|e| {
        tagged(e.gpu(0).gpu_metric_name(0, 0, "Clock").gpu_metric(10, 0, 0, -5), "gemm");
    });
    assert!(trace.samples(trace.type_with(&["Clock", "(negated)"])).contains(&(10, 5)));
}

fn nic_samples(export: &mut Export) {
    tagged(export.nic(0, "mlx5_0").nic_metric_name(1, "Bytes sent", "bytes/ms"), "gemm");
    export.nic_metric(10..20, 0, 1, 700).nic_metric(20..30, 0, 1, 900);
}

#[test]
fn nic_metrics_are_samples_on_their_port() {
    let trace = convert(nic_samples);
    assert_eq!(trace.type_with(&["Bytes sent"]), NIC_METRIC + 1);
    assert_eq!(trace.samples(NIC_METRIC + 1), [(10, 700), (20, 900)]);
    assert_eq!(trace.row_with(NIC_METRIC + 1), "NIC mlx5_0 port 1");
}

#[test]
fn nic_metrics_make_way_for_nccl() {
    let trace = convert(|e| {
        nic_samples(e);
        e.domain(1, "NCCL").range(40..50, "ncclSend").with("domainId", 1);
        e.with("jsonText", r#"{"Peer": 3}"#);
    });
    let metric = trace.type_with(&["Bytes sent"]);
    assert!(metric >= SPARE, "{metric}");
    assert_eq!(trace.samples(metric), [(10, 700), (20, 900)]);
    assert_eq!(trace.samples(NCCL_RANGE + 1), [(40, 3), (50, 0)]);
}

#[test]
fn cpu_counters_are_samples_on_their_cpu() {
    let trace = convert(|e| {
        tagged(e.counted_cpu(3), "gemm");
        e.cpu_counter_name(2, "Instructions retired").cpu_counter(10..20, 3, 2, 5_000_000_000);
        e.cpu_counter_name(4, "Per cycle").cpu_metric(10..20, 3, 4, 1.25);
    });
    assert_eq!(trace.type_with(&["Instructions retired"]), CPU_COUNTER + 2);
    assert_eq!(trace.samples(CPU_COUNTER + 2), [(10, 5_000_000_000)]);
    assert_eq!(trace.row_with(CPU_COUNTER + 2), "Counters CPU 3");
    let ratio = trace.type_with(&["Per cycle"]);
    assert_eq!(trace.samples(ratio), [(10, 1_250_000)]);
    assert_eq!(trace.type_label(ratio), Some("Per cycle (millionths)"));
}

#[test]
fn samples_that_cannot_be_written_are_counted() {
    let trace = convert(|e| {
        tagged(e.counted_cpu(0).cpu_counter_name(0, "Cycles"), "gemm");
        e.cpu_counter(10..20, 0, 0, 7).cpu_counter(20..30, 0, 0, i64::MAX);
        e.cpu_counter(30..40, 0, 0, 0).with("count", Cell::Null);
    });
    assert_eq!(trace.samples(CPU_COUNTER), [(10, 7)]);
    assert_eq!((trace.noted(Loss::Unwritable), trace.noted(Loss::NoValue)), (1, 1));
}
