//! What AMD's and Intel's cards have in common.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::clients::Clients;
use super::kfd::Kfd;
use super::scan::Scanner;
use super::sysfs::Folder;
use super::{amd, intel};
use crate::counter::{Counter, Kept};
use crate::processes::{Host, Origin, Table, memory_sum};
use crate::worker::Sensor;
use crate::{Device, Status, Vendor, Virtualization};

const ECC_PERIOD: Duration = Duration::from_secs(5);

pub struct Card {
    host: Arc<Host>,
    card: Folder,
    known: Device,
    is_named: bool,
    energy_uj: Counter,
    /// For a card with no energy counter: the sum so far, and the last power with its time.
    integrated: (f64, Option<(Instant, f64)>),
    ecc: Kept<[Option<u64>; 2]>,
    clients: Clients,
    kfd: Option<Kfd>,
    table: Table,
}

impl Sensor for Card {
    fn known(&self) -> Device {
        self.known.clone()
    }

    fn read(&mut self) -> Device {
        let pci = self.card.below("device");
        if !std::mem::replace(&mut self.is_named, true) {
            self.identify(&pci);
        }
        let unread = match pci.text("power/runtime_status").as_deref() {
            _ if pci.link_name("driver").is_none() => {
                Some((Status::Failed, "the GPU or its driver is gone"))
            }
            Some("suspended" | "suspending") => Some((Status::Asleep, "powered down")),
            _ => None,
        };
        if let Some((status, problem)) = unread {
            self.integrated.1 = None;
            return self.known.without_readings(status, problem);
        }
        let (mut device, now) = (self.known.clone(), Instant::now());
        let sensors = pci.below("hwmon");
        let sensors = sensors.below(sensors.names().first().map_or("", String::as_str));
        self.add_sensors(&sensors, &mut device, now);
        add_link(&pci, &mut device);
        self.add_processes(&mut device, now);
        if device.vendor == Vendor::Amd {
            amd::add(&pci, &sensors, &mut device);
            [device.ecc_corrected_errors, device.ecc_uncorrected_errors] =
                self.ecc.get(now, ECC_PERIOD, || amd::ecc(&pci));
        } else {
            intel::add(&self.card, &mut device);
        }
        self.known = Device {
            status: Status::Ok,
            problem: None,
            processes_unknown: false,
            ..device.without_readings(Status::Ok, "")
        };
        device
    }
}

impl Card {
    pub fn new(
        host: &Arc<Host>,
        scanner: Arc<Scanner>,
        card: Folder,
        vendor: Vendor,
        bus: String,
    ) -> Self {
        Self {
            host: host.clone(),
            clients: Clients::new(scanner, card.below("device/drm").names()),
            kfd: (vendor == Vendor::Amd).then(|| Kfd::new(host, &bus)),
            card,
            known: Device { vendor, pci_bus_id: Some(bus), ..Device::default() },
            is_named: false,
            energy_uj: Counter::default(),
            integrated: (0.0, None),
            ecc: Kept::default(),
            table: Table::new(host.clone()),
        }
    }

    fn identify(&mut self, pci: &Folder) {
        let [vendor, model] =
            ["vendor", "device"].map(|name| pci.text(name).unwrap_or_default().replace("0x", ""));
        let maker = if self.known.vendor == Vendor::Amd { "AMD" } else { "Intel" };
        let listed = || {
            let root = Folder(self.host.path("usr/share"));
            let list = root.text("hwdata/pci.ids").or_else(|| root.text("misc/pci.ids"))?;
            Some(format!("{maker} {}", listed_name(&list, &vendor, &model)?))
        };
        let known = &mut self.known;
        known.name = pci
            .text("product_name")
            .or_else(listed)
            .or_else(|| Some(format!("{maker} GPU {vendor}:{model}")));
        // As ROCm writes it.
        known.uuid = pci.text("unique_id").map(|id| format!("GPU-{id}"));
        known.driver_version = pci.text("driver/module/version");
        known.virtualization = pci
            .number::<u32>("sriov_numvfs")
            .filter(|&count| count > 0)
            .map(|_| Virtualization::VgpuHost);
    }

    /// Some cards number their sensors from 2.
    fn add_sensors(&mut self, sensors: &Folder, device: &mut Device, now: Instant) {
        device.temperature_celsius = sensors.scaled(&["temp1_input", "temp2_input"], 1e3);
        let limit =
            if sensors.0.join("temp1_input").exists() { "temp1_crit" } else { "temp2_crit" };
        device.temperature_limit_celsius = sensors.scaled(&[limit], 1e3);
        device.power_limit_watts = sensors
            .scaled(&["power1_cap", "power1_max", "power2_max"], 1e6)
            .filter(|&watts| watts > 0.0);
        device.fan_rpm = sensors.number("fan1_input");
        device.fan_percent = sensors.scaled(&["pwm1"], 2.55).map(|percent| percent.round() as u32);

        let counted = sensors.number("energy1_input").or_else(|| sensors.number("energy2_input"));
        let energy_uj = self.energy_uj.update(now, counted);
        let from_energy = energy_uj.per_second().map(|microwatts| (microwatts / 1e3).round() / 1e3);
        device.power_watts =
            sensors.scaled(&["power1_average", "power1_input"], 1e6).or(from_energy);
        let (joules, last) = &mut self.integrated;
        if let (Some((then, earlier)), Some(watts)) = (*last, device.power_watts) {
            *joules += (earlier + watts) / 2.0 * (now - then).as_secs_f64();
        }
        *last = device.power_watts.map(|watts| (now, watts));
        let integrated = last.map(|_| (*joules * 1e3).round() / 1e3);
        device.energy_joules = energy_uj.total().map(|uj| uj as f64 / 1e6).or(integrated);
    }

    fn add_processes(&mut self, device: &mut Device, now: Instant) {
        self.clients.add(&self.host, device, now);
        let local: Vec<_> = device.processes.iter().map(|process| process.pid).collect();
        if let Some(kfd) = &self.kfd {
            kfd.add(&mut device.processes);
        } else {
            device.memory_used_bytes =
                memory_sum(&device.processes).filter(|_| !device.processes_unknown);
            device.memory_is_process_sum = device.memory_used_bytes.is_some();
        }
        let origin =
            |pid| if local.contains(&pid) { Origin::Proc } else { Origin::Driver("/dev/kfd") };
        self.table.describe(&mut device.processes, origin);
    }
}

fn add_link(pci: &Folder, device: &mut Device) {
    const GIGATRANSFERS: [f64; 6] = [2.5, 5.0, 8.0, 16.0, 32.0, 64.0];
    let speed =
        pci.text("current_link_speed").and_then(|text| text.split(' ').next()?.parse::<f64>().ok());
    device.pcie_generation = (1..)
        .zip(GIGATRANSFERS)
        .find(|&(_, known)| Some(known) == speed)
        .map(|(generation, _)| generation);
    device.pcie_width = pci.number("current_link_width").filter(|lanes| (1..=32).contains(lanes));
}

/// From `pci.ids`, where a vendor's models follow it, indented.
fn listed_name<'a>(list: &'a str, vendor: &str, model: &str) -> Option<&'a str> {
    let (vendor, model) = (format!("{vendor}  "), format!("\t{model}  "));
    let below = list.lines().skip_while(|line| !line.starts_with(&vendor)).skip(1);
    below
        .take_while(|line| line.starts_with(['\t', '#']))
        .find_map(|line| line.strip_prefix(&model))
}
