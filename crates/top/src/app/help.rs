//! The pages that are only read: help, and the details of a device or process.

use super::App;
use super::dialog::Entry;
use crate::column::Column;
use crate::metric::Metric;
use crate::settings::View;
use crate::{facts, units};

const KEYS: [(&str, &str); 18] = [
    ("c g", "the compute view, the graphics view"),
    ("F1 h  F2", "help, set-up"),
    ("F3 /  n", "search the processes, find the next"),
    ("F4 \\", "filter them: words, idle, gpu:3"),
    ("F5 F6", "start and stop a recording, or the selected one's trace"),
    ("F7 s  + -", "sort by a column; smallest first, largest first"),
    ("F9", "signal the selected process"),
    ("F10 q", "quit; Esc too, once nothing is selected or filtered"),
    ("F12", "save the settings"),
    ("arrows j k", "select a process, scroll the commands"),
    ("Tab  Enter", "next device; all about it and the selected process"),
    ("Space , .", "pause; step back and forth (10 s in a replay)"),
    ("< >", "replay slower, faster"),
    ("z Z", "more or less time in the plots"),
    ("v  i", "cards or rows; bus, driver and UUID"),
    ("p  P", "plots and processes on or off"),
    ("Ctrl-L", "draw the screen again"),
    ("mouse", "click a device, process, heading or key; the wheel scrolls"),
];

const MARKS: [(&str, &str); 4] = [
    ("C G", "a process's type: compute, graphics"),
    ("idle", "the process holds memory, but has done no work for 30 s"),
    ("n/a", "the device or the system does not tell"),
    ("+", "the true value may be higher; a note says why"),
];

pub fn help() -> Vec<Entry> {
    let line = |(label, text): (&str, &str)| Entry::line(label, text);
    let mut entries = Vec::from(KEYS.map(line));
    entries.push(Entry::heading("Gauges and plots"));
    entries.extend(Metric::ALL.map(|metric| line((metric.label(), metric.about()))));
    entries.push(Entry::heading("Marks"));
    entries.extend(MARKS.map(line));
    entries
}

impl App {
    pub(super) fn details(&self) -> Vec<Entry> {
        let (mut entries, rows, tiles) = (Vec::new(), self.rows(), self.tiles());
        if let Some(row) = self.selection(&rows).map(|at| rows[at]) {
            entries.push(Entry::heading("Process"));
            let columns =
                Column::ALL.into_iter().filter(|&c| c != Column::Host && c != Column::Job);
            entries.extend(columns.map(|c| Entry::line(c.about(), c.text(row))));
            let places = [("Slurm job", &row.process.job), ("container", &row.process.container)];
            entries.extend(places.iter().filter_map(|(k, id)| Some(Entry::line(*k, id.as_ref()?))));
        }
        let Some(tile) = tiles.get(self.focus(&tiles)) else { return entries };
        let sample = tile.node.shown();
        if let Some(device) = tile.device {
            let name = format!("GPU {} of {}: {}", device.index, sample.host, facts::name(device));
            entries.push(Entry::heading(name));
            entries.extend(facts::alerts(device).into_iter().map(|a| Entry::line("note", a.1)));
            for xid in device.xid_errors.iter().flatten() {
                let last = units::time(xid.last_time_unix_ns, "last at %F %T UTC");
                entries.push(Entry::line(format!("Xid {}", xid.code), last));
            }
            let is_gauge = |metric: &Metric| {
                [View::Compute, View::Graphics].iter().any(|view| view.gauges().contains(metric))
            };
            entries.extend(Metric::ALL.into_iter().filter(is_gauge).map(|metric| {
                Entry::line(metric.label(), metric.full(device, self.settings.fahrenheit))
            }));
            let more = facts::readings(device).into_iter().chain(facts::identity(device));
            entries.extend(more.map(|(label, text)| Entry::line(label, text.trim_start())));
            for instance in &device.instances {
                let memory = units::memory(instance.memory_used_bytes, instance.memory_total_bytes);
                let uuid = instance.uuid.as_deref().unwrap_or_default();
                let text = format!("{}, {memory} {uuid}", facts::instance_name(instance));
                entries.push(Entry::line(format!("{}.{}", device.index, instance.index), text));
            }
        }
        if !sample.notes.is_empty() || tile.device.is_none() {
            entries.push(Entry::heading(&sample.host));
            entries.extend(sample.notes.iter().map(|note| Entry::line("note", note)));
        }
        entries
    }
}
