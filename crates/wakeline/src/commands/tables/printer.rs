//! Writes a table, with the lines that nsys puts around it.

use wakeline_analysis::Table;
use wakeline_model::text::one_line;
use wakeline_model::{Error, Result, Stop};
use wakeline_render::{Format, Medium, wrap};

use super::target::Target;
use crate::{console, words};

pub const FLUSH_BYTES: usize = 1 << 16;

pub struct Printer {
    input: String,
    is_quiet: bool,
    is_filtered: bool,
    stop: Stop,
    pub lacked_data: bool,
}

impl Printer {
    pub fn new(input: String, is_quiet: bool, is_filtered: bool, stop: Stop) -> Self {
        Self { input, is_quiet, is_filtered, stop, lacked_data: false }
    }

    pub fn print(
        &mut self,
        mut table: Table<'_>,
        format: &Format,
        target: &mut Target,
    ) -> Result<()> {
        if !self.is_quiet {
            let to =
                target.path().map_or(String::new(), |path| format!(" to [{}]", words::path(path)));
            console::print(&format!(
                "Processing [{}] with [{}]{to}...\n",
                self.input,
                one_line(&table.request.text)
            ))?;
        }
        let rows = match self.write(&mut table, format, target) {
            Err(Error::ReaderLeft) => return target.close(),
            other => other?,
        };
        target.close()?;
        let is_titled = matches!(target, Target::Console) && format.is_aligned();
        let verdict = if rows == 0 { self.verdict(&table) } else { String::new() };
        if self.is_quiet {
            console::say(&verdict);
            return console::print(if is_titled && rows > 0 { "\n" } else { "" });
        }
        console::print(&(verdict + if is_titled || rows == 0 { "\n" } else { "" }))
    }

    /// Without rows, a file still gets its header, so that no older table stays in its place.
    fn write(&self, table: &mut Table<'_>, format: &Format, target: &mut Target) -> Result<u64> {
        let (medium, mut text) = (target.medium(), String::new());
        if medium != Medium::File && format.is_aligned() {
            let definition = table.request.definition;
            let width = if let Medium::Terminal { width } = medium { width } else { usize::MAX };
            text += "\n";
            wrap(&format!("** {} ({}):", definition.title, definition.name), " ", width, &mut text);
            if let Some(advice) = definition.advice {
                text += "\n";
                wrap(advice, " ", width, &mut text);
            }
            text += "\n";
        }
        let mut writer = format.begin(table.columns(), medium, &mut text);
        let rows = table.write(&mut |cells| {
            writer.row(cells, &mut text);
            if text.len() >= FLUSH_BYTES {
                self.stop.check()?;
                target.write(&text)?;
                text.clear();
            }
            Ok(())
        })?;
        if rows > 0 || target.path().is_some() {
            writer.finish(&mut text);
            target.write(&text)?;
        }
        Ok(rows)
    }

    fn verdict(&mut self, table: &Table<'_>) -> String {
        let definition = table.request.definition;
        let (input, missing) = (&self.input, table.missing_data());
        let named = if self.is_quiet { format!("{}: ", definition.name) } else { String::new() };
        match missing.or(definition.data.first()) {
            _ if missing.is_none() && definition.advice.is_some() => {
                format!("{named}No problems were found.\n")
            }
            Some(data) if missing.is_none() && self.is_filtered => {
                format!("SKIPPED: {input} does not contain {} data within the filter.\n", data.what)
            }
            Some(data) if !table.is_of_nsys() => {
                format!("SKIPPED: {input} does not contain {} data.\n", data.what)
            }
            Some(data) => {
                self.lacked_data = true;
                format!(
                    "SKIPPED: {input} does not contain {} data. It is recorded by `nsys profile {}`.\n",
                    data.what, data.option
                )
            }
            None => String::new(),
        }
    }
}
