//! The set-up menu.

use std::collections::BTreeSet;

use super::App;
use super::dialog::Entry;
use crate::column::Column;
use crate::metric::Metric;
use crate::settings::{Layout, Settings, View};
use crate::source::Order;
use crate::{facts, units};

pub const LAYOUTS: [Layout; 3] = [Layout::Auto, Layout::Cards, Layout::Rows];
pub const PLOT_SECONDS: [u32; 6] = [30, 60, 120, 300, 900, 3600];
const INTERVALS_MS: [u32; 9] = [100, 200, 500, 1000, 2000, 5000, 10_000, 30_000, 60_000];
const CODEC_SECONDS: [i32; 5] = [-1, 0, 10, 30, 300];

/// The choice after or before `now`, which need not be one of them, going round.
pub fn next<T: Copy + PartialOrd>(choices: &[T], now: T, by: isize) -> T {
    let found = match by > 0 {
        true => choices.iter().find(|&&choice| choice > now).or(choices.first()),
        false => choices.iter().rfind(|&&choice| choice < now).or(choices.last()),
    };
    found.copied().unwrap_or(now)
}

pub enum Item {
    Heading(&'static str),
    Switch(&'static str, fn(&mut Settings) -> &mut bool),
    Interval,
    View,
    Layout,
    CodecTime,
    PlotTime,
    Plot(Metric),
    Column(Column),
    Gpu { uuid: String, name: String },
}

impl App {
    pub(super) fn setup_items(&self) -> Vec<Item> {
        let mut items = vec![
            Item::Heading("General"),
            Item::Interval,
            Item::Switch("Colour", |settings| &mut settings.color),
            Item::Switch("ASCII only", |settings| &mut settings.ascii),
            Item::Switch("Mouse", |settings| &mut settings.mouse),
            Item::Heading("Devices"),
            Item::View,
            Item::Layout,
            Item::Switch("Fahrenheit", |settings| &mut settings.fahrenheit),
            Item::Switch("Bus, driver and UUID", |settings| &mut settings.details),
            Item::CodecTime,
            Item::Heading("Plots"),
            Item::Switch("Show plots", |settings| &mut settings.plots),
            Item::PlotTime,
            Item::Switch("Newest on the left", |settings| &mut settings.plot_reversed),
        ];
        items.extend(Metric::ALL.map(Item::Plot));
        items.extend([
            Item::Heading("Processes"),
            Item::Switch("Show processes", |settings| &mut settings.processes),
            Item::Switch("Largest first", |settings| &mut settings.sort_descending),
        ]);
        items.extend(Column::ALL.map(Item::Column));
        items.push(Item::Heading("GPUs to show"));
        for sample in self.nodes.all.iter().map(|node| node.shown()) {
            items.extend(sample.devices.iter().filter_map(|device| {
                let name = format!("{} {} {}", sample.host, device.index, facts::name(device));
                Some(Item::Gpu { uuid: device.uuid.clone()?, name })
            }));
        }
        items
    }

    pub(super) fn setup_entry(&self, item: &Item) -> Entry {
        let settings = &self.settings;
        let switch = |is_on, text: String| Entry::line(if is_on { "[x]" } else { "[ ]" }, text);
        let choice = |name, value: String| Entry::line("< >", format!("{name}: {value}"));
        match item {
            Item::Heading(text) => Entry::heading(*text),
            Item::Switch(name, field) => switch(*field(&mut settings.clone()), (*name).into()),
            Item::Interval => {
                choice("Refresh", format!("every {} s", settings.interval().as_secs_f64()))
            }
            Item::View => choice("View", format!("{:?}", settings.view).to_lowercase()),
            Item::Layout => choice("Layout", format!("{:?}", settings.layout).to_lowercase()),
            Item::CodecTime => choice(
                "Idle EN and DE in the compute view",
                u64::try_from(settings.codec_seconds).map_or("always".into(), units::span),
            ),
            Item::PlotTime => choice("Time shown", units::span(settings.plot_seconds.into())),
            Item::Plot(metric) => switch(
                settings.plot_metrics.contains(metric),
                format!("{}  {}", metric.label(), metric.about()),
            ),
            Item::Column(column) => switch(
                !settings.hidden_columns.contains(column),
                format!("{:7}  {}", column.heading(), column.about()),
            ),
            Item::Gpu { uuid, name } => switch(!settings.hidden_gpus.contains(uuid), name.clone()),
        }
    }

    pub(super) fn change(&mut self, item: &Item, by: isize) {
        let s = &mut self.settings;
        match item {
            Item::Heading(_) => {}
            Item::Switch(_, field) => *field(s) ^= true,
            Item::Interval => {
                s.interval_ms = next(&INTERVALS_MS, s.interval_ms, by);
                if !self.source.obey(Order::Interval(s.interval())) {
                    self.warn("other hosts and recordings keep their rate; F12 saves this one");
                }
            }
            Item::View => s.view = next(&[View::Compute, View::Graphics], s.view, by),
            Item::Layout => s.layout = next(&LAYOUTS, s.layout, by),
            Item::CodecTime => s.codec_seconds = next(&CODEC_SECONDS, s.codec_seconds, by),
            Item::PlotTime => s.plot_seconds = next(&PLOT_SECONDS, s.plot_seconds, by),
            Item::Plot(metric) => toggle(&mut s.plot_metrics, *metric),
            Item::Column(column) => toggle(&mut s.hidden_columns, *column),
            Item::Gpu { uuid, .. } => toggle(&mut s.hidden_gpus, uuid.clone()),
        }
    }
}

fn toggle<T: Ord>(set: &mut BTreeSet<T>, member: T) {
    if !set.remove(&member) {
        set.insert(member);
    }
}
