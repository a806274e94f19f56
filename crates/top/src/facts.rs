//! What there is to say about a device besides its gauges.

use wakeline_gpu::{Device, Instance, InstanceKind, Status, Virtualization};

use crate::units::{self, UNKNOWN, known};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Note,
    Warning,
    Fault,
}

pub fn status(status: Status) -> &'static str {
    match status {
        Status::Ok => "ok",
        Status::Asleep => "asleep",
        Status::Unresponsive => "unresponsive",
        Status::Failed => "failed",
    }
}

/// The gravest first.
pub fn alerts(device: &Device) -> Vec<(Severity, String)> {
    let mut all = Vec::new();
    if device.status != Status::Ok {
        let severity =
            if device.status == Status::Asleep { Severity::Note } else { Severity::Fault };
        let why = device.problem.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
        all.push((severity, format!("{}{why}", status(device.status))));
    }
    for xid in device.xid_errors.iter().flatten() {
        let times = if xid.count > 1 { format!(" x{}", xid.count) } else { String::new() };
        let meaning = xid.meaning.as_ref().map(|text| format!(" ({text})")).unwrap_or_default();
        all.push((Severity::Fault, format!("Xid {}{times}{meaning}", xid.code)));
    }
    if let Some(count @ 1..) = device.ecc_uncorrected_errors {
        all.push((Severity::Fault, format!("{count} uncorrected ECC")));
    }
    let reasons = device.throttle_reasons.iter().flatten();
    all.extend(reasons.map(|reason| (Severity::Warning, reason.clone())));
    let notes = [
        (device.memory_is_process_sum, "FB is the sum over processes"),
        (device.utilization_is_partial, "SM counts only your processes"),
        (device.processes_unknown && device.status == Status::Ok, "processes cannot be listed"),
    ];
    all.extend(notes.iter().filter(|note| note.0).map(|note| (Severity::Note, note.1.into())));
    all
}

/// All alerts in one line, with the gravest one's severity.
pub fn alert_line(device: &Device) -> Option<(Severity, String)> {
    alerts(device).into_iter().reduce(|(severity, line), (_, text)| (severity, line + ", " + &text))
}

/// Rates are padded, so that what follows them stands still.
pub fn traffic(rx: Option<u64>, tx: Option<u64>) -> String {
    let rate = |rate| known(rate, |rate| units::bytes(rate) + "/s");
    if rx.or(tx).is_some() {
        format!("rx {:>7} tx {:>7}", rate(rx), rate(tx))
    } else {
        UNKNOWN.into()
    }
}

/// Labelled readings, the most wanted first.
pub fn readings(device: &Device) -> Vec<(&'static str, String)> {
    let share = |value| known(value, |value: f64| format!("{value:2.0}%"));
    let pcie = traffic(device.pcie_rx_bytes_per_second, device.pcie_tx_bytes_per_second);
    let pcie = match (device.pcie_generation, device.pcie_width) {
        (Some(generation), Some(width)) => format!("{generation}x{width} {pcie}"),
        _ => pcie,
    };
    let ecc = match (device.ecc_corrected_errors, device.ecc_uncorrected_errors) {
        (None, None) => UNKNOWN.into(),
        (Some(0), Some(0)) => "0".into(),
        (corrected, _) => known(corrected, |count| count.to_string()) + " corrected",
    };
    vec![
        ("PCIe", pcie),
        ("NVLink", traffic(device.nvlink_rx_bytes_per_second, device.nvlink_tx_bytes_per_second)),
        ("energy", known(device.energy_joules, units::energy)),
        ("memory", known(device.memory_clock_mhz, |mhz| format!("{mhz} MHz"))),
        ("ECC", ecc),
        ("tensor", share(device.tensor_active_percent)),
        ("SMs active", share(device.sm_active_percent)),
        ("occupancy", share(device.sm_occupancy_percent)),
        ("DRAM", share(device.dram_active_percent)),
    ]
}

pub fn identity(device: &Device) -> Vec<(&'static str, String)> {
    let text = |text: &Option<String>| known(text.clone(), |text| text);
    let mode = device.virtualization.map(|mode| match mode {
        Virtualization::Passthrough => "passed through",
        Virtualization::VgpuGuest => "vGPU guest",
        Virtualization::VgpuHost => "vGPU host",
        Virtualization::Other => "virtual",
    });
    let mut all = vec![("bus", text(&device.pci_bus_id)), ("driver", text(&device.driver_version))];
    all.extend(mode.map(|mode| ("mode", mode.into())));
    all.push(("UUID", text(&device.uuid)));
    all
}

pub fn name(device: &Device) -> &str {
    device.name.as_deref().unwrap_or("unknown GPU")
}

pub fn instance_name(instance: &Instance) -> String {
    let kind = if instance.kind == InstanceKind::Mig { "MIG" } else { "vGPU" };
    let name = instance.name.as_deref().unwrap_or(kind);
    instance.vm.as_ref().map_or_else(|| name.into(), |vm| format!("{name} in {vm}"))
}

/// An instance's readings as those of a device, for the same gauges.
pub fn as_device(instance: &Instance) -> Device {
    Device {
        name: Some(instance_name(instance)),
        uuid: instance.uuid.clone(),
        utilization_percent: instance.utilization_percent,
        sm_active_percent: instance.sm_active_percent,
        tensor_active_percent: instance.tensor_active_percent,
        memory_used_bytes: instance.memory_used_bytes,
        memory_total_bytes: instance.memory_total_bytes,
        ..Device::default()
    }
}
