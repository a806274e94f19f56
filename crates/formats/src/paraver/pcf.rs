//! The `.pcf`: the labels of types and values.

use std::borrow::Cow;
use std::fmt::Write;

use wakeline_model::text::one_line;

use super::Writer;

const PREAMBLE: &str = "\
DEFAULT_OPTIONS

LEVEL               THREAD
UNITS               NANOSEC
LOOK_BACK           100
SPEED               1
FLAG_ICONS          ENABLED
NUM_OF_STATE_COLORS 1000
YMAX_SCALE          37

DEFAULT_SEMANTIC

THREAD_FUNC          State As Is
";

/// A label must be one line, and not blank.
pub fn readable(text: &str) -> Cow<'_, str> {
    let text = one_line(text);
    if text.trim().is_empty() { "(unnamed)".into() } else { text }
}

impl Writer<'_> {
    /// Hands over the text in pieces.
    pub fn pcf<E>(&self, mut write: impl FnMut(&str) -> Result<(), E>) -> Result<(), E> {
        let mut text = String::from(PREAMBLE);
        for (number, about) in &self.dictionary.types {
            _ = writeln!(
                text,
                "\nEVENT_TYPE\n{} {number} {}",
                about.colour,
                readable(&about.label)
            );
            if !about.values.is_empty() {
                text.push_str("VALUES\n0 End\n");
            }
            for (value, label) in &about.values {
                let name = readable(&label.text);
                _ = match label.domain {
                    Some(domain) => writeln!(text, "{value} {}:{name}", one_line(domain)),
                    None => writeln!(text, "{value} {name}"),
                };
                if text.len() > 1 << 18 {
                    write(&text)?;
                    text.clear();
                }
            }
        }
        text.push('\n');
        write(&text)
    }
}
