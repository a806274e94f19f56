//! Hardware and versions.

use serde_json::json;

use super::*;

#[test]
fn what_differs_is_listed_and_what_is_not_recorded_is_unknown() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |export| {
        export.host("old").gpu(0).with("clockRate", 1_410_000_000).kernel(0..100, "gemm", 1);
        export.sql("UPDATE TARGET_INFO_GPU SET name = 'A100'");
        export
            .system_setting("NvDriverVersion", "52510517")
            .system_setting("CudaDriverVersion", "12000");
        export.system_setting("CpuDescription", "unknown").system_setting("CpuCores", "64");
        export.environment(&[("API_TOKEN", "hunter2"), ("SLURM_CPUS_PER_TASK", "8")]);
    });
    sandbox.export("b.sqlite", |export| {
        export.exporter("2026.1.1.0", "3.23.0").host("new").gpu(0).kernel(0..100, "gemm", 1);
        export
            .system_setting("NvDriverVersion", "525.105.17")
            .system_setting("CudaDriverVersion", "12040");
        export.system_setting("CpuDescription", "EPYC").system_setting("CpuCores", "64");
        export.environment(&[("API_TOKEN", "hunter3"), ("SLURM_CPUS_PER_TASK", "2")]);
    });
    let diff = sandbox.diff("a.sqlite b.sqlite");
    let fact = |label: &str| {
        let found = list(&diff["facts"]).iter().find(|fact| fact["label"] == label).unwrap();
        json!([found["a"], found["b"], found["differs"]])
    };
    assert_eq!(fact("GPU driver"), json!([["525.105.17"], ["525.105.17"], false]));
    assert_eq!(fact("CPU model"), json!([null, ["EPYC"], null]));
    assert_eq!(fact("GPU clock limit"), json!([["1410 MHz"], null, null]));
    assert!(!diff.to_string().contains("hunter"));
    let listed = [
        "CUDA version of the driver: 12.0 -> 12.4 GPU model: A100 -> Synthetic GPU",
        "Host names: old -> new Nsight Systems exporter: 2025.5.1.0 -> 2026.1.1.0",
        "SLURM_CPUS_PER_TASK: 8 -> 2",
    ];
    sandbox.tells("a.sqlite b.sqlite", &listed);
}
