//! GPU performance monitoring (GPM), which Hopper and later offer: means between two snapshots.

use std::sync::Arc;
use std::time::Instant;

use bytemuck::Zeroable;

use super::api::{Handle, Nvml, Result, get};
use super::records::{GpmRequest, GpmSupport};
use crate::counter::SHORTEST_WINDOW;
use crate::{Device, Instance};

/// SMs, occupancy, tensor cores and memory in percent; PCIe and NVLink, in and out, in MiB/s.
const METRICS: [u32; 8] = [2, 3, 5, 10, 21, 20, 60, 61];

pub struct Activity {
    nvml: Arc<Nvml>,
    /// The earlier one first.
    snapshots: [Handle; 2],
    taken: Option<Instant>,
    means: [Option<f64>; METRICS.len()],
}

impl Activity {
    pub fn is_offered(nvml: &Nvml, gpu: Handle) -> bool {
        let mut support = GpmSupport { version: 1, is_supported: 0 };
        nvml.gpm_support(gpu, &mut support).is_ok() && support.is_supported != 0
    }

    pub fn new(nvml: Arc<Nvml>) -> Option<Self> {
        let snapshots = [(); 2].map(|()| get(|snapshot| nvml.gpm_new(snapshot)).unwrap_or(0));
        let activity = Self { nvml, snapshots, taken: None, means: Default::default() };
        (!snapshots.contains(&0)).then_some(activity)
    }

    pub fn update(&mut self, now: Instant, take: impl FnOnce(Handle) -> Result<()>) -> &Self {
        if self.taken.is_some_and(|then| now.saturating_duration_since(then) <= SHORTEST_WINDOW) {
            return self;
        }
        let is_taken = take(self.snapshots[1]).is_ok();
        self.means =
            if is_taken && self.taken.is_some() { self.compare() } else { Default::default() };
        self.taken = is_taken.then(Instant::now);
        self.snapshots.reverse();
        self
    }

    fn compare(&self) -> [Option<f64>; METRICS.len()] {
        let mut request = GpmRequest::zeroed();
        (request.version, request.count, request.samples) =
            (1, METRICS.len() as u32, self.snapshots);
        request.metrics.iter_mut().zip(METRICS).for_each(|(metric, id)| metric.id = id);
        let is_read = self.nvml.gpm_metrics(&mut request).is_ok();
        std::array::from_fn(|index| {
            let metric = &request.metrics[index];
            (is_read && metric.code == 0 && metric.value.is_finite() && metric.value >= 0.0)
                .then_some(metric.value)
        })
    }

    fn percent(&self, index: usize) -> Option<f64> {
        self.means[index].map(|percent| (percent * 10.0).round() / 10.0)
    }

    pub fn fill(&self, device: &mut Device) {
        [
            device.sm_active_percent,
            device.sm_occupancy_percent,
            device.tensor_active_percent,
            device.dram_active_percent,
        ] = [0, 1, 2, 3].map(|index| self.percent(index));
        [
            device.pcie_rx_bytes_per_second,
            device.pcie_tx_bytes_per_second,
            device.nvlink_rx_bytes_per_second,
            device.nvlink_tx_bytes_per_second,
        ] = [4, 5, 6, 7]
            .map(|index| self.means[index].map(|mib| (mib * 1_048_576.0).round() as u64));
    }

    pub fn fill_instance(&self, instance: &mut Instance) {
        (instance.sm_active_percent, instance.tensor_active_percent) =
            (self.percent(0), self.percent(2));
    }
}

impl Drop for Activity {
    fn drop(&mut self) {
        self.snapshots
            .into_iter()
            .filter(|&snapshot| snapshot != 0)
            .for_each(|snapshot| _ = self.nvml.gpm_free(snapshot));
    }
}
