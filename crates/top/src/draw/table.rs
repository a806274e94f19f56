//! The process table. Only the rows in view are turned into text.

use ratatui::layout::Rect;

use super::canvas::{Canvas, Hit, scrolled};
use super::position;
use super::theme::Tone;
use crate::app::App;
use crate::column::{Column, Row, job};
use crate::settings::View;
use crate::units::UNKNOWN;

const NARROWEST_COMMAND: u16 = 18;

/// Each column that fits, with its width.
fn columns(canvas: &Canvas, width: u16, app: &App, page: &[Row]) -> Vec<(Column, u16)> {
    use Column::*;
    let is_wanted = |column: &Column| match column {
        _ if app.settings.hidden_columns.contains(column) => false,
        Host => app.nodes.all.len() > 1,
        // A column of zeros is not worth a narrow screen's commands.
        Encoder | Decoder if width < 100 && app.settings.view == View::Compute => {
            let works =
                |row: &Row| row.process.encoder_percent.max(row.process.decoder_percent) > Some(0);
            *column == app.settings.sort_by || page.iter().any(works)
        }
        Job => page.iter().any(|row| job(row.process).is_some()),
        _ => true,
    };
    let width_of = |column: Column| {
        let least = column.heading().len() as u16 + u16::from(column == app.settings.sort_by);
        let texts = || page.iter().map(|&row| canvas.width(&column.text(row)));
        match column {
            Utilization | Encoder | Decoder => 4,
            Memory | HostMemory => 5,
            Command => NARROWEST_COMMAND,
            Cpu => texts().fold(4, u16::max),
            _ => texts().fold(least, u16::max).min(if column == Host { 20 } else { 12 }),
        }
    };
    let wanted = Column::ALL.into_iter().filter(is_wanted);
    let mut columns: Vec<_> = wanted.map(|column| (column, width_of(column))).collect();
    let least_needed = match app.settings.view {
        View::Compute => [Decoder, Encoder, Type, HostMemory, Job, Cpu, User],
        View::Graphics => [Job, HostMemory, Cpu, Decoder, Type, Encoder, User],
    };
    for dropped in least_needed.into_iter().filter(|&column| column != app.settings.sort_by) {
        if columns.iter().map(|column| column.1 + 1).sum::<u16>() > width {
            columns.retain(|column| column.0 != dropped);
        }
    }
    columns.iter_mut().filter(|column| column.0 == Command).for_each(|column| column.1 = width);
    columns
}

pub fn table(canvas: &mut Canvas, area: Rect, app: &App, rows: &[Row]) {
    let (page, selection) = (usize::from(area.height.saturating_sub(1)), app.selection(rows));
    let top = scrolled(canvas.drawn.table_top, selection, page, rows.len());
    (canvas.drawn.table_top, canvas.drawn.table_page) = (top, page);
    let in_view = &rows[top..rows.len().min(top + page)];
    let (columns, gap) = (columns(canvas, area.width, app, in_view), u16::from(area.width >= 120));

    let arrow = match app.settings.sort_descending {
        true => canvas.theme.pick('▼', 'v'),
        false => canvas.theme.pick('▲', '^'),
    };
    canvas.pen(area, 0).repeat(' ', area.width, Tone::Heading);
    let mut pen = canvas.pen(area, 0);
    if let Some(position) = position(top, page, rows.len()).filter(|_| area.width >= 70) {
        pen.at_end(&position, Tone::Heading, None);
    }
    pen.skip(1);
    for &(column, width) in &columns {
        let place = Rect::new(pen.x, pen.y, width.min(pen.left()), 1);
        pen.canvas.mark(place, Hit::Heading(column));
        let (text, tone) = match column == app.settings.sort_by {
            true => (format!("{}{arrow}", column.heading()), Tone::Selected),
            false => (column.heading().into(), Tone::Heading),
        };
        pen.cell(&text, width, column.is_set_right(), tone).skip(gap);
    }

    for (line, (at, &row)) in (1..).zip((top..).zip(in_view)) {
        let is_selected = selection == Some(at);
        canvas.mark(Rect { y: area.y + line, height: 1, ..area }, Hit::Row(row.key()));
        if is_selected {
            let pointer = canvas.theme.pointer();
            let mut pen = canvas.pen(area, line);
            pen.repeat(pointer, 1, Tone::Selected).repeat(' ', area.width, Tone::Selected);
        }
        let mut pen = canvas.pen(area, line);
        pen.skip(1);
        for &(column, width) in &columns {
            let mut text = column.text(row);
            let tone = match column {
                _ if is_selected => Tone::Selected,
                Column::Utilization if row.process.idle == Some(true) => Tone::Warning,
                _ if matches!(&text[..], UNKNOWN | "0%" | "-") => Tone::Faint,
                _ => Tone::Plain,
            };
            if column == Column::Command && app.command_shift > 0 {
                text = text.chars().skip(app.command_shift).collect();
            }
            pen.cell(&text, width, column.is_set_right(), tone).skip(gap);
        }
    }
    if rows.is_empty() {
        let tiles = app.tiles();
        let is_unknown = tiles.iter().any(|tile| tile.device.is_none_or(|d| d.processes_unknown));
        let text = match (app.filter.is_empty(), is_unknown) {
            (false, _) => "no process matches the filter; Esc clears it",
            (true, true) => "no processes are known, but not all could be listed",
            (true, false) => "no processes",
        };
        canvas.pen(area, 1).skip(1).text(text, Tone::Faint);
    }
}
