//! Names the instrumented functions, and tells the probes which ones the filter leaves out.

pub mod filter;

use std::fs::File;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

use filter::Filter;
use gimli::{EndianRcSlice, NativeEndian};
use object::ReadCache;
use rustc_hash::FxHashMap;
use wakeline_pool::{Fate, Name, Pool};

use crate::elf::{Elf, Sections, Text, open_as_seen_by};
use crate::journal::Journal;

/// A demangled name can be far longer than its symbol.
const MAX_PLAIN_LEN: usize = 64 << 10;
const MAX_LISTED: usize = 8;

type Lines = addr2line::Context<EndianRcSlice<NativeEndian>>;

#[derive(Default)]
pub struct Functions {
    filter: Option<Filter>,
    /// By path.
    files: FxHashMap<&'static [u8], (Option<Elf>, Option<Lines>)>,
    /// `None` for one that is left out.
    symbols: FxHashMap<Name, Option<Text>>,
}

/// The name as the source has it.
pub fn demangled(symbol: &[u8]) -> String {
    struct Bounded(String);
    impl std::fmt::Write for Bounded {
        fn write_str(&mut self, text: &str) -> std::fmt::Result {
            self.0 += text;
            if self.0.len() > MAX_PLAIN_LEN { Err(std::fmt::Error) } else { Ok(()) }
        }
    }
    let mut plain = Bounded(String::new());
    let parsed =
        symbol.starts_with(b"_Z").then(|| cpp_demangle::Symbol::new(symbol).ok()).flatten();
    match parsed.map(|parsed| parsed.structured_demangle(&mut plain, &Default::default())) {
        Some(Ok(())) => plain.0,
        _ => String::from_utf8_lossy(symbol).into(),
    }
}

fn lines_of(file: &File) -> Option<Lines> {
    let cache = ReadCache::new(file);
    let sections = Sections::of(file, &cache)?;
    sections.read(".debug_line")?;
    let section = |id: gimli::SectionId| {
        let bytes = sections.read(id.name()).map(|(_, bytes)| Rc::from(bytes));
        Ok::<_, ()>(EndianRcSlice::new(bytes.unwrap_or_default(), NativeEndian::default()))
    };
    Lines::from_dwarf(gimli::Dwarf::load(section).ok()?).ok()
}

impl Functions {
    pub fn new(filter: Option<Filter>) -> Self {
        Self { filter, ..Self::default() }
    }

    /// The symbol for what a probe has logged; `None` if the filter leaves it out.
    #[inline]
    pub fn symbol(
        &mut self,
        pool: Pool,
        pid: u32,
        name: Name,
        journal: &mut Journal,
    ) -> Option<&[u8]> {
        if !self.symbols.contains_key(&name) {
            let symbol = self.look_up(pool.text(name).unwrap_or_default(), pid, journal);
            let fate = pool.fate(name).filter(|_| symbol.is_none());
            fate.into_iter().for_each(|fate| fate.store(Fate::FILTERED, Relaxed));
            self.symbols.insert(name, symbol);
        }
        self.symbols[&name].as_deref()
    }

    #[cold]
    fn look_up(&mut self, text: &'static [u8], pid: u32, journal: &mut Journal) -> Option<Text> {
        let mut parts = text.splitn(2, |&byte| byte == b' ');
        let address =
            parts.next().and_then(|hex| u64::from_str_radix(str::from_utf8(hex).ok()?, 16).ok());
        let (address, path) = (address.unwrap_or(0), parts.next().unwrap_or_default());
        let needs_lines = self.filter.as_ref().is_some_and(Filter::has_file_rules);
        let (elf, lines) = self.files.entry(path).or_insert_with(|| {
            let file = open_as_seen_by(pid, path);
            let lines = file.as_ref().filter(|_| needs_lines).and_then(lines_of);
            if needs_lines && lines.is_none() {
                let path = String::from_utf8_lossy(path);
                journal.warn(format!(
                    "the filter's file rules do not apply to {path:?}: build it with -g, and without -gz"
                ));
            }
            (file.and_then(|file| Elf::read(&file, path)), lines)
        });
        let unknown = || [path, format!("+{address:#x}").as_bytes()].concat().into();
        let symbol: Text = elf.as_mut().map_or_else(unknown, |elf| elf.function_at(address));
        let source = lines.as_ref().and_then(|lines| lines.find_location(address).ok()??.file);
        let excludes = |filter: &Filter| filter.excludes(&symbol, &demangled(&symbol), source);
        (!self.filter.as_ref().is_some_and(excludes)).then_some(symbol)
    }

    /// Names those that were throttled.
    pub fn finish(&self, pool: Pool, journal: &mut Journal) {
        let is_throttled =
            |name| pool.fate(name).is_some_and(|fate| fate.load(Relaxed) == Fate::THROTTLED);
        let throttled = self.symbols.iter().filter(|&(&name, _)| is_throttled(name));
        let mut names: Vec<_> =
            throttled.flat_map(|(_, symbol)| symbol).map(|symbol| demangled(symbol)).collect();
        names.sort();
        let more = names.drain(names.len().min(MAX_LISTED)..).count();
        names.extend((more > 0).then(|| format!("and {more} more")));
        if !names.is_empty() {
            journal.warn(format!(
                "these short and frequent functions were throttled: {}",
                names.join(", ")
            ));
        }
    }
}
