//! What `nsys stats` printed for an export, as its author published it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::corpus;
use crate::tables::Table;
use crate::tables::catalog::Request;
use crate::tables::compare::{Decimals, Expected};

/// Reports of `nsys` that `docs/stats.md` says we lack.
const LACKING: [&str; 6] = ["opengl_", "vulkan_", "dx11_", "dx12_", "wddm_", "syscall_"];

const RENAMED: [(&str, &str); 5] = [
    ("Start Time (ns)", "Start (ns)"),
    ("Throughput (MBps)", "Throughput (MB/s)"),
    ("[CUDA memcpy HtoD]", "[CUDA memcpy Host-to-Device]"),
    ("[CUDA memcpy DtoH]", "[CUDA memcpy Device-to-Host]"),
    ("None", ""),
];

/// Columns that older releases did not have yet.
const NEWER: [&str; 3] = ["GreenCtx", "GridXYZ", "BlockXYZ"];

pub struct Output {
    /// Under the name that the author used, which may be an old one.
    pub request: Request,
    /// Without a header if the report was skipped.
    table: Table,
}

/// The files `published/STEM_*` beside `STEM.sqlite.xz`.
pub fn files(packed: &Path) -> Result<Vec<(String, PathBuf)>> {
    let folder = packed.with_file_name("published");
    let stem = packed.file_name().unwrap_or_default().to_string_lossy().replace(".sqlite.xz", "_");
    let ending = |file: PathBuf| {
        let ending = file.file_name()?.to_str()?.strip_prefix(&stem)?.to_owned();
        Some((ending, file))
    };
    let all = if folder.is_dir() { corpus::list(&folder)? } else { vec![] };
    Ok(all.into_iter().filter_map(ending).collect())
}

pub fn read(ending: &str, file: &Path) -> Result<Vec<Output>> {
    let outputs = match ending.strip_suffix(".csv") {
        Some(name) => vec![Output { request: Request(name.into()), table: Table::read_csv(file)? }],
        None => from_console(&fs::read_to_string(file)?)?,
    };
    ensure!(outputs.iter().any(|output| !output.table.rows.is_empty()), "{file:?} has no rows");
    Ok(outputs)
}

/// Only the last column of these tables holds blanks, and their headers are two blanks apart.
fn from_console(text: &str) -> Result<Vec<Output>> {
    let mut outputs = Vec::<Output>::new();
    for line in text.lines().map(str::trim) {
        let name = match line.split_once("] Executing '") {
            Some((_, rest)) => rest.split('\'').next(),
            None => line.strip_suffix(".py]...").and_then(|path| path.rsplit('/').next()),
        };
        if let Some(name) = name {
            outputs.push(Output { request: Request(name.into()), table: Table::default() });
            continue;
        }
        let is_note = ["Generating ", "SKIPPED", "**", "---"].iter().any(|n| line.starts_with(n));
        if line.is_empty() || is_note {
            continue;
        }
        let table = &mut outputs.last_mut().context("a table has no report's name")?.table;
        if table.header.is_empty() {
            let names = line.split("  ").map(str::trim).filter(|name| !name.is_empty());
            table.header = names.map(str::to_owned).collect();
            continue;
        }
        let (mut row, mut rest) = (Vec::new(), line);
        while row.len() + 1 < table.header.len() {
            let (cell, after) = rest.split_once(' ').with_context(|| format!("short: {line}"))?;
            row.push(cell.to_owned());
            rest = after.trim_start();
        }
        row.push(rest.to_owned());
        table.rows.push(row);
    }
    outputs.retain(|output| !LACKING.iter().any(|start| output.request.0.starts_with(start)));
    Ok(outputs)
}

impl Output {
    /// Gives the number of cells, all of which agree.
    pub fn compare(&self, ours: &Table) -> Result<usize> {
        if self.table.header.is_empty() {
            ensure!(ours.rows.is_empty(), "nsys skipped it, but there are rows");
            return Ok(0);
        }
        let table = self.modernised();
        let mut columns = ours.header.clone();
        columns.retain(|name| table.column(name).is_some() || !NEWER.contains(&name.as_str()));
        let mut ours = ours.select(&columns)?;
        if table.rows.iter().flatten().any(|cell| cell.ends_with('…')) {
            for cell in ours.rows.iter_mut().flatten().filter(|cell| cell.chars().count() > 100) {
                *cell = format!("{cell:.99}…");
            }
        }
        let first = if table.column("Total Time (ns)").is_some() { 1 } else { 0 };
        let sorted_by = vec![table.header[first].clone()];
        Expected { table, sorted_by, limit: usize::MAX, decimals: Decimals::Printed }.compare(ours)
    }

    fn modernised(&self) -> Table {
        let mut table = self.table.clone();
        for cell in table.rows.iter_mut().flatten().chain(&mut table.header) {
            if let Some((_, new)) = RENAMED.iter().find(|(old, _)| old == cell) {
                *cell = (*new).to_owned();
            }
        }
        if let (Some(name), Some(tree)) = (table.column("Name"), table.column("NameTree")) {
            for row in table.rows.iter_mut().filter(|row| !row[name].contains(':')) {
                let indent = row[tree].len() - row[name].len();
                row[name].insert(0, ':');
                row[tree].insert(indent, ':');
            }
        }
        table
    }
}
