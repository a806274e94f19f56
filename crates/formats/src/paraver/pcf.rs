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

/// As in Extrae's traces, from state 0.
#[rustfmt::skip]
const STATE_COLOURS: [[u8; 3]; 18] = [
    [117, 195, 255], [0, 0, 255], [255, 255, 255], [255, 0, 0], [255, 0, 174],
    [179, 0, 0], [0, 255, 0], [255, 255, 0], [235, 0, 0], [0, 162, 0],
    [255, 0, 255], [100, 100, 177], [172, 174, 41], [255, 144, 26], [2, 255, 177],
    [192, 224, 0], [66, 66, 66], [255, 0, 96],
];

/// A label must be one line, and not blank.
pub fn readable(text: &str) -> Cow<'_, str> {
    let text = one_line(text);
    if text.trim().is_empty() { "(unnamed)".into() } else { text }
}

impl Writer<'_> {
    /// Hands over the text in pieces.
    pub fn pcf<E>(&self, mut write: impl FnMut(&str) -> Result<(), E>) -> Result<(), E> {
        let mut text = String::from(PREAMBLE);
        if !self.dictionary.states.is_empty() {
            let (mut names, mut colours) = (String::new(), String::new());
            for (&state, name) in &self.dictionary.states {
                let [red, green, blue] = STATE_COLOURS[state as usize % STATE_COLOURS.len()];
                _ = writeln!(names, "{state} {}", readable(name));
                _ = writeln!(colours, "{state} {{{red},{green},{blue}}}");
            }
            _ = write!(text, "\nSTATES\n{names}\nSTATES_COLOR\n{colours}");
        }
        for (number, about) in &self.dictionary.types {
            _ = writeln!(
                text,
                "\nEVENT_TYPE\n{} {number} {}",
                about.colour,
                readable(&about.label)
            );
            match about.values.first() {
                Some((0, _)) => text.push_str("VALUES\n"),
                Some(_) => text.push_str("VALUES\n0 End\n"),
                None => {}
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
