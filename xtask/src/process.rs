//! Runs a program that must succeed.

use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, ensure};

pub fn run(command: &mut Command) -> Result<Output> {
    let output = attempt(command)?;
    let said =
        last_lines(if output.stderr.is_empty() { &output.stdout } else { &output.stderr }, 6);
    ensure!(output.status.success(), "{command:?} ended with {}:\n{said}", output.status);
    Ok(output)
}

/// An error only if the program cannot be started.
pub fn attempt(command: &mut Command) -> Result<Output> {
    let output = command.stdin(Stdio::null()).output();
    output.with_context(|| format!("cannot run {:?}", command.get_program()))
}

pub fn last_lines(printed: &[u8], count: usize) -> String {
    let text = String::from_utf8_lossy(printed);
    let lines: Vec<_> = text.trim_end().lines().collect();
    lines[lines.len().saturating_sub(count)..].join("\n")
}
