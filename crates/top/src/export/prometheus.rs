//! The newest samples in Prometheus's text format. An unknown reading has no line.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::net::TcpListener;
use std::sync::Arc;

use parking_lot::Mutex;
use wakeline_gpu::{Device, Process, Sample, Status};
use wakeline_model::Result;
use wakeline_model::text::one_line;

use super::readings::READINGS;
use super::{Sink, http};
use crate::facts;
use crate::source::Report;

pub struct Prometheus(Arc<Mutex<BTreeMap<String, (bool, Sample)>>>);

impl Prometheus {
    pub fn serve(listener: TcpListener) -> Self {
        let newest = Arc::<Mutex<BTreeMap<_, (bool, Sample)>>>::default();
        let shared = Arc::clone(&newest);
        http::serve(listener, move || {
            let mut page = Page::default();
            shared.lock().values().for_each(|(reachable, sample)| page.host(*reachable, sample));
            page.text()
        });
        Self(newest)
    }
}

impl Sink for Prometheus {
    fn take(&mut self, Report { sample, reachable }: &Report) -> Result<()> {
        self.0.lock().insert(sample.host.clone(), (*reachable, sample.clone()));
        Ok(())
    }
}

/// A metric's lines must stand together, and a scrape fails if two of them have the same labels.
#[derive(Default)]
struct Page(BTreeMap<String, (&'static str, BTreeMap<String, f64>)>);

impl Page {
    fn add(&mut self, name: &str, about: &'static str, labels: &str, value: Option<f64>) {
        if let Some(value) = value.filter(|value| value.is_finite()) {
            let lines = &mut self.0.entry(name.into()).or_insert((about, BTreeMap::new())).1;
            lines.insert(labels.into(), value);
        }
    }

    fn text(&self) -> String {
        let mut text = String::new();
        for (name, (about, lines)) in &self.0 {
            let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
            _ = writeln!(text, "# HELP wakeline_{name} {about}\n# TYPE wakeline_{name} {kind}");
            for (labels, value) in lines {
                _ = writeln!(text, "wakeline_{name}{{{labels}}} {value}");
            }
        }
        text
    }

    fn host(&mut self, reachable: bool, sample: &Sample) {
        let host = with("", [("host", Some(&sample.host))]);
        let host = with(&host, [("simulated", sample.simulated.then_some("true"))]);
        self.add("host_up", "Whether the host answers", &host, flag(reachable));
        let time = reachable.then_some(sample.time_unix_ns as f64 / 1e9);
        self.add("sample_time_seconds", "When its last sample was taken", &host, time);
        for device in &sample.devices {
            let index = Some(device.index.to_string());
            self.device(&with(&host, [("gpu", index), ("uuid", device.uuid.clone())]), device);
        }
    }

    fn device(&mut self, gpu: &str, device: &Device) {
        let facts = [
            ("name", device.name.as_deref()),
            ("pci_bus_id", device.pci_bus_id.as_deref()),
            ("driver_version", device.driver_version.as_deref()),
            ("status", Some(facts::status(device.status))),
            ("utilization_is_partial", device.utilization_is_partial.then_some("true")),
            ("memory_is_process_sum", device.memory_is_process_sum.then_some("true")),
        ];
        self.add("gpu_info", "What the device is", &with(gpu, facts), Some(1.0));
        let is_up = matches!(device.status, Status::Ok | Status::Asleep);
        self.add("gpu_up", "Whether the device answers or sleeps", gpu, flag(is_up));
        for reading in READINGS {
            // 57 / 100 is 0.57, and 57 * 0.01 is not.
            let scale = |value: f64| match reading.factor {
                ..1.0 => value / reading.factor.recip(),
                _ => value * reading.factor,
            };
            let value = (reading.value)(device).map(scale);
            self.add(&format!("gpu_{}", reading.metric), reading.about, gpu, value);
        }
        for reason in device.throttle_reasons.iter().flatten() {
            let labels = with(gpu, [("reason", Some(reason))]);
            self.add("gpu_throttled", "What holds the clocks down", &labels, Some(1.0));
        }
        for xid in device.xid_errors.iter().flatten() {
            let labels = with(gpu, [("xid", Some(xid.code.to_string()))]);
            let count = Some(xid.count as f64);
            self.add("gpu_xid_errors_total", "Since the monitor started", &labels, count);
        }
        for instance in &device.instances {
            let (index, name) = (instance.index.to_string(), facts::instance_name(instance));
            let labels = with(gpu, [("gpu_instance", Some(index)), ("name", Some(name))]);
            let mut add = |name, about, value| self.add(name, about, &labels, value);
            add("instance_utilization_ratio", "GPU use", ratio(instance.utilization_percent));
            add("instance_memory_used_bytes", "Memory in use", bytes(instance.memory_used_bytes));
            add("instance_memory_total_bytes", "Memory in all", bytes(instance.memory_total_bytes));
        }
        device.processes.iter().for_each(|process| self.process(gpu, process));
    }

    fn process(&mut self, gpu: &str, process: &Process) {
        // Anyone who reaches the port can read this, and arguments may hold secrets.
        let first_word = process.command.as_deref().and_then(|text| text.split(' ').next());
        let labels = [
            ("gpu_instance", process.instance.map(|index| index.to_string())),
            ("pid", Some(process.pid.to_string())),
            ("user", process.user.clone()),
            ("program", first_word.and_then(|path| path.rsplit('/').next()).map(String::from)),
            ("slurm_job", process.job.clone()),
            ("container", process.container.clone()),
        ];
        let labels = with(gpu, labels);
        let mut add = |name, about, value| self.add(name, about, &labels, value);
        add("process_utilization_ratio", "GPU use", ratio(process.utilization_percent));
        add("process_memory_used_bytes", "GPU memory", bytes(process.memory_used_bytes));
        add("process_cpu_ratio", "CPU use, in cores", ratio(process.cpu_percent));
        add("process_host_memory_bytes", "Resident host memory", bytes(process.host_memory_bytes));
        add(
            "process_idle",
            "Whether it holds memory but does no work",
            process.idle.and_then(flag),
        );
    }
}

/// `labels`, and those of `more` that have a value.
fn with<T: AsRef<str>, const N: usize>(labels: &str, more: [(&str, Option<T>); N]) -> String {
    let mut all = String::from(labels);
    for (name, value) in more {
        if let Some(value) = value {
            let value = one_line(value.as_ref()).replace('\\', r"\\").replace('"', "\\\"");
            _ = write!(all, "{}{name}=\"{value}\"", if all.is_empty() { "" } else { "," });
        }
    }
    all
}

fn flag(flag: bool) -> Option<f64> {
    Some(f64::from(u8::from(flag)))
}

fn ratio(percent: Option<u32>) -> Option<f64> {
    percent.map(|percent| f64::from(percent) / 100.0)
}

fn bytes(count: Option<u64>) -> Option<f64> {
    count.map(|count| count as f64)
}
