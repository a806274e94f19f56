//! The devices and their processes as plain text.

use unicode_width::UnicodeWidthStr;
use wakeline_gpu::{Device, Status};
use wakeline_model::Result;
use wakeline_model::text::natural_order;

use super::{Print, Sink};
use crate::column::{Column, Row};
use crate::draw::{fitted, shown};
use crate::metric::Metric;
use crate::settings::Settings;
use crate::source::Report;
use crate::{facts, units};

/// Prints the last sample of each host when the run ends.
pub struct Table {
    settings: Settings,
    /// Of the terminal. In a pipe, nothing is cut.
    width: Option<usize>,
    print: Print,
    reports: Vec<Report>,
}

impl Sink for Table {
    fn take(&mut self, report: &Report) -> Result<()> {
        self.reports.retain(|old| old.sample.host != report.sample.host);
        self.reports.push(report.clone());
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        if self.reports.iter().all(|report| report.sample.devices.is_empty()) {
            return Ok(());
        }
        let host = |report: &Report| report.sample.host.clone().into_bytes();
        self.reports.sort_by(|a, b| natural_order(&host(a), &host(b)));
        (self.print)(&[self.title(), self.devices(), self.processes()].concat())
    }
}

impl Table {
    pub fn new(settings: Settings, width: Option<usize>, print: Print) -> Self {
        Self { settings, width, print, reports: Vec::new() }
    }

    fn title(&self) -> String {
        let samples = || self.reports.iter().map(|report| &report.sample);
        let time = samples().map(|sample| sample.time_unix_ns).max().unwrap_or(0);
        let mut words = vec![units::time(time, "%F %T UTC")];
        if let [Report { sample, .. }] = &self.reports[..] {
            words.insert(0, sample.host.clone());
        }
        words.extend(samples().find_map(|sample| Some(format!("job {}", sample.job.as_ref()?))));
        words.extend(samples().any(|sample| sample.simulated).then(|| "SIMULATED".into()));
        format!("{}\n", shown(&words.join("  "), self.settings.ascii))
    }

    fn devices(&self) -> String {
        let gauges = self.settings.view.gauges();
        let labels = gauges.iter().map(|gauge| (gauge.label(), true));
        let headings = [("HOST", false), ("GPU", true), ("NAME", false)].into_iter().chain(labels);
        let headings: Vec<_> = headings.chain([("NOTES", false)]).collect();
        let mut rows = Vec::new();
        for Report { sample, reachable } in &self.reports {
            let mut add = |number: String, device: &Device, gauges: &[Metric], notes: String| {
                let mut row = vec![sample.host.clone(), number, facts::name(device).into()];
                row.extend(gauges.iter().map(|gauge| gauge.full(device, self.settings.fahrenheit)));
                row.resize(headings.len() - 1, String::new());
                rows.push([row, vec![notes]].concat());
            };
            for device in &sample.devices {
                let alerts = facts::alert_line(device).map(|line| line.1);
                let gauges = if device.status == Status::Ok { gauges } else { &[] };
                add(device.index.to_string(), device, gauges, alerts.unwrap_or_default());
                for instance in &device.instances {
                    let number = format!("{}.{}", device.index, instance.index);
                    add(
                        number,
                        &facts::as_device(instance),
                        &gauges[..gauges.len().min(2)],
                        "".into(),
                    );
                }
            }
            if sample.devices.is_empty() {
                let name = Some(if *reachable { "no GPU" } else { "unreachable" }.into());
                add(
                    "-".into(),
                    &Device { name, ..Device::default() },
                    &[],
                    sample.notes.join("; "),
                );
            }
        }
        // A fault must not be cut off, so the terminal may wrap these lines.
        self.aligned(&headings, rows, None)
    }

    fn processes(&self) -> String {
        let mut rows = Vec::new();
        for (node, Report { sample, .. }) in self.reports.iter().enumerate() {
            for device in &sample.devices {
                let row = |process| Row { node, host: &sample.host, device, process };
                rows.extend(device.processes.iter().map(row));
            }
        }
        if rows.is_empty() || !self.settings.processes {
            return String::new();
        }
        let is_shown = |c: &Column| *c == Column::Host || !self.settings.hidden_columns.contains(c);
        let columns: Vec<_> = Column::ALL.into_iter().filter(is_shown).collect();
        let headings: Vec<_> = columns.iter().map(|&c| (c.heading(), c.is_set_right())).collect();
        let texts = |row| columns.iter().map(|column| column.text(row)).collect();
        let rows = rows.into_iter().map(texts).collect();
        format!("\n{}", self.aligned(&headings, rows, self.width))
    }

    /// Each heading says whether its column is set right. The first, the host, needs several hosts.
    fn aligned(
        &self,
        headings: &[(&str, bool)],
        mut rows: Vec<Vec<String>>,
        cut: Option<usize>,
    ) -> String {
        rows.insert(0, headings.iter().map(|heading| heading.0.into()).collect());
        rows.iter_mut().flatten().for_each(|cell| *cell = shown(cell, self.settings.ascii).into());
        let width = |at: usize| rows.iter().map(|row| row[at].width()).max().unwrap_or(0);
        let widths: Vec<_> = (0..headings.len()).map(width).collect();
        let line = |row: &Vec<String>| {
            let cells = (usize::from(self.reports.len() == 1)..row.len()).map(|at| {
                let (cell, padding) = (&row[at], " ".repeat(widths[at] - row[at].width()));
                if headings[at].1 { padding + cell } else { format!("{cell}{padding}") }
            });
            let line = cells.collect::<Vec<_>>().join("  ");
            format!("{}\n", fitted(line.trim_end(), cut.unwrap_or(usize::MAX), self.settings.ascii))
        };
        rows.iter().map(line).collect()
    }
}
