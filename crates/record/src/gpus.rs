//! Samples the GPUs from `top`'s sources, on a thread of its own so that a slow driver costs no event.

use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use wakeline_gpu::{Monitor, Sample};
use wakeline_pool::clock::monotonic_ns;

use crate::GpuMetrics;
use crate::clock::wall_ns;
use crate::drain::Drain;

const PATIENCE: Duration = Duration::from_secs(3);

pub struct Gpus {
    /// Their times are those of the monotonic clock.
    samples: Receiver<Sample>,
    is_asked_for: bool,
}

impl Gpus {
    pub fn start(GpuMetrics { devices, interval, is_asked_for }: GpuMetrics) -> Self {
        let (sender, samples) = sync_channel(1024);
        _ = thread::Builder::new().spawn(move || {
            let mut monitor = Monitor::start(wakeline_gpu::Options::default());
            loop {
                let (began, mut sample) = (Instant::now(), monitor.sample(PATIENCE));
                sample.time_unix_ns -= wall_ns().wrapping_sub(monotonic_ns()) as i64;
                sample
                    .devices
                    .retain(|device| devices.is_empty() || devices.contains(&device.index));
                // Other users' commands are no part of this program's trace.
                for device in &mut sample.devices {
                    (device.processes, device.processes_unknown) = (Vec::new(), true);
                }
                let is_hopeless = sample.devices.is_empty() && !monitor.is_searching();
                let is_news = is_hopeless || !sample.devices.is_empty();
                if (is_news && sender.send(sample).is_err()) || is_hopeless {
                    return;
                }
                thread::sleep(interval.saturating_sub(began.elapsed()));
            }
        });
        Self { samples, is_asked_for }
    }

    pub fn flush(&self, drain: &mut Drain) {
        let (mut times, mut lines) = (Vec::new(), Vec::new());
        for mut sample in self.samples.try_iter() {
            sample.time_unix_ns = drain.clock.of_monotonic(sample.time_unix_ns as u64);
            if sample.devices.is_empty() && self.is_asked_for {
                let notes: String = sample.notes.iter().map(|note| format!("; {note}")).collect();
                drain
                    .journal
                    .warn(format!("there are no GPU metrics, as no such GPU was found{notes}"));
            } else if !sample.devices.is_empty()
                && drain.processes.windows.is_on(None, sample.time_unix_ns)
            {
                times.push(sample.time_unix_ns);
                lines.extend(
                    serde_json::to_vec(&sample).unwrap_or_default().into_iter().chain(*b"\n"),
                );
            }
            if lines.len() > 1 << 20 {
                drain.journal.gpu_samples(&std::mem::take(&mut times), &std::mem::take(&mut lines));
            }
        }
        if !times.is_empty() {
            drain.journal.gpu_samples(&times, &lines);
        }
    }
}
