//! The GPUs of an export, and which of them a process means by a CUDA ordinal.

use wakeline_model::{Gpu, Ordinal};
use wakeline_sqlite_scan::{Database, Error};

use super::{columns, each_row, text};

pub fn read(
    database: &Database,
    visible_devices: Option<&str>,
) -> Result<(Vec<Gpu>, Vec<Ordinal>), Error> {
    let (mut gpus, mut cuda_numbers) = (Vec::new(), Vec::new());
    let (names, c) = columns!(id, name, uuid, busLocation, cuDevice, smCount);
    each_row(database, "TARGET_INFO_GPU", names, |row| {
        let Some(id) = row.int(c.id).map(|id| id as u32) else { return };
        let uuid = text(row, c.uuid).filter(|uuid| uuid.contains(|c| c != '0' && c != '-'));
        gpus.push(Gpu { id, name: text(row, c.name), uuid, bus: text(row, c.busLocation) });
        // Adapters that CUDA cannot use claim to be its device 0.
        if row.int(c.smCount) != Some(0) {
            cuda_numbers.extend(row.int(c.cuDevice).map(|number| (number as u32, id)));
        }
    })?;

    let mut ordinals = Vec::new();
    let (names, c) = columns!(gpuId, cudaId, pid);
    each_row(database, "TARGET_INFO_CUDA_DEVICE", names, |row| {
        if let (Some(gpu), Some(ordinal)) = (row.int(c.gpuId), row.int(c.cudaId)) {
            let pid = row.int(c.pid).map(|pid| pid as u32);
            ordinals.push(Ordinal { pid, ordinal: ordinal as u32, gpu: gpu as u32 });
        }
    })?;

    let visible = visible_devices.and_then(|list| visible(list, &gpus, &cuda_numbers));
    let inferred = visible.unwrap_or(cuda_numbers);
    ordinals.extend(inferred.into_iter().map(|(ordinal, gpu)| Ordinal { pid: None, ordinal, gpu }));
    Ok((gpus, ordinals))
}

/// Ordinals with their GPUs under `CUDA_VISIBLE_DEVICES`; `None` if it names none of them.
fn visible(list: &str, gpus: &[Gpu], cuda_numbers: &[(u32, u32)]) -> Option<Vec<(u32, u32)>> {
    let find = |entry: &str| match entry.parse::<u32>() {
        Ok(number) if gpus.is_empty() => Some(number),
        Ok(number) => cuda_numbers.iter().find(|&&(known, _)| known == number).map(|&(_, id)| id),
        Err(_) => {
            let prefix = entry.strip_prefix("GPU-")?;
            let fits = |gpu: &&Gpu| gpu.uuid.as_ref().is_some_and(|uuid| uuid.starts_with(prefix));
            gpus.iter().find(fits).map(|gpu| gpu.id)
        }
    };
    // CUDA ignores the list from its first invalid entry on.
    let found: Vec<_> = (0..).zip(list.split(',').map(str::trim).map_while(find)).collect();
    (!found.is_empty()).then_some(found)
}
