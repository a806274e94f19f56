//! Colours and symbols. Only the terminal's own palette is used, so light and dark ones both work.

use ratatui::style::{Color, Style};

use crate::facts::Severity;
use crate::metric::Metric;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Accent,
    Good,
    Warning,
    Fault,
    Heading,
    Selected,
    /// A word in the top line that must not be missed.
    Badge,
    Alarm,
    Of(Metric),
}

#[derive(Clone, Copy)]
pub struct Theme {
    pub color: bool,
    pub ascii: bool,
}

impl Theme {
    pub fn style(self, tone: Tone) -> Style {
        let plain = Style::new();
        let (shape, color) = match tone {
            Tone::Plain => return plain,
            Tone::Strong => return plain.bold(),
            Tone::Faint => return plain.dim(),
            Tone::Heading => return plain.reversed(),
            Tone::Accent => (plain.bold(), Color::Cyan),
            Tone::Good => (plain, Color::Green),
            Tone::Warning => (plain.bold(), Color::Yellow),
            Tone::Fault => (plain.bold(), Color::Red),
            Tone::Selected => (plain.reversed().bold(), Color::Cyan),
            Tone::Badge => (plain.reversed().bold(), Color::Yellow),
            Tone::Alarm => (plain.reversed().bold(), Color::Red),
            Tone::Of(metric) => (plain, color_of(metric)),
        };
        if self.color { shape.fg(color) } else { shape }
    }

    /// Across, down, and the corners in reading order.
    pub fn frame(self) -> [char; 6] {
        if self.ascii {
            ['-', '|', '+', '+', '+', '+']
        } else {
            ['─', '│', '╭', '╮', '╰', '╯']
        }
    }

    /// Full, half full and empty.
    pub fn bar(self) -> [char; 3] {
        if self.ascii { ['#', '|', '.'] } else { ['━', '╸', '─'] }
    }

    /// From low to high.
    pub fn levels(self) -> [char; 7] {
        match self.ascii {
            true => ['_', '.', '.', '-', '-', '=', '#'],
            false => ['▁', '▂', '▃', '▄', '▅', '▆', '▇'],
        }
    }

    pub fn pick(self, unicode: char, ascii: char) -> char {
        if self.ascii { ascii } else { unicode }
    }

    /// Before what is chosen, which colour alone would not show everywhere.
    pub fn pointer(self) -> char {
        self.pick('▸', '>')
    }
}

/// A gauge and its line in the plot have the same colour. Red is kept for faults.
fn color_of(metric: Metric) -> Color {
    match metric {
        Metric::Utilization => Color::Green,
        Metric::Memory => Color::Magenta,
        Metric::MemoryUtilization | Metric::Clock => Color::Blue,
        Metric::Power => Color::Yellow,
        Metric::Temperature => Color::Cyan,
        Metric::Encoder | Metric::Fan => Color::LightBlue,
        Metric::Decoder => Color::LightMagenta,
        Metric::MemoryClock => Color::LightCyan,
        Metric::Load => Color::LightYellow,
        Metric::Tensor => Color::LightGreen,
    }
}

impl From<Severity> for Tone {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Note => Self::Plain,
            Severity::Warning => Self::Warning,
            Severity::Fault => Self::Fault,
        }
    }
}

/// Of a gauge's bar and of its value.
pub fn gauge_tones(metric: Metric, share: Option<f64>, text: &str) -> (Tone, Tone) {
    match metric {
        _ if text == crate::units::UNKNOWN => (Tone::Faint, Tone::Faint),
        Metric::Memory | Metric::Temperature if share >= Some(0.95) => (Tone::Fault, Tone::Fault),
        _ => (Tone::Of(metric), Tone::Plain),
    }
}
