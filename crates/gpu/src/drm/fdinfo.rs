//! One client's statistics, as the kernel's `drm-usage-stats.rst` defines them.

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Engine {
    /// In nanoseconds, or in cycles if there is a `total`.
    pub busy: u64,
    pub total: Option<u64>,
    /// How many engines the figure covers; 0 if that is not stated.
    pub capacity: u64,
}

#[derive(Debug, Default, PartialEq)]
pub struct Client {
    pub id: u64,
    pub bus: Option<String>,
    pub engines: BTreeMap<String, Engine>,
    pub memory_bytes: Option<u64>,
}

/// The keys for memory, the most telling first.
const MEMORY_KEYS: [&str; 3] = ["resident-", "memory-", "total-"];

pub fn parse(text: &str) -> Option<Client> {
    let (mut client, mut id) = (Client::default(), None);
    // For the card's own memory and then for the host's, by key.
    let mut memory = [[None::<u64>; MEMORY_KEYS.len()]; 2];
    for (key, value) in text.lines().filter_map(|line| line.strip_prefix("drm-")?.split_once(':')) {
        if key == "pdev" {
            client.bus = Some(value.trim().into());
        }
        let Some(number) = quantity(value) else { continue };
        if key == "client-id" {
            id = Some(number);
        } else if let Some(name) = key.strip_prefix("engine-capacity-") {
            client.engine(name).capacity = number;
        } else if let Some(name) = key.strip_prefix("engine-").or(key.strip_prefix("cycles-")) {
            client.engine(name).busy = number;
        } else if let Some(name) = key.strip_prefix("total-cycles-") {
            client.engine(name).total = Some(number);
        } else if let Some((index, region)) = (0..)
            .zip(MEMORY_KEYS)
            .find_map(|(index, start)| Some((index, key.strip_prefix(start)?)))
        {
            let place = match region.trim_end_matches(|c: char| c.is_ascii_digit()) {
                "vram" | "local" => 0,
                "system" | "gtt" => 1,
                _ => continue,
            };
            let sum: &mut Option<u64> = &mut memory[place][index];
            *sum = Some(sum.unwrap_or(0).saturating_add(number));
        }
    }
    // A built-in GPU has no memory of its own.
    Some(Client { id: id?, memory_bytes: memory.into_iter().flatten().flatten().next(), ..client })
}

impl Client {
    fn engine(&mut self, name: &str) -> &mut Engine {
        self.engines.entry(name.into()).or_default()
    }
}

fn quantity(value: &str) -> Option<u64> {
    let mut words = value.split_whitespace();
    let number: u64 = words.next()?.parse().ok()?;
    number.checked_mul(match words.next() {
        None | Some("ns") => 1,
        Some("KiB" | "kB") => 1 << 10,
        Some("MiB") => 1 << 20,
        Some(_) => return None,
    })
}
