//! JSON and HTML.

use std::fmt::Write;

use wakeline_model::Cell;
use wakeline_model::text::{is_unsafe, one_line};

use crate::format::Kind;
use crate::{Format, Writer, number};

pub struct Json {
    /// Each with its quotes and colon.
    keys: Vec<String>,
    has_rows: bool,
}

fn json_text(text: &str, out: &mut String) {
    out.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            _ if is_unsafe(c) => _ = write!(out, "\\u{:04x}", c as u32),
            _ => out.push(c),
        }
    }
    out.push('"');
}

impl Json {
    pub fn begin(columns: &[String], out: &mut String) -> Self {
        out.push('[');
        let key = |column: &String| {
            let mut key = String::new();
            json_text(column, &mut key);
            key + ":"
        };
        Self { keys: columns.iter().map(key).collect(), has_rows: false }
    }
}

impl Writer for Json {
    fn row(&mut self, cells: &[Cell<'_>], out: &mut String) {
        out.push_str(if std::mem::replace(&mut self.has_rows, true) { ",\n{" } else { "{" });
        for (index, (key, cell)) in self.keys.iter().zip(cells).enumerate() {
            out.extend([if index > 0 { "," } else { "" }, key]);
            match cell {
                Cell::Text(text) => json_text(text, out),
                Cell::Empty => out.push_str("\"\""),
                Cell::Unknown => out.push_str("null"),
                other => number::append(other, false, out),
            }
        }
        out.push('}');
    }

    fn finish(&mut self, out: &mut String) {
        out.push_str("]\n");
    }
}

pub struct Html {
    is_document: bool,
}

const STYLE: &str = "<style>
table { border-collapse: collapse; font: 14px sans-serif; }
th, td { border: 1px solid #aaa; padding: 2px 8px; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
</style>\n";

fn html_text(text: &str) -> String {
    let pairs = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    pairs.into_iter().fold(one_line(text).into_owned(), |text, (c, entity)| {
        if text.contains(c) { text.replace(c, entity) } else { text }
    })
}

impl Html {
    pub fn begin(format: &Format, columns: &[String], out: &mut String) -> Self {
        let is_document = format.kind == Kind::Document;
        if is_document {
            let title = html_text(format.title.as_deref().unwrap_or_default());
            let link = |css| format!("<link rel=\"stylesheet\" href=\"{}\">\n", html_text(css));
            let style = format.css.as_deref().map_or(STYLE.into(), link);
            _ = write!(
                out,
                "<!DOCTYPE html>\n<html>\n<head>\n<meta charset=\"utf-8\">\n<title>{title}</title>\n{style}</head>\n<body>\n"
            );
        }
        out.push_str("<table>\n<tr>");
        columns.iter().for_each(|column| out.extend(["<th>", &html_text(column), "</th>"]));
        out.push_str("</tr>\n");
        Self { is_document }
    }
}

impl Writer for Html {
    fn row(&mut self, cells: &[Cell<'_>], out: &mut String) {
        out.push_str("<tr>");
        for cell in cells {
            if let Cell::Text(text) = cell {
                out.extend(["<td>", &html_text(text)]);
            } else {
                out.push_str(if self.is_document { "<td class=\"number\">" } else { "<td>" });
                number::append(cell, false, out);
            }
            out.push_str("</td>");
        }
        out.push_str("</tr>\n");
    }

    fn finish(&mut self, out: &mut String) {
        out.push_str(if self.is_document { "</table>\n</body>\n</html>\n" } else { "</table>\n" });
    }
}
