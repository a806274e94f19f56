//! The lines before the first record: the header, the communicators and the comments.

use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use wakeline_model::{Error, Result};

use super::super::notes::Note;
use super::file::{Damage, TraceFile};
use super::lines::Line;
use crate::recognise::without_bom;

const MAX_ROWS: u32 = 1 << 20;
const MAX_LINE_BYTES: u64 = 32 << 20;
/// 52 days, as for any other source.
const MAX_TIME: u64 = 1 << 52;

#[derive(Debug, Default)]
pub struct Header {
    pub end_ns: i64,
    /// 0 if the trace does not say where its tasks ran.
    pub nodes: u32,
    pub tasks: Vec<Task>,
    pub objects: Objects,
    pub communicators: Vec<Communicator>,
    pub notes: Vec<Note>,
    /// nsys2prv 0.5 writes one colon too many.
    pub is_from_old_nsys2prv: bool,
}

#[derive(Debug)]
pub struct Task {
    /// From 0.
    pub application: usize,
    /// From 1; 0 for none.
    pub node: u32,
    pub rows: Range<u32>,
}

#[derive(Debug)]
pub struct Communicator {
    /// From 0.
    pub application: usize,
    pub id: u32,
    /// Tasks of that application, from 1.
    pub members: Vec<u32>,
}

/// Checks and converts what every record begins with.
#[derive(Clone, Debug, Default)]
pub struct Objects {
    /// For each application, the first row and the number of rows of each task.
    pub applications: Vec<Vec<(u32, u32)>>,
    unit_ns: u64,
    time_limit: u64,
}

impl Objects {
    /// The row, counted through the whole trace, whose application is in `field`.
    #[inline(always)]
    pub fn row(&self, line: &Line<'_>, field: usize) -> Result<u32, Damage> {
        let index = |field| line.number(field).wrapping_sub(1) as usize;
        let (application, task, thread) = (index(field), index(field + 1), index(field + 2));
        match self.applications.get(application).and_then(|tasks| tasks.get(task)) {
            Some(&(first, count)) if thread < count as usize => Ok(first + thread as u32),
            _ => Err(no_such_thread(line, field)),
        }
    }

    #[inline(always)]
    pub fn time(&self, line: &Line<'_>, field: usize) -> Result<i64, Damage> {
        match line.number(field) {
            time if time < self.time_limit => Ok((time * self.unit_ns) as i64),
            time => Err(no_such_time(time)),
        }
    }
}

#[cold]
fn no_such_thread(line: &Line<'_>, field: usize) -> Damage {
    let [application, task, thread] = [0, 1, 2].map(|at| line.number(field + at) as i64);
    Damage::Line(format!("names thread {application}.{task}.{thread}, which the header lacks"))
}

#[cold]
fn no_such_time(time: u64) -> Damage {
    Damage::Line(format!("has the time {}, which is not from 0 to 52 days", time as i64))
}

impl Header {
    pub fn read(path: &Path, name: &Path) -> Result<(TraceFile, Self)> {
        let mut file = TraceFile::open(path, name)?;
        let (mut header, mut bytes, mut lines) = (Self::default(), 0, 0);
        let (mut reader, mut line) = (BufReader::new(file.handle()), Vec::new());
        loop {
            let unreadable = |error| Error::unreadable(name, &error);
            match reader.fill_buf().map_err(unreadable)?.first() {
                Some(b'1'..=b'9') if lines > 0 => break,
                Some(_) => line.clear(),
                None => {
                    let remedy = "let the merge or the copy finish, or trace the program again";
                    return Err(Error::input(name, "has a header, but no records", remedy));
                }
            }
            let len = reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line);
            let len = len.map_err(unreadable)? as u64;
            let text = String::from_utf8_lossy(without_bom(&line).trim_ascii());
            let outcome = match text.as_bytes() {
                _ if text.contains('\r') => Err("has lines that end in CR alone, not in LF".into()),
                _ if len == MAX_LINE_BYTES => Err("is longer than 32 MiB".into()),
                _ if !line.ends_with(b"\n") => {
                    return Err(file.damaged(lines + 1, Damage::CutShort));
                }
                _ if lines == 0 => header.parse(&text),
                [b'c', b':', ..] => header.communicator(&text[2..]),
                [] | [b'#', ..] | [b'i' | b'd', b':', ..] => {
                    header.notes.extend(Note::parse(&text));
                    Ok(())
                }
                _ => break,
            };
            (bytes, lines) = (bytes + len, lines + 1);
            outcome.map_err(|problem| file.damaged(lines, Damage::Line(problem)))?;
        }
        file.preamble = (bytes, lines);
        Ok((file, header))
    }

    pub fn is_ours(&self) -> bool {
        !self.notes.is_empty()
    }

    pub fn row_count(&self) -> usize {
        self.tasks.last().map_or(0, |task| task.rows.end as usize)
    }

    fn parse(&mut self, line: &str) -> Result<(), String> {
        let mut text = Cursor(line.split_once("):").map_or("", |(_, rest)| rest));
        let end = text.number("the end time")?;
        let units = [("_ns", 1), ("_us", 1000), ("_ms", 1_000_000)];
        let unit_ns = units.iter().find(|(name, _)| text.skip(name)).map_or(1000, |unit| unit.1);
        self.objects = Objects { applications: vec![], unit_ns, time_limit: MAX_TIME / unit_ns };
        if end >= self.objects.time_limit {
            return Err("is a header whose end time is beyond 52 days".into());
        }
        self.end_ns = (end * unit_ns) as i64;
        text.expect(":", "the nodes")?;
        self.nodes = text.count("the nodes", 0)?;
        if text.skip("(") {
            text.0 = text.0.split_once(')').map_or("", |(_, rest)| rest);
        }
        text.expect(":", "the applications")?;
        for application in 0..text.count("the applications", 1)? as usize {
            // After an application comes `:`, or `,` with or without a count of communicators.
            if text.skip(",") && text.0.trim_start_matches(is_digit).starts_with([':', ',']) {
                text.0 = text.0.trim_start_matches(is_digit);
            }
            _ = text.skip(":") || text.skip(",");
            self.application(application, &mut text)?;
        }
        match text.0.trim_start_matches(|c| c == ',' || is_digit(c)) {
            "" => Ok(()),
            _ => Err("is a header with more applications than it counts".into()),
        }
    }

    fn application(&mut self, application: usize, text: &mut Cursor<'_>) -> Result<(), String> {
        let (count, mut tasks) = (text.count("the tasks", 1)?, Vec::new());
        self.is_from_old_nsys2prv = text.skip(":");
        for task in 0..count {
            text.expect(if task == 0 { "(" } else { "," }, "as many tasks as it counts")?;
            let (first, threads) = (self.row_count() as u32, text.count("a task's threads", 1)?);
            text.expect(":", "a task's node")?;
            let node = text.count("a task's node", 0)?;
            if first + threads > MAX_ROWS {
                return Err("is a header with more than 1,048,576 threads".into());
            } else if self.nodes > 0 && !(1..=self.nodes).contains(&node) {
                return Err(format!(
                    "is a header that puts a task on node {node} of {}",
                    self.nodes
                ));
            }
            let node = if self.nodes == 0 { 0 } else { node };
            self.tasks.push(Task { application, node, rows: first..first + threads });
            tasks.push((first, threads));
        }
        self.objects.applications.push(tasks);
        text.expect(")", "the end of its tasks")
    }

    fn communicator(&mut self, line: &str) -> Result<(), String> {
        let numbers: Result<Vec<u32>, _> = line.split(':').map(str::parse).collect();
        match numbers.as_deref() {
            Ok([application @ (1..), id, size, members @ ..])
                if *size as usize == members.len() =>
            {
                let (application, members) = (*application as usize - 1, members.to_vec());
                self.communicators.push(Communicator { application, id: *id, members });
                Ok(())
            }
            _ => Err("is not a communicator, c:APPLICATION:ID:SIZE and that many tasks".into()),
        }
    }
}

fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
}

struct Cursor<'a>(&'a str);

impl Cursor<'_> {
    fn skip(&mut self, text: &str) -> bool {
        self.0.strip_prefix(text).map(|rest| self.0 = rest).is_some()
    }

    fn expect(&mut self, text: &str, what: &str) -> Result<(), String> {
        if self.skip(text) { Ok(()) } else { Err(format!("is a header that lacks {what}")) }
    }

    fn number(&mut self, what: &str) -> Result<u64, String> {
        let digits;
        (digits, self.0) = self.0.split_at(self.0.find(|c| !is_digit(c)).unwrap_or(self.0.len()));
        digits.parse().map_err(|_| format!("is a header that lacks a number for {what}"))
    }

    fn count(&mut self, what: &str, least: u32) -> Result<u32, String> {
        let count = self.number(what)?;
        let fitting = u32::try_from(count).ok().filter(|count| (least..=MAX_ROWS).contains(count));
        fitting.ok_or_else(|| {
            format!("is a header with {count} for {what}, which is not from {least} to 1,048,576")
        })
    }
}
