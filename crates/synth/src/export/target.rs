//! What an export says about itself, its machine and its processes.

use super::{Cell, Export, MACHINE};

/// Without the prefix `GPU-`, as exports have it.
pub fn gpu_uuid(hostname: &str, id: i64) -> String {
    let host = hostname.bytes().fold(0u32, |sum, b| sum.wrapping_mul(31) ^ u32::from(b));
    format!("{host:08x}-0000-4000-8000-{id:012x}")
}

impl Export {
    /// Replaces the exporter's product and schema versions.
    pub fn exporter(&mut self, product: &str, schema: &str) -> &mut Self {
        self.table("META_DATA_EXPORT").sql("DELETE FROM META_DATA_EXPORT");
        self.export_setting("EXPORT_PRODUCT_VERSION", product);
        self.export_setting("EXPORT_SCHEMA_VERSION", schema)
    }

    pub fn export_setting(&mut self, name: &str, value: &str) -> &mut Self {
        self.row("META_DATA_EXPORT", &[("name", name.into()), ("value", value.into())])
    }

    /// Replaces the wall time that event times count from.
    pub fn session_start(&mut self, utc_epoch_ns: i64) -> &mut Self {
        let text = format!("strftime('%Y-%m-%dT%H:%M:%S', {utc_epoch_ns} / 1e9, 'unixepoch')");
        self.table("TARGET_INFO_SESSION_START_TIME").sql(&format!(
            "DELETE FROM TARGET_INFO_SESSION_START_TIME;
             INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES ({utc_epoch_ns}, {text}, {text})"
        ))
    }

    pub fn session_length(&mut self, duration_ns: i64) -> &mut Self {
        // Real files have these bounds on another clock than the events.
        const UPTIME_NS: i64 = 86_400_000_000_000;
        self.row("ANALYSIS_DETAILS", &[("globalVid", MACHINE.into())]);
        self.with("duration", duration_ns);
        self.with("startTime", UPTIME_NS).with("stopTime", UPTIME_NS + duration_ns)
    }

    /// Call it before [`gpu`](Self::gpu), whose UUID depends on the host.
    pub fn host(&mut self, name: &str) -> &mut Self {
        name.clone_into(&mut self.hostname);
        self.system_setting("Hostname", name)
    }

    /// The environment in its current form, with `;` between variables.
    pub fn environment(&mut self, variables: &[(&str, &str)]) -> &mut Self {
        let pairs: Vec<_> =
            variables.iter().map(|(name, value)| format!("{name}={value}")).collect();
        self.system_setting("DeviceEnvironment", &pairs.join(";"))
    }

    /// A variable in the capture's settings: the only form on Windows.
    pub fn capture_variable(&mut self, name: &str, value: &str) -> &mut Self {
        self.row("META_DATA_CAPTURE", &[("name", "PROCESS_0:ENVIRONMENT_VARIABLE".into())]);
        self.with("value", format!("{name}=\"{value}\"").as_str())
    }

    pub fn system_setting(&mut self, name: &str, value: &str) -> &mut Self {
        self.row("TARGET_INFO_SYSTEM_ENV", &[("name", name.into()), ("value", value.into())]);
        self.with("globalVid", MACHINE).with("devStateName", "Local")
    }

    /// An adapter of the host, whose `cuDevice` is its `id`.
    pub fn gpu(&mut self, id: i64) -> &mut Self {
        let uuid = gpu_uuid(&self.hostname, id);
        self.row("TARGET_INFO_GPU", &[("vmId", MACHINE.into()), ("id", id.into())]);
        self.with("uuid", uuid.as_str());
        self.with("busLocation", format!("0000:{:02x}:00.0", id + 1).as_str());
        self.with("name", "Synthetic GPU").with("isDiscrete", 1).with("cuDevice", id);
        self.with("smCount", 128).with("totalMemory", 64_i64 << 30)
    }

    /// Says which adapter the current process means by a CUDA ordinal.
    pub fn cuda_device(&mut self, ordinal: i64, gpu: i64) -> &mut Self {
        let cells = [("gpuId", gpu.into()), ("cudaId", ordinal.into()), ("pid", self.pid.into())];
        self.row("TARGET_INFO_CUDA_DEVICE", &cells)
    }

    /// The current process's context on the current device, with default stream 7.
    pub fn cuda_context(&mut self) -> &mut Self {
        let cells = [("processId", self.pid.into()), ("deviceId", self.device.into())];
        self.row("TARGET_INFO_CUDA_CONTEXT_INFO", &cells);
        self.with("nullStreamId", 7).with("vmId", 1).with("contextId", 1)
    }

    pub fn process_name(&mut self, name: &str) -> &mut Self {
        self.row("PROCESSES", &[("pid", self.pid.into()), ("name", name.into())]).with_process()
    }

    pub fn thread_name(&mut self, name: &str) -> &mut Self {
        self.row("ThreadNames", &[("nameId", Cell::Name(name))]).with("priority", 20).with_thread()
    }

    /// `severity` is 1 for information, 2 for a warning and 3 for an error.
    pub fn diagnostic(&mut self, severity: i64, text: &str) -> &mut Self {
        self.row("DIAGNOSTIC_EVENT", &[("severity", severity.into()), ("text", text.into())]);
        self.with("timestampType", 1).with("source", 1).with_process()
    }
}
