//! Reads what `nvidia-smi -q` prints, as XML or as text.

use anyhow::Result;

/// The leaves of one GPU, in order. A path has lower-case words, as in `fb_memory_usage/used`.
#[derive(Clone, Debug, Default)]
pub struct Gpu(pub Vec<(String, String)>);

/// A number that both `nvidia-smi` and `wakeline top` show.
pub struct Field {
    /// In our JSON.
    pub name: &'static str,
    /// Of the stand-in for NVML.
    pub key: &'static str,
    /// Where it is in each version and form, separated by spaces. `*` ends a path to be summed over.
    pub paths: &'static str,
    /// How many of our units, and of NVML's, make one of `nvidia-smi`'s.
    pub units: (f64, f64),
    /// How far it may move within a second, in `nvidia-smi`'s unit.
    pub drift: f64,
}

const SAME: (f64, f64) = (1.0, 1.0);
const MIB: (f64, f64) = (1_048_576.0, 1_048_576.0);
const WATT: (f64, f64) = (1.0, 1000.0);
const KIB: (f64, f64) = (1024.0, 1.0);

const fn field(
    name: &'static str,
    key: &'static str,
    paths: &'static str,
    units: (f64, f64),
    drift: f64,
) -> Field {
    Field { name, key, paths, units, drift }
}

#[rustfmt::skip]
pub const FIELDS: &[Field] = &[
    field("utilization_percent", "gpu_util", "utilization/gpu_util utilization/gpu", SAME, 10.0),
    field("memory_utilization_percent", "memory_util", "utilization/memory_util utilization/memory", SAME, 10.0),
    field("encoder_percent", "encoder_util", "utilization/encoder_util utilization/encoder", SAME, 10.0),
    field("decoder_percent", "decoder_util", "utilization/decoder_util utilization/decoder", SAME, 10.0),
    field("memory_used_bytes", "memory_used", "fb_memory_usage/used", MIB, 16.0),
    field("memory_total_bytes", "memory_total", "fb_memory_usage/total", MIB, 1.0),
    field("sm_clock_mhz", "sm_clock", "clocks/sm_clock clocks/sm", SAME, 100.0),
    field("sm_clock_max_mhz", "sm_clock_max", "max_clocks/sm_clock max_clocks/sm", SAME, 0.0),
    field("memory_clock_mhz", "memory_clock", "clocks/mem_clock clocks/memory", SAME, 100.0),
    field("memory_clock_max_mhz", "memory_clock_max", "max_clocks/mem_clock max_clocks/memory", SAME, 0.0),
    field("power_watts", "power", "power_readings/power_draw gpu_power_readings/power_draw \
        gpu_power_readings/average_power_draw gpu_power_readings/instant_power_draw", WATT, 15.0),
    field("power_limit_watts", "power_limit",
        "power_readings/enforced_power_limit gpu_power_readings/current_power_limit", WATT, 0.01),
    field("temperature_celsius", "temperature", "temperature/gpu_temp temperature/gpu_current_temp", SAME, 2.0),
    field("temperature_limit_celsius", "temperature_slowdown", "temperature/gpu_temp_slow_threshold", SAME, 0.0),
    field("fan_percent", "fan", "fan_speed", SAME, 3.0),
    field("pcie_generation", "pcie_generation",
        "pci/pci_gpu_link_info/pcie_gen/current_link_gen pci/gpu_link_info/pcie_generation/current", SAME, 0.0),
    field("pcie_width", "pcie_width",
        "pci/pci_gpu_link_info/link_widths/current_link_width pci/gpu_link_info/link_width/current", SAME, 0.0),
    // Measured over 20 ms, so only whether there is a figure can be compared.
    field("pcie_tx_bytes_per_second", "pcie_tx", "pci/tx_util pci/tx_throughput", KIB, f64::INFINITY),
    field("pcie_rx_bytes_per_second", "pcie_rx", "pci/rx_util pci/rx_throughput", KIB, f64::INFINITY),
    field("ecc_corrected_errors", "ecc_corrected", "ecc_errors/volatile/single_bit/total \
        ecc_errors/volatile/sram_correctable* ecc_errors/volatile/dram_correctable*", SAME, 0.0),
    field("ecc_uncorrected_errors", "ecc_uncorrected", "ecc_errors/volatile/double_bit/total \
        ecc_errors/volatile/sram_uncorrectable* ecc_errors/volatile/dram_uncorrectable*", SAME, 0.0),
];

pub const NAME: &str = "product_name";
pub const UUID: &str = "uuid gpu_uuid";
pub const BUS: &str = "pci/pci_bus_id pci/bus_id";
pub const MIG_MEMORY: [(&str, &str, &str); 2] = [
    ("memory_used_bytes", "memory_used", "fb_memory_usage/used shared_fb_memory_usage/used"),
    ("memory_total_bytes", "memory_total", "fb_memory_usage/total shared_fb_memory_usage/total"),
];
pub const PID: &str = "pid process_id";
pub const PROCESS_MEMORY: &str = "used_memory process_id/used_gpu_memory";

impl Gpu {
    fn leaves<'a>(&'a self, paths: &'a str) -> impl Iterator<Item = (bool, &'a str)> {
        paths.split_whitespace().flat_map(|wanted| {
            let start = wanted.strip_suffix('*');
            let fits =
                move |path: &str| start.map_or(path == wanted, |start| path.starts_with(start));
            self.0
                .iter()
                .filter(move |(path, _)| fits(path))
                .map(move |(_, text)| (start.is_some(), text.as_str()))
        })
    }

    pub fn text<'a>(&'a self, paths: &'a str) -> Option<&'a str> {
        Some(self.leaves(paths).next()?.1)
    }

    /// `None` for `N/A` and the like.
    pub fn number(&self, paths: &str) -> Option<f64> {
        let parse = |text: &str| text.split([' ', 'x']).next()?.parse::<f64>().ok();
        let mut numbers =
            self.leaves(paths).filter_map(|(is_summed, text)| Some((is_summed, parse(text)?)));
        let (is_summed, first) = numbers.next()?;
        Some(if is_summed { first + numbers.map(|(_, number)| number).sum::<f64>() } else { first })
    }

    pub fn is_lost(&self) -> bool {
        self.text(FIELDS[0].paths) == Some("GPU is lost")
    }

    /// As in `0000:3b:00.0`.
    pub fn bus(&self) -> Option<String> {
        let (domain, rest) = self.text(BUS)?.split_once(':')?;
        Some(format!("{:04x}:{}", u32::from_str_radix(domain, 16).ok()?, rest.to_lowercase()))
    }

    /// The reasons that are active, such as `sw_power_cap`; `None` if none is reported.
    pub fn clock_reasons(&self) -> Option<Vec<&str>> {
        let all = self.0.iter().filter(|(_, text)| text.ends_with("Active")).filter_map(
            |(path, text)| {
                let leaf = path.strip_prefix("clocks_")?.rsplit('/').next()?;
                Some((leaf.rsplit("reason_").next()?, text == "Active"))
            },
        );
        let all: Vec<_> = all.collect();
        (!all.is_empty()).then(|| {
            all.into_iter().filter_map(|(name, is_active)| is_active.then_some(name)).collect()
        })
    }

    pub fn migs(&self) -> Vec<Gpu> {
        self.groups(["mig_devices/mig_device/", "mig_device/"])
    }

    pub fn processes(&self) -> Vec<Gpu> {
        self.groups(["processes/process_info/", "processes/"])
    }

    /// A group ends where its first leaf comes again.
    fn groups(&self, starts: [&str; 2]) -> Vec<Gpu> {
        let mut groups = Vec::<Gpu>::new();
        for (path, text) in &self.0 {
            let Some(leaf) = starts.iter().find_map(|start| path.strip_prefix(start)) else {
                continue;
            };
            match groups.last_mut().filter(|group| group.0[0].0 != leaf) {
                Some(group) => group.0.push((leaf.into(), text.clone())),
                None => groups.push(Gpu(vec![(leaf.into(), text.clone())])),
            }
        }
        groups
    }
}

pub fn parse_xml(xml: &str) -> Result<Vec<Gpu>> {
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let document = roxmltree::Document::parse_with_options(xml, options)?;
    let flatten = |gpu: roxmltree::Node<'_, '_>| {
        let leaves = gpu
            .descendants()
            .filter(|node| node.is_element() && node.first_element_child().is_none());
        let entry = |leaf: roxmltree::Node<'_, '_>| {
            let mut names: Vec<_> = leaf
                .ancestors()
                .take_while(|&node| node != gpu)
                .map(|node| node.tag_name().name())
                .collect();
            names.reverse();
            (names.join("/"), leaf.text().unwrap_or("").trim().into())
        };
        Gpu(leaves.map(entry).collect())
    };
    Ok(document
        .root_element()
        .children()
        .filter(|node| node.has_tag_name("gpu"))
        .map(flatten)
        .collect())
}

/// Each level is indented by four more spaces.
pub fn parse_text(text: &str) -> Vec<Gpu> {
    let (mut gpus, mut names) = (Vec::<Gpu>::new(), Vec::new());
    for line in text.lines() {
        let depth = (line.len() - line.trim_start().len()) / 4;
        if line.starts_with("GPU ") {
            gpus.push(Gpu::default());
        }
        let Some(gpu) = gpus.last_mut().filter(|_| depth > 0) else { continue };
        let (name, value) =
            line.split_once(" : ").map_or((line, None), |(name, value)| (name, Some(value)));
        names.truncate(depth - 1);
        names.push(name.trim().to_lowercase().replace(' ', "_"));
        gpu.0.extend(value.map(|value| (names.join("/"), value.trim().into())));
    }
    gpus
}
