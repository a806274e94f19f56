//! The `.pcf`: the labels of states, types and values.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::Path;

use wakeline_model::{Error, Result};

use crate::recognise::without_bom;

const MAX_BYTES: u64 = 1 << 30;
const MAX_TYPES: usize = 60_000;
/// A list that several types share counts for each.
const MAX_VALUES: usize = 50_000_000;

type Span = Range<u32>;

/// All text lies in one buffer: a trace can have millions of labels.
#[derive(Debug, Default)]
pub struct Labels {
    text: String,
    pub is_missing: bool,
    pub types: BTreeMap<u32, Type>,
    /// Each by value. The first holds the states.
    lists: Vec<Vec<(u64, Span)>>,
}

#[derive(Debug)]
pub struct Type {
    pub colour: u8,
    pub label: String,
    /// Several types can share one list of values.
    pub list: usize,
    /// Its values are to be divided by ten to this power.
    pub precision: u8,
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Types,
    Values(usize),
    Other,
}

/// A file of labels, or `None` if there is none.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let unreadable = |error| Error::unreadable(path, &error);
    let problem = match std::fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(unreadable(error)),
        Ok(file) if !file.is_file() => "is not a regular file",
        Ok(file) if file.len() > MAX_BYTES => "is larger than 1 GiB",
        Ok(_) => {
            let mut bytes = std::fs::read(path).map_err(unreadable)?;
            bytes.drain(..bytes.len() - without_bom(&bytes).len());
            if !bytes.contains(&b'\n') {
                bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
            }
            let text = String::from_utf8(bytes);
            return Ok(Some(text.unwrap_or_else(|e| String::from_utf8_lossy(e.as_bytes()).into())));
        }
    };
    Err(Error::input(path, problem, "replace it, or remove it to read the trace without it"))
}

/// A number, and what follows the one blank after it.
fn numbered(line: &str) -> Option<(u64, &str)> {
    let line = line.trim_start();
    let (number, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    Some((number.parse().ok()?, rest))
}

impl Labels {
    pub const STATES: usize = 0;

    pub fn read(path: &Path, warnings: &mut Vec<String>) -> Result<Self> {
        let text = read_text(path)?;
        let (labels, odd_line) = Self::parse(text.unwrap_or_default());
        let values: usize = labels.types.values().map(|about| labels.lists[about.list].len()).sum();
        if labels.types.len() > MAX_TYPES || values > MAX_VALUES {
            let remedy = "remove the types that the trace does not use";
            return Err(Error::input(
                path,
                "has more than 60,000 types or 50 million labels",
                remedy,
            ));
        } else if labels.is_missing {
            let state = if path.exists() { "names no event type" } else { "is missing" };
            let outcome = "types and states are taken to be Extrae's, and other names are numbers";
            warnings.push(format!("{path:?} {state}, so {outcome}"));
        } else if let Some(line) = odd_line {
            let outcome = "what lacks a label is shown by its number";
            warnings.push(format!("{path:?} is damaged or cut short at line {line}; {outcome}"));
        }
        Ok(labels)
    }

    /// Also gives the first line that makes no sense.
    fn parse(text: String) -> (Self, Option<usize>) {
        let (mut types, mut lists) = (BTreeMap::<u32, Type>::new(), vec![Vec::new()]);
        let (mut section, mut group, mut odd_line) = (Section::Other, Vec::new(), None);
        for (line, number) in text.lines().zip(1..) {
            let is_heading = |word: &str| word.bytes().all(|b| b.is_ascii_uppercase() || b == b'_');
            match (section, numbered(line), line.trim()) {
                (Section::Values(list), Some((value, label)), _) => {
                    let from = line.as_ptr() as usize - text.as_ptr() as usize + line.len();
                    lists[list].push((value, (from - label.len()) as u32..from as u32));
                }
                (Section::Types, Some((colour, rest)), _) => {
                    let Some((Ok(id), label)) = numbered(rest).map(|(id, l)| (id.try_into(), l))
                    else {
                        odd_line = odd_line.or(Some(number));
                        continue;
                    };
                    let (colour, list) = (colour as u8, lists.len() - 1);
                    types.insert(
                        id,
                        Type { colour, label: label.trim().into(), list, precision: 0 },
                    );
                    group.push(id);
                }
                (.., "") => {}
                (.., "STATES") => section = Section::Values(Self::STATES),
                (.., "VALUES") => section = Section::Values(lists.len() - 1),
                (.., "EVENT_TYPE") => {
                    section = Section::Types;
                    group.clear();
                    lists.push(Vec::new());
                }
                (.., line) if let Some(digits) = line.strip_prefix("PRECISION") => {
                    let precision = digits.trim().parse().unwrap_or(0);
                    for id in group.drain(..) {
                        types.entry(id).and_modify(|about| about.precision = precision);
                    }
                }
                (.., line) if is_heading(line) => section = Section::Other,
                (Section::Other, ..) => {}
                (.., line) if line.starts_with(['#', '-']) => {}
                _ => odd_line = odd_line.or(Some(number)),
            }
        }
        if !text.is_empty() && !text.ends_with('\n') {
            odd_line = odd_line.or(Some(text.lines().count()));
        }
        for list in &mut lists {
            list.sort_by_key(|(value, _)| *value);
            list.dedup_by_key(|(value, _)| *value);
        }
        let is_missing = types.is_empty() && lists[Self::STATES].is_empty();
        (Self { text, is_missing, types, lists }, odd_line)
    }

    /// In order. A label may have blanks around it.
    pub fn values(&self, list: usize) -> impl ExactSizeIterator<Item = (u64, &str)> {
        let text = |span: &Span| &self.text[span.start as usize..span.end as usize];
        self.lists[list].iter().map(move |(value, span)| (*value, text(span)))
    }
}
