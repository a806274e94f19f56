//! A row for each device of each sample.

use wakeline_gpu::Device;
use wakeline_model::{Cell, Result};
use wakeline_render::{Format, Medium, Writer};

use super::readings::READINGS;
use super::{Print, Sink};
use crate::facts;
use crate::source::Report;

const BEFORE: &str = "time_unix_ns host simulated index name uuid status";
const AFTER: &str =
    "utilization_is_partial memory_is_process_sum throttle_reasons xid_errors pids problem";

pub struct Csv {
    writer: Box<dyn Writer>,
    text: String,
    print: Print,
}

impl Csv {
    pub fn new(print: Print) -> Result<Self> {
        let names = BEFORE.split(' ').chain(READINGS.iter().map(|reading| reading.field));
        let columns: Vec<_> = names.chain(AFTER.split(' ')).map(String::from).collect();
        let mut text = String::new();
        // Escaped as for a terminal wherever it goes: a stream is followed with `tail -f`.
        let writer =
            Format::parse("csv")?.begin(&columns, Medium::Terminal { width: 0 }, &mut text);
        Ok(Self { writer, text, print })
    }
}

impl Sink for Csv {
    fn take(&mut self, Report { sample, reachable }: &Report) -> Result<()> {
        let nothing = Device::default();
        let devices = sample.devices.iter().map(Some);
        for found in devices.chain(sample.devices.is_empty().then_some(None)) {
            let device = found.unwrap_or(&nothing);
            let (status, problem) = match found {
                Some(_) => (facts::status(device.status), device.problem.clone()),
                None if *reachable => ("no_gpu", Some(sample.notes.join("; "))),
                None => ("unreachable", Some(sample.notes.join("; "))),
            };
            let flag = |flag: bool| Cell::text(flag.to_string());
            let list = |items: Option<Vec<String>>| {
                items.map_or(Cell::Unknown, |items| Cell::text(items.join(";")))
            };
            let mut cells = vec![
                Cell::Id(sample.time_unix_ns),
                Cell::text(&sample.host),
                flag(sample.simulated),
                found.map_or(Cell::Unknown, |device| Cell::id(device.index)),
                device.name.as_ref().map_or(Cell::Unknown, Cell::text),
                device.uuid.as_ref().map_or(Cell::Unknown, Cell::text),
                Cell::text(status),
            ];
            cells.extend(READINGS.iter().map(|reading| number((reading.value)(device))));
            let xids = device.xid_errors.as_ref();
            let pids = found.filter(|device| !device.processes_unknown).map(|d| &d.processes);
            cells.extend([
                flag(device.utilization_is_partial),
                flag(device.memory_is_process_sum),
                list(device.throttle_reasons.clone()),
                list(xids.map(|all| all.iter().map(|xid| xid.code.to_string()).collect())),
                list(pids.map(|all| all.iter().map(|process| process.pid.to_string()).collect())),
                problem.map_or(Cell::Empty, Cell::text),
            ]);
            self.writer.row(&cells, &mut self.text);
        }
        (self.print)(&std::mem::take(&mut self.text))
    }
}

fn number(value: Option<f64>) -> Cell<'static> {
    match value {
        None => Cell::Unknown,
        Some(value) if value.fract() == 0.0 => Cell::whole(value as i128),
        Some(value) => Cell::Number { scaled: (value * 1000.0).round() as i128, places: 3 },
    }
}
