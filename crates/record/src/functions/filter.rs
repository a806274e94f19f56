//! Score-P's filter files.

use std::ffi::CString;
use std::io::Read;
use std::path::Path;

use wakeline_model::{Error, Result};

const MAX_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug)]
struct Rule {
    excludes: bool,
    is_mangled: bool,
    pattern: CString,
}

#[derive(Clone, Debug, Default)]
pub struct Filter {
    files: Vec<Rule>,
    regions: Vec<Rule>,
}

/// As the shell would match it.
#[allow(unsafe_code)]
fn matches(pattern: &CString, text: &[u8]) -> bool {
    // SAFETY: both end in NUL.
    CString::new(text)
        .is_ok_and(|text| unsafe { libc::fnmatch(pattern.as_ptr(), text.as_ptr(), 0) } == 0)
}

/// A backslash stays, and keeps the next character from ending the word or the line.
fn words(line: &[u8]) -> Vec<Vec<u8>> {
    let (mut words, mut bytes) = (vec![Vec::new()], line.iter().copied());
    while let Some(byte) = bytes.next().filter(|&byte| byte != b'#') {
        let word = words.last_mut().expect("there is always one");
        match byte {
            b'\\' => word.extend([byte].into_iter().chain(bytes.next())),
            _ if byte.is_ascii_whitespace() => words.push(Vec::new()),
            _ => word.push(byte),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

impl Filter {
    pub fn read(path: &Path) -> Result<Self> {
        let mut text = Vec::new();
        let read = std::fs::File::open(path)
            .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut text));
        let remedy = "check its name and its permissions";
        read.map_err(|source| Error::Io { action: "read", path: path.into(), source, remedy })?;
        let parsed = match text.len() as u64 {
            ..=MAX_BYTES => Self::parse(text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&text)),
            _ => Err("it has more than 16 MiB".into()),
        };
        parsed.map_err(|cause| {
            let remedy =
                "write SCOREP_REGION_NAMES_BEGIN EXCLUDE PATTERN... SCOREP_REGION_NAMES_END";
            Error::input(path, format!("is no filter file: {cause}"), remedy)
        })
    }

    fn parse(text: &[u8]) -> Result<Self, String> {
        let mut filter = Self::default();
        // Whether the block is of files, whether the rule excludes, and whether it is mangled.
        let (mut block, mut excludes, mut is_mangled) = (None, None, false);
        for (number, line) in (1..).zip(text.split(|&byte| byte == b'\n')) {
            for word in words(line) {
                match (&word[..], block, excludes) {
                    (b"SCOREP_FILE_NAMES_BEGIN", None, _) => block = Some(true),
                    (b"SCOREP_REGION_NAMES_BEGIN", None, _) => block = Some(false),
                    (b"SCOREP_FILE_NAMES_END", Some(true), _)
                    | (b"SCOREP_REGION_NAMES_END", Some(false), _) => {
                        (block, excludes) = (None, None)
                    }
                    (b"EXCLUDE" | b"INCLUDE", Some(_), _) => {
                        (excludes, is_mangled) = (Some(word == b"EXCLUDE"), false)
                    }
                    (b"MANGLED" | b"DEMANGLED", Some(false), Some(_)) => {
                        is_mangled = word == b"MANGLED"
                    }
                    (pattern, Some(is_of_files), Some(excludes))
                        if !pattern.starts_with(b"SCOREP_FILE_NAMES_")
                            && !pattern.starts_with(b"SCOREP_REGION_NAMES_") =>
                    {
                        let pattern = CString::new(pattern)
                            .map_err(|_| format!("line {number} has a NUL"))?;
                        let rules =
                            if is_of_files { &mut filter.files } else { &mut filter.regions };
                        rules.push(Rule { excludes, is_mangled, pattern });
                    }
                    _ => {
                        let word = String::from_utf8_lossy(&word[..word.len().min(60)]);
                        return Err(format!("{word:?} is out of place in line {number}"));
                    }
                }
            }
        }
        if block.is_some() { Err("its last block has no end".into()) } else { Ok(filter) }
    }

    pub fn has_file_rules(&self) -> bool {
        !self.files.is_empty()
    }

    /// In each kind of block, the last rule that matches decides.
    pub fn excludes(&self, symbol: &[u8], plain: &str, source: Option<&str>) -> bool {
        let name = |rule: &Rule| if rule.is_mangled { symbol } else { plain.as_bytes() };
        let by_name = self.regions.iter().rfind(|rule| matches(&rule.pattern, name(rule)));
        let by_file = source.and_then(|path| {
            self.files.iter().rfind(|rule| matches(&rule.pattern, path.as_bytes()))
        });
        by_name.into_iter().chain(by_file).any(|rule| rule.excludes)
    }
}

/// A filter file that excludes these symbols, each with a remark.
pub fn excluding<'a>(functions: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let line = |(symbol, remark): (&str, String)| {
        let escaped = symbol.chars().flat_map(|letter| match letter {
            _ if letter.is_control() => vec!['?'],
            ' ' | '#' | '*' | '?' | '[' | '\\' => vec!['\\', letter],
            _ => vec![letter],
        });
        format!("    {}  # {}\n", String::from_iter(escaped), remark.replace(char::is_control, " "))
    };
    let lines: String = functions.into_iter().map(line).collect();
    format!("SCOREP_REGION_NAMES_BEGIN\n  EXCLUDE MANGLED\n{lines}SCOREP_REGION_NAMES_END\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_rule_decides_and_a_file_cannot_be_overruled() {
        let text =
            b"# a remark\r\nSCOREP_FILE_NAMES_BEGIN EXCLUDE * INCLUDE */own/* SCOREP_FILE_NAMES_END
            SCOREP_REGION_NAMES_BEGIN EXCLUDE f* int\\ g(* # h
                INCLUDE foo MANGLED _Z3fab* EXCLUDE \\#? SCOREP_REGION_NAMES_END";
        let filter = Filter::parse(text).unwrap();
        let excludes =
            |symbol: &str, plain| filter.excludes(symbol.as_bytes(), plain, Some("/own/a.c"));
        assert!(excludes("far", "far") && excludes("_Z1gv", "int g()") && excludes("#1", "#1"));
        assert!(!excludes("foo", "foo") && !excludes("_Z3fabv", "fab()") && !excludes("h", "h"));
        assert!(
            filter.excludes(b"foo", "foo", Some("/b.c")) && !filter.excludes(b"foo", "foo", None)
        );
    }

    #[test]
    fn what_is_out_of_place_is_named_with_its_line() {
        let error = |text: &str| Filter::parse(text.as_bytes()).unwrap_err();
        assert_eq!(error("\nEXCLUDE a"), "\"EXCLUDE\" is out of place in line 2");
        assert!(error("SCOREP_FILE_NAMES_BEGIN a").starts_with("\"a\""));
        assert!(
            error("SCOREP_FILE_NAMES_BEGIN EXCLUDE SCOREP_REGION_NAMES_END").contains("NAMES_END")
        );
        assert!(error("SCOREP_FILE_NAMES_BEGIN EXCLUDE a").contains("no end"));
    }

    #[test]
    fn a_written_filter_excludes_only_its_symbols() {
        let filter = Filter::parse(excluding([("a *#[b]", "x\ny".into())]).as_bytes()).unwrap();
        let found =
            ["a *#[b]", "a x#b", "y"].map(|name| filter.excludes(name.as_bytes(), "", None));
        assert_eq!(found, [true, false, false]);
    }
}
