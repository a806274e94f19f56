//! The files that only amdgpu has.

use super::sysfs::{Folder, value_of};
use crate::Device;

pub fn add(pci: &Folder, sensors: &Folder, device: &mut Device) {
    // The card's own figure covers ROCm and other users, which the clients' figures do not.
    (device.utilization_percent, device.utilization_is_partial) =
        (pci.number("gpu_busy_percent"), false);
    device.memory_utilization_percent = pci.number("mem_busy_percent");
    device.memory_used_bytes = pci.number("mem_info_vram_used");
    device.memory_total_bytes = pci.number("mem_info_vram_total");
    [device.sm_clock_mhz, device.memory_clock_mhz] = ["freq1_input", "freq2_input"]
        .map(|name| sensors.scaled(&[name], 1e6).map(|mhz| mhz.round() as u32));
    device.sm_clock_max_mhz = device.sm_clock_max_mhz.or_else(|| highest_level(pci, "pp_dpm_sclk"));
    device.memory_clock_max_mhz =
        device.memory_clock_max_mhz.or_else(|| highest_level(pci, "pp_dpm_mclk"));
    device.throttle_reasons = pci.bytes("gpu_metrics").and_then(|table| throttle_reasons(&table));
}

/// Of lines such as `1: 2500Mhz *`.
fn highest_level(pci: &Folder, name: &str) -> Option<u32> {
    let levels = pci.text(name)?.to_lowercase();
    levels.split_whitespace().filter_map(|word| word.strip_suffix("mhz")?.parse().ok()).max()
}

/// Only some layouts of the table have bits that mean the same on every chip.
fn throttle_reasons(table: &[u8]) -> Option<Vec<String>> {
    let offset = match table.get(2..4)? {
        [1, 3] => 112,
        [2, 2..=4] => 120,
        _ => return None,
    };
    let bits = Some(u64::from_le_bytes(*table.get(offset..)?.first_chunk()?))
        .filter(|&bits| bits != u64::MAX)?;
    let groups = ["power cap", "current limit", "thermal limit", "reliability limit"];
    let active = (0..).zip(groups).filter(|(group, _)| (bits >> (16 * group)) & 0xffff != 0);
    Some(active.map(|(_, words)| words.into()).collect())
}

/// Corrected and uncorrected, over all blocks of the chip.
pub fn ecc(pci: &Folder) -> [Option<u64>; 2] {
    let ras = pci.below("ras");
    let blocks = ras.names().into_iter().filter(|name| name.ends_with("_err_count"));
    let texts: Vec<_> = blocks.filter_map(|name| ras.text(&name)).collect();
    ["ce:", "ue:"].map(|key| {
        texts
            .iter()
            .filter_map(|text| value_of(text, key)?.parse().ok())
            .reduce(u64::saturating_add)
    })
}
