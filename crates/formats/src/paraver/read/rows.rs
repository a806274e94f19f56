//! The `.row`: the names of nodes, tasks and threads, and what a thread's label says about it.

use std::path::Path;

use wakeline_model::Result;

use super::header::Header;
use super::labels::read_text;

/// Each list is empty, or as long as the header says.
#[derive(Debug, Default)]
pub struct Names {
    pub nodes: Vec<String>,
    pub tasks: Vec<String>,
    pub threads: Vec<String>,
}

impl Names {
    pub fn read(path: &Path, header: &Header, warnings: &mut Vec<String>) -> Result<Self> {
        const OUTCOME: &str = "hosts, threads and GPUs may lack their names and numbers";
        let mut names = Self::default();
        let Some(text) = read_text(path)? else {
            warnings.push(format!("{path:?} is missing, so {OUTCOME}"));
            return Ok(names);
        };
        let (mut lines, mut is_sound) = (text.lines(), true);
        while let Some(line) = lines.next() {
            let words: Vec<_> = line.split_whitespace().take(5).collect();
            let ["LEVEL", level, "SIZE", size] = words[..] else {
                is_sound &= words.first().is_none_or(|word| word.starts_with('#'));
                continue;
            };
            let labels =
                lines.by_ref().take(size.parse().inspect_err(|_| is_sound = false).unwrap_or(0));
            let labels: Vec<_> = labels.map(unquoted).collect();
            let (list, expected) = match level {
                "NODE" if header.nodes > 0 => (&mut names.nodes, header.nodes as usize),
                "TASK" => (&mut names.tasks, header.tasks.len()),
                "THREAD" => (&mut names.threads, header.row_count()),
                _ => continue,
            };
            if labels.len() == expected { *list = labels } else { is_sound = false }
        }
        if !is_sound || names.threads.is_empty() {
            warnings.push(format!("{path:?} does not fit the trace's header, so {OUTCOME}"));
        }
        Ok(names)
    }
}

/// We quote a label that would pass for a heading or a comment.
fn unquoted(label: &str) -> String {
    let inner = label.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
    let was_syntax =
        |text: &&str| text.contains("LEVEL\\u{20}") || text.trim_start().starts_with('#');
    inner
        .filter(was_syntax)
        .map_or(label.trim().into(), |text| text.replace("LEVEL\\u{20}", "LEVEL "))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shown<'a> {
    Thread {
        name: Option<&'a str>,
    },
    UnknownThread,
    Stream {
        device: u32,
        stream: u32,
    },
    Migrations {
        device: u32,
    },
    Metrics {
        device: u32,
    },
    Counters {
        label: &'a str,
    },
    /// More of the row above.
    Overlap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Helper<'a> {
    /// `None` for rows that name no process.
    pub pid: Option<u32>,
    pub name: Option<&'a str>,
}

/// `text (inner)`.
fn bracketed(label: &str) -> Option<(&str, &str)> {
    label.strip_suffix(')')?.rsplit_once(" (")
}

fn leading_number(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest))
}

fn helper(text: &str) -> Option<Helper<'_>> {
    if text == "unknown process" {
        return Some(Helper { pid: None, name: None });
    }
    let unnamed = || text.strip_prefix("pid ").map(|pid| (None, pid));
    let (name, pid) = text.rsplit_once(" pid ").map(|(n, pid)| (Some(n), pid)).or_else(unnamed)?;
    Some(Helper { pid: Some(pid.parse().ok()?), name })
}

/// Ours and nsys2prv's `CUDA-D2.S15`, and Extrae's `CUDA-D2.S15-host` and `CUDA-2.15-host`.
fn stream(label: &str) -> Option<Shown<'_>> {
    let rest = label.strip_prefix("CUDA-").or_else(|| label.strip_prefix("HIP-"))?;
    let (device, rest) = leading_number(rest.trim_start_matches('D'))?;
    let (stream, rest) = leading_number(rest.strip_prefix('.')?.trim_start_matches('S'))?;
    let is_migration = rest.starts_with(" (unified memory)");
    Some(if is_migration { Shown::Migrations { device } } else { Shown::Stream { device, stream } })
}

/// What a row shows, and the helper process that it belongs to.
pub fn meaning(label: &str, is_ours: bool) -> (Shown<'_>, Option<Helper<'_>>) {
    let owner = |text| helper(text).filter(|_| is_ours);
    let is_object = |text: &str| text.split('.').filter(|n| n.parse::<u32>().is_ok()).count() == 3;
    let (text, inner) = bracketed(label).unwrap_or((label, ""));
    if is_object(inner) {
        let helper = owner(text);
        return (Shown::Thread { name: helper.is_none().then_some(text) }, helper);
    }
    let shown = match label {
        _ if is_ours && inner.starts_with("overlap ") => Shown::Overlap,
        _ if label.is_empty() || label.starts_with("THREAD ") => Shown::Thread { name: None },
        _ if label.starts_with("CUDA (thread unknown)") => Shown::UnknownThread,
        _ if let Some(shown) = stream(label) => shown,
        _ if let Some((device, _)) = label.strip_prefix("Metrics GPU").and_then(leading_number) => {
            Shown::Metrics { device }
        }
        _ if label.starts_with("Counters ") || label.starts_with("NIC ") => {
            Shown::Counters { label }
        }
        _ => Shown::Thread { name: Some(label) },
    };
    (shown, owner(inner))
}
