//! Sampled counters of GPUs, NICs and CPUs, and the rows that name them.

use super::{Export, MACHINE, Span};

/// The low byte of a metric's `typeId` is the GPU's id.
fn metrics_type(gpu: i64) -> i64 {
    MACHINE | (1 << 32) | gpu
}

fn nic_global_id(nic: i64) -> i64 {
    MACHINE | (nic << 8)
}

impl Export {
    pub fn gpu_metric_name(&mut self, gpu: i64, metric: i64, name: &str) -> &mut Self {
        self.row("TARGET_INFO_GPU_METRICS", &[("typeId", metrics_type(gpu).into())]);
        self.with("sourceId", MACHINE).with("typeName", "GPU metrics");
        self.with("metricId", metric).with("metricName", name)
    }

    pub fn gpu_metric(&mut self, time: i64, gpu: i64, metric: i64, value: i64) -> &mut Self {
        self.row("GPU_METRICS", &[("rawTimestamp", time.into()), ("timestamp", time.into())]);
        self.with("typeId", metrics_type(gpu)).with("metricId", metric).with("value", value)
    }

    pub fn nic(&mut self, nic: i64, name: &str) -> &mut Self {
        self.row("NIC_ID_MAP", &[("nicId", nic.into()), ("globalId", nic_global_id(nic).into())]);
        self.row("TARGET_INFO_NIC_INFO", &[("nicId", nic.into()), ("name", name.into())]);
        self.with("GUID", 0x1000 + nic).with("stateName", "Local")
    }

    pub fn nic_metric_name(&mut self, metric: i64, name: &str, unit: &str) -> &mut Self {
        self.row("TARGET_INFO_NETWORK_METRICS", &[("metricsIdx", metric.into())]);
        self.with("name", name).with("unit", unit)
    }

    /// A sample of port 1.
    pub fn nic_metric(&mut self, span: Span, nic: i64, metric: i64, value: i64) -> &mut Self {
        self.span_row("NET_NIC_METRIC", span).with("globalId", nic_global_id(nic));
        self.with("portId", 1).with("metricsIdx", metric).with("value", value)
    }

    /// Declares a CPU whose counters are sampled.
    pub fn counted_cpu(&mut self, cpu: i64) -> &mut Self {
        self.row("TARGET_INFO_COMPONENT", &[("componentId", cpu.into()), ("name", "CPU".into())]);
        self.with("instance", cpu)
    }

    /// Names a raw counter or a derived metric.
    pub fn cpu_counter_name(&mut self, id: i64, name: &str) -> &mut Self {
        self.row("TARGET_INFO_PERF_METRIC", &[("id", id.into()), ("name", name.into())])
    }

    pub fn cpu_counter(&mut self, span: Span, cpu: i64, id: i64, count: i64) -> &mut Self {
        self.span_row("PERF_EVENT_CPU_RAW_EVENT", span).with("vmId", MACHINE);
        self.with("componentId", cpu).with("eventId", id).with("count", count)
    }

    pub fn cpu_metric(&mut self, span: Span, cpu: i64, id: i64, value: f64) -> &mut Self {
        self.span_row("PERF_EVENT_CPU_METRIC_EVENT", span).with("vmId", MACHINE);
        self.with("componentId", cpu).with("metricId", id).with("value", value)
    }
}
