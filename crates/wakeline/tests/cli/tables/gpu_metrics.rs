//! Samples of GPU metrics, by kernel and by range.

use super::support::*;

/// GPU 0 has a sample every 100 ns, whose value is a tenth of its time. GPU 1 always reads 99.
fn sampled(e: &mut Export) -> &mut Export {
    e.gpu(0).gpu(1).gpu_metric_name(0, 3, "SMs Active").gpu_metric_name(1, 3, "SMs Active");
    for time in (0..1000).step_by(100) {
        e.gpu_metric(time, 0, 3, time / 10).gpu_metric(time, 1, 3, 99);
    }
    e
}

#[test]
fn a_sample_counts_for_each_kernel_from_its_start_up_to_its_end() {
    let table = stats("gpu_metric_kern_sum", |e| {
        sampled(e).kernel(100..300, "relu", 1).kernel(750..850, "relu", 2);
        e.kernel(410..490, "between samples", 3).on_stream(0, 8).kernel(150..350, "gemm", 4);
        e.gpu_metric_name(0, 9, "DRAM Read").gpu_metric(160, 0, 9, 5);
    });
    table.has_header("Samples,Avg,Min,Max,Metric,Name");
    let expected =
        ["1,DRAM Read,gemm", "2,SMs Active,gemm", "1,DRAM Read,relu", "3,SMs Active,relu"];
    assert_eq!(table.pick("Samples,Metric,Name"), expected);
    assert_eq!(table.numbers("Avg"), [5.0, 25.0, 5.0, 36.7]);
    assert_eq!(table.numbers("Min"), [5.0, 20.0, 5.0, 10.0]);
    assert_eq!(table.numbers("Max"), [5.0, 30.0, 5.0, 80.0]);
}

#[test]
fn a_kernel_gets_the_samples_of_the_gpu_that_its_ordinal_means() {
    let table = stats("gpu_metric_kern_sum:base", |e| {
        sampled(e).cuda_device(0, 1).kernel(100..300, "add", 1);
        e.with("demangledName", Cell::Name("add<int>()"));
    });
    assert_eq!(table.pick("Samples,Avg,Name"), ["2,99.0,add"]);
}

#[test]
fn a_range_gets_the_samples_over_its_projection() {
    let table = stats("gpu_metric_nvtx_sum", |e| {
        launched(sampled(e).range(0..50, "step"), 10..20, 200..250, "first");
        launched(e.on_stream(1, 7), 30..40, 450..500, "last");
    });
    table.has_header("Samples,Avg,Min,Max,Metric,Range");
    assert_eq!(table.pick("Samples,Avg,Metric,Range"), ["3,30.0,SMs Active,:step"]);
}
