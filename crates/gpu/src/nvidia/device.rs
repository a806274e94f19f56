//! The readings of one GPU.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::activity::Activity;
use super::api::{Code, Handle, Nvml, Result, get};
use super::instances::{self, Mig};
use super::processes::{self, Usage};
use super::words;
use crate::counter::{Counter, Kept};
use crate::processes::{Host, Origin, Table, memory_sum};
use crate::sample::now_unix_ns;
use crate::worker::Sensor;
use crate::{Device, Status, Vendor, Virtualization, Xid};

const SM_CLOCK: u32 = 1;
const MEMORY_CLOCK: u32 = 2;
const SLOWDOWN_THRESHOLD: u32 = 1;
const XID_EVENTS: u64 = 0x8;
/// Received and sent, in KiB.
const NVLINK_COUNTERS: [u32; 2] = [139, 138];
/// For what seldom changes, and is slow to ask for.
const SELDOM: Duration = Duration::from_secs(5);
const PCIE_PERIOD: Duration = Duration::from_millis(500);

pub struct Gpu {
    nvml: Arc<Nvml>,
    index: u32,
    handle: Option<Handle>,
    /// What does not change, and the Xid errors so far.
    known: Device,
    events: Option<Handle>,
    seldom: Kept<Seldom>,
    /// `None` before the first reading.
    pcie: Option<Kept<[Option<u64>; 2]>>,
    energy_mj: Counter,
    nvlink_kib: [Counter; 2],
    activity: Option<Activity>,
    mig: Mig,
    usage: Usage,
    table: Table,
}

#[derive(Clone, Copy, Default)]
struct Seldom {
    limit_mw: Option<u32>,
    /// Corrected and uncorrected.
    ecc: [Option<u64>; 2],
    has_mig: bool,
}

impl Sensor for Gpu {
    fn known(&self) -> Device {
        self.known.clone()
    }

    fn read(&mut self) -> Device {
        let read = self.open().and_then(|handle| self.measure(handle));
        // Also from a lost GPU, whose last error tells why.
        self.note_xids();
        match read {
            Ok(device) => Device { xid_errors: self.known.xid_errors.clone(), ..device },
            Err(code) => self.known.without_readings(Status::Failed, code.to_string()),
        }
    }
}

impl Gpu {
    pub fn new(nvml: Arc<Nvml>, host: Arc<Host>, index: u32) -> Self {
        Self {
            nvml,
            index,
            handle: None,
            known: Device { vendor: Vendor::Nvidia, ..Device::default() },
            events: None,
            seldom: Kept::default(),
            pcie: None,
            energy_mj: Counter::default(),
            nvlink_kib: Default::default(),
            activity: None,
            mig: Mig::default(),
            usage: Usage::default(),
            table: Table::new(host),
        }
    }

    fn open(&mut self) -> Result<Handle> {
        if let Some(handle) = self.handle {
            return Ok(handle);
        }
        let (nvml, known) = (&*self.nvml, &mut self.known);
        let gpu = get(|handle| nvml.handle(self.index, handle))?;
        (known.name, known.uuid) = (nvml.name(gpu), nvml.uuid(gpu));
        known.driver_version = nvml.driver_version();
        let pci =
            get(|pci| nvml.pci_v3(gpu, pci)).or_else(|_| get(|pci| nvml.pci_v2(gpu, pci))).ok();
        known.pci_bus_id =
            pci.map(|pci| format!("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device));
        known.virtualization = match get(|mode| nvml.virtualization(gpu, mode)) {
            Ok(0) | Err(_) => None,
            Ok(1) => Some(Virtualization::Passthrough),
            Ok(2) => Some(Virtualization::VgpuGuest),
            Ok(3) => Some(Virtualization::VgpuHost),
            Ok(_) => Some(Virtualization::Other),
        };
        [known.sm_clock_max_mhz, known.memory_clock_max_mhz] =
            [SM_CLOCK, MEMORY_CLOCK].map(|kind| get(|mhz| nvml.max_clock(gpu, kind, mhz)).ok());
        known.temperature_limit_celsius =
            get(|celsius| nvml.threshold(gpu, SLOWDOWN_THRESHOLD, celsius)).ok().map(f64::from);
        self.events = self.events.or_else(|| get(|set| nvml.new_event_set(set)).ok());
        if self.events.is_some_and(|set| nvml.register(gpu, XID_EVENTS, set).is_ok()) {
            known.xid_errors.get_or_insert_default();
        }
        self.activity =
            Activity::is_offered(nvml, gpu).then(|| Activity::new(self.nvml.clone())).flatten();
        // A GPU that has not told its name is asked again, in case it recovers.
        self.handle = known.name.as_ref().map(|_| gpu);
        Ok(gpu)
    }

    fn measure(&mut self, gpu: Handle) -> Result<Device> {
        let (nvml, now) = (&*self.nvml, Instant::now());
        let (rates, memory) = (get(|rates| nvml.utilization(gpu, rates)), nvml.memory(gpu));
        check_health([rates.err(), memory.err()])?;
        let seldom = self.seldom.get(now, SELDOM, || Seldom {
            limit_mw: get(|mw| nvml.enforced_limit(gpu, mw))
                .or_else(|_| get(|mw| nvml.power_limit(gpu, mw)))
                .ok(),
            ecc: [0, 1].map(|kind| get(|count| nvml.ecc(gpu, kind, 0, count)).ok()),
            has_mig: get(|mode| nvml.mig_mode(gpu, mode, &mut 0)) == Ok(1),
        });
        let thousandths = |value: u32| f64::from(value) / 1000.0;
        self.known.power_limit_watts = seldom.limit_mw.map(thousandths);
        self.known.memory_total_bytes = memory.ok().map(|(_, total)| total);
        let reasons = get(|bits| nvml.event_reasons(gpu, bits))
            .or_else(|_| get(|bits| nvml.throttle_reasons(gpu, bits)));
        let energy_mj = self.energy_mj.update(now, get(|mj| nvml.energy(gpu, mj)).ok()).total();
        let mut device = Device {
            utilization_percent: rates.ok().map(|rates| rates.gpu),
            memory_utilization_percent: rates.ok().map(|rates| rates.memory),
            encoder_percent: get(|percent| nvml.encoder(gpu, percent, &mut 0)).ok(),
            decoder_percent: get(|percent| nvml.decoder(gpu, percent, &mut 0)).ok(),
            memory_used_bytes: memory.ok().map(|(used, _)| used),
            sm_clock_mhz: get(|mhz| nvml.clock(gpu, SM_CLOCK, mhz)).ok(),
            memory_clock_mhz: get(|mhz| nvml.clock(gpu, MEMORY_CLOCK, mhz)).ok(),
            throttle_reasons: reasons.ok().map(words::throttle_reasons),
            power_watts: get(|mw| nvml.power(gpu, mw)).ok().map(thousandths),
            energy_joules: energy_mj.map(|mj| mj as f64 / 1000.0),
            temperature_celsius: nvml.temperature(gpu).ok(),
            fan_percent: get(|percent| nvml.fan(gpu, percent)).ok(),
            pcie_generation: get(|generation| nvml.pcie_generation(gpu, generation)).ok(),
            pcie_width: get(|lanes| nvml.pcie_width(gpu, lanes)).ok(),
            ecc_corrected_errors: seldom.ecc[0],
            ecc_uncorrected_errors: seldom.ecc[1],
            ..self.known.clone()
        };
        if let Some(activity) = &mut self.activity {
            activity.update(now, |sample| nvml.gpm_take(gpu, sample)).fill(&mut device);
        }
        self.add_traffic(gpu, &mut device, now);
        self.add_processes(gpu, &mut device, seldom.has_mig, now)?;
        // With unified memory the only other figure is the host's, which is not the GPU's use.
        if memory == Err(Code::NOT_SUPPORTED) && !device.processes_unknown {
            device.memory_used_bytes = memory_sum(&device.processes);
            device.memory_is_process_sum = device.memory_used_bytes.is_some();
        }
        Ok(device)
    }

    /// For the rates that performance monitoring has not given.
    fn add_traffic(&mut self, gpu: Handle, device: &mut Device, now: Instant) {
        let nvml = &*self.nvml;
        if device.nvlink_rx_bytes_per_second.is_none() {
            let mut values = nvml.counters(gpu, NVLINK_COUNTERS).into_iter();
            [device.nvlink_rx_bytes_per_second, device.nvlink_tx_bytes_per_second] =
                self.nvlink_kib.each_mut().map(|counter| {
                    let kib = counter.update(now, values.next().flatten()).per_second()?;
                    Some((kib * 1024.0).round() as u64)
                });
        }
        // Each call measures for 20 ms, which the first screen need not wait for. The byte counters
        // are no way out: at full speed, 32 bits would wrap several times between two samples.
        match &mut self.pcie {
            None => self.pcie = Some(Kept::default()),
            Some(kept) if device.pcie_rx_bytes_per_second.is_none() => {
                let rate = |direction| {
                    get(|kb| nvml.pcie_rate(gpu, direction, kb)).ok().map(|kb| u64::from(kb) * 1024)
                };
                [device.pcie_tx_bytes_per_second, device.pcie_rx_bytes_per_second] =
                    kept.get(now, PCIE_PERIOD, || [0, 1].map(rate));
            }
            Some(_) => {}
        }
    }

    fn add_processes(
        &mut self,
        gpu: Handle,
        device: &mut Device,
        has_mig: bool,
        now: Instant,
    ) -> Result<()> {
        let nvml = &self.nvml;
        let slices = if has_mig { self.mig.read(nvml, gpu, device, now) } else { Vec::new() };
        if device.virtualization == Some(Virtualization::VgpuHost) {
            device.instances.extend(instances::vgpus(
                nvml,
                gpu,
                device.instances.last().map_or(0, |last| last.index + 1),
            ));
        }
        match processes::list(nvml, gpu, &slices) {
            Ok(processes) => device.processes = processes,
            Err(Code::LOST) => return Err(Code::LOST),
            Err(_) => {
                device.processes_unknown = true;
                return Ok(());
            }
        }
        self.usage.add(nvml, gpu, device, now);
        self.table.describe(&mut device.processes, |_| Origin::Driver("/dev/nvidia"));
        Ok(())
    }

    fn note_xids(&mut self) {
        /// A storm of errors must not keep the readings from coming.
        const MOST: usize = 256;
        let (Some(set), Some(errors)) = (self.events, &mut self.known.xid_errors) else { return };
        let events = std::iter::from_fn(|| get(|event| self.nvml.next_event(set, event, 0)).ok());
        for code in
            events.take(MOST).filter(|event| event.kind == XID_EVENTS).map(|event| event.data)
        {
            let index = errors.iter().position(|xid| xid.code == code).unwrap_or_else(|| {
                errors.push(Xid {
                    code,
                    meaning: words::xid(code).map(String::from),
                    ..Xid::default()
                });
                errors.len() - 1
            });
            errors[index].count += 1;
            errors[index].last_time_unix_ns = now_unix_ns();
        }
    }
}

/// Tells errors of the whole device from those of one reading.
fn check_health(errors: [Option<Code>; 2]) -> Result<()> {
    let is_fatal = |code: &Code| matches!(code.0, 1 | 9 | 15 | 16 | 18 | 28);
    match errors.into_iter().flatten().find(is_fatal) {
        Some(code) => Err(code),
        None if errors == [Some(Code::UNKNOWN); 2] => Err(Code::UNKNOWN),
        None => Ok(()),
    }
}
