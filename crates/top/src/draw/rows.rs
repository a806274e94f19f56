//! One line for each device, when there are too many for cards.

use ratatui::layout::Rect;
use wakeline_gpu::{Device, Instance, Status};

use super::canvas::{Canvas, Hit, Pen, scrolled};
use super::theme::{Tone, gauge_tones};
use super::{plot, position, vacancy};
use crate::app::{App, Tile};
use crate::metric::Metric;
use crate::{facts, units};

const TRAFFIC_WIDTH: u16 = 12;

/// A tile, or one of its instances.
type Line<'a> = (Tile<'a>, Option<&'a Instance>);

pub fn lines<'a>(tiles: &[Tile<'a>]) -> Vec<Line<'a>> {
    let of = |&tile: &Tile<'a>| {
        let instances = tile.device.into_iter().flat_map(|device| &device.instances);
        std::iter::once((tile, None)).chain(instances.map(move |instance| (tile, Some(instance))))
    };
    tiles.iter().flat_map(of).collect()
}

/// Zero leaves a column out.
#[derive(Default)]
struct Widths {
    host: u16,
    number: u16,
    name: u16,
    /// Of the value and of the bar.
    gauges: Vec<(u16, u16)>,
    history: u16,
    pcie: u16,
    nvlink: u16,
}

impl Widths {
    /// Hands out the columns of the screen, to what matters most first.
    fn new(canvas: &Canvas, width: u16, app: &App, lines: &[Line]) -> Self {
        let any = |is: fn(&Device) -> bool| {
            u16::from(lines.iter().filter_map(|(tile, _)| tile.device).any(is))
        };
        let most = |text: &dyn Fn(&Line) -> u16| lines.iter().map(text).max().unwrap_or(0);
        let value = |metric: &Metric| match metric {
            Metric::Utilization => 4 + any(|device| device.utilization_is_partial),
            Metric::Memory => 5 + any(|device| device.memory_is_process_sum),
            Metric::Clock => 7,
            Metric::Fan => 4 + 3 * any(|d| d.fan_percent.is_none() && d.fan_rpm.is_some()),
            Metric::Power => 4 + any(|d| d.power_limit_watts.or(d.power_watts) >= Some(900.0)),
            Metric::Temperature => 5,
            _ => 4,
        };
        let mut widths = Self {
            number: most(&|line| number(line).len() as u16).max(3),
            gauges: app.settings.view.gauges().iter().map(|metric| (value(metric), 0)).collect(),
            ..Self::default()
        };
        let values: u16 = widths.gauges.iter().map(|gauge| gauge.0 + 1).sum();
        let mut spare = width.saturating_sub(widths.number + 2 + values);
        let mut grow = |column: &mut u16, to: u16| {
            let cost = to.saturating_sub(*column) + u16::from(*column == 0);
            if to > *column && cost <= spare {
                (*column, spare) = (to, spare - cost);
            }
        };
        let host = most(&|line| canvas.width(&line.0.node.shown().host)).max(4);
        let host = if app.nodes.all.len() > 1 { host } else { 0 };
        let name = most(&|line| canvas.width(&name(line))).max(4);
        let (mut notes, mut small_bars, plots) = (0, 0, u16::from(app.settings.plots));
        grow(&mut widths.host, host.min(12));
        grow(&mut notes, 12);
        grow(&mut widths.gauges[0].1, 6);
        grow(&mut widths.gauges[1].1, 6);
        grow(&mut widths.name, name.min(9));
        (10..=name.min(20)).for_each(|to| grow(&mut widths.name, to));
        grow(&mut widths.host, host.min(24));
        grow(&mut widths.history, 15 * plots);
        (7..=10).for_each(|to| widths.gauges[..2].iter_mut().for_each(|g| grow(&mut g.1, to)));
        grow(&mut small_bars, 6 * (widths.gauges.len() as u16 - 2) - 1);
        widths.gauges[2..].iter_mut().for_each(|gauge| gauge.1 = small_bars.min(5));
        grow(&mut widths.pcie, TRAFFIC_WIDTH);
        grow(&mut widths.nvlink, TRAFFIC_WIDTH * any(|d| d.nvlink_rx_bytes_per_second.is_some()));
        grow(&mut widths.name, name.min(32));
        (13..=24).for_each(|to| grow(&mut notes, to));
        for to in 11..=30 {
            widths.gauges[..2].iter_mut().for_each(|gauge| grow(&mut gauge.1, to));
            grow(&mut widths.history, 2 * to * plots);
        }
        widths
    }
}

fn number((tile, instance): &Line) -> String {
    match (tile.device, instance) {
        (Some(device), Some(instance)) => format!("{}.{}", device.index, instance.index),
        (Some(device), None) => device.index.to_string(),
        (None, _) => "-".into(),
    }
}

fn name((tile, instance): &Line) -> String {
    let name = tile.device.map_or("", facts::name);
    let makers = ["NVIDIA ", "GeForce ", "AMD ", "Instinct ", "Intel(R) ", "Intel "];
    let short = makers.iter().fold(name, |name, maker| name.trim_start_matches(maker));
    instance.map_or_else(|| short.into(), facts::instance_name)
}

pub fn rows(canvas: &mut Canvas, area: Rect, app: &App, lines: &[Line], focus: Tile) {
    let widths = Widths::new(canvas, area.width, app, lines);
    let page = usize::from(area.height.saturating_sub(1));
    let at = lines.iter().position(|(tile, _)| tile.key() == focus.key());
    let last = lines.iter().rposition(|(tile, _)| tile.key() == focus.key());
    let top = scrolled(canvas.drawn.devices_top, last, page, lines.len());
    let top = scrolled(top, at, page, lines.len());
    canvas.drawn.devices_top = top;

    let mut pen = canvas.pen(area, 0);
    if let Some(position) = position(top, page, lines.len()) {
        pen.at_end(&position, Tone::Accent, None);
    }
    pen.skip(1);
    let mut heading = |text: &str, width, is_right| {
        if width > 0 {
            pen.cell(text, width, is_right, Tone::Strong);
        }
    };
    heading("HOST", widths.host, false);
    heading("GPU", widths.number, true);
    heading("NAME", widths.name, false);
    for (metric, &(value, bar)) in app.settings.view.gauges().iter().zip(&widths.gauges) {
        heading(metric.label(), value, true);
        heading("", bar, false);
    }
    let span = units::span(plot::span_seconds(&app.settings).into());
    heading(&format!("SM, last {span}"), widths.history, false);
    heading("PCIe rx/tx", widths.pcie, true);
    heading("NVLink rx/tx", widths.nvlink, true);

    for (y, (index, line)) in (1..area.height).zip(lines.iter().enumerate().skip(top)) {
        canvas.mark(Rect { y: area.y + y, height: 1, ..area }, Hit::Tile(line.0.key()));
        row(&mut canvas.pen(area, y), app, line, &widths, Some(index) == at);
    }
}

fn row(pen: &mut Pen, app: &App, line: &Line, widths: &Widths, is_lit: bool) {
    let (tile, instance) = *line;
    let tone = if is_lit { Tone::Accent } else { Tone::Plain };
    pen.repeat(if is_lit { pen.canvas.theme.pointer() } else { ' ' }, 1, tone);
    if widths.host > 0 {
        pen.cell(&tile.node.shown().host, widths.host, false, tone);
    }
    pen.cell(&number(line), widths.number, true, tone);
    let Some(device) = tile.device else {
        let (tone, text) = vacancy(tile);
        pen.text(&text, tone);
        return;
    };
    if widths.name > 0 {
        pen.cell(&name(line), widths.name, false, tone);
    }
    if let Some(instance) = instance {
        return gauges(pen, app, &facts::as_device(instance), &widths.gauges[..2]);
    }
    if device.status == Status::Ok {
        gauges(pen, app, device, &widths.gauges);
        if widths.history > 0 {
            plot::levels(pen, widths.history, tile, &app.settings);
        }
        let links = [
            (widths.pcie, [device.pcie_rx_bytes_per_second, device.pcie_tx_bytes_per_second]),
            (widths.nvlink, [device.nvlink_rx_bytes_per_second, device.nvlink_tx_bytes_per_second]),
        ];
        for (width, rates) in links.into_iter().filter(|link| link.0 > 0) {
            let [rx, tx] = rates.map(|rate| units::known(rate, units::bytes));
            pen.cell(&format!("{rx} {tx:>5}"), width, true, Tone::Plain);
        }
    }
    if let Some((severity, text)) = facts::alert_line(device) {
        pen.text(&text, severity.into());
    }
}

fn gauges(pen: &mut Pen, app: &App, device: &Device, widths: &[(u16, u16)]) {
    for (&metric, &(value, bar)) in app.settings.view.gauges().iter().zip(widths) {
        let (share, text) = (metric.share(device), metric.brief(device, app.settings.fahrenheit));
        let (bar_tone, text_tone) = gauge_tones(metric, share, &text);
        pen.cell(&text, value, true, text_tone);
        if bar > 0 {
            pen.bar(share, bar, bar_tone).skip(1);
        }
    }
}
