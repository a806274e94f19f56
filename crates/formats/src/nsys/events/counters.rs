//! Sampled counters of GPUs, NICs and CPUs.

use rustc_hash::FxHashMap;
use wakeline_model::detail::{Attribute, Value, words};
use wakeline_model::{Event, Kind, Loss, NameId, Place, ProcessKey};
use wakeline_sqlite_scan::{Database, Error, Row, Value as Cell};

use super::super::{columns, each_row, text};
use super::Scan;

type Key = (i64, i64);

#[derive(Default)]
pub struct CounterNames {
    gpu_metrics: FxHashMap<Key, String>,
    nic_metrics: FxHashMap<Key, String>,
    cpu_counters: FxHashMap<i64, String>,
    nic_ids: FxHashMap<i64, i64>,
    nics: FxHashMap<i64, String>,
    components: FxHashMap<i64, String>,
}

fn id(row: &Row<'_>, column: usize) -> i64 {
    row.int(column).unwrap_or(0)
}

/// The name in `column`, with the unit in the next.
fn with_unit(row: &Row<'_>, column: usize) -> Option<String> {
    let name = text(row, column)?;
    Some(text(row, column + 1).map_or_else(|| name.clone(), |unit| format!("{name} [{unit}]")))
}

impl CounterNames {
    pub fn load(database: &Database) -> Result<Self, Error> {
        let mut all = Self::default();
        let pair = |row: &Row<'_>| (id(row, 0), id(row, 1));
        let columns = ["typeId", "metricId", "metricName"];
        each_row(database, "TARGET_INFO_GPU_METRICS", &columns, |row| {
            all.gpu_metrics.extend(text(row, 2).map(|name| (pair(row), name)));
        })?;
        let columns = ["metricsListId", "metricsIdx", "name", "unit"];
        each_row(database, "TARGET_INFO_NETWORK_METRICS", &columns, |row| {
            all.nic_metrics.extend(with_unit(row, 2).map(|name| (pair(row), name)));
        })?;
        each_row(database, "TARGET_INFO_PERF_METRIC", &["id", "name", "unit"], |row| {
            all.cpu_counters.extend(with_unit(row, 1).map(|name| (id(row, 0), name)));
        })?;
        each_row(database, "NIC_ID_MAP", &["globalId", "nicId"], |row| {
            all.nic_ids.extend([pair(row)]);
        })?;
        each_row(database, "TARGET_INFO_NIC_INFO", &["nicId", "name"], |row| {
            all.nics.extend(text(row, 1).map(|name| (id(row, 0), name)));
        })?;
        each_row(database, "TARGET_INFO_COMPONENT", &["componentId", "name", "instance"], |row| {
            let label = text(row, 1).map(|name| format!("{name} {}", id(row, 2)));
            all.components.extend(label.map(|label| (id(row, 0), label)));
        })?;
        Ok(all)
    }
}

/// Names already made for one partition.
#[derive(Default)]
struct Labels(FxHashMap<Key, NameId>);

impl Labels {
    fn get(&mut self, scan: &mut Scan, key: Key, make: impl FnOnce() -> String) -> NameId {
        *self.0.entry(key).or_insert_with(|| scan.out.name(make().as_bytes()))
    }
}

fn sample(
    scan: &mut Scan<'_, '_>,
    (kind, place): (Kind, Place),
    (metric, name): (i64, NameId),
    time: Option<i64>,
    value: Cell<'_>,
) -> Option<()> {
    let span = scan.instant(time)?;
    let value = match value {
        Cell::Integer(integer) => Value::Integer(integer),
        Cell::Real(real) => Value::Real(real),
        _ => {
            scan.out.lose(Loss::NoValue);
            return None;
        }
    };
    let track = scan.out.track(ProcessKey::NO_PID, place);
    let event = Event::new(kind, track, name, span, metric.try_into().unwrap_or(u32::MAX));
    scan.out.push(event, words(&Attribute::new(name, value)));
    Some(())
}

pub fn gpu_metrics(scan: Scan<'_, '_>) -> Result<(), Error> {
    let (names, c) = columns!(timestamp, typeId, metricId, value);
    let (known, mut metrics) = (&scan.lookups.counters, Labels::default());
    scan.rows(names, |scan, row| {
        let key = (id(row, c.typeId), id(row, c.metricId));
        let name = metrics.get(scan, key, || {
            known.gpu_metrics.get(&key).cloned().unwrap_or(format!("GPU metric {}", key.1))
        });
        let place = (Kind::GpuMetric, Place::GpuMetrics { gpu: key.0 as u32 & 0xFF });
        sample(scan, place, (key.1, name), row.int(c.timestamp), row.value(c.value))
    })
}

pub fn nic_metrics(scan: Scan<'_, '_>) -> Result<(), Error> {
    let (names, c) = columns!(start, globalId, portId, metricsListId, metricsIdx, value);
    let known = &scan.lookups.counters;
    let (mut metrics, mut ports) = (Labels::default(), Labels::default());
    scan.rows(names, |scan, row| {
        let key = (id(row, c.metricsListId), id(row, c.metricsIdx));
        let name = metrics.get(scan, key, || {
            known.nic_metrics.get(&key).cloned().unwrap_or(format!("NIC metric {}", key.1))
        });
        let (global_id, port) = (id(row, c.globalId), id(row, c.portId));
        let label = ports.get(scan, (global_id, port), || {
            let nic = known.nic_ids.get(&global_id).unwrap_or(&global_id);
            let nic = known.nics.get(nic).cloned().unwrap_or_else(|| nic.to_string());
            format!("NIC {nic} port {port}")
        });
        let place = (Kind::NicMetric, Place::Counters { label });
        sample(scan, place, (key.1, name), row.int(c.start), row.value(c.value))
    })
}

pub fn cpu_counters(scan: Scan<'_, '_>) -> Result<(), Error> {
    let (names, c) = columns!(start, componentId, eventId, count, metricId, value);
    let is_raw = scan.table.has_column("eventId");
    let (counter, value) = if is_raw { (c.eventId, c.count) } else { (c.metricId, c.value) };
    let known = &scan.lookups.counters;
    let (mut metrics, mut components) = (Labels::default(), Labels::default());
    scan.rows(names, |scan, row| {
        let (counter, component) = (id(row, counter), id(row, c.componentId));
        let name = metrics.get(scan, (counter, 0), || {
            known.cpu_counters.get(&counter).cloned().unwrap_or(format!("CPU counter {counter}"))
        });
        let label =
            components.get(scan, (component, 0), || match known.components.get(&component) {
                Some(name) => format!("Counters {name}"),
                None => format!("Counters component {component}"),
            });
        let place = (Kind::CpuCounter, Place::Counters { label });
        sample(scan, place, (counter, name), row.int(c.start), row.value(value))
    })
}
