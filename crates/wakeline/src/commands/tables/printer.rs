//! Writes a table, with the lines that nsys puts around it.

use wakeline_analysis::{Scope, Table};
use wakeline_model::text::one_line;
use wakeline_model::{Error, Result, Stop};
use wakeline_render::{Format, Medium, wrap};

use super::target::Target;
use crate::{console, words};

pub const FLUSH_BYTES: usize = 1 << 16;

pub struct Printer {
    input: String,
    is_quiet: bool,
    scope: Scope,
    stop: Stop,
    pub lacked_data: bool,
}

impl Printer {
    pub fn new(input: String, is_quiet: bool, scope: Scope, stop: Stop) -> Self {
        Self { input, is_quiet, scope, stop, lacked_data: false }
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
        let is_missing = table.missing_data().is_some();
        if !is_missing && definition.advice.is_some() {
            let named =
                if self.is_quiet { format!("{}: ", definition.name) } else { String::new() };
            return format!("{named}No problems were found.\n");
        }
        let Some(lack) = lack(table, &self.input, &self.scope) else { return String::new() };
        self.lacked_data |= table.is_of_nsys() && (is_missing || !is_filtered(&self.scope));
        format!("SKIPPED: {lack}\n")
    }
}

fn is_filtered(scope: &Scope) -> bool {
    scope.range.is_some() || scope.time != Default::default()
}

/// Why a table has no rows, unless it is a rule's that found no problem.
pub fn lack(table: &Table<'_>, input: &str, scope: &Scope) -> Option<String> {
    let (definition, missing) = (table.request.definition, table.missing_data());
    let data = missing.or(definition.data.first().filter(|_| definition.advice.is_none()))?;
    let lack = format!("{input} does not contain {} data", data.what);
    Some(if missing.is_none() && is_filtered(scope) {
        format!("{lack} within the filter.")
    } else if table.is_of_nsys() {
        format!("{lack}. It is recorded by `nsys profile {}`.", data.option)
    } else {
        format!("{lack}.")
    })
}
