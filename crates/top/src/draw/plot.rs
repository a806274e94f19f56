//! A device's history: as lines, and as one row of levels.

use ratatui::layout::Rect;

use super::canvas::{Canvas, Pen};
use super::theme::{Theme, Tone};
use crate::app::Tile;
use crate::history::Extent;
use crate::metric::Metric;
use crate::settings::Settings;

/// The bit of each dot of a Braille character, by column and by row from the top.
const DOTS: [[u32; 4]; 2] = [[0x01, 0x02, 0x04, 0x40], [0x08, 0x10, 0x20, 0x80]];
const AXIS_WIDTH: u16 = 5;

/// At least twenty samples wide.
pub fn span_seconds(settings: &Settings) -> u32 {
    settings.plot_seconds.max(settings.interval_ms / 50)
}

/// Without colour, lines of dots could not be told apart, so all but the first have a symbol.
pub fn symbol(theme: Theme, line: usize) -> Option<char> {
    (theme.ascii || (!theme.color && line > 0)).then(|| b"*-+xo#@%=~^v"[line % 12].into())
}

/// From left to right.
fn slices(tile: Tile, settings: &Settings, metric: Metric, count: usize) -> Vec<Extent> {
    let history = tile.device.and_then(|device| tile.node.histories.get(&device.index));
    let span_ns = i64::from(span_seconds(settings)) * 1_000_000_000;
    let end_ns = tile.node.shown().time_unix_ns;
    let mut slices =
        history.map_or_else(Vec::new, |past| past.slices(metric, end_ns, span_ns, count));
    if !settings.plot_reversed {
        slices.reverse();
    }
    slices
}

pub fn lines(canvas: &mut Canvas, area: Rect, tile: Tile, settings: &Settings) {
    let axis = canvas.theme.frame()[1];
    for line in 0..area.height {
        let label = match line {
            0 => "100%",
            _ if line + 1 == area.height => "   0",
            _ if area.height >= 5 && area.height % 2 == 1 && line == area.height / 2 => "  50",
            _ => "    ",
        };
        canvas.pen(area, line).text(label, Tone::Faint).repeat(axis, 1, Tone::Faint);
    }
    let (left, width) = (area.x + AXIS_WIDTH, usize::from(area.width.saturating_sub(AXIS_WIDTH)));
    let height = usize::from(area.height);
    // The first line is drawn last, on top.
    for (line, &metric) in settings.plot_metrics.iter().enumerate().rev() {
        let (symbol, style) = (symbol(canvas.theme, line), canvas.theme.style(Tone::Of(metric)));
        let (across, down) = if symbol.is_some() { (1, 1) } else { (2, 4) };
        let lowest = (height * down).saturating_sub(1);
        let depth = |percent: u8| lowest - (usize::from(percent) * lowest + 50) / 100;
        let slices = slices(tile, settings, metric, width * across);
        for (x, parts) in (left..).zip(slices.chunks(across)) {
            let spans =
                [0, 1].map(|at| parts.get(at)?.map(|(low, high)| (depth(high), depth(low))));
            let reach = spans.into_iter().flatten().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
            for row in reach.into_iter().flat_map(|(top, bottom)| top / down..=bottom / down) {
                let mut dots = 0;
                for (column, span) in DOTS.iter().zip(spans) {
                    let is_on = |dot| span.is_some_and(|(a, b)| (a..=b).contains(&(row * 4 + dot)));
                    dots |= (0..4).filter(|&dot| is_on(dot)).map(|dot| column[dot]).sum::<u32>();
                }
                if let Some(symbol) = symbol.or(char::from_u32(0x2800 + dots)) {
                    canvas.put(x, area.y + row as u16, symbol, style);
                }
            }
        }
    }
}

/// The lowest use in each slice of time, since dips are what one looks for.
pub fn levels(pen: &mut Pen, width: u16, tile: Tile, settings: &Settings) {
    let (levels, start) = (pen.canvas.theme.levels(), pen.x);
    for slice in slices(tile, settings, Metric::Utilization, width.into()) {
        let level = |(low, _): (u8, u8)| levels[(usize::from(low) * 6 + 50) / 100];
        pen.repeat(slice.map_or(' ', level), 1, Tone::Of(Metric::Utilization));
    }
    pen.x = start;
    pen.skip(width + 1);
}
