//! The hardware and the versions that an export names. No environment variable is among them.

use std::collections::{BTreeMap, BTreeSet};

use wakeline_model::words::size;
use wakeline_sqlite_scan::{Database, Error};

use super::{columns, each_row, text};

/// Rows of `TARGET_INFO_SYSTEM_ENV`, each with its label.
pub const SETTINGS: [(&str, &str); 8] = [
    ("CpuDescription", "CPU model"),
    ("CpuCores", "CPU cores"),
    ("CpuArchitecture", "CPU architecture"),
    ("OsDescription", "Operating system"),
    ("SoftwareReleaseVersion", "OS kernel"),
    ("NvDriverVersion", "GPU driver"),
    ("CudaDriverVersion", "CUDA version of the driver"),
    ("OfedDriverVersion", "OFED version"),
];

pub fn read(
    database: &Database,
    exporter: Option<&str>,
) -> Result<BTreeMap<&'static str, String>, Error> {
    let mut all = BTreeMap::<_, BTreeSet<String>>::new();
    let mut add = |label, value: Option<String>| {
        let known = value.filter(|value| !["", "0", "unknown"].contains(&value.as_str()));
        known.into_iter().for_each(|value| _ = all.entry(label).or_default().insert(value));
    };
    add("Nsight Systems exporter", exporter.map(String::from));
    each_row(database, "TARGET_INFO_SYSTEM_ENV", &["name", "value"], |row| {
        let found = SETTINGS.iter().find(|(name, _)| row.bytes(0) == Some(name.as_bytes()));
        if let Some(&(name, label)) = found {
            add(label, text(row, 1).map(|value| spelled(name, value.trim())));
        }
    })?;
    let (names, c) = columns!(smCount, totalMemory, clockRate);
    each_row(database, "TARGET_INFO_GPU", names, |row| {
        let number = |column| row.int(column).filter(|&number| number > 0);
        // Adapters that CUDA cannot use have no multiprocessors.
        if let Some(count) = number(c.smCount) {
            add("GPU multiprocessors", Some(count.to_string()));
            add("GPU memory", number(c.totalMemory).map(|bytes| size(bytes as u64)));
            add("GPU clock limit", number(c.clockRate).map(|hz| format!("{} MHz", hz / 1_000_000)));
        }
    })?;
    Ok(all
        .into_iter()
        .map(|(label, values)| (label, Vec::from_iter(values).join(" and ")))
        .collect())
}

/// Older exports write the driver's version without its dots, and all write CUDA 12.4 as 12040.
fn spelled(name: &str, value: &str) -> String {
    let number = value.parse::<u32>().ok().filter(|&number| number >= 1000);
    match (name, number, value.len()) {
        ("CudaDriverVersion", Some(number), _) => {
            format!("{}.{}", number / 1000, number % 1000 / 10)
        }
        ("NvDriverVersion", Some(_), 5) => format!("{}.{}", &value[..3], &value[3..]),
        ("NvDriverVersion", Some(_), len @ (7 | 8)) => {
            format!("{}.{}.{}", &value[..3], &value[3..len - 2], &value[len - 2..])
        }
        _ => value.into(),
    }
}
