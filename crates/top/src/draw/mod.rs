//! Draws the whole screen from the state, and changes none of it.

mod bars;
mod canvas;
mod card;
mod dialog;
mod layout;
mod plot;
mod rows;
mod table;
mod theme;

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use unicode_width::UnicodeWidthChar;
use wakeline_model::text::one_line;

use crate::app::{App, Tile};
use crate::nodes::Contact;
use canvas::{Canvas, scrolled, take};
pub use canvas::{Drawn, Hit, fitted, shown};
use layout::{Needs, Plan};
use theme::Theme;
pub use theme::Tone;

const SMALLEST: (u16, u16) = (40, 8);
/// A larger terminal is only partly used, so that no sum of widths can overflow.
const LARGEST: Rect = Rect::new(0, 0, 1500, 1000);

pub fn screen(app: &App, buffer: &mut Buffer) -> Drawn {
    let color = app.settings.color && !app.no_color;
    let theme = Theme { color, ascii: app.settings.ascii || app.only_ascii };
    let mut rest = buffer.area.intersection(LARGEST);
    let canvas = &mut Canvas { buffer, theme, drawn: Drawn { hits: Vec::new(), ..app.drawn } };
    if rest.width < SMALLEST.0 || rest.height < SMALLEST.1 {
        let text = format!("The window is too small: it needs {}x{}.", SMALLEST.0, SMALLEST.1);
        paragraph(canvas, &mut rest, &text, Tone::Warning);
        return std::mem::take(&mut canvas.drawn);
    }
    let (tiles, height) = (app.tiles(), rest.height - 2);
    bars::header(canvas, take(&mut rest, 1), app, &tiles);
    let body = take(&mut rest, height);
    match &app.nodes.all[..] {
        [] => _ = canvas.pen(body, 1).skip(2).text("Looking for GPUs...", Tone::Plain),
        [node] if node.shown().devices.is_empty() => no_gpu(canvas, body, tiles[0]),
        _ => devices_and_processes(canvas, body, app, &tiles),
    }
    if let Some(open) = &app.dialog {
        dialog::dialog(canvas, body, app, open);
    }
    bars::footer(canvas, rest, app);
    std::mem::take(&mut canvas.drawn)
}

fn devices_and_processes(canvas: &mut Canvas, mut rest: Rect, app: &App, tiles: &[Tile]) {
    let focus = app.focus(tiles);
    if tiles[focus].device.is_some() {
        for note in
            tiles[focus].node.shown().notes.iter().take(usize::from(rest.height / 10).max(1))
        {
            canvas.pen(take(&mut rest, 1), 0).skip(1).text(note, Tone::Warning);
        }
    }
    let lines = rows::lines(tiles);
    let processes = tiles.iter().filter_map(|tile| Some(tile.device?.processes.len())).sum();
    let needs = Needs { settings: &app.settings, tiles, lines: lines.len(), processes };
    match needs.plan(rest.width, rest.height) {
        Plan::Cards { across, down, height, shape } => {
            let grid: Vec<_> = tiles.chunks(across.into()).collect();
            let wanted = Some(focus / usize::from(across));
            let top = scrolled(canvas.drawn.devices_top, wanted, down.into(), grid.len());
            canvas.drawn.devices_top = top;
            for row in grid.iter().skip(top).take(down.into()) {
                let strip = take(&mut rest, height);
                let edge = |at: u16| strip.width * at / across;
                for (at, &tile) in (0..).zip(*row) {
                    let area = Rect { x: edge(at), width: edge(at + 1) - edge(at), ..strip };
                    let is_lit = tiles.len() > 1 && tile.key() == tiles[focus].key();
                    card::card(canvas, area, app, tile, shape, is_lit);
                }
            }
        }
        Plan::Rows { height, card, shape } => {
            rows::rows(canvas, take(&mut rest, height), app, &lines, tiles[focus]);
            card::card(canvas, take(&mut rest, card), app, tiles[focus], shape, false);
        }
    }
    if app.settings.processes {
        table::table(canvas, rest, app, &app.rows());
    }
}

fn no_gpu(canvas: &mut Canvas, body: Rect, tile: Tile) {
    let mut rest = body.inner(Margin::new(2, 1));
    if tile.node.contact() != Contact::Answering {
        let (tone, text) = vacancy(tile);
        return paragraph(canvas, &mut rest, &text, tone);
    }
    paragraph(canvas, &mut rest, "No GPU was found.", Tone::Warning);
    for note in &tile.node.shown().notes {
        paragraph(canvas, &mut rest, note, Tone::Plain);
    }
    paragraph(canvas, &mut rest, "`wakeline top --demo` shows simulated devices.", Tone::Faint);
}

fn paragraph(canvas: &mut Canvas, rest: &mut Rect, text: &str, tone: Tone) {
    for line in wrapped(text, rest.width) {
        canvas.pen(take(rest, 1), 0).text(&line, tone);
    }
    take(rest, 1);
}

/// Why a host shows no device.
fn vacancy(tile: Tile) -> (Tone, String) {
    let sample = tile.node.shown();
    match tile.node.contact() {
        Contact::Awaited => (Tone::Faint, "waiting for its first sample".into()),
        _ if !sample.devices.is_empty() => (Tone::Faint, "its GPUs are hidden: see F2".into()),
        Contact::Lost => (Tone::Fault, format!("DOWN: {}", sample.notes.join(" "))),
        Contact::Answering => (Tone::Warning, format!("no GPU: {}", sample.notes.join(" "))),
    }
}

/// Which lines are in view, if not all.
fn position(top: usize, page: usize, count: usize) -> Option<String> {
    (count > page).then(|| format!(" {}-{}/{count} ", top + 1, top + page))
}

/// Breaks at spaces, and inside a word that is longer than a line.
fn wrapped(text: &str, width: u16) -> Vec<String> {
    let (text, width) = (one_line(text), usize::from(width));
    let (mut lines, mut rest) = (Vec::new(), &text[..]);
    loop {
        let mut used = 0;
        let is_over = |&(at, c): &(usize, char)| {
            used += c.width().unwrap_or(0);
            used > width && at > 0
        };
        let Some((end, next)) = rest.char_indices().find(is_over) else { break };
        let space =
            if next == ' ' { Some(end) } else { rest[..end].rfind(' ').filter(|&at| at > 0) };
        lines.push(rest[..space.unwrap_or(end)].into());
        rest = &rest[space.map_or(end, |at| at + 1)..];
    }
    lines.push(rest.into());
    lines
}
