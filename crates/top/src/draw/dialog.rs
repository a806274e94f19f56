//! A menu or a page, in a box over the screen.

use ratatui::layout::Rect;

use super::canvas::{Canvas, Hit, scrolled};
use super::theme::Tone;
use super::{position, wrapped};
use crate::app::App;
use crate::app::dialog::{Dialog, Entry};

const WIDEST: u16 = 100;

pub fn dialog(canvas: &mut Canvas, screen: Rect, app: &App, dialog: &Dialog) {
    let (title, mut entries) = (format!(" {} ", dialog.title()), app.entries(dialog));
    let labels = entries.iter().filter_map(|entry| Some(canvas.width(entry.label.as_ref()?)));
    let label_width = labels.max().unwrap_or(0).min(12);
    let indent = if label_width > 0 { label_width + 2 } else { 0 };
    let indent_of = |label: &Option<String>| if label.is_some() { indent } else { 0 };
    let widths = entries.iter().map(|entry| indent_of(&entry.label) + canvas.width(&entry.text));
    let width =
        (widths.fold(canvas.width(&title), u16::max) + 4).clamp(30, WIDEST).min(screen.width);
    if !dialog.is_menu() {
        let split = |Entry { mut label, text }| {
            let lines = wrapped(&text, width.saturating_sub(4 + indent_of(&label)));
            let line = move |text| Entry { label: label.as_mut().map(std::mem::take), text };
            lines.into_iter().map(line)
        };
        entries = entries.into_iter().flat_map(split).collect();
    }
    let height = (entries.len() + 2).min(screen.height.into()) as u16;
    let (x, y) = (screen.x + (screen.width - width) / 2, screen.y + (screen.height - height) / 2);
    let area = Rect::new(x, y, width, height);

    // A column more on each side: half of a wide character must not stay under the frame.
    let cleared = Rect::new(x.saturating_sub(1), y, width + 1 + x.min(1), height);
    (0..height).for_each(|line| _ = canvas.pen(cleared, line).repeat(' ', u16::MAX, Tone::Plain));
    canvas.mark(area, Hit::Dialog);
    let inside = canvas.frame(area, Tone::Accent);
    let edge = Rect { x: x + 1, width: width.saturating_sub(2), ..area };
    canvas.pen(edge, 0).text(&title, Tone::Strong);

    let (page, count, cursor) = (usize::from(inside.height), entries.len(), dialog.cursor);
    let drawn = &mut canvas.drawn;
    let top = match dialog.is_menu() {
        // With the line above, which may be a heading.
        true => scrolled(drawn.dialog_top.min(cursor.saturating_sub(1)), Some(cursor), page, count),
        false => scrolled(cursor, None, page, count),
    };
    (drawn.dialog_top, drawn.dialog_page) = (top, page);
    drawn.dialog_overflow = count.saturating_sub(page);
    if let Some(position) = position(top, page, count) {
        canvas.pen(edge, height.saturating_sub(1)).at_end(&position, Tone::Plain, None);
    }
    for (line, (at, entry)) in (0..inside.height).zip(entries.iter().enumerate().skip(top)) {
        let Some(label) = &entry.label else {
            canvas.pen(inside, line).text(&entry.text, Tone::Strong);
            continue;
        };
        let mut tones = (Tone::Accent, Tone::Plain);
        if dialog.is_menu() {
            canvas.mark(Rect { y: inside.y + line, height: 1, ..edge }, Hit::Entry(at));
        }
        if dialog.is_menu() && at == cursor {
            tones = (Tone::Selected, Tone::Selected);
            let pointer = canvas.theme.pointer();
            canvas.pen(edge, line + 1).repeat(pointer, 1, tones.0).repeat(' ', u16::MAX, tones.0);
        }
        let mut pen = canvas.pen(inside, line);
        pen.clipped(label, label_width, tones.0).x = inside.x;
        pen.skip(indent).text(&entry.text, tones.1);
    }
}
