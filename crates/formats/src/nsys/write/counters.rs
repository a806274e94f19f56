//! Samples of counters, and the tables that name them.

use rusqlite::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use wakeline_model::detail::{self, Attribute};
use wakeline_model::{Kind, NameId, Record};

use super::Writer;
use super::database::cells;
use crate::tables::{Seat, Spot, Value};

#[derive(Default)]
pub struct Known {
    /// By kind, GPU and name.
    metrics: FxHashMap<(Kind, u32, NameId), u32>,
    taken: FxHashSet<(Kind, u32, u32)>,
    /// By kind and the seat's number.
    subjects: FxHashMap<(Kind, u32), i64>,
}

impl Known {
    /// The source's own id, unless another metric has it. Also tells whether it is new.
    fn metric(&mut self, (kind, gpu, name): (Kind, u32, NameId), own: u32) -> (u32, bool) {
        let count = self.metrics.len();
        let id = *self.metrics.entry((kind, gpu, name)).or_insert_with(|| {
            let mut ids = [own].into_iter().chain(count as u32..);
            ids.find(|&id| self.taken.insert((kind, gpu, id))).expect("ids outnumber metrics")
        });
        (id, self.metrics.len() > count)
    }
}

/// Undoes the reader's `{prefix}{name}{separator}{number}`, where a label is of that form.
fn split<'a>(label: &'a str, prefix: &str, separator: &str) -> (&'a str, u32) {
    let rest = label.strip_prefix(prefix).unwrap_or(label);
    let parts = rest.rsplit_once(separator);
    parts.and_then(|(name, number)| Some((name, number.parse().ok()?))).unwrap_or((rest, 0))
}

impl Writer<'_> {
    #[rustfmt::skip]
    pub(super) fn counter(&mut self, record: Record<'_>, seat: &Seat) -> Result<()> {
        let (event, out) = (record.event, &mut self.database);
        let (kind, time, name) = (event.kind(), event.start, self.catalog.names.text(event.name));
        let value = match record.detail::<Attribute>().value() {
            detail::Value::Integer(integer) => Value::Integer(integer),
            detail::Value::Real(real) => Value::Real(real),
            _ => Value::Null,
        };
        let gpu = seat.device.filter(|_| kind == Kind::GpuMetric).unwrap_or(0);
        let (metric, is_new) = self.counters.metric((kind, gpu, event.name), event.tag);
        if kind == Kind::GpuMetric {
            if is_new {
                out.insert("TARGET_INFO_GPU_METRICS", &[cells![typeId = gpu, sourceId = gpu, typeName: TEXT, metricId = metric, metricName: TEXT = name]])?;
            }
            return out.insert("GPU_METRICS", &[cells![rawTimestamp, timestamp = time, typeId = gpu, metricId = metric, value = value]]);
        }
        let next = self.counters.subjects.len() as i64;
        let subject = *self.counters.subjects.entry((kind, seat.number)).or_insert(next);
        let label = if let Spot::Counters { label } = &seat.spot { label } else { "" };
        if kind == Kind::NicMetric {
            let (nic, port) = split(label, "NIC ", " port ");
            if is_new {
                out.insert("TARGET_INFO_NETWORK_METRICS", &[cells![metricsListId = 0, metricsIdx = metric, name: TEXT = name, description: TEXT, unit: TEXT]])?;
            }
            if subject == next {
                out.insert("NIC_ID_MAP", &[cells![nicId = subject, globalId = subject]])?;
                out.insert("TARGET_INFO_NIC_INFO", &[cells![GUID, nicId = subject, name: TEXT = nic]])?;
            }
            return out.insert("NET_NIC_METRIC", &[cells![
                start = time, end = time, globalId = subject, portId = port, metricsListId = 0, metricsIdx = metric, value = value,
            ]]);
        }
        if is_new {
            out.insert("TARGET_INFO_PERF_METRIC", &[cells![id = metric, name: TEXT = name, description: TEXT, unit: TEXT]])?;
        }
        if subject == next {
            let (component, instance) = split(label, "Counters ", " ");
            out.insert("TARGET_INFO_COMPONENT", &[cells![componentId = subject, name: TEXT = component, instance = instance]])?;
        }
        let sample: &[_] = cells![start = time, end = time, vmId, componentId = subject];
        match value {
            Value::Integer(count) => out.insert("PERF_EVENT_CPU_RAW_EVENT", &[sample, cells![eventId = metric, count = count]]),
            _ => out.insert("PERF_EVENT_CPU_METRIC_EVENT", &[sample, cells![metricId = metric, value: REAL = value]]),
        }
    }
}
