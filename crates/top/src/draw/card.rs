//! A box for one device: gauges, other readings and a plot.

use ratatui::layout::Rect;
use wakeline_gpu::{Device, Status};

use super::canvas::{Canvas, Hit, Pen, fitted, take};
use super::theme::{Tone, gauge_tones};
use super::{plot, vacancy, wrapped};
use crate::app::{App, Tile};
use crate::metric::Metric;
use crate::settings::{Settings, View};
use crate::{facts, units};

pub const NARROWEST: u16 = 56;
pub const LOWEST_PLOT: u16 = 3;

/// What a card holds above its plot. All cards of a screen share one, so that they line up.
#[derive(Clone, Copy)]
pub struct Shape {
    gauge_lines: u16,
    reading_lines: u16,
    identity_lines: u16,
    instance_lines: u16,
}

impl Shape {
    pub fn new(width: u16, settings: &Settings, tiles: &[Tile]) -> Self {
        let instances = tiles.iter().filter_map(|tile| Some(tile.device?.instances.len())).max();
        let across = (width.saturating_sub(4) / 24).clamp(1, 4);
        Self {
            gauge_lines: (settings.view.gauges().len() as u16).div_ceil(across),
            instance_lines: instances.unwrap_or(0).min(64) as u16,
            ..Self::beside_rows(width, settings)
        }
    }

    /// Without what the rows show already.
    pub fn beside_rows(width: u16, settings: &Settings) -> Self {
        let reading_lines = if width >= 140 { 1 } else { 2 };
        let identity_lines = u16::from(settings.details) * if width >= 96 { 1 } else { 2 };
        Self { gauge_lines: 0, reading_lines, identity_lines, instance_lines: 0 }
    }

    /// With its frame, and without a plot.
    pub fn height(self) -> u16 {
        2 + self.gauge_lines + self.reading_lines + self.identity_lines + self.instance_lines
    }
}

pub fn card(canvas: &mut Canvas, area: Rect, app: &App, tile: Tile, shape: Shape, is_lit: bool) {
    canvas.mark(area, Hit::Tile(tile.key()));
    let mut rest = canvas.frame(area, if is_lit { Tone::Accent } else { Tone::Faint });
    let mut top = take(&mut rest, shape.height() - 2);
    let edge = Rect { x: area.x + 1, width: area.width.saturating_sub(2), ..area };
    let host = if app.nodes.all.len() > 1 { &tile.node.shown().host } else { "" };
    let name = tile.device.map(|device| format!("GPU {}  {}", device.index, facts::name(device)));
    let title = format!(" {} ", format!("{host} {}", name.unwrap_or_default()).trim());
    let alert = tile.device.and_then(facts::alert_line).map(|(grade, text)| (grade.into(), text));

    let mut pen = canvas.pen(edge, 0);
    if let Some(device) = tile.device.filter(|device| device.status == Status::Ok) {
        if let Some((tone, text)) = alert {
            let room = pen.left().saturating_sub(pen.canvas.width(&title).min(pen.left() / 3) + 3);
            let text = fitted(&text, room.into(), pen.canvas.theme.ascii);
            pen.at_end(&format!(" {text} "), tone, None);
        }
        pen.text(&title, Tone::Strong);
        gauges(canvas, take(&mut top, shape.gauge_lines), device, &app.settings);
        let mut readings = facts::readings(device);
        readings.splice(1..1, codecs(tile, device, &app.settings));
        flow(canvas, take(&mut top, shape.reading_lines), readings);
        flow(canvas, take(&mut top, shape.identity_lines), facts::identity(device));
        instances(canvas, top, device);
    } else {
        pen.text(&title, Tone::Strong);
        let (tone, text) = alert.unwrap_or_else(|| vacancy(tile));
        for (line, text) in (0..top.height).zip(wrapped(&text, top.width)) {
            canvas.pen(top, line).text(&text, tone);
        }
    }
    // Also of a device that has failed: what led up to it is worth seeing.
    if app.settings.plots && rest.height >= LOWEST_PLOT && tile.device.is_some() {
        plot::lines(canvas, rest, tile, &app.settings);
        legend(&mut canvas.pen(edge, edge.height - 1), &app.settings);
    }
}

fn legend(pen: &mut Pen, settings: &Settings) {
    let ago = format!(" -{} ", units::span(plot::span_seconds(settings).into()));
    let [left, right] = if settings.plot_reversed { [" now ", &ago] } else { [&ago, " now "] };
    pen.skip(5).text(left, Tone::Faint).at_end(right, Tone::Faint, None);
    pen.skip(pen.left().saturating_sub(6 * settings.plot_metrics.len() as u16 + 1) / 2);
    for (line, &metric) in settings.plot_metrics.iter().enumerate() {
        let symbol = plot::symbol(pen.canvas.theme, line).unwrap_or('⠶');
        pen.text(&format!(" {symbol} {} ", metric.label()), Tone::Of(metric));
    }
}

/// Down each column, then across.
fn gauges(canvas: &mut Canvas, area: Rect, device: &Device, settings: &Settings) {
    if area.is_empty() {
        return;
    }
    let columns: Vec<_> = settings.view.gauges().chunks(area.height.into()).collect();
    let room = |metric: &Metric| match metric {
        Metric::Memory => 13,
        Metric::Power | Metric::Clock => 9,
        _ => 5,
    };
    let width_of = |metric: &Metric| {
        canvas.width(&metric.full(device, settings.fahrenheit)).clamp(room(metric), 15)
    };
    let widths: Vec<_> = columns.iter().filter_map(|all| all.iter().map(width_of).max()).collect();
    let fixed = widths.iter().map(|width| width + 6).sum::<u16>() - 2;
    let bar = area.width.saturating_sub(fixed) / columns.len() as u16;
    for line in 0..area.height {
        let mut pen = canvas.pen(area, line);
        for (column, &width) in columns.iter().zip(&widths) {
            if let Some(&metric) = column.get(usize::from(line)) {
                gauge(&mut pen, metric, device, settings.fahrenheit, (bar, width));
                pen.skip(1);
            }
        }
    }
}

/// The widths are those of the bar and of the value.
fn gauge(pen: &mut Pen, metric: Metric, device: &Device, fahrenheit: bool, widths: (u16, u16)) {
    let (share, text) = (metric.share(device), metric.full(device, fahrenheit));
    let (bar_tone, text_tone) = gauge_tones(metric, share, &text);
    pen.cell(metric.label(), 2, false, Tone::Strong);
    let start = pen.x;
    if share.is_some() && widths.0 > 0 {
        pen.bar(share, widths.0, bar_tone).skip(1);
    }
    pen.cell(&text, widths.1, false, text_tone).x = start;
    pen.skip(widths.0 + u16::from(widths.0 > 0) + widths.1 + 1);
}

fn instances(canvas: &mut Canvas, area: Rect, device: &Device) {
    let name_width = (area.width / 4).clamp(12, 32);
    for (line, instance) in (0..area.height).zip(&device.instances) {
        let (mut pen, part) = (canvas.pen(area, line), facts::as_device(instance));
        pen.cell(&format!("{}.{}", device.index, instance.index), 4, false, Tone::Strong);
        pen.cell(facts::name(&part), name_width, false, Tone::Plain);
        gauge(&mut pen, Metric::Utilization, &part, false, (0, 4));
        let bar = pen.left().saturating_sub(17).min(30);
        gauge(&mut pen, Metric::Memory, &part, false, (bar, 13));
    }
}

/// The compute view has no gauges for these, and names them while they work, as nvtop does.
fn codecs(tile: Tile, device: &Device, settings: &Settings) -> Vec<(&'static str, String)> {
    let (span_ns, end_ns) =
        (i64::from(settings.codec_seconds) * 1_000_000_000, tile.node.shown().time_unix_ns);
    let history = tile.node.histories.get(&device.index);
    let is_shown = |metric: &Metric| {
        span_ns < 0 || history.is_some_and(|past| past.was_active(*metric, end_ns, span_ns))
    };
    let codecs = [Metric::Encoder, Metric::Decoder].into_iter();
    let codecs = codecs.filter(|_| settings.view == View::Compute).filter(is_shown);
    codecs.map(|metric| (metric.label(), format!("{:>3}", metric.brief(device, false)))).collect()
}

/// Puts each on the first line with room for it. Enter shows those that find none.
fn flow(canvas: &mut Canvas, area: Rect, mut items: Vec<(&str, String)>) {
    items.sort_by_key(|(_, text)| text == units::UNKNOWN);
    let mut used = vec![0; area.height.into()];
    for (label, text) in items {
        let width = canvas.width(label) + 1 + canvas.width(&text);
        let Some(line) = used.iter().position(|&used| used + width <= area.width) else { continue };
        let tone = if text == units::UNKNOWN { Tone::Faint } else { Tone::Plain };
        let mut pen = canvas.pen(area, line as u16);
        pen.skip(used[line]).text(label, Tone::Faint).skip(1).text(&text, tone);
        used[line] += width + 2;
    }
}
