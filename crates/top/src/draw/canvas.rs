//! Puts text into cells. All that reaches the screen passes here, and is escaped here.

use std::borrow::Cow;

use ratatui::buffer::Buffer;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};
use wakeline_model::text::one_line;

use super::theme::{Theme, Tone};
use crate::app::TileKey;
use crate::column::{Column, RowKey};
use crate::settings::View;

/// What a click there means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hit {
    Key(KeyCode),
    View(View),
    Tile(TileKey),
    Heading(Column),
    Row(RowKey),
    Dialog,
    Entry(usize),
}

/// What input and the next drawing need to know of this one.
#[derive(Clone, Default)]
pub struct Drawn {
    /// The later ones lie on top.
    pub hits: Vec<(Rect, Hit)>,
    pub devices_top: usize,
    pub table_top: usize,
    pub table_page: usize,
    pub dialog_top: usize,
    pub dialog_page: usize,
    pub dialog_overflow: usize,
}

impl Drawn {
    pub fn hit(&self, x: u16, y: u16) -> Option<Hit> {
        self.hits.iter().rfind(|(area, _)| area.contains((x, y).into())).map(|&(_, hit)| hit)
    }
}

/// Text that cannot drive the terminal.
pub fn shown(text: &str, ascii: bool) -> Cow<'_, str> {
    let text = one_line(text);
    if !ascii || text.is_ascii() {
        return text;
    }
    text.chars().filter(|&c| c != '°').map(|c| if c.is_ascii() { c } else { '?' }).collect()
}

/// At most `width` columns, with a mark if it was cut.
pub fn fitted(text: &str, width: usize, ascii: bool) -> Cow<'_, str> {
    if text.len() <= width || text.width() <= width {
        return text.into();
    }
    let mut room = width.saturating_sub(1);
    let fits =
        |c: &char| room.checked_sub(c.width().unwrap_or(0)).map(|left| room = left).is_some();
    let mark = (width > 0).then_some(if ascii { '~' } else { '…' });
    text.chars().take_while(fits).chain(mark).collect()
}

pub struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    pub theme: Theme,
    pub drawn: Drawn,
}

impl<'a> Canvas<'a> {
    /// Writes along one line of `area`, and never outside it.
    pub fn pen<'c>(&'c mut self, area: Rect, line: u16) -> Pen<'c, 'a> {
        let end = if line < area.height { area.right().min(self.buffer.area.width) } else { 0 };
        Pen { canvas: self, x: area.x, y: area.y + line, end }
    }

    pub fn width(&self, text: &str) -> u16 {
        shown(text, self.theme.ascii).width().min(10_000) as u16
    }

    pub fn mark(&mut self, area: Rect, hit: Hit) {
        self.drawn.hits.push((area, hit));
    }

    pub fn put(&mut self, x: u16, y: u16, symbol: char, style: Style) {
        if let Some(cell) = self.buffer.cell_mut((x, y)) {
            cell.set_char(symbol);
            (cell.fg, cell.modifier) = (style.fg.unwrap_or_default(), style.add_modifier);
        }
    }

    /// Draws a box, and returns what is inside it, less a column on each side.
    pub fn frame(&mut self, area: Rect, tone: Tone) -> Rect {
        let [across, down, corners @ ..] = self.theme.frame();
        let inside = area.width.saturating_sub(2);
        for line in 0..area.height {
            let mut pen = self.pen(area, line);
            let [first, last] = match line {
                0 => [corners[0], corners[1]],
                _ if line + 1 == area.height => [corners[2], corners[3]],
                _ => [down, down],
            };
            pen.repeat(first, 1, tone);
            if first == down {
                pen.skip(inside)
            } else {
                pen.repeat(across, inside, tone)
            };
            pen.repeat(last, 1, tone);
        }
        area.inner(Margin::new(2, 1))
    }
}

pub struct Pen<'c, 'a> {
    pub canvas: &'c mut Canvas<'a>,
    pub x: u16,
    pub y: u16,
    pub end: u16,
}

impl Pen<'_, '_> {
    pub fn left(&self) -> u16 {
        self.end.saturating_sub(self.x)
    }

    pub fn skip(&mut self, columns: u16) -> &mut Self {
        self.x += columns.min(self.left());
        self
    }

    pub fn repeat(&mut self, symbol: char, count: u16, tone: Tone) -> &mut Self {
        let style = self.canvas.theme.style(tone);
        for _ in 0..count.min(self.left()) {
            self.canvas.put(self.x, self.y, symbol, style);
            self.x += 1;
        }
        self
    }

    pub fn text(&mut self, text: &str, tone: Tone) -> &mut Self {
        self.clipped(text, self.left(), tone)
    }

    pub fn clipped(&mut self, text: &str, width: u16, tone: Tone) -> &mut Self {
        let (theme, width) = (self.canvas.theme, width.min(self.left()));
        let text = shown(text, theme.ascii);
        let text = fitted(&text, width.into(), theme.ascii);
        let style = theme.style(tone);
        if text.is_ascii() {
            for symbol in text.chars() {
                self.canvas.put(self.x, self.y, symbol, style);
                self.x += 1;
            }
        } else if width > 0 {
            let style = Style::reset().patch(style);
            self.x = self.canvas.buffer.set_stringn(self.x, self.y, text, width.into(), style).0;
        }
        self
    }

    /// Takes exactly `width` columns, and then a gap of one.
    pub fn cell(&mut self, text: &str, width: u16, is_right: bool, tone: Tone) -> &mut Self {
        let start = self.x;
        if is_right {
            self.skip(width.saturating_sub(self.canvas.width(text)));
        }
        self.clipped(text, width, tone).x = start;
        self.skip(width.saturating_add(1))
    }

    /// Writes at the right end, if it fits, and keeps later text from reaching it.
    pub fn at_end(&mut self, text: &str, tone: Tone, hit: Option<Hit>) -> &mut Self {
        let (x, width) = (self.x, self.canvas.width(text));
        if width <= self.left() {
            self.x = self.end - width;
            if let Some(hit) = hit {
                self.canvas.mark(Rect::new(self.x, self.y, width, 1), hit);
            }
            self.text(text, tone);
            (self.x, self.end) = (x, self.end - width);
        }
        self
    }

    /// A gauge's bar. An unknown share has no track either, so that it cannot pass for zero.
    pub fn bar(&mut self, share: Option<f64>, width: u16, tone: Tone) -> &mut Self {
        let Some(share) = share else { return self.skip(width) };
        let [full, half, track] = self.canvas.theme.bar();
        let halves = (share * f64::from(width) * 2.0).round() as u16;
        let halves = halves.max(u16::from(share > 0.0 && width > 0));
        self.repeat(full, halves / 2, tone).repeat(half, halves % 2, tone);
        self.repeat(track, width - halves.div_ceil(2), Tone::Faint)
    }
}

/// The first line in view: as near to `top` as shows `wanted`.
pub fn scrolled(top: usize, wanted: Option<usize>, page: usize, count: usize) -> usize {
    let top = wanted.map_or(top, |at| top.max((at + 1).saturating_sub(page)).min(at));
    top.min(count.saturating_sub(page))
}

/// Cuts lines off the top.
pub fn take(area: &mut Rect, lines: u16) -> Rect {
    let top = Rect { height: lines.min(area.height), ..*area };
    (area.y, area.height) = (area.y + top.height, area.height - top.height);
    top
}
