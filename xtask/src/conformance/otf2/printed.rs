//! An archive as the official library's `otf2-print` shows it.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process;

/// A line of fields such as `Sender: 0 ("Master thread" <0>), Tag: 10`.
#[derive(Clone, Default)]
pub struct Line {
    pub record: String,
    /// Of an event, its location.
    pub id: u64,
    /// Of an event: nanoseconds from the start, rounded down.
    pub time: u64,
    pub text: String,
}

impl Line {
    fn after(&self, key: &str) -> &str {
        self.text.split_once(&format!("{key}: ")).map_or("", |(_, rest)| rest)
    }

    pub fn word(&self, key: &str) -> &str {
        self.after(key).split([',', ' ']).next().unwrap_or_default().trim_matches('"')
    }

    pub fn number(&self, key: &str) -> Option<u64> {
        self.word(key).parse().ok()
    }

    /// The name and the id of `"name" <id>`.
    pub fn reference(&self, key: &str) -> Option<(&str, u64)> {
        let rest = self.after(key);
        let (name, id) =
            rest.split_once('"').filter(|_| !rest.starts_with("UNDEF"))?.1.split_once("\" <")?;
        Some((name, id.split_once('>')?.0.parse().ok()?))
    }

    pub fn name(&self) -> &str {
        self.reference("Name").map_or("", |(name, _)| name)
    }
}

pub struct Printed {
    definitions: BTreeMap<(String, u64), Line>,
    /// By time.
    pub events: Vec<Line>,
}

impl Printed {
    /// Fails on any warning.
    pub fn read(anchor: &Path) -> Result<Self> {
        let printed = process::run(Command::new("otf2-print").args(["-Werror", "-A"]).arg(anchor))?;
        ensure!(printed.stderr.is_empty(), "it said: {}", process::last_lines(&printed.stderr, 6));
        let text = String::from_utf8_lossy(&printed.stdout);
        let (head, events) = text.split_once("=== Events").context("it printed no events")?;
        let (mut definitions, mut clock) = (BTreeMap::new(), Line::default());
        for line in head.lines().filter_map(|line| parse(line, false)) {
            if line.record == "CLOCK_PROPERTIES" {
                clock = line.clone();
            }
            definitions.insert((line.record.clone(), line.id), line);
        }
        let rate = clock.number("Seconds").context("it has no clock")?;
        let origin = clock.number("Global Offset").context("it has no origin")?;
        let mut events: Vec<_> = events.lines().filter_map(|line| parse(line, true)).collect();
        for event in &mut events {
            event.time =
                (u128::from(event.time - origin) * 1_000_000_000 / u128::from(rate)) as u64;
        }
        Ok(Self { definitions, events })
    }

    pub fn definition(&self, record: &str, id: u64) -> &Line {
        &self.definitions[&(record.into(), id)]
    }

    /// What an event's field refers to.
    pub fn referent(&self, line: &Line, key: &str, record: &str) -> Option<&Line> {
        Some(self.definition(record, line.reference(key)?.1))
    }

    /// A kernel is known without its parameters.
    pub fn span_name<'a>(&self, location: u64, region: &'a Line) -> &'a str {
        match self.definition("LOCATION", location).word("Type") {
            "CPU_THREAD" => region.name(),
            _ => region.name().split('(').next().unwrap_or_default(),
        }
    }

    /// The number in the name of a location's process, or 0.
    pub fn rank(&self, location: u64) -> u64 {
        let group = self.referent(self.definition("LOCATION", location), "Group", "LOCATION_GROUP");
        let process =
            group.and_then(|group| self.referent(group, "Creator", "LOCATION_GROUP")).or(group);
        let name = process.map_or("", Line::name).strip_prefix("MPI Rank ");
        name.and_then(|number| number.parse().ok()).unwrap_or(0)
    }
}

fn parse(line: &str, is_event: bool) -> Option<Line> {
    let (record, mut rest) = line.split_once(' ')?;
    let is_record = record.len() > 3
        && record.bytes().all(|b| b == b'_' || b.is_ascii_uppercase() || b.is_ascii_digit());
    let mut number = || {
        let (digits, after) = rest.trim_start().split_once(' ').unwrap_or((rest.trim_start(), ""));
        digits.parse().ok().inspect(|_| rest = after)
    };
    let (id, time) = (number().unwrap_or(0), if is_event { number()? } else { 0 });
    is_record.then(|| Line { record: record.into(), id, time, text: rest.into() })
}
