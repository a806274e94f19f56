//! CSV and TSV.

use std::borrow::Cow;

use wakeline_model::Cell;
use wakeline_model::text::one_line;

use crate::format::Kind;
use crate::{Format, Medium, Writer, number};

pub struct Delimited {
    is_csv: bool,
    escapes: bool,
    is_terminal: bool,
}

/// Whether a spreadsheet would run it. `--:text`, a nested range of nvtx_pushpop_trace, starts
/// like a formula but cannot be one.
fn is_formula(text: &str) -> bool {
    let is_tree = text.starts_with("--") && text.trim_start_matches("--").starts_with(':');
    let bare = text.trim_start_matches([' ', '"', '\n']);
    bare.starts_with(['=', '+', '-', '@', '\t', '\r']) && !is_tree
}

impl Delimited {
    pub fn begin(format: &Format, columns: &[String], medium: Medium, out: &mut String) -> Self {
        let is_terminal = matches!(medium, Medium::Terminal { .. });
        let mut writer =
            Self { is_csv: format.kind == Kind::Csv, escapes: format.has("esc"), is_terminal };
        if !format.has("nohdr") {
            writer.row(&columns.iter().map(Cell::text).collect::<Vec<_>>(), out);
        }
        writer
    }

    fn text(&self, text: &str, out: &mut String) {
        let guard = if is_formula(text) { "'" } else { "" };
        let text = if self.is_terminal { one_line(text) } else { Cow::Borrowed(text) };
        let has =
            |bytes: [u8; 4]| text.bytes().fold(false, |found, byte| found | bytes.contains(&byte));
        if self.is_csv && has(*b",\"\n\r") {
            out.extend(["\"", guard]);
            text.split_inclusive('"').for_each(|piece| {
                out.extend([piece, if piece.ends_with('"') { "\"" } else { "" }])
            });
            out.push('"');
        } else if self.is_csv || !has(*b"\\\t\n\r") {
            out.extend([guard, &text]);
        } else if self.escapes {
            out.extend([
                guard,
                &text
                    .replace('\\', r"\\")
                    .replace('\t', r"\t")
                    .replace('\n', r"\n")
                    .replace('\r', r"\r"),
            ]);
        } else {
            out.extend([guard, &text.replace(['\t', '\n', '\r'], " ")]);
        }
    }
}

impl Writer for Delimited {
    fn row(&mut self, cells: &[Cell<'_>], out: &mut String) {
        for (index, cell) in cells.iter().enumerate() {
            if index > 0 {
                out.push(if self.is_csv { ',' } else { '\t' });
            }
            match cell {
                Cell::Text(text) => self.text(text, out),
                other => number::append(other, false, out),
            }
        }
        out.push('\n');
    }
}
