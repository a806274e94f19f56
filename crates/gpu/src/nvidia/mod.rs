//! NVIDIA's GPUs, through the NVML library that comes with the driver.

mod activity;
mod api;
mod device;
mod instances;
mod processes;
mod records;
mod words;

use std::sync::Arc;

use crate::monitor::Found;
use crate::processes::Host;
use api::{Code, Nvml};

pub fn find(host: &Arc<Host>) -> Found {
    let mut found = Found::default();
    let nvml = match Nvml::load(&host.options.nvml_library) {
        Ok(nvml) => Arc::new(nvml),
        Err(reason) => {
            found
                .looked_for
                .push(format!("NVIDIA: the driver's library cannot be loaded: {reason}"));
            return found;
        }
    };
    match nvml.start() {
        Ok(0) => found.looked_for.push("NVIDIA: the driver lists no GPU".into()),
        Ok(count) => {
            let sensor = |index| Box::new(device::Gpu::new(nvml.clone(), host.clone(), index)) as _;
            found.sensors = (0..count).map(sensor).collect();
        }
        // Clusters install the library on nodes without GPUs too.
        Err(code @ Code::NO_DRIVER) => found.looked_for.push(format!("NVIDIA: {code}")),
        Err(code) => found.problems.push(format!("NVIDIA: {code}")),
    }
    found
}
